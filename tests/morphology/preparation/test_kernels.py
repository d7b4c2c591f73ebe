"""Filters, rings and PSFs, against SciPy and closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from benchmarks.validation.morphometry_scenes import moffat
from morphology.preparation.ellipse import Ellipse, row_span
from morphology.preparation.filtering import blurred, filtered
from morphology.preparation.profile import radial_profile
from morphology.preparation.psf import centred_psf, once_per_psf, psf_fwhm_pix
from morphology.preparation.quality import _observed_reach

quick = settings(max_examples=25, derandomize=True, deadline=None)


@quick
@given(seed=st.integers(0, 10**6))
def test_filtering_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    image = rng.normal(size=rng.integers(3, 30, 2)).astype(np.float32)
    taps_y, taps_x = (rng.normal(size=2 * rng.integers(9) + 1) for _ in range(2))
    expected = ndimage.correlate1d(ndimage.correlate1d(image.astype(float), taps_y, axis=0), taps_x, axis=1)
    assert filtered(image, taps_y, taps_x) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("sigma_pix", [3.0, 25.0])
def test_blurring_equals_scipys(sigma_pix):
    image = np.random.default_rng(0).pareto(1.0, (200, 240)).astype(np.float32)
    expected = ndimage.gaussian_filter(image.astype(float), sigma_pix)
    assert blurred(image, sigma_pix) == pytest.approx(expected, abs=0.015 * expected.max())  # ours ends at 3 sigma


@quick
@given(q=st.floats(0.1, 1), angle=st.floats(0, np.pi), x=st.floats(70, 71))
def test_light_within_an_ellipse_of_a_gaussian_with_a_masked_side(q, angle, x):
    ellipse = Ellipse(x, 70.0, q, angle)
    rows, columns = np.indices((141, 141))
    image = np.exp(-0.5 * (ellipse.radius_at(columns, rows) / 20) ** 2).astype(np.float32)
    radii = np.array([20.0, 40.0, 60.0])
    expected = 2 * np.pi * q * 20**2 * (1 - np.exp(-0.5 * (radii / 20) ** 2))
    assert radial_profile(image, columns > 85, ellipse, 65.0).light(radii) == pytest.approx(expected, rel=0.015)


@quick
@given(
    height=st.integers(24, 33),
    width=st.integers(24, 33),
    dx=st.floats(-2, 2),
    dy=st.floats(-2, 2),
    fwhm=st.floats(3, 5),
)
def test_any_psf_comes_out_centred_and_as_wide_as_it_was(height, width, dx, dy, fwhm):
    psf = centred_psf(7 * moffat((height, width), width / 2 + dx, height / 2 + dy, fwhm))
    assert psf.shape[0] % 2 == psf.shape[1] % 2 == 1
    expected = moffat(psf.shape, psf.shape[1] // 2, psf.shape[0] // 2, fwhm)
    assert psf == pytest.approx(expected / expected.sum(), abs=0.01 * expected.max())
    assert psf.sum() == pytest.approx(1)
    assert psf_fwhm_pix(psf) == pytest.approx(fwhm, rel=0.015)


@pytest.mark.parametrize("seed", range(20))
def test_a_rows_span_holds_the_pixels_inside_the_ellipse(seed):
    rng = np.random.default_rng(seed)
    ellipse, radius = Ellipse(*rng.uniform(-10, 50, 2), rng.uniform(0.05, 1), rng.uniform(0, np.pi)), rng.uniform(0, 60)
    inside = ellipse.radius_at(np.arange(40), np.arange(30)[:, None]) < radius
    for y, row in enumerate(inside):
        assert list(range(*row_span(ellipse.axes, radius, y, 40))) == np.flatnonzero(row).tolist()


def test_filtering_in_several_strips_equals_scipys():
    rng = np.random.default_rng(0)
    image, taps = rng.normal(size=(301, 257)).astype(np.float32), rng.normal(size=11) * (rng.random(11) < 0.7)
    assert filtered(image, taps) == pytest.approx(
        ndimage.correlate(image.astype(float), np.outer(taps, taps)), abs=1e-4
    )


def test_polar_samples_are_bilinear_on_the_image_and_nan_off_it():
    image = np.random.default_rng(0).normal(size=(30, 80)).astype(np.float32)[:, ::2]
    ellipse, radii, angles = Ellipse(12.3, 20.6, 0.6, 0.7), np.linspace(0, 40, 25), np.arange(12) * np.pi / 6
    x, y = np.multiply.outer(radii, ellipse.from_circle @ [np.cos(angles), np.sin(angles)]).swapaxes(0, 1)
    expected = ndimage.map_coordinates(image, [y + ellipse.y_pix, x + ellipse.x_pix], order=1, cval=np.nan)
    assert ellipse.sample(image, radii, 12) == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_a_psf_is_remembered_by_its_pixels():
    psf = moffat((31, 31), 15, 15, 3.0)
    first = once_per_psf(centred_psf, psf)
    assert once_per_psf(centred_psf, psf.copy()) is first
    psf[:] = moffat((31, 31), 15, 15, 5.0)
    assert psf_fwhm_pix(once_per_psf(centred_psf, psf)) == pytest.approx(5.0, rel=0.015)


def test_a_region_that_just_fits_is_not_cut_at_any_size():
    nothing_missing, reach = np.zeros((401, 401), bool), np.empty(1)
    for limit in np.random.default_rng(0).uniform(20, 150, 200):
        x0 = 400.5 - 1.005 * limit  # the image ends half a step past the limit
        _observed_reach(nothing_missing, (x0, 200.0, 1.0, 0.0, 1.0), np.array([[1.0], [0.0]]), limit, reach)
        assert limit <= reach[0] < 1.005 * limit
