"""The estimator of shares, on a made-up classifier whose confusion is known exactly."""

import numpy as np
import pytest
from scipy.stats import binomtest

from morphology.hubble.shares import DEPTHS, RESOLUTIONS, Confusion, cells_of

GOOD, POOR, PERFECT, BLIND = range(4)
_NEARNESS = np.exp(-np.abs(np.subtract.outer(range(6), range(6))) / np.array([0.5, 1.0, 1e-3, 1.0])[:, None, None])
MEANS = _NEARNESS / _NEARNESS.sum(axis=2, keepdims=True)  # [cell, true class, probability]
MEANS[BLIND, :2] = MEANS[BLIND, :2].mean(axis=0)
SHARPNESS = 6.0  # of the Dirichlet distribution that the probabilities follow
CLUSTER, FIELD = np.array([0.3, 0.35, 0.15, 0.08, 0.04, 0.08]), np.array([0.05, 0.1, 0.2, 0.25, 0.35, 0.05])


def confusion(galaxies=1e9):
    scatter = (MEANS[..., None] * np.eye(6) - MEANS[..., None] * MEANS[..., None, :]) / (SHARPNESS + 1)
    return Confusion(dict(zip(Confusion.ARRAYS, (MEANS, scatter, np.full((4, 6), galaxies)), strict=True)))


def observed(rng, count, mix, cell):
    truth = rng.choice(6, count, p=mix)
    draws = rng.gamma(SHARPNESS * MEANS[cell, truth])
    return draws / draws.sum(axis=1, keepdims=True), np.full(count, cell), truth


@pytest.mark.parametrize("weight_of_class", [np.ones(6), np.array([1, 1, 2, 3, 8, 8.0])], ids=["even", "weighted"])
def test_shares_are_unbiased_and_their_intervals_hold_68_percent(weight_of_class):
    rng, found, table = np.random.default_rng(0), [], confusion()
    for _ in range(400):
        probabilities, cells, truth = observed(rng, 600, CLUSTER, POOR)
        found.append(table.shares(probabilities, cells, weight_of_class[truth]))
    fraction, low, high = np.swapaxes(found, 0, 1)
    true = CLUSTER * weight_of_class / (CLUSTER @ weight_of_class)
    true = np.append(true, true[:2].sum())
    assert fraction.mean(axis=0) == pytest.approx(true, abs=0.006)  # three times the largest error of a mean
    assert ((low < true) & (true < high)).mean(axis=0) == pytest.approx(np.full(7, 0.683), abs=0.08)
    assert fraction[:, :6].sum(axis=1) == pytest.approx(1)


def test_a_mix_that_changes_with_the_conditions_is_counted_rightly():
    rng = np.random.default_rng(1)
    parts = observed(rng, 50_000, CLUSTER, GOOD), observed(rng, 50_000, FIELD, POOR)
    probabilities, cells, _ = map(np.concatenate, zip(*parts, strict=True))
    assert confusion().shares(probabilities, cells, np.ones(len(cells))).fraction[:6] == pytest.approx(
        (CLUSTER + FIELD) / 2, abs=0.01
    )


def test_what_poor_images_cannot_tell_is_taken_from_the_good_ones():
    rng = np.random.default_rng(2)
    parts = observed(rng, 20_000, CLUSTER, GOOD), observed(rng, 2000, CLUSTER, BLIND)
    probabilities, cells, _ = map(np.concatenate, zip(*parts, strict=True))
    found = confusion().shares(probabilities, cells, np.ones(len(cells)))
    assert found.fraction[:6] == pytest.approx(CLUSTER, abs=0.015)
    assert (found.high - found.low).max() < 0.02


@pytest.mark.parametrize("counts", [(1, 0, 0, 0, 0, 0), (3, 0, 5, 1, 1, 0), (40, 7, 0, 100, 3, 150)])
def test_with_no_confusion_the_interval_is_wilsons(counts):
    truth = np.repeat(range(6), counts)
    found = confusion().shares(np.eye(6)[truth], np.full(len(truth), PERFECT), np.full(len(truth), 1e308))
    for place, count in enumerate(counts):
        expected = binomtest(count, len(truth)).proportion_ci(0.682689, "wilson")
        assert [each[place] for each in found] == pytest.approx([count / len(truth), *expected], abs=2e-3)


def test_the_doubt_of_the_correction_does_not_shrink_with_the_sample():
    probabilities, cells, _ = observed(np.random.default_rng(3), 200_000, CLUSTER, POOR)
    sure, few, fewer = (confusion(n).shares(probabilities, cells, np.ones(len(cells))) for n in (1e9, 100, 25))
    assert (few.high - few.low > 5 * (sure.high - sure.low)).all()
    assert fewer.high - fewer.low == pytest.approx(2 * (few.high - few.low), rel=0.03)


def test_each_condition_finds_its_nearest_cell():
    resolution, depth = np.meshgrid(RESOLUTIONS, DEPTHS, indexing="ij")
    assert cells_of(1.1 * resolution, depth / 1.2).ravel().tolist() == list(range(resolution.size))
    assert cells_of(np.array([0.1, 99]), np.array([0.01, 999])).tolist() == [0, resolution.size - 1]
