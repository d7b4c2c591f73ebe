"""Stated errors against the scatter over fresh noise. Sixty trials fix a scatter to 9%."""

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.galaxies import nanomaggies
from benchmarks.validation.morphometry_scenes import blurred, sersic_light
from benchmarks.validation.morphometry_simulated import scatter_over_error
from morphology.morphometry.settings import MorphometrySettings
from tests.morphology.morphometry.scene import IMAGE, LIGHT, clean, measure


@pytest.mark.parametrize("n", [1, 4])
def test_errors_match_the_scatter(n):
    image = nanomaggies(16.5) * blurred(sersic_light(128, n, 7.6, 0.7, 0.5))
    propagated, resampled = ("rp_arcsec", "petro_flux", "c1", "c2"), ("a3", "s3", "entropy", "sigma_psi")
    ratios = scatter_over_error(image, propagated + resampled, trials=60, resampled=3)
    assert all(0.55 < ratio < 1.5 for ratio in ratios.values()), ratios


def test_correlated_noise_enlarges_the_errors():
    white = np.random.default_rng(0).normal(0, 0.05, IMAGE.shape)
    result = measure(LIGHT + ndimage.uniform_filter(white, 2))  # the same sigma, but twice the noise in any large sum
    assert result.sky_sigma == pytest.approx(0.025, rel=0.03)
    assert result.petro_flux_err == pytest.approx(2 * clean().petro_flux_err, rel=0.35)
    assert result.cas_a == pytest.approx(0, abs=0.01)


def test_resampling_is_seeded_and_leaves_the_values_alone():
    first, again, other = (measure(IMAGE, settings=MorphometrySettings(resamples=5, seed=seed)) for seed in (1, 1, 2))
    assert first.a3_err == again.a3_err != other.a3_err
    assert first.a3 == clean().a3
    assert np.isnan(clean().a3_err)
