import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from morphology.errors import InvalidInputError
from morphology.models.colour import agreement, best_cut
from morphology.models.density import kernel_density, sheather_jones_bandwidth
from morphology.models.mic import maximal_information
from morphology.models.null_test import null_test
from morphology.models.trends import running_quartiles, theil_sen

X = np.linspace(0, 1, 400)


@pytest.mark.parametrize("y", [X, np.exp(9 * X), (X - 0.5) ** 2, np.sin(10 * np.pi * X) + X, X > 0.5])
def test_mic_of_a_noiseless_function_is_one(y):
    assert maximal_information(X, y) == pytest.approx(1, abs=1e-3)


def test_mic_of_a_perfectly_split_label_is_its_entropy_and_of_a_constant_is_zero():
    assert maximal_information(X, X > 0.8) == pytest.approx(stats.entropy([0.8, 0.2], base=2))
    assert maximal_information(X, np.ones(400)) == 0


def test_mic_agrees_with_minepy():
    # Printed by minepy 1.2.6, MINE(alpha=0.6, c=15), for these samples.
    expected = [0.175344, 0.490969, 0.501604, 0.292937, 0.703028, 0.209989, 0.519533, 1.0, 0.442745, 0.54181]
    expected += [0.126885, 0.436572, 1.0, 0.424865, 0.551676]
    rng, found = np.random.RandomState(0), []
    for count in (30, 200, 1000):
        x, noise = rng.uniform(size=count), rng.normal(size=count)
        for y in (noise, x + 0.3 * noise, np.sin(10 * np.pi * x) + x, x + 0.3 * noise > 0.6):
            found.append(maximal_information(x, y))
        found.append(maximal_information(np.round(x, 1), np.round(x * x + 0.2 * noise, 1)))
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_bandwidth_agrees_with_r():
    # Printed by R 4.6.1, bw.SJ(x, nb = 100000, tol = 1e-9), for these samples; both programs bin the pairs.
    rng = np.random.RandomState(0)
    samples = [rng.normal(size=50), np.r_[rng.normal(size=600), rng.normal(4, 0.3, 400)]]
    samples += [rng.lognormal(size=500), np.round(rng.normal(size=2000), 1)]
    found = [sheather_jones_bandwidth(values) for values in samples]
    assert found == pytest.approx([0.5887125, 0.1403856, 0.1478004, 0.2367433], rel=1e-3)


def test_the_density_is_the_sum_of_kernels_whatever_an_outlier_does():
    values, grid = np.r_[np.random.default_rng(0).normal(size=3000), 1e9], np.linspace(-3, 3, 50)
    width = sheather_jones_bandwidth(values)
    assert width == pytest.approx(1.06 * 3000**-0.2, rel=0.15)  # the best width for a Gaussian
    assert kernel_density(values, grid) == pytest.approx(stats.norm.pdf(grid[:, None], values, width).mean(1), rel=5e-3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(-5, 5), min_size=1, max_size=60))
def test_heavily_tied_values_give_a_bandwidth_or_a_reason(values):
    if len(set(values)) == 1:
        with pytest.raises(InvalidInputError, match="differ"):
            sheather_jones_bandwidth(np.array(values, float))
    else:
        assert 0 < sheather_jones_bandwidth(np.array(values, float)) < 20


@pytest.mark.parametrize(("count", "tolerance"), [(200, 1e-12), (2500, 2e-3)])  # all pairs; a sample of them
def test_the_line_agrees_with_scipy(count, tolerance):
    rng = np.random.default_rng(0)
    x = np.round(rng.normal(size=count), 2)
    y = np.round(20 * x + 1 + rng.standard_cauchy(count))
    line, expected = theil_sen(x, y, seed=0), stats.theilslopes(y, x, method="joint")
    assert line.slope == pytest.approx(expected.slope, rel=tolerance)
    assert line.intercept == pytest.approx(expected.intercept, abs=20 * tolerance)


def test_running_quartiles_follow_a_line():
    bins = running_quartiles(X[::-1], 2 * X[::-1])
    assert sum(part.galaxies for part in bins) == 400
    assert [part.median for part in bins] == pytest.approx([2 * part.x_median for part in bins])


def test_the_best_cut_is_where_two_equal_gaussians_cross():
    is_late = np.arange(40_000) % 2 == 0
    colour = np.where(is_late, 2.0, 2.8) + np.random.default_rng(0).normal(0, 0.2, 40_000)
    assert best_cut(colour, is_late) == pytest.approx(2.4, abs=0.03)
    assert agreement(colour, is_late.astype(float))["best_cut_accuracy"] == pytest.approx(stats.norm.cdf(2), abs=0.003)


def test_the_null_test_finds_what_depends_on_conditions_and_nothing_else():
    rng = np.random.default_rng(0)
    member = rng.random(4000) < 0.4
    conditions = {
        "redshift": rng.normal(size=4000),
        "seeing": rng.normal(size=4000) * np.where(member, 0.2, 1),  # members have middling seeing
        "snr": rng.normal(size=4000) + member,
    }
    found = {result.predictors: result for result in null_test(conditions, member, seed=0)}
    assert found["redshift"].auc == pytest.approx(0.5, abs=3 * found["redshift"].auc_error)
    assert found["seeing"].auc == pytest.approx(2 / np.pi * np.arctan(5), abs=0.02)
    assert found["snr"].auc == pytest.approx(stats.norm.cdf(2**-0.5), abs=0.02)


def test_the_null_tests_error_is_its_scatter_when_there_is_nothing_to_find():
    rng, unknown = np.random.default_rng(0), np.full(300, np.nan)
    trials = ({"redshift": rng.normal(size=300), "seeing": unknown, "snr": unknown} for _ in range(200))
    results = [result for conditions in trials for result in null_test(conditions, np.arange(300) < 100, seed=0)]
    assert np.std([result.auc for result in results]) == pytest.approx(results[0].auc_error, rel=0.15)


def test_the_null_test_passes_over_unknown_and_constant_conditions():
    conditions = {"redshift": np.full(400, np.nan), "seeing": np.full(400, 1.3), "snr": X}
    assert [result.predictors for result in null_test(conditions, X > 0.5, seed=0)] == ["snr"]
