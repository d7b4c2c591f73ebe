import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from morphology.errors import InvalidInputError
from morphology.models.discriminant import Training, check_training_set
from morphology.models.errors import NotEnoughDataError
from morphology.models.scores import stratified_folds, type_scores


def two_types(count, seed=0, late_share=0.7):
    """Five correlated features in unlike units; the types are two standard deviations apart."""
    rng = np.random.default_rng(seed)
    is_late = rng.random(count) < late_share
    features = rng.normal(size=(count, 5))
    features[:, 0] += 2 * is_late
    return features @ rng.normal(size=(5, 5)) * [1, 10, 0.1, 100, 1], is_late


def test_the_plane_agrees_with_scikit_learn():
    features, is_late = two_types(4000)
    ours, theirs = Training().fit(features, is_late), LinearDiscriminantAnalysis().fit(features, is_late)
    # The two may divide the pooled scatter by n or by n - 2.
    assert ours.weights == pytest.approx(theirs.coef_[0], rel=1e-3)
    assert ours.probability_late(features) == pytest.approx(theirs.predict_proba(features)[:, 1], abs=1e-3)
    distance = theirs.decision_function(features) / np.linalg.norm(theirs.coef_)
    assert ours.m_index(features) == pytest.approx(distance, abs=1e-3 * distance.std())


def test_equal_priors_reach_the_bayes_rate():
    features, is_late = two_types(6000)
    scores = Training(equal_priors=True).validate(features, is_late, 10, 2).means
    assert scores["balanced_accuracy"] == pytest.approx(norm.cdf(1), abs=0.015)  # three binomial errors


@pytest.mark.parametrize("equal_priors", [False, True])
def test_shuffled_labels_score_a_half(equal_priors):
    features, is_late = two_types(1500)
    shuffled = np.random.default_rng(1).permutation(is_late)
    scores = Training(equal_priors=equal_priors).validate(features, shuffled, 10, 20).means
    assert scores["balanced_accuracy"] == pytest.approx(0.5, abs=0.05)


def test_a_galaxys_own_label_never_reaches_its_out_of_fold_prediction():
    features, is_late = two_types(60)
    training = Training(select=2)
    split = training.validate(features, is_late, 5, 1)
    for fold in range(5):
        held = split.fold == fold
        model = training.fit(features[~held], is_late[~held])
        assert np.count_nonzero(model.weights) == 2
        assert split.m_index[held] == pytest.approx(model.m_index(features[held]))


def test_selection_keeps_the_informative_feature():
    rng = np.random.default_rng(0)
    is_late = rng.random(300) < 0.5
    features = rng.normal(size=(300, 4))
    features[:, 2] += 3 * is_late
    assert np.flatnonzero(Training(select=1).fit(features, is_late).weights).tolist() == [2]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10_000), st.integers(20, 200))
def test_scores_agree_with_scikit_learn_and_folds_are_even(seed, count):
    rng = np.random.default_rng(seed)
    truth = np.r_[True, False, rng.random(count) < 0.7]
    score = np.round(truth + rng.normal(size=len(truth)), 1)
    predicted = score > 0.5
    ours = type_scores(truth, predicted)
    expected = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [ours[f"{name}_early"], ours[f"{name}_late"]] == pytest.approx(values)
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert ours["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    fold = stratified_folds(truth, 10, rng)
    assert all(np.ptp(np.bincount(fold[group], minlength=10)) <= 1 for group in (truth, ~truth))


def test_unusable_training_sets_name_their_cause():
    features, is_late = two_types(100)
    with pytest.raises(NotEnoughDataError, match="at least 14"):
        check_training_set(features[:12], np.arange(12) < 6, "abcde")
    features[:, 4] = features[:, 0] - features[:, 1]
    with pytest.raises(InvalidInputError, match="a, b, e follow exactly"):
        check_training_set(features, is_late, "abcde")
    features[:, 2] = 0.3
    with pytest.raises(InvalidInputError, match=r"Constant .*: c\."):
        check_training_set(features, is_late, "abcde")
