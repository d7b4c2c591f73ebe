import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from morphology.errors import InvalidInputError
from morphology.sersic.profile import fit_sersic_profile
from morphology.sersic.result import FitStatus
from morphology.sersic.settings import MAX_INDEX

RADII = np.arange(1.5, 40)
ERRORS = 0.01 / np.sqrt(RADII)


def law(radius, intensity, re_pix, n):
    return intensity * np.exp(-special.gammaincinv(2 * n, 0.5) * ((radius / re_pix) ** (1 / n) - 1))


@given(n=st.floats(0.35, 9), re_pix=st.floats(4, 30), log_intensity=st.floats(-20, 20))
def test_an_exact_profile_is_recovered(n, re_pix, log_intensity):
    intensity = np.exp(log_intensity)
    fit = fit_sersic_profile(RADII, law(RADII, intensity, re_pix, n), intensity * ERRORS)
    assert fit.status is FitStatus.OK
    assert (fit.n, fit.re_pix, fit.intensity / intensity) == pytest.approx((n, re_pix, 1), rel=5e-3)


def test_values_agree_with_scipy_and_errors_are_no_smaller():
    values = law(RADII, 0.3, 10, 2.5) + ERRORS * np.random.default_rng(0).standard_normal(RADII.size)
    expected, covariance = optimize.curve_fit(law, RADII, values, (0.3, 10, 2.5), ERRORS, absolute_sigma=True)
    sigmas = np.sqrt(covariance.diagonal())
    fit = fit_sersic_profile(RADII, values, ERRORS)
    assert np.abs(((fit.intensity, fit.re_pix, fit.n) - expected) / sigmas).max() < 0.06  # the solver's tolerance
    ratios = np.array([fit.intensity_err, fit.re_err_pix, fit.n_err]) / sigmas
    assert ((ratios > 0.99) & (ratios < 1.5)).all()
    assert fit.chi2_reduced == pytest.approx(np.sum(((values - law(RADII, *expected)) / ERRORS) ** 2) / 36, rel=1e-3)


def test_the_sky_adds_to_the_error_what_it_moves_the_fit_by():
    values, sky = law(RADII, 0.3, 10, 2.5), 1e-3
    moved = fit_sersic_profile(RADII, values + sky, ERRORS).n - 2.5
    plain, wider = (fit_sersic_profile(RADII, values, ERRORS, sky_error=error) for error in (0.0, sky))
    assert wider.n == plain.n
    assert wider.n_err == pytest.approx(np.hypot(plain.n_err, moved), rel=0.03)


def test_unusable_rings_are_skipped():
    values, errors = law(RADII, 0.3, 10, 1), ERRORS.copy()
    values[[3, 5, 7, 9]], errors[[7, 9]] = (np.nan, np.inf, 99, -np.inf), (0, np.inf)
    assert fit_sersic_profile(RADII, values, errors).n == pytest.approx(1, rel=1e-3)


def test_a_power_law_ends_at_a_bound():
    fit = fit_sersic_profile(RADII, RADII**-2.0, ERRORS)
    assert (fit.status, fit.n) == (FitStatus.AT_BOUND, pytest.approx(MAX_INDEX))


@pytest.mark.parametrize("values", [np.zeros(39), -law(RADII, 1, 10, 1), np.full(39, np.nan), np.ones(3), np.ones(0)])
def test_no_light_or_too_few_rings_fail(values):
    fit = fit_sersic_profile(RADII[: values.size], values, ERRORS[: values.size])
    assert fit.status is FitStatus.FAILED
    assert np.isnan([fit.n, fit.re_pix, fit.intensity]).all()


def test_arrays_of_different_lengths_are_refused():
    with pytest.raises(InvalidInputError, match="one length"):
        fit_sersic_profile(RADII, RADII[1:], ERRORS)
