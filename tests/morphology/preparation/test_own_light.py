"""Tails and knots stay with the galaxy, while stars and separate galaxies go."""

import numpy as np
import pytest

from benchmarks.validation.morphometry_scenes import blurred, moffat, noisy, sersic_light, spiral_light
from morphology import MorphFlag
from tests.morphology.preparation.scene import band_of, prepare, prepare_bands

SHAPE = (201, 201)
DISC = 1000 * blurred(sersic_light(201, 1.0, 9.0, 0.8))
SPIRAL = 1000 * blurred(spiral_light(np.random.default_rng(5), 201, 18.0))
# It leaves the disc's side, curves away to 2.5 Rp, and ends in a swelling.
TAIL = sum(
    flux * moffat(SHAPE, 100 + (14 + 36 * along) * np.cos(along), 100 + (14 + 36 * along) * np.sin(along), 9.0)
    for along, flux in zip(np.linspace(0, 1, 30), np.linspace(6, 9, 30), strict=True)
)


@pytest.mark.parametrize("seed", range(3))
def test_a_tidal_tail_stays(seed):
    assert TAIL[prepare(noisy(DISC + TAIL, seed)).mask].sum() < 0.02 * TAIL.sum()


def test_a_star_on_a_tail_goes_without_it():
    mask = prepare(noisy(DISC + TAIL + 30 * moffat(SHAPE, 128, 120), 0)).mask
    assert mask[120, 128]
    assert TAIL[mask & (np.hypot(*(np.indices(SHAPE) - [[[120]], [[128]]])) > 15)].sum() < 0.02 * TAIL.sum()


def test_a_galaxy_at_the_end_of_a_bridge_goes():
    companion = 500 * blurred(sersic_light(201, 2.0, 6.0, offset=(27, 42)))
    assert companion[prepare(noisy(DISC + TAIL + companion, 0)).mask].sum() > 0.9 * companion.sum()


@pytest.mark.parametrize(("g_over_i", "masked"), [(0.3, True), (2.0, False)], ids=["red star", "blue knot"])
def test_colour_tells_a_faint_star_from_a_knot(g_over_i, masked):
    point = 8 * moffat(SHAPE, 112, 116)
    shares = {"g": g_over_i**0.5, "r": 1.0, "i": g_over_i**-0.5}
    bands = [band_of(noisy(SPIRAL + share * point, ord(name)), band=name) for name, share in shares.items()]
    assert not prepare_bands(bands[1]).reference.mask[116, 112]
    assert prepare_bands(*bands).reference.mask[116, 112] == masked


@pytest.mark.parametrize("offset_pix", [8, 14])
def test_a_bright_star_beside_a_faint_galaxy_does_not_take_its_place(offset_pix):
    dwarf = 250 * blurred(sersic_light(201, 0.7, 20.0))
    band = prepare(noisy(dwarf + 60 * moffat(SHAPE, 100 + offset_pix, 100), 0))
    assert band.mask[100, 100 + offset_pix]
    assert band.rp_pix == pytest.approx(prepare(noisy(dwarf, 0)).rp_pix, rel=0.1)
    assert not band.flags & MorphFlag.ruling_out()


def test_neighbours_are_shown_unfilled():
    star = 100 * moffat(SHAPE, 130, 90)
    flawed = np.zeros(SHAPE, bool)
    flawed[20:25] = True
    band = prepare(noisy(DISC + star + 5, 0), mask=flawed)
    assert np.array_equal(band.mask, band.neighbours ^ flawed)
    assert (band.observed - band.pixels)[band.neighbours].sum() == pytest.approx(100, rel=0.03)


@pytest.mark.parametrize("offset_pix", [6, 9, 12])
def test_a_nucleus_beside_the_position_is_no_star(offset_pix):
    band = prepare(noisy(SPIRAL + 80 * moffat(SHAPE, 100, 100), 0), x_pix=100 + offset_pix, y_pix=100)
    assert not band.mask[100, 100]
    assert (band.x_pix, band.y_pix) == pytest.approx((100, 100), abs=0.5)
