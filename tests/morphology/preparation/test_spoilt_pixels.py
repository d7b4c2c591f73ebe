"""Saturation, cosmic rays, and noise that is not a plain sky's, held against the clean image."""

import numpy as np
import pytest

from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light
from morphology import MorphFlag
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.preparation.detection import detect
from tests.morphology.morphometry.scene import (
    FLUX,
    IMAGE,
    LIGHT,
    MIDDLE,
    RE_PIX,
    SIDE,
    X,
    Y,
    changed,
    clean,
    flags,
    measure,
    ruled_out,
)

pytestmark = pytest.mark.filterwarnings("error")
SIGMA = 0.025
STEEP = noisy(4 * FLUX * blurred(sersic_light(SIDE, 4.0, RE_PIX, 0.8, 0.5)), 0)


def draws():
    return np.random.default_rng(3)


def first_look(image, psf=PSF):
    return detect(BandImage(image=image, psf=psf, pixel_scale_arcsec=1.0), subtract_sky=True)


def assert_same_size(result, expected, rel):
    for name in ("rp_arcsec", "r50_arcsec", "sersic_re_arcsec"):
        assert getattr(result, name) == pytest.approx(getattr(expected, name), rel=rel), name


@pytest.mark.parametrize("flat_field", [0.0, 0.01])
def test_a_saturated_core_is_left_out_of_the_fit_and_filled_for_the_rest(flat_field):
    level = np.sort(STEEP, axis=None)[-25]
    result = measure(np.minimum(STEEP, level * draws().normal(1, flat_field, STEEP.shape)))
    assert flags(result) & (MorphFlag.CORE_FILLED | MorphFlag.HEAVILY_MASKED) == MorphFlag.CORE_FILLED
    assert result.sersic_n == pytest.approx(4, rel=0.05)
    assert_same_size(result, measure(STEEP), 0.04)


def test_the_error_of_the_index_covers_a_bulge_that_saturation_hid():
    image = noisy(FLUX * blurred(sersic_light(SIDE, 1.0, 18.0, 0.8) + 0.06 * sersic_light(SIDE, 1.0, 1.5, 0.9)), 0)
    result = measure(np.minimum(image, np.sort(image, axis=None)[-30]))
    assert result.sersic_n == pytest.approx(measure(image).sersic_n, abs=3 * result.sersic_n_err)


@pytest.mark.parametrize("core", ["flat", "hollow"])
def test_a_saturated_star_is_no_galaxy(core):
    star = 2e4 * moffat(IMAGE.shape, 90.3, 89.6)
    star = np.minimum(star, 30) if core == "flat" else np.minimum(star, 30 * (30 / star) ** 0.15)
    result = measure(noisy(star, 0), raw=False)
    assert ruled_out(result)
    assert np.isnan(result.sersic_re_arcsec)


def test_the_halo_of_a_saturated_star_is_taken_off():
    distance = np.hypot(X - 105, Y - 160)
    star = changed((abs(X - 105) < 2) & (Y > 80), 75.0, np.minimum(IMAGE + 4e3 * (1 + distance**2 / 8) ** -2, 75.0))
    assert_same_size(measure(star), clean(), 0.03)


@pytest.mark.parametrize("angle_deg", [0, 20, 45, 70, 90, 135])
@pytest.mark.parametrize("width_pix", [1.0, 1.4])
def test_a_cosmic_ray_on_the_galaxy_is_masked_at_any_angle(angle_deg, width_pix):
    c, s = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    along, across = (X - MIDDLE) * c + (Y - MIDDLE) * s, (Y - MIDDLE) * c - (X - MIDDLE) * s
    track = (abs(across - 4.4) < width_pix / 2) & (abs(along) < 6)
    bad = first_look(IMAGE + 120 * SIGMA * track).bad
    assert bad[track].all()
    assert bad.sum() <= 3 * track.sum()


@pytest.mark.parametrize("fwhm_pix", [1.8, 2.5, 3.3])
def test_a_bright_star_is_no_cosmic_ray_even_if_the_psf_is_too_wide(fwhm_pix):
    stars = sum(
        10 * np.exp(-4 * np.log(2) * ((X - 20.13 * k) ** 2 + (Y - 20.31 * k) ** 2) / fwhm_pix**2) * 1.5**k
        for k in range(1, 9)
    )
    assert not first_look(IMAGE + stars).bad.any()


@pytest.mark.parametrize("sky", [0.0, 5.0])
@pytest.mark.parametrize("edge_pix", [6, 60])
def test_an_edge_of_faint_noise_holds_no_data(edge_pix, sky):
    beyond = edge_pix < (X - MIDDLE) + 0.4 * (Y - MIDDLE)
    missing = first_look(changed(beyond, SIGMA / 4 * draws().uniform(-0.5, 0.5, X.shape), IMAGE + sky)).missing
    assert missing[beyond].mean() > 0.995
    assert missing[~beyond].mean() < 0.02


@pytest.mark.parametrize("sky", [0.02, 0.1, 0.8])
def test_a_sky_of_few_photons(sky):
    result = measure(draws().poisson(6 * LIGHT + sky))
    assert MorphFlag.ODD_NOISE in flags(result)
    assert (result.sky, result.sky_sigma) == pytest.approx((sky, sky**0.5), rel=0.15)
    assert result.sersic_re_arcsec == pytest.approx(RE_PIX, rel=0.1)


@pytest.mark.parametrize("form", ["plain", "padded", "whole numbers"])
def test_negative_pixels_that_were_set_to_zero(form):
    image = {"plain": IMAGE, "padded": changed(X > 160, 0.0), "whole numbers": np.rint(3 * IMAGE / SIGMA) * SIGMA / 3}
    result = measure(image[form].clip(0))
    assert MorphFlag.ODD_NOISE in flags(result)
    assert result.sky == pytest.approx(0, abs=0.1 * SIGMA)  # the cut alone raises it by 0.4 sigma
    assert_same_size(result, clean(), 0.02)


def test_a_shallower_part_sets_the_noise():
    look = first_look(IMAGE + (X > 100) * draws().normal(0, 8**0.5 * SIGMA, X.shape))
    assert look.flags == MorphFlag.ODD_NOISE
    assert look.noise == pytest.approx(3 * SIGMA, rel=0.1)


@pytest.mark.parametrize("stretch", [lambda v: np.arcsinh(v / 3), lambda v: np.sqrt(v + 4), lambda v: np.log(v + 10)])
@pytest.mark.parametrize("unit", [1, 1 / 255])
def test_a_stretched_picture_is_refused(stretch, unit):
    shown = stretch((IMAGE / SIGMA).clip(-3))
    with pytest.raises(InvalidInputError, match="stretched 8-bit picture"):
        measure(np.rint(255 * (shown - shown.min()) / np.ptp(shown)) * unit)


def test_a_linear_image_of_eight_bits_is_measured():
    image = np.rint(255 * (IMAGE - IMAGE.min()) / np.ptp(IMAGE)).astype(np.uint8)
    assert_same_size(measure(image), clean(), 0.02)
