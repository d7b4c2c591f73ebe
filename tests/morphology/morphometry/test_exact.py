"""Values that follow from mathematics, and changes to an image that must not move them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.validation.morphometry_scenes import PSF, blurred, exact_petrosian, moffat, noisy, spiral_light
from benchmarks.validation.morphometry_simulated import unblurred
from tests.morphology.morphometry.scene import LIGHT, MIDDLE, NUMBERS, X, Y, measure

PLACED = ("x_", "y_", "sersic_x", "sersic_y", "angle", "sersic_angle", "psi")
IN_IMAGE_UNITS = ("sky", "petro_flux", "sersic_flux", "sersic_intensity", "sersic_1d_intensity")
SHAPE_COLUMNS = [name for name in NUMBERS if not name.startswith(PLACED + IN_IMAGE_UNITS)]


def crowded_spiral(seed):
    rng = np.random.default_rng(seed)
    image = 800 * blurred(spiral_light(rng, 141, 11.0, rng.uniform(0.4, 1.0)))
    for x, y in rng.uniform(0, 140, (5, 2)):
        image += 10 ** rng.uniform(0.5, 2) * moffat(image.shape, x, y)
    return noisy(image, rng)[3:-3]


def assert_same_shape_values(result, expected):
    """Rounding can carry a pixel across a ring's or a bin's edge, which leaves a few parts in ten thousand."""
    for name in SHAPE_COLUMNS:
        tolerance = 0.03 if name.endswith("_err") else 2e-3
        assert getattr(result, name) == pytest.approx(getattr(expected, name), rel=tolerance, abs=2e-4, nan_ok=True), (
            name
        )


@pytest.mark.parametrize(
    ("n", "q", "tabulated"),
    [
        (0.5, 1.0, (1.959, 0.429, 0.261, 1.000)),
        (1, 0.5, (2.158, 0.557, 0.360, 0.994)),
        (2, 1.0, (2.196, 0.725, 0.463, 0.948)),
        (4, 0.5, (1.820, 0.900, 0.535, 0.829)),
        (4, 1.0, (1.820, 0.900, 0.535, 0.829)),
    ],
)
def test_exact_sersic_profiles(n, q, tabulated):
    exact, result = exact_petrosian(n), unblurred(n, q)
    assert tuple(exact.values()) == pytest.approx(tabulated, abs=6e-4)
    assert [getattr(result, name) for name in exact] == pytest.approx(tabulated, rel=0.01)
    assert result.q == pytest.approx(q, abs=0.002)


def test_a_smooth_symmetric_galaxy_has_no_asymmetry_or_spirality():
    result = measure(LIGHT)
    assert max(result.a1, result.a2, result.a3, abs(result.cas_a), result.s2, result.s3) < 0.003
    assert result.psi == pytest.approx(np.pi / 2, abs=1e-3)
    assert result.sigma_psi < 0.03  # the seeing makes the inner isophotes rounder than the outer


def test_a_round_gaussian():
    """Its pixel values are those of x = exp(-t) with t uniform, from which Gini and M20 follow in closed form."""
    result = measure(np.exp(-((X - MIDDLE - 0.3) ** 2 + (Y - MIDDLE) ** 2) / (2 * 12.0**2)))
    depth = 0.5 * (result.region_arcsec / 12) ** 2
    assert result.gini == pytest.approx(1 / np.tanh(depth / 2) - 2 / depth, abs=0.002)
    assert result.m20 == pytest.approx(np.log10(0.2 + 0.8 * np.log(0.8)), abs=0.003)
    assert result.rp_circular_arcsec == pytest.approx(result.rp_arcsec, rel=1e-3)


def test_noise_alone_is_taken_out_of_conselices_indices():
    results = [measure(noisy(0.4 * LIGHT, seed)) for seed in range(5)]
    assert np.mean([result.a1 for result in results]) > 0.3
    assert np.mean([[result.cas_a, result.cas_s] for result in results], axis=0) == pytest.approx(0, abs=0.015)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), turns=st.integers(0, 3), mirrored=st.booleans())
def test_turning_and_mirroring_change_nothing(seed, turns, mirrored):
    image = crowded_spiral(seed)
    expected, result = measure(image), measure(np.rot90(image[:, ::-1] if mirrored else image, turns))
    assert_same_shape_values(result, expected)
    assert result.psi == pytest.approx(np.pi - expected.psi if mirrored else expected.psi, abs=1e-3)
    angle_deg = (-expected.angle_deg if mirrored else expected.angle_deg) - 90 * turns
    assert np.sin(np.radians(result.angle_deg - angle_deg)) == pytest.approx(0, abs=1e-3)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), power=st.floats(-20, 20), sky=st.floats(-1e4, 1e4))
def test_flux_scale_and_added_sky_change_nothing(seed, power, sky):
    image, scale = crowded_spiral(seed), 10**power
    expected, result = measure(image), measure(scale * (image + sky))
    assert_same_shape_values(result, expected)
    assert result.petro_flux / scale == pytest.approx(expected.petro_flux, rel=1e-4)
    assert result.sky / scale - sky == pytest.approx(expected.sky, abs=1e-5)


def test_the_same_input_gives_the_same_output_and_is_not_changed():
    arrays = {"image": crowded_spiral(0).astype(np.float32), "psf": 2 * PSF}
    arrays |= {"sigma": np.full_like(arrays["image"], 0.025), "mask": arrays["image"] < -0.07}
    copies = {name: array.copy() for name, array in arrays.items()}
    assert repr(measure(**arrays)) == repr(measure(**arrays))
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, copies[name])
