import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

from morphology.sersic.law import b_n, expansion_series, gaussian_expansion, log_flux_factor
from morphology.sersic.settings import MAX_INDEX, MIN_INDEX

RADII = np.geomspace(0.01, 20, 60)


def enclosed(n):
    return special.gammainc(2 * n, b_n(n) * RADII ** (1 / n))


def test_b_n_has_its_known_values():
    # A Gaussian gives ln 2; for large n, Ciotti & Bertin's series is good to 1e-6.
    assert b_n(0.5) == pytest.approx(np.log(2))
    assert b_n(4) == pytest.approx(8 - 1 / 3 + 4 / (405 * 4) + 46 / (25515 * 16), rel=1e-6)


@pytest.mark.parametrize("n", [0.3, 1, 4])
def test_flux_factor_is_the_integral_of_the_law(n):
    total, _ = integrate.quad(lambda u: 2 * np.pi * np.exp(2 * u - b_n(n) * (np.exp(u / n) - 1)), -20, 10, points=[0])
    assert np.exp(log_flux_factor(n)) == pytest.approx(total, rel=1e-6)


@given(st.floats(MIN_INDEX, MAX_INDEX))
def test_gaussians_follow_the_curve_of_growth_and_its_slope(n):
    variances, shares, slopes = gaussian_expansion(expansion_series(), np.log(n))
    inside = -np.expm1(-0.5 * RADII[:, None] ** 2 / variances)
    tolerance = 2e-4 if n > 0.45 else 2e-3  # an edge sharper than a Gaussian's needs shares that cancel
    assert inside @ shares == pytest.approx(enclosed(n), abs=tolerance)
    assert inside @ slopes == pytest.approx((enclosed(n * 1.001) - enclosed(n / 1.001)) / 0.002, abs=10 * tolerance)
