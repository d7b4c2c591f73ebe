"""Colours and gradients of galaxies whose truth is known, through unlike PSFs and pixels."""

from dataclasses import replace
from math import isfinite, isnan

import galsim
import numpy as np
import pytest

from benchmarks.colour_scenes import SPACE, STEPS, UNLIKE, Camera, Model, bulge_and_disc, graded
from benchmarks.galaxies import nanomaggies
from benchmarks.validation.colours import colours_of
from morphology.colours import photometry
from morphology.colours.flags import ColourFlag
from morphology.images import GalaxyImages
from morphology.preparation.flags import MorphFlag
from tests.galaxies import blob


def lumpy(band):
    """Nothing like a Sersic profile, and of one colour throughout."""
    parts = [galsim.Exponential(half_light_radius=4).shear(e1=0.3), galsim.Gaussian(sigma=0.5, flux=0.1)]
    parts += [galsim.Gaussian(sigma=1.2, flux=0.08).shift(*at) for at in ((3, 1), (-2, 2.5), (-4, -1))]
    return galsim.Add(parts).withFlux(nanomaggies(14.5 + STEPS[band]))


@pytest.fixture(scope="module")
def galaxy():
    return Model(lumpy, 60.0).observe(UNLIKE, np.random.default_rng(0))


def changed(galaxy, **changes):
    return GalaxyImages(bands=tuple(replace(band, **changes.get(band.band, {})) for band in galaxy.bands))


def assert_true(rows):
    for row in rows:
        assert row.colour == pytest.approx(STEPS[row.blue_band] - STEPS[row.red_band], abs=0.01)
        assert abs(row.gradient) < 0.02


def test_seeing_wings_pixels_and_rotation_give_no_false_colour_or_gradient(galaxy):
    rows = colours_of(GalaxyImages(bands=galaxy.bands[::-1]))
    assert [(row.blue_band, row.red_band) for row in rows] == [("g", "r"), ("r", "i")]
    assert_true([*rows, *colours_of(Model(lumpy, 60.0).observe(SPACE, np.random.default_rng(0)))])
    assert rows[0].red_mag == rows[1].blue_mag
    assert rows[0].colour + rows[1].colour == pytest.approx(rows[0].blue_mag - rows[1].red_mag)


def test_a_blue_ring_beyond_the_first_petrosian_radius_counts():
    radii = np.hypot(*np.mgrid[-100:101, -100:101]) * 0.2
    ring = galsim.InterpolatedImage(galsim.Image(np.exp(-((radii - 11) ** 2) / 4.5), scale=0.2), flux=nanomaggies(16))
    centre = galsim.Sersic(3, half_light_radius=2, flux=nanomaggies(16))
    model = Model(lambda band: centre + ring * (1.6 if band == "g" else 1.0), 100.0)
    [row] = colours_of(model.observe([Camera("g", 1.6), Camera("r", 1.3)], np.random.default_rng(0)))
    assert row.colour == pytest.approx(-2.5 * np.log10(1.3), abs=0.05)


def test_a_gradient_and_the_colour_of_all_the_light_are_recovered():
    model = graded(rng := np.random.default_rng(1))
    (row,) = colours_of(model.observe(UNLIKE[:2], rng))
    assert row.gradient == pytest.approx(-0.15, abs=0.02)
    assert row.colour == pytest.approx(model.expected("colour", "g", "r"), abs=0.01)


def test_a_red_bulge_and_its_disc_have_their_own_dereddened_colours():
    model = bulge_and_disc(rng := np.random.default_rng(6), redder=0.25)
    dusty = changed(model.observe(UNLIKE[:2], rng), g={"extinction_mag": 0.33}, r={"extinction_mag": 0.23})
    (row,) = colours_of(dusty)
    assert (row.bulge_colour, row.disc_colour) == pytest.approx((0.75, 0.5), abs=0.02)
    assert 0 < row.bulge_colour_err < 0.02 and 0 < row.disc_colour_err < 0.02


def test_a_lone_disc_has_no_bulge_colour():
    model = Model(lambda band: galsim.Exponential(half_light_radius=4, flux=nanomaggies(16 + STEPS[band])), 60.0)
    (row,) = colours_of(model.observe(UNLIKE[:2], np.random.default_rng(7)))
    assert np.isnan([row.bulge_colour, row.bulge_colour_err]).all()
    assert row.disc_colour == pytest.approx(0.6, abs=0.02)


def test_a_knot_masked_in_one_band_and_a_slip_of_astrometry_do_no_harm(galaxy):
    blue, _, red = galaxy.bands
    x, y = blue.position_pix + np.linalg.solve(blue.to_sky, (3, 1))
    hole = np.hypot(*(np.indices(blue.image.shape) - np.array([y, x])[:, None, None])) < 3.5
    assert_true(colours_of(changed(galaxy, g={"mask": hole}, i={"x_pix": red.x_pix + 0.8})))


def test_a_large_galaxy_is_summed_in_strips_to_the_same_result(galaxy, monkeypatch):
    whole = colours_of(galaxy)[0]
    monkeypatch.setattr(photometry, "_PIXELS_PER_STRIP", 500)
    strips = colours_of(galaxy)[0]
    assert (strips.colour, strips.gradient_err) == pytest.approx((whole.colour, whole.gradient_err), rel=1e-4)


@pytest.mark.parametrize("shared_pix", [0.0, 1.0])
def test_errors_match_the_scatter_over_noise_that_is_white_or_shared(shared_pix):
    cameras, rng = [Camera(band, 1.3, noise=0.1, shared_pix=shared_pix) for band in "gr"], np.random.default_rng(2)
    model = Model(lambda band: galsim.Gaussian(sigma=2.0, flux=nanomaggies(16.5)), 50.0)
    rows = [colours_of(model.observe(cameras, rng))[0] for _ in range(40)]
    for column in ("colour", "gradient"):  # forty pulls give their spread to 11%
        pulls = [getattr(row, column) / getattr(row, f"{column}_err") for row in rows]
        assert 0.7 < np.sqrt(np.mean(np.square(pulls))) < 1.35


def test_an_assumed_psfs_error_covers_a_width_that_is_a_tenth_off(galaxy):
    wide = replace(UNLIKE[0], fwhm_arcsec=1.1 * UNLIKE[0].fwhm_arcsec).psf
    row = colours_of(changed(galaxy, g={"psf": wide, "psf_assumed": True}))[0]
    assert 0.03 < abs(row.gradient) < 1.2 * row.gradient_err < 3 * abs(row.gradient)


def test_a_colour_is_dereddened_only_if_both_extinctions_are_known(galaxy):
    first, second = colours_of(changed(galaxy, g={"extinction_mag": 0.33}, r={"extinction_mag": 0.23}))
    assert (first.colour, first.reddening, second.colour) == pytest.approx((0.5, 0.1, 0.3), abs=0.01)
    assert isnan(second.reddening)


def test_a_band_without_a_zero_point_or_a_known_wavelength_gives_what_it_can(galaxy):
    first, second = colours_of(changed(galaxy, g={"band": "clear"}, r={"zeropoint_mag": None}))
    assert (first.blue_band, second.blue_band, second.red_band) == ("r", "i", "clear")
    assert isnan(first.colour) and abs(first.gradient) < 0.02
    assert second.colour == pytest.approx(-0.9, abs=0.01)


def test_a_band_that_is_empty_cut_or_far_too_blurred_spoils_only_its_own_pair(galaxy):
    blue, rng = galaxy.bands[0], np.random.default_rng(3)
    cut = np.where(np.arange(len(blue.image)) < blue.x_pix + 3, blue.image, np.nan)
    blurred = Camera("g", 30.0, 10.0).observe(lumpy("g"), 400.0, rng)
    for band, flag in (
        (replace(blue, image=rng.normal(0, blue.sigma.min(), blue.image.shape)), MorphFlag.NO_SOURCE),
        (replace(blue, image=cut), MorphFlag.EDGE),
        (blurred, MorphFlag.UNRESOLVED),
    ):
        first, second = colours_of(GalaxyImages(bands=(band, *galaxy.bands[1:])))
        assert np.isnan([first.colour, first.gradient, first.bulge_colour, first.disc_colour, first.blue_mag]).all()
        assert isfinite(first.red_mag)
        assert f"{flag.name}: Band g: " in first.flag_notes
        assert_true([second])


def test_a_small_galaxy_or_a_psf_with_negative_wings_has_a_colour_and_no_gradient(galaxy):
    small = bulge_and_disc(rng := np.random.default_rng(4), re_arcsec=0.8).observe(UNLIKE[:2], rng)
    psf = galaxy.bands[1].psf
    ringing = changed(galaxy, r={"psf": 1.2 * psf - 0.2 * np.pad(np.ones((15, 15)) / 225, len(psf) // 2 - 7)})
    for images, told in ((small, "times the FWHM"), (ringing, "wings are negative")):
        row = colours_of(images)[0]
        assert row.flags & ColourFlag.NO_GRADIENT and told in row.flag_notes and isnan(row.gradient)
        assert row.colour == pytest.approx(0.6, abs=0.02)


@pytest.mark.filterwarnings("error")
def test_odd_bands_never_raise_and_a_value_always_has_its_error():
    rng = np.random.default_rng(5)
    for seed in range(60):
        bands = []
        for name in "gri":
            band = blob(
                seed, name, side=int(rng.choice([9, 21, 64])), pixel_scale_arcsec=rng.choice([0.01, 0.4, 0.4, 5])
            )
            image = rng.choice([band.image, band.image, -band.image, 0 * band.image, 1e15 * band.image])
            psf = band.psf if rng.random() < 0.8 else np.pad([[1.0]], 1)
            bands.append(replace(band, image=image, psf=psf, mask=rng.random(image.shape) < rng.choice([0, 0.1, 0.9])))
        for row in colours_of(GalaxyImages(bands=tuple(bands))):
            assert isfinite(row.colour) == (row.colour_err > 0) or row.flags
            assert isfinite(row.gradient) == (row.gradient_err > 0)
            assert isfinite(row.bulge_colour) == (row.bulge_colour_err > 0)
            assert isfinite(row.colour + row.gradient) or row.flags
