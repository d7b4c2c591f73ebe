"""Light that is not the galaxy's: each kind is taken off, or the errors cover it, or the values are voided."""

import numpy as np
import pytest

from benchmarks.galaxies import SKY_SIGMA
from benchmarks.validation import dwarfs
from benchmarks.validation.morphometry_scenes import blurred, moffat, noisy, sersic_light
from morphology import MorphFlag
from tests.morphology.morphometry.scene import IMAGE, MIDDLE, RE_PIX, SIDE, N, X, Y, clean, flags, measure
from tests.shared_data import needs_data

pytestmark = pytest.mark.filterwarnings("error")
FAINTER = noisy(150 * blurred(sersic_light(SIDE, N, RE_PIX, 0.6, 0.5)), 0)
FROM_GHOST = np.hypot(X - 120, Y - 100)
SKIES = {
    "tilt": 3 * (X + 0.5 * Y) / MIDDLE,
    "step": 1.5 * (X > 105),
    "stripes": np.random.default_rng(2).normal(0, 1.2, (SIDE // 3 + 1, 1)).repeat(3, axis=0)[:SIDE],
    "ring": 3.0 * (abs(FROM_GHOST - 35) < 5),
    "disc": 2.0 * (FROM_GHOST < 28),
}


@pytest.mark.parametrize("sky", SKIES)
def test_an_uneven_sky_is_taken_off(sky):
    result, level = measure(FAINTER + SKY_SIGMA * SKIES[sky], raw=False), measure(FAINTER)
    assert "SKY_UNCERTAIN" in result.flag_notes
    assert result.rp_arcsec == pytest.approx(level.rp_arcsec, rel=0.15)
    assert result.sersic_re_arcsec == pytest.approx(RE_PIX, rel=0.15)


@pytest.mark.parametrize("angle_deg", [10, 55, 100, 200])
def test_a_trail_that_ends_beside_the_galaxy_is_masked(angle_deg):
    c, s = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    along, across = (X - MIDDLE) * c + (Y - MIDDLE) * s, (Y - MIDDLE) * c - (X - MIDDLE) * s
    trail = 6 * SKY_SIGMA * np.exp(-0.5 * ((across - 15) / 1.8) ** 2) * (along > -10)
    result = measure(FAINTER + trail, maps=True)
    assert result.maps.mask[trail > 3 * SKY_SIGMA].mean() > 0.95
    assert result.sersic_re_arcsec == pytest.approx(RE_PIX, rel=0.06)


def test_the_errors_cover_a_glow_on_one_side():
    glow = 1.5 * SKY_SIGMA * np.exp(-0.5 * (np.hypot(X - 112, Y - 103) / 12) ** 2)
    result, plain = measure(FAINTER + glow), measure(FAINTER)
    for name in ("rp_arcsec", "sersic_re_arcsec"):
        moved = abs(getattr(result, name) - getattr(plain, name))
        assert 3 * getattr(plain, f"{name}_err") < moved < 3 * getattr(result, f"{name}_err"), name


def test_a_galaxy_that_overflows_its_image_has_no_values():
    result = measure(IMAGE[78:103, 78:103], raw=False)
    assert MorphFlag.NO_SKY in flags(result)
    assert np.isnan([result.rp_arcsec, result.sersic_n, result.q]).all()


def test_a_tight_image_that_has_some_sky_keeps_its_values():
    assert measure(IMAGE[50:131, 45:136], raw=False).rp_arcsec == pytest.approx(clean().rp_arcsec, rel=0.05)


def test_a_fit_that_misses_the_curve_of_growth_is_voided():
    bulge, disc = sersic_light(SIDE, 1.0, 2.5), sersic_light(SIDE, 1.0, 14.0)
    only_the_core = np.where(np.hypot(X - MIDDLE, Y - MIDDLE) < 5, 0.03, 1) * SKY_SIGMA
    result = measure(noisy(blurred(100 * bulge + 300 * disc), 0), sigma=only_the_core, raw=False)
    assert "curve of growth" in result.flag_notes
    assert np.isnan(result.sersic_re_arcsec) and np.isfinite(result.rp_arcsec)


def test_a_saturated_star_whose_core_was_interpolated_is_no_galaxy():
    star = 3e4 * moffat(IMAGE.shape, 90, 90)
    star[:, 85:96] = np.linspace(2 * star[:, 84], star[:, 96], 11, axis=1)
    assert "saturated star" in measure(noisy(star, 0)).flag_notes


@needs_data
def test_real_ultra_diffuse_galaxies_have_galfits_sizes():
    ours, theirs = dwarfs.compared(each_band_alone=False)
    assert np.isfinite(ours).mean() >= 0.75
    assert 0.5 < np.nanmin(ours / theirs) < np.nanmax(ours / theirs) < 2
