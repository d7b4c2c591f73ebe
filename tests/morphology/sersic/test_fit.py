"""The 2D fit on images whose truth is known."""

from dataclasses import asdict, replace
from functools import cache

import galsim
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, special

from benchmarks.sersic_trials import exact_round_galaxy
from morphology.preparation.ellipse import ellipse_of
from morphology.sersic.fit import fit_sersic, sersic_image
from morphology.sersic.parts import MIN_Q
from morphology.sersic.result import FitStatus
from tests.morphology.sersic.bands import FLUX, NOISE, SEEING, band_of, galsim_band, with_noise, with_sigma

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def plain():
    return galsim_band()


def fitted_values(fit):
    return [
        value
        for name, value in asdict(fit).items()
        if isinstance(value, float) and name not in ("growth_gap", "nucleus_share")
    ]


def assert_is_plain(fit, rel=2e-3):
    assert fit.status is FitStatus.OK
    assert (fit.n, fit.re_pix, fit.q, fit.flux) == pytest.approx((2, 8, 0.6, FLUX), rel=rel)


@pytest.mark.parametrize(
    ("n", "re_pix", "q"), [(0.35, 8, 0.6), (1, 8, 0.95), (4, 8, 0.6), (6, 5, 0.8), (1, 1.2, 0.6), (1, 15, 0.08)]
)
def test_a_noiseless_galsim_galaxy_is_recovered(n, re_pix, q):
    band = galsim_band(n, re_pix, q, 2.0)
    fit = fit_sersic(band)
    b = special.gammaincinv(2 * n, 0.5)
    intensity = FLUX * b ** (2 * n) / (2 * np.pi * n * np.exp(b) * special.gamma(2 * n) * q * re_pix**2)
    assert fit.status is FitStatus.OK
    assert (fit.n, fit.re_pix, fit.q, fit.flux, fit.intensity) == pytest.approx((n, re_pix, q, FLUX, intensity), 4e-3)
    assert (fit.x_pix, fit.y_pix, fit.angle_rad) == pytest.approx((50.3, 46.8, 2.0), abs=2e-3)
    assert np.abs(sersic_image(fit, band) - band.pixels).max() < 2e-3 * band.pixels.max()


@pytest.mark.parametrize(
    ("seeing", "fwhm_pix"),
    [
        (SEEING.shear(g1=0.1, g2=-0.06), 3.3),
        (0.8 * SEEING + 0.2 * galsim.Gaussian(fwhm=4).shift(2, -1), 3.5),
        (galsim.Gaussian(fwhm=9), 9.0),
        (galsim.Gaussian(fwhm=2), 2.1),
    ],
    ids=["elongated", "lopsided", "wide", "narrow"],
)
def test_the_psf_image_is_used_as_it_is(seeing, fwhm_pix):
    fit = fit_sersic(galsim_band(seeing=seeing, fwhm_pix=fwhm_pix))
    assert_is_plain(fit, rel=4e-3)
    assert (fit.x_pix, fit.y_pix) == pytest.approx((50.3, 46.8), abs=5e-3)


@pytest.mark.parametrize(("n", "re_pix", "side"), [(8, 6, 128), (9.5, 20, 200), (4, 120, 1500), (0.7, 200, 1500)])
def test_high_indices_and_giant_galaxies_match_quadrature(n, re_pix, side):
    centre, offsets = side / 2 - 0.2, np.arange(-10, 11)
    radii = np.hypot(*(np.indices((side, side)) - centre))
    psf = np.exp(-0.5 * (offsets**2 + offsets[:, None] ** 2) / 1.4**2)
    pixels = 1e3 * re_pix**2 * exact_round_galaxy(n, re_pix, 1.4, radii)
    fit = fit_sersic(band_of(pixels, psf, x_pix=centre, y_pix=centre, rp_pix=1.8 * re_pix))
    assert fit.status is FitStatus.OK
    assert (fit.n, fit.re_pix, fit.q) == pytest.approx((n, re_pix, 1), rel=5e-3)


@settings(max_examples=25)
@given(seed=st.integers(0, 1000), turns=st.integers(0, 3), mirror=st.booleans(), log_scale=st.integers(-20, 20))
def test_turning_mirroring_and_scaling_change_nothing(seed, turns, mirror, log_scale):
    mask, scale = plain().mask.copy(), 10.0**log_scale
    mask[20:31, 60:75] = True
    other = band = replace(with_noise(plain(), seed), mask=mask, sky_error=0.02 * NOISE)
    for _ in range(turns):
        width = other.pixels.shape[1]
        arrays = {name: np.rot90(getattr(other, name)) for name in ("pixels", "mask", "psf")}
        other = replace(other, **arrays, x_pix=other.y_pix, y_pix=width - 1 - other.x_pix)
    angle_rad = band.angle_rad + turns * np.pi / 2
    if mirror:
        arrays = {name: getattr(other, name)[::-1] for name in ("pixels", "mask", "psf")}
        other, angle_rad = replace(other, **arrays, y_pix=other.pixels.shape[0] - 1 - other.y_pix), -angle_rad
    scaled = {name: getattr(other, name) * scale for name in ("pixels", "sky_sigma", "sky_error")}
    before, after = fit_sersic(band), fit_sersic(replace(other, **scaled, angle_rad=angle_rad % np.pi))
    for name in ("n", "n_err", "re_pix", "re_err_pix", "q", "chi2_reduced"):
        assert getattr(after, name) == pytest.approx(getattr(before, name), rel=1e-4)
    assert after.flux / scale == pytest.approx(before.flux, rel=1e-4)


def test_masked_pixels_and_those_without_a_sigma_are_ignored():
    band, rng = plain(), np.random.default_rng(0)
    y, x = np.indices(band.pixels.shape)
    mask = (np.hypot(x - 62, y - 53) < 7.5) | (x == 49) | (rng.random(x.shape) < 0.1)
    sigma = np.full(x.shape, NOISE, ">f8")
    sigma[44], sigma[30:33], sigma[:, 70] = 0, np.nan, np.inf
    pixels = np.where(mask | (sigma != NOISE), np.float32(1e4), band.pixels)
    fit = fit_sersic(with_sigma(replace(band, pixels=pixels, mask=mask), sigma))
    assert_is_plain(fit)
    assert fit.chi2_reduced < 1e-3


def test_a_galaxy_cut_by_the_edge_is_recovered():
    band = plain()
    assert_is_plain(fit_sersic(replace(band, pixels=band.pixels[:50, :53], mask=band.mask[:50, :53])))


def test_a_sky_within_its_error_is_found():
    band = replace(plain(), pixels=plain().pixels + np.float32(0.2 * NOISE), sky_error=NOISE)
    fit = fit_sersic(band)
    assert_is_plain(fit)
    assert fit.sky_offset == pytest.approx(0.2 * NOISE, rel=0.01)
    assert fit_sersic(replace(band, sky_error=0.0)).n > 2.1  # a sky with no error is held


def test_a_bulge_and_disc_cannot_buy_a_better_fit_with_the_sky():
    disc = galsim_band(1, 10)
    band = replace(disc, pixels=10 * (disc.pixels + 0.3 * galsim_band(4, 1.5).pixels), sky_error=0.01 * NOISE)
    assert fit_sersic(replace(band, sky_error=10 * NOISE)).sky_offset < -0.3 * NOISE
    assert abs(fit_sersic(band).sky_offset) < 0.1 * band.sky_error


def test_chi2_is_one_for_noise_and_more_for_structure():
    band = with_noise(plain(), 0)
    assert fit_sersic(band).chi2_reduced == pytest.approx(1, abs=0.09)  # three sigma for 2,300 pixels
    band.pixels[50:56, 58:64] += 10 * NOISE
    assert fit_sersic(band).chi2_reduced > 2


def test_a_sigma_map_made_from_the_pixels_does_not_lower_the_flux():
    # With 25 electrons of sky, plain weighting by such a map takes one from each pixel: 14% of this galaxy.
    rng, band, fluxes = np.random.default_rng(0), galsim_band(1, 4), []
    for _ in range(40):
        electrons = rng.poisson(25 + 10 * band.pixels)
        noisy = replace(band, pixels=(electrons - 25).astype(np.float32), sky_sigma=5.0)
        fluxes.append(fit_sersic(with_sigma(noisy, np.sqrt(electrons))).flux)
    assert np.median(fluxes) == pytest.approx(10 * FLUX, rel=0.04)


def test_a_star_ends_at_a_bound_with_its_flux():
    psf = plain().psf
    fit = fit_sersic(with_noise(band_of(np.pad(FLUX * psf, 12), psf, x_pix=32.1, y_pix=31.9, rp_pix=4.2), 0))
    assert fit.status is FitStatus.AT_BOUND
    assert fit.re_pix < 0.5
    assert fit.flux == pytest.approx(FLUX, rel=0.02)


def test_a_needle_ends_at_the_bound_on_q():
    fit = fit_sersic(galsim_band(1, 15, 0.02))
    assert (fit.status, fit.q) == (FitStatus.AT_BOUND, pytest.approx(MIN_Q))


@pytest.mark.parametrize("fault", ["no source", "empty", "negative", "all masked", "off the image"])
def test_what_cannot_be_fitted_fails_with_no_values(fault):
    band = plain()
    changes = {
        "no source": {"rp_pix": np.nan},
        "empty": {"pixels": 0 * band.pixels, "sky_sigma": 0.0},
        "negative": {"pixels": -band.pixels},
        "all masked": {"mask": ~band.mask},
        "off the image": {"x_pix": -500.0},
    }
    fit = fit_sersic(replace(band, **changes[fault]))
    assert fit.status is FitStatus.FAILED
    assert np.isnan(fitted_values(fit)).all()
    assert np.isnan(sersic_image(fit, band)).all()


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10_000),
    shape=st.tuples(st.integers(8, 60), st.integers(8, 60)),
    rp_pix=st.floats(0.5, 80),
    q=st.floats(0.05, 1),
    masked=st.sampled_from([0, 0.5, 0.95]),
    spike=st.sampled_from([0, 1, 1e6]),
    psf_side=st.sampled_from([1, 3, 41]),
    sky_error=st.sampled_from([0, 1e-9, NOISE]),
)
def test_any_image_gives_finite_values_or_fails(seed, shape, rp_pix, q, masked, spike, psf_side, sky_error):
    rng = np.random.default_rng(seed)
    pixels, (y, x) = NOISE * rng.standard_normal(shape), rng.uniform(0, np.array(shape) - 1)
    pixels[round(y), round(x)] += spike
    psf = plain().psf[20 - psf_side // 2 : 21 + psf_side // 2, 20 - psf_side // 2 : 21 + psf_side // 2]
    band = band_of(pixels, psf, x_pix=x, y_pix=y, rp_pix=rp_pix, q=q, fwhm_pix=min(psf_side, 3.3), sky_error=sky_error)
    fit = fit_sersic(replace(band, mask=rng.random(shape) < masked))
    values = fitted_values(replace(fit, chi2_reduced=fit.n))  # chi-squared needs pixels within 2 Rp
    assert np.isnan(values).all() if fit.status is FitStatus.FAILED else np.isfinite(values).all()


def test_a_measured_psf_with_noisy_wings_does_not_bias_the_fit():
    image = SEEING.drawImage(nx=41, ny=41, scale=1, dtype=float)
    image += 3e-5 * np.random.default_rng(0).standard_normal((41, 41))  # 1.3% of the light is negative, as in SDSS's
    seeing = galsim.InterpolatedImage(image, flux=1, x_interpolant="lanczos7")
    galaxy = galsim.Convolve(galsim.Sersic(4, half_light_radius=5, flux=FLUX), seeing)
    pixels = galaxy.drawImage(nx=96, ny=96, scale=1, method="no_pixel", dtype=float).array
    fit = fit_sersic(band_of(pixels, image.array, x_pix=47.4, y_pix=47.6, rp_pix=11.0))
    assert (fit.n, fit.re_pix) == pytest.approx((4, 5), rel=6e-3)


def test_errors_allow_for_a_patchy_sky():
    band, rng, pulls = replace(galsim_band(2, 4), sky_error=0.05 * NOISE), np.random.default_rng(0), []
    for seed in range(150):
        patches = ndimage.gaussian_filter(rng.standard_normal(band.pixels.shape), 5, mode="wrap")
        noisy = with_noise(replace(band, pixels=band.pixels + 0.15 * NOISE * patches / patches.std()), seed)
        fit = fit_sersic(noisy)
        pulls.append((fit.re_pix - 4) / fit.re_err_pix)
    assert 0.8 < np.std(pulls) < 1.3


def test_errors_allow_for_correlated_noise():
    # Noise smoothed by a Gaussian of one pixel keeps its sums, but each pixel's falls by sqrt(4 pi).
    band, rng, pulls = replace(galsim_band(2, 4), broad_noise=np.sqrt(4 * np.pi)), np.random.default_rng(0), []
    for _ in range(80):
        noise = ndimage.gaussian_filter(rng.standard_normal(band.pixels.shape), 1.0, mode="wrap")
        fit = fit_sersic(replace(band, pixels=(band.pixels + NOISE * noise / noise.std()).astype(np.float32)))
        pulls.append((fit.n - 2) / fit.n_err)
    assert 0.65 < np.std(pulls) < 1.25


def test_chi2_is_that_of_the_drawn_model_on_a_large_galaxy():
    band = with_noise(galsim_band(1, 14, 0.5), 0, scale=30)
    fit = fit_sersic(band)
    inside = ellipse_of(band).radii(band.pixels.shape) < 2 * band.rp_pix
    pulls = (band.pixels - sersic_image(fit, band) - fit.sky_offset)[inside] / NOISE
    assert fit.chi2_reduced == pytest.approx((pulls @ pulls) / (pulls.size - 7), rel=0.01)
