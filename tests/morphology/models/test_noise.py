import numpy as np
import pytest

from morphology.models.basis import Basis, normalise
from morphology.models.conditions import Conditions
from morphology.models.gaussians import Noise
from morphology.models.mixture import choose_mixture
from morphology.models.noise import noise_shape

SHAPE = np.array([[1.0, 0.3], [0.3, 0.5]])


def blurred(points, rng):
    """A third of the points are eight times as noisy as the rest."""
    levels = np.where(np.arange(len(points)) % 3, 0.25, 2.0)
    return points + levels[:, None] * rng.multivariate_normal([0, 0], SHAPE, len(points)), Noise(levels, SHAPE)


def test_noise_alone_makes_no_class_and_leaves_the_true_width():
    rng = np.random.default_rng(0)
    points, noise = blurred(rng.normal(0, [0.6, 0.3], (3000, 2)), rng)
    assert len(choose_mixture(points, range(1, 4), 0).best.classes.weights) > 1
    (covariance,) = choose_mixture(points, range(1, 4), 0, noise).best.classes.covariances
    assert covariance == pytest.approx(np.diag([0.36, 0.09]), abs=0.04)  # three standard errors


def test_probabilities_of_noisy_points_are_right_as_often_as_they_say():
    rng = np.random.default_rng(1)
    second = rng.random(3000) < 0.5
    points, noise = blurred(rng.normal(0, 0.3, (3000, 2)) + np.outer(second, [2, 0]), rng)
    chances = choose_mixture(points, range(1, 4), 0, noise).best.classes.probabilities(points, noise)
    noisy = noise.levels > 1
    assert chances.shape[1] == 2
    assert chances.max(axis=1)[noisy].mean() == pytest.approx(
        (chances.argmax(axis=1) == second)[noisy].mean(), abs=0.04
    )


@pytest.mark.parametrize("each_band", [True, False])
def test_the_noise_of_scores_is_that_of_simulated_draws(each_band):
    rng = np.random.default_rng(2)
    galaxy = normalise(np.eye(1, 15)[None].repeat(2, axis=1) + rng.normal(0, 0.02, (1, 2, 15)), each_band)
    axes, noise = rng.normal(size=(3, 2, 15)), np.array([[1e-4, 3e-4]])
    basis = Basis(projections=axes, shapes=axes)
    draws = basis.scores(normalise(galaxy + noise[..., None] * rng.normal(size=(20_000, 2, 15)), each_band))
    expected = np.cov(draws.T) / np.mean(noise**2)
    assert noise_shape(basis, galaxy[0], noise, each_band) == pytest.approx(expected, abs=0.03 * expected.max())


def test_conditions_take_in_a_like_sample_and_shut_out_one_that_breaks_its_trend():
    logs = np.random.default_rng(3).multivariate_normal([2, 2.4], [[0.5, -0.25], [-0.25, 0.16]], 4000).T
    conditions = Conditions.of(*np.exp(logs[:, :2000]), drifts=np.array([0.0, 0.2, np.nan]))
    assert conditions.excludes(*np.exp(logs[:, 2000:])).mean() < np.exp(-4.5) + 0.005  # chi-squared's tail at 9
    assert conditions.excludes(*np.exp(logs[:, 2000:] - 0.7)).mean() > 0.9
    assert conditions.excludes(np.array([np.nan, -1.0]), np.array([10.0, 10.0])).all()
    # The drift is 0.1 +- 0.1: only the first is both unusual and enough to cross zero.
    swayed = conditions.decide(np.array([0.2, 0.5, 0.05, 0.2]), np.array([0.4, 0.4, 0.2, np.nan]))
    assert swayed.tolist() == [True, False, False, False]
