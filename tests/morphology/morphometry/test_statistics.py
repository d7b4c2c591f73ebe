"""The statistics behind the indices, against SciPy and closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from morphology.morphometry.aperture import Aperture
from morphology.morphometry.comparing import Ranking, compare, rank_decorrelation, weighted_ranks
from morphology.morphometry.distribution import entropy, gini, m20_and_centre

ONES = np.ones((20, 20), np.float32)


def in_order(image, weights):
    return Ranking(image, weights > 0).ascending(weights > 0, weights)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), coarseness=st.sampled_from([1.0, 10.0, 1e4]))
def test_weighted_statistics_equal_scipys_on_repeated_pixels(seed, coarseness):
    rng = np.random.default_rng(seed)
    a = np.rint(coarseness * rng.normal(size=(20, 20))).astype(np.float32)  # with ties, and zeros of both signs
    b = np.rint(a + coarseness * rng.normal(size=a.shape)).astype(np.float32)
    repeats = rng.integers(0, 3, a.shape)
    weights = repeats.astype(np.float32)
    one, other = np.repeat(a, repeats.ravel()).astype(float), np.repeat(b, repeats.ravel()).astype(float)
    assert compare(a, b, weights).decorrelation == pytest.approx(1 - stats.pearsonr(one, other).statistic)
    assert compare(a, b, weights).relative_difference == pytest.approx(abs(one - other).sum() / abs(one).sum())
    spearman = stats.spearmanr(one, other).statistic
    assert rank_decorrelation(weighted_ranks(a, weights), b, weights) == pytest.approx(1 - spearman)
    mean_difference = abs(abs(one) - abs(one)[:, None]).sum() / (one.size * (one.size - 1))
    assert gini(*in_order(a, weights)) == pytest.approx(mean_difference / (2 * abs(one).mean()))


def test_gini_at_its_limits():
    assert gini(*in_order(ONES, ONES)) == pytest.approx(0, abs=1e-12)
    assert gini(*in_order(np.pad(ONES[:1, :1], (0, 19)), ONES)) == pytest.approx(1)
    assert np.isnan(gini(*in_order(0 * ONES, ONES)))


def test_entropy_equals_scipys():
    values = np.random.default_rng(0).exponential(size=ONES.shape).astype(np.float32)
    assert entropy(*in_order(values, ONES), 50) == pytest.approx(stats.entropy(np.histogram(values, 50)[0], base=50))
    assert np.isnan(entropy(*in_order(ONES, ONES), 50))


def test_m20_of_a_flat_image_shares_the_tied_pixels_evenly():
    assert m20_and_centre(ONES, ONES > 0, ONES.ravel()) == pytest.approx((np.log10(0.2), 9.5, 9.5))
    assert np.isnan(m20_and_centre(-ONES, ONES > 0, -ONES.ravel())).all()


def test_a_flat_image_has_no_correlation():
    assert np.isnan(compare(ONES, ONES, ONES).decorrelation)


def test_weights_restore_each_rings_share():
    y, x = np.indices((101, 101)) - 50
    radii = np.hypot(x, y).astype(np.float32)
    weights = Aperture(radii < 48, x < 20, radii, 48.0).weights
    assert not weights[x >= 20].any()
    for edge in (16, 32, 48):
        assert weights[radii < edge].sum() == pytest.approx(np.count_nonzero(radii < edge), rel=1e-5)
