import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from benchmarks.large_catalog import fill
from catalog.runs import delete_run
from jobs.api import NotEnoughDataError, export_run, fit_gmm, fit_lda, remove_galaxies, show_run, write_report
from morphology.errors import InvalidInputError
from tests.support import rows, value

CLASSES = "SELECT galaxy_id, class_name, m_index, out_of_fold_m_index FROM classes WHERE run_name = %s ORDER BY 1"
SCORE = "SELECT value FROM run_score WHERE (run_id, topic, name) = (run_named(%s), %s, %s)"


def test_m_index_and_probability_follow_from_the_stored_numbers_in_plain_sql(fitted):
    fit_lda(fitted, name="two bands", features="standard,g.a3_std", splits=1)
    query = """
        SELECT count(*), max(abs(m_index - again)), max(abs(probability - 1 / (1 + exp(-norm * abs(again)))))
        FROM classes JOIN (
            SELECT galaxy_id, norm, (sum(weight * (to_jsonb(m) ->> feature)::float8) + intercept) / norm AS again
            FROM lda_model JOIN lda_feature USING (run_id) JOIN current_morphometry AS m USING (band)
            WHERE lda_model.run_id = run_named(%s) GROUP BY galaxy_id, intercept, norm
        ) AS recomputed USING (galaxy_id)
        WHERE run_name = %s AND (class_name = 'late') = (again > 0)
    """
    usable = value(fitted, "SELECT count(*) FROM galaxy_summary WHERE usable(flags)")
    for run in ("lda", "two bands"):
        assert rows(fitted, query, run, run) == [(usable, pytest.approx(0, abs=1e-6), pytest.approx(0, abs=1e-6))]


def test_out_of_fold_predictions_agree_with_scikit_learn_on_the_stored_folds(fitted):
    query = """
        SELECT features, visual_type, fold, out_of_fold_class, out_of_fold_probability
        FROM training_row JOIN assignment USING (run_id, input_id) WHERE run_id = run_named('lda')
    """
    features, types, folds, classes, probabilities = map(np.array, zip(*rows(fitted, query), strict=True))
    expected = cross_val_predict(
        LinearDiscriminantAnalysis(priors=[0.5, 0.5]),
        features,
        types,
        cv=PredefinedSplit(folds),
        method="predict_proba",
    )
    assert sorted(set(folds)) == list(range(1, 11))
    assert probabilities == pytest.approx(expected.max(axis=1), abs=5e-3)  # n or n - 2 in the pooled covariance
    assert classes.tolist() == np.array(["early", "late"])[expected.argmax(axis=1)].tolist()
    cells = rows(fitted, "SELECT visual_type, class_name, galaxies FROM lda_confusion WHERE run_id = run_named('lda')")
    assert [count for *_, count in cells] == [((types == a) & (classes == b)).sum() for a, b, _ in cells]


def test_uncertain_galaxies_are_classified_but_not_trained_on(fitted):
    query = """
        SELECT DISTINCT label, held_out, out_of_fold_class IS NULL
        FROM classes JOIN best_label USING (galaxy_id) WHERE run_name = 'lda' ORDER BY 1
    """
    assert rows(fitted, query) == [("elliptical", False, False), ("spiral", False, False), ("uncertain", True, True)]


def test_the_t_type_line_and_dispersion_trend_agree_with_scipy(fitted):
    m_index, t_type = np.array(
        rows(fitted, "SELECT m_index, t_type FROM galaxy_summary WHERE m_index + t_type IS NOT NULL")
    ).T
    assert value(fitted, SCORE, "lda", "t_type", "slope") == pytest.approx(stats.theilslopes(t_type, m_index).slope)
    query = """
        SELECT m_index, velocity_dispersion * (1.5 / (sersic_re_arcsec / 8)) ^ 0.04
        FROM galaxy_summary WHERE lda_class IS NOT NULL
    """
    expected = stats.spearmanr(np.array(rows(fitted, query))).statistic
    assert value(fitted, SCORE, "lda", "correlation", "sigma_re8") == pytest.approx(expected, abs=1e-4)


def test_a_run_repeated_from_its_recorded_settings_assigns_alike(fitted):
    fit_lda(fitted, name="chosen", features="wide,u_r", select=3, priors="frequency", seed=3, folds=4, splits=2)
    again = fit_lda(fitted, name="chosen again", like="chosen")
    assert rows(fitted, CLASSES, "chosen") == rows(fitted, CLASSES, "chosen again")
    assert np.count_nonzero(again.discriminant.weights) == 3


def test_scores_of_a_mixture_are_features_and_keep_it_from_deletion(fitted):
    model = fit_lda(fitted, name="on scores", features="pc1,pc2", scores_from="gmm-kelly", splits=1)
    assert value(fitted, SCORE, model.run.name, "validation", "balanced_accuracy") > 0.95
    with fitted.engine.begin() as connection, pytest.raises(InvalidInputError, match="needed by on scores"):
        delete_run(connection, "gmm-kelly")


def test_new_galaxies_without_labels_join_the_same_run(small):
    fit_lda(small)
    fill(small, 10)
    rows(small, "DELETE FROM visual_label WHERE galaxy_id > 80")
    assert fit_lda(small).run.name == "lda"
    assert value(small, "SELECT bool_and(held_out) FROM classes WHERE galaxy_id > 80")
    rows(small, "UPDATE visual_label SET label = 'spiral' WHERE label = 'uncertain'")
    assert fit_lda(small).run.name == "lda-2"


def test_types_come_from_plain_labels_or_from_the_users_own_words(small):
    insert = """
        INSERT INTO visual_label (galaxy_id, source, label, original)
        SELECT galaxy_id, %s, CASE WHEN d4000 > 1.65 THEN %s ELSE %s END, CASE WHEN d4000 > 1.65 THEN 'S0' END
        FROM spectrum
    """
    rows(small, insert, "plain", "lenticular", "irregular")
    rows(small, insert, "own", "odd", "Featured")
    with pytest.raises(NotEnoughDataError, match=r"0 early and 0 late.*Featured.*--early LABELS --late"):
        fit_lda(small, labels="own")
    by_words, plain = (
        fit_lda(small, labels="own", early="s0", late="featured", splits=1),
        fit_lda(small, labels="plain"),
    )
    assert by_words.discriminant.weights == pytest.approx(plain.discriminant.weights)


@pytest.mark.parametrize(
    ("choices", "error", "cause"),
    [
        ({"where": "label <> 'elliptical'"}, NotEnoughDataError, "0 early"),
        ({"where": "galaxy_id < 5"}, NotEnoughDataError, "at least 10 galaxies"),
        ({"where": "false"}, NotEnoughDataError, "No galaxy meets"),
        ({"labels": "gz1"}, NotEnoughDataError, "The sources are made-up"),
        ({"features": "c1,entropi"}, InvalidInputError, "is it entropy"),
        ({"features": "t_type"}, InvalidInputError, "no feature 't_type'"),
        ({"features": "pc99"}, InvalidInputError, "no pc99"),
        ({"features": "c1,metallicity"}, NotEnoughDataError, "without a value of metallicity"),
        ({"features": "q,sersic_q"}, InvalidInputError, "follow exactly"),
        ({"select": 6}, InvalidInputError, "only 5 features"),
        ({"early": "E"}, InvalidInputError, "together"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_run(fitted, choices, error, cause):
    before = rows(fitted, "SELECT name FROM run ORDER BY 1")
    with pytest.raises(error, match=cause):
        fit_lda(fitted, **choices)
    assert rows(fitted, "SELECT name FROM run ORDER BY 1") == before


def test_a_constant_feature_and_a_lack_of_labels_are_named(small):
    rows(small, "UPDATE morphometry SET s3_std = 0.1")
    with pytest.raises(InvalidInputError, match=r"Constant.*r\.s3"):
        fit_lda(small)
    rows(small, "DELETE FROM visual_label")
    with pytest.raises(NotEnoughDataError, match="ingest labels"):
        fit_lda(small)


def test_a_stored_nan_or_infinity_counts_as_no_value(small, new_catalog):
    def outcome(catalog, values):
        fit_gmm(catalog)
        for galaxy_id, number in enumerate(values, 1):
            rows(catalog, "UPDATE visual_label SET t_type = %s::real WHERE galaxy_id = %s", number, galaxy_id)
            rows(catalog, "UPDATE spectrum SET d4000 = %s::real WHERE galaxy_id = %s", number, galaxy_id + 10)
            rows(catalog, "UPDATE morphometry SET c1 = %s::real WHERE input_id = %s", number, galaxy_id + 20)
        fit_lda(catalog, features="c1,d4000", splits=1)
        remove_galaxies(catalog, where="galaxy_id = 80")
        assert show_run(catalog, "gmm").tables and write_report(catalog).exists()
        return [export_run(catalog, run)["tables"] for run in ("gmm", "lda")]

    with new_catalog() as plain:
        fill(plain, 80)
        assert outcome(small, ["NaN", "Infinity", "-Infinity"]) == outcome(plain, [None] * 3)
