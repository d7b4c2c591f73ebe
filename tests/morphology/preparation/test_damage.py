"""A galaxy that is sharper, flatter or darker than light can be, and sound galaxies that must not pass for such."""

import numpy as np
import pytest
from scipy import ndimage, signal

from benchmarks import efigi, spoiling
from benchmarks.bulges_and_discs import Truth, psf_image
from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from benchmarks.validation.morphometry_scenes import blurred, noisy, sersic_light
from morphology import BandImage, MorphFlag, measure_morphometry
from morphology.observing import exposed
from tests.morphology.morphometry.scene import FLUX, MIDDLE, RE_PIX, SIDE, X, Y, flags, measure
from tests.shared_data import needs_data

pytestmark = pytest.mark.filterwarnings("error")
HARMED = MorphFlag.CORE_FILLED | MorphFlag.HEAVILY_MASKED | MorphFlag.DAMAGED
IMAGE = noisy(4 * FLUX * blurred(sersic_light(SIDE, 2.5, RE_PIX, 0.8, 0.5)), 0)
LEVEL = np.sort(IMAGE, axis=None)[-15]
TRACK = (np.abs(Y - MIDDLE - 0.5 * (X - MIDDLE) - 5) < 0.6) & (np.abs(X - MIDDLE) < 5)
PATCH = np.hypot(Y - MIDDLE - 5, X - MIDDLE - 11) < 6
SPOT = np.hypot(Y - MIDDLE - 3, X - MIDDLE - 7) < 2.8


@pytest.mark.parametrize(
    "image",
    [
        pytest.param(np.minimum(IMAGE, 2 * LEVEL - IMAGE), id="a core that reads low"),
        pytest.param(np.where(IMAGE < LEVEL, IMAGE, 0), id="a core set to zero"),
        pytest.param(IMAGE + ndimage.gaussian_filter(2 * IMAGE.max() * TRACK, 0.6), id="a blurred cosmic ray"),
        pytest.param(np.where(PATCH, noisy(0 * IMAGE, 1), IMAGE), id="a patch replaced with the sky's noise"),
        pytest.param(np.where(SPOT, noisy(0 * IMAGE, 1), IMAGE), id="a small one in bright light"),
    ],
)
def test_damage_is_masked_and_the_rest_gives_the_drawn_profile(image):
    result = measure(image, raw=False)
    assert flags(result) & (MorphFlag.MASKED | MorphFlag.CORE_FILLED)
    assert result.sersic_n == pytest.approx(2.5, rel=0.05)
    assert result.sersic_re_arcsec == pytest.approx(measure(IMAGE).sersic_re_arcsec, rel=0.03)


@pytest.mark.parametrize("radius", [3, 5, 8])
def test_a_nucleus_that_was_replaced_with_noise_gives_no_wrong_index(radius):
    result = measure(np.where(np.hypot(Y - MIDDLE, X - MIDDLE) < radius, noisy(0 * IMAGE, 1), IMAGE), raw=False)
    assert "drops at once to the sky" in result.flag_notes
    assert not abs(result.sersic_n - 2.5) > 0.25


def test_dark_gaps_between_two_arms_are_not_damage():
    y, x = np.indices((128, 128)) - 63.5
    radius, psf = np.hypot(x, y), np.exp(-np.square(np.indices((11, 11)) - 5).sum(axis=0) / 3)
    for seed in range(15):
        arms = 30 * np.exp(-radius / 9) * np.cos(np.arctan2(y, x) - 3.5 * np.log(radius) + seed) ** 4
        light = ndimage.convolve(arms + 120 * np.exp(-radius / 1.5), psf / psf.sum())
        result = measure_morphometry(np.random.default_rng(seed).normal(light), psf, pixel_scale=0.4)
        assert not flags(result) & (MorphFlag.DAMAGED | MorphFlag.MASKED)


def test_a_blurred_cosmic_ray_that_draws_the_centre_to_itself_leaves_no_values():
    result = measure(IMAGE + ndimage.gaussian_filter(4 * IMAGE.max() * TRACK, 0.6), raw=False)
    assert MorphFlag.DAMAGED in flags(result)
    assert np.isnan([result.rp_arcsec, result.sersic_n]).all()


@pytest.mark.parametrize("stretch", [lambda x: np.arcsinh(x / 0.075), lambda x: (x + 0.2) ** 0.45])
def test_a_stretched_picture_of_any_depth_has_no_values(stretch):
    result = measure(stretch(IMAGE), raw=False)
    assert MorphFlag.DAMAGED in flags(result)
    assert "of the sky's noise" in result.flag_notes
    assert np.isnan([result.rp_arcsec, result.sersic_n]).all()


@pytest.mark.parametrize("n", [0.3, 0.5, 1.0, 6.0])
def test_no_sersic_profile_is_taken_for_damaged(n):
    assert not flags(measure(noisy(FLUX * blurred(sersic_light(SIDE, n, RE_PIX, 0.6)), 0))) & HARMED


def test_a_gap_that_the_seeing_has_blurred_is_not_damage():
    light = 4 * FLUX * sersic_light(SIDE, 1.0, RE_PIX, 0.8, 0.5)
    assert not flags(measure(noisy(blurred(light * ~PATCH), 0))) & HARMED


def test_a_nucleus_that_is_sharper_than_the_given_psf_is_not_damage():
    y, x = np.indices(IMAGE.shape) - MIDDLE
    nucleus = 2 * IMAGE.max() * np.exp(-(x**2 + y**2) / 1.2)
    assert not flags(measure(IMAGE + nucleus)) & HARMED


@needs_data
@pytest.mark.parametrize("name", ["40_F200W", "40_F444W", "10735_F444W"])
def test_the_roughness_of_bright_drizzled_galaxies_is_not_damage(name):
    image, psf, sigma = (
        read_pixels(DATA / "jwst_bands" / f"{name}_{part}.fits.gz") for part in ("sci", "psf", "sigma")
    )
    assert not flags(measure_morphometry(image, psf, sigma=sigma, pixel_scale=0.04)) & HARMED


@needs_data
def test_a_lopsided_galaxy_with_no_noise_is_no_saturated_star():
    plane = read_pixels(DATA / "simulations" / "188916_i0_a0_z3_NIRCam_long.fits")[0]
    found = measure_morphometry(plane, efigi.moffat(2.2), pixel_scale=0.063)
    assert found.petro_flux == pytest.approx(plane.sum(), rel=0.1)


@pytest.mark.parametrize("spoil", [spoiling.guiding_jump_among_stars, spoiling.negative_copies])
@pytest.mark.parametrize("seed", range(3))
def test_a_guiding_jump_or_a_dithered_sky_gives_no_wrong_size_or_index(spoil, seed):
    rng, truth = np.random.default_rng(seed), Truth(bulge_to_total=1.0, bulge_n=3.0, bulge_re_arcsec=6.0, mag=14.0)
    image, sigma = exposed(truth.light(), efigi.NEAR.sky_sigma, rng, efigi.SKY_LEVEL)
    band = spoil(BandImage(image=image, psf=psf_image(), sigma=sigma, pixel_scale_arcsec=0.396), rng)
    found = measure_morphometry(band.image, band.psf, pixel_scale=0.396, sigma=band.sigma)
    assert not abs(found.sersic_n - 3.0) > 3 * found.sersic_n_err
    assert not abs(found.sersic_re_arcsec - 6.0) > 3 * found.sersic_re_arcsec_err


def test_stars_that_are_as_long_as_the_psf_are_no_damage():
    psf = ndimage.gaussian_filter(efigi.moffat(3.3), (0, 1.5))
    light = 4 * FLUX * sersic_light(SIDE, 2.5, RE_PIX, 0.8, 0.5)
    light[[30, 40, 150], [50, 140, 100]] += 100
    image = noisy(signal.fftconvolve(light, psf, "same"), 0)
    assert not flags(measure_morphometry(image, psf, pixel_scale=0.396)) & HARMED
    assert "drawn out in one direction" in measure_morphometry(image, efigi.moffat(3.3), pixel_scale=0.396).flag_notes
