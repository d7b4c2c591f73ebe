from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphology.models.basis import Basis, Clip, Moments, independent_components, normalise, principal_components
from morphology.shapelets.coefficients import flux


def galaxies(count, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, 3, 6)) * np.linspace(0.05, 0.01, 18).reshape(3, 6)
    vectors[:, :, 0] += 1
    return vectors


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 9))
def test_streamed_components_are_the_singular_vectors_of_the_uncentred_data(seed, batches):
    vectors = galaxies(200, seed)
    moments = reduce(Moments.add, np.array_split(vectors, batches), Moments())
    basis = principal_components(moments, 5)
    _, singular, right = np.linalg.svd(vectors.reshape(200, -1), full_matrices=False)
    flat = basis.shapes.reshape(5, -1)
    assert abs(flat @ right[:5].T) == pytest.approx(np.eye(5), abs=1e-8)
    assert basis.mean_squares(moments) == pytest.approx(singular[:5] ** 2 / 200)
    assert basis.variances(moments) == pytest.approx(basis.scores(vectors).var(axis=0))
    assert (basis.scores(vectors)[:, 0] > 0).all()
    assert (flat.max(axis=1) > -flat.min(axis=1)).all()


def test_there_are_no_more_components_than_galaxies():
    assert len(principal_components(Moments().add(galaxies(4)), 10).shapes) == 4


def test_normalisations_remove_or_keep_colour():
    vectors = galaxies(5) * np.array([1.0, 2.0, 4.0])[:, None]
    assert flux(normalise(vectors, each_band=True)) == pytest.approx(np.ones((5, 3)))
    assert flux(normalise(vectors, each_band=False)) == pytest.approx(flux(vectors) / flux(vectors).sum(1)[:, None])


def test_a_band_without_flux_spoils_only_its_own_normalisation():
    vectors = galaxies(2)
    vectors[0, 0] *= -0.1
    assert np.isnan(normalise(vectors, each_band=True)).all(axis=(1, 2)).tolist() == [True, False]
    assert np.isfinite(normalise(vectors, each_band=False)).all()


def test_the_clip_rejects_an_outlier_but_not_convergence_noise():
    vectors = galaxies(1000)
    vectors[:, :, 1] = 0
    vectors[3, 0, 1] = 1e-5
    vectors[7, 2, 4] = 1
    assert np.flatnonzero(Clip.of(vectors, 10).rejects(vectors)).tolist() == [7]


def test_table_one_of_gaussians_in_known_ratio():
    shapes = np.zeros((1, 2, 6))
    shapes[0, :, 0] = 0.6, -0.8
    basis = Basis(projections=shapes, shapes=shapes)
    assert basis.flux_ratios()[0] == pytest.approx([3 / 7, -4 / 7])
    assert basis.energy_ratios()[0] == pytest.approx([0.36, 0.64])


def test_ica_puts_first_a_two_peaked_source_that_pca_ranks_last():
    rng = np.random.default_rng(1)
    peaks = rng.choice([-1.0, 1.0], 3000) + rng.normal(0, 0.2, 3000)
    sources = np.column_stack([10 + rng.laplace(size=3000), 3 * rng.laplace(size=3000), 0.2 * peaks])
    vectors = (sources @ rng.normal(size=(3, 18))).reshape(-1, 3, 6)
    basis = independent_components(principal_components(Moments().add(vectors), 3), vectors)
    scores = basis.scores(vectors)
    assert abs(np.corrcoef(scores[:, 0], peaks)[0, 1]) > 0.99
    assert np.einsum("nk,kbc->nbc", scores, basis.shapes) == pytest.approx(vectors, abs=1e-8)
