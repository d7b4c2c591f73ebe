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
from morphology.preparation.psf import centred_psf, psf_fwhm_pix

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
