import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

from benchmarks.validation.models import gaussians
from morphology.models.errors import NotEnoughDataError
from morphology.models.gaussians import fit_qda
from morphology.models.mixture import choose_mixture, richest_mixture


@pytest.mark.parametrize(("classes", "dimensions"), [(1, 2), (2, 2), (3, 2), (5, 2), (3, 4)])
def test_bic_recovers_the_number_of_gaussians(classes, dimensions):
    choice = choose_mixture(gaussians(classes, 600, classes, dimensions), range(1, 7), seed=0)
    assert len(choice.best.classes.weights) == classes
    assert choice.posteriors[classes - 1] > 0.99
    assert not choice.hit_cap


def test_a_large_sample_takes_short_cuts_but_its_chosen_mixture_converges():
    points = gaussians(3, 9000, 5)
    best = choose_mixture(points, range(1, 6), seed=0).best
    assert best.bic == pytest.approx(GaussianMixture(3, tol=1e-10, random_state=0).fit(points).bic(points), abs=1)


def test_the_cap_is_reported_when_bic_still_falls():
    assert choose_mixture(gaussians(5, 600, 0), range(1, 4), seed=0).hit_cap


def test_dimensions_grow_with_the_sample_unless_they_drown_the_classes():
    rng = np.random.default_rng(0)
    smooth = np.arange(400) < 200
    # The types differ only in the scatter of the later scores, which two dimensions cannot see.
    structured = rng.normal(size=(400, 12)) * np.where(smooth[:, None] & (np.arange(12) >= 2), 0.2, 1)
    found = richest_mixture(structured, range(1, 4), seed=0).best.classes
    assert found.means.shape == (2, 10)
    assert abs(np.corrcoef(found.probabilities(structured[:, :10])[:, 0], smooth)[0, 1]) > 0.98

    plain = rng.normal(size=(400, 12))
    plain[:, 0] += 5 * smooth
    assert len(choose_mixture(plain[:, :10], range(1, 4), seed=0).best.classes.weights) == 1
    assert len(richest_mixture(plain, range(1, 4), seed=0).best.classes.weights) == 2


def test_fit_and_bic_agree_with_scikit_learn():
    points = gaussians(3, 3000, 1)
    ours = choose_mixture(points, range(3, 4), seed=0).best
    theirs = GaussianMixture(3, tol=1e-10, n_init=3, random_state=0).fit(points)
    order = np.argsort(theirs.means_[:, 0])
    # Our one extra galaxy in each covariance adds about 6 / 1000 to it.
    assert ours.classes.means == pytest.approx(theirs.means_[order], abs=1e-3)
    assert ours.classes.covariances == pytest.approx(theirs.covariances_[order], abs=0.02)
    assert ours.bic == pytest.approx(theirs.bic(points), abs=1)


def test_probabilities_follow_bayes_theorem_even_far_from_every_class():
    fitted = choose_mixture(gaussians(2, 200, 2), range(2, 3), seed=0).best.classes
    points = np.array([[0.0, 0.0], [0.3, 2.0]])
    joint = [
        weight * multivariate_normal(mean, covariance).pdf(points)
        for weight, mean, covariance in zip(fitted.weights, fitted.means, fitted.covariances, strict=True)
    ]
    assert fitted.probabilities(points) == pytest.approx((joint / np.sum(joint, axis=0)).T, rel=1e-9)
    assert fitted.probabilities(np.array([[1e6, 1e6]])).sum() == pytest.approx(1)


def test_small_samples_of_one_gaussian_are_not_split():
    samples = [np.random.default_rng(seed).normal(size=(40, 2)) for seed in range(8)]
    assert [len(choose_mixture(points, range(1, 7), 0).best.classes.weights) for points in samples] == [1] * 8


def test_a_few_outliers_do_not_hide_the_classes():
    points = np.vstack([gaussians(2, 300, 3), [[40, 40], [41, 39]]])
    fitted = choose_mixture(points, range(1, 5), seed=0).best.classes
    assert fitted.means[fitted.weights > 0.1] == pytest.approx(np.array([[-6, 0], [6, 0]]), abs=0.3)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.floats(1e-4, 1e4), st.floats(1e-2, 1e2), st.floats(-100, 100))
def test_classes_do_not_depend_on_units(scale, ratio, shift):
    points = gaussians(2, 80, 4)
    moved = (points + shift) * [scale, scale * ratio]
    first, second = (choose_mixture(p, range(2, 3), 0).best.classes.probabilities(p) for p in (points, moved))
    assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize(("points", "cause"), [(gaussians(1, 9, 0), "at least 10"), (np.ones((50, 2)), "copies")])
def test_unusable_samples_are_refused(points, cause):
    with pytest.raises(NotEnoughDataError, match=cause):
        choose_mixture(points, range(1, 7), 0)


def test_qda_agrees_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(5000, 2))
    second = points[:, 0] ** 2 + points[:, 1] > 1
    expected = QuadraticDiscriminantAnalysis().fit(points, second).predict_proba(points)
    # The two may divide a class's scatter by n or by n - 1.
    assert fit_qda(points, second).probabilities(points) == pytest.approx(expected, abs=1e-3)
