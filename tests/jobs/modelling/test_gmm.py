import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmarks.large_catalog import fill
from catalog.models import describing, load_model
from jobs.api import NotEnoughDataError, fit_gmm, show_run
from morphology.errors import InvalidInputError
from morphology.shapelets.coefficients import flux
from morphology.shapelets.flags import ShapeletFlag
from tests.support import rows, value

CLASSES = "SELECT galaxy_id, class_name, probability FROM classes WHERE run_name = %s ORDER BY 1"


def coefficients(catalog, run, bands):
    query = """
        SELECT array_agg(coefficients ORDER BY strpos(%s, band)) FROM shapelets JOIN assignment USING (input_id)
        WHERE assignment.run_id = run_named(%s) AND strpos(%s, band) > 0 GROUP BY input_id ORDER BY input_id
    """
    return np.array([row[0] for row in rows(catalog, query, bands, run, bands)], dtype=np.float32).astype(float)


def column(catalog, name, table, run, order):
    query = f"SELECT {name} FROM {table} WHERE run_id = run_named(%s) ORDER BY {order}"
    return np.array([row[0] for row in rows(catalog, query, run)])


@pytest.mark.parametrize(("run", "bands"), [("gmm", "gri"), ("gmm-kelly", "ugriz")])
def test_probabilities_follow_from_the_stored_numbers_alone(fitted, run, bands):
    vectors = coefficients(fitted, run, bands)
    vectors /= flux(vectors)[..., None] if run == "gmm" else flux(vectors).sum(axis=1)[:, None, None]
    joined = vectors.reshape(len(vectors), -1)
    axes = column(fitted, "projection", "component_band", run, f"component, strpos('{bands}', band)")
    axes = axes.reshape(-1, joined.shape[1])
    weights, means, covariances = (
        column(fitted, name, "mixture_class", run, "position") for name in ("weight", "mean", "covariance")
    )
    scores = (joined @ axes.T)[:, : means.shape[1]]
    (shape,) = column(fitted, "covariance", "mixture_noise", run, "run_id")
    levels = column(fitted, "noise_level", "mixture_score", run, "input_id")
    joint = weights * np.array(
        [
            [multivariate_normal.pdf(point, m, c + level**2 * shape) for m, c in zip(means, covariances, strict=True)]
            for point, level in zip(scores, levels, strict=True)
        ]
    )
    expected = joint / joint.sum(axis=1, keepdims=True)

    assert column(fitted, "probabilities", "mixture_score", run, "input_id") == pytest.approx(expected, abs=1e-6)
    assert [row[1:] for row in rows(fitted, CLASSES, run)] == [
        (f"M{each.argmax() + 1}", pytest.approx(each.max(), abs=1e-6)) for each in expected
    ]
    weighted = joined * np.minimum(np.median(levels) / levels, 1)[:, None]
    assert abs(axes @ np.linalg.svd(weighted, full_matrices=False)[2][:3].T)[:3] == pytest.approx(np.eye(3), abs=1e-6)
    morphologies = column(fitted, "coefficients", "class_morphology", run, f"class_name, strpos('{bands}', band)")
    assert morphologies.ravel() == pytest.approx(
        (expected.T @ joined / expected.sum(axis=0)[:, None]).ravel(), abs=1e-7
    )


def test_the_two_made_up_types_are_found_and_described(fitted):
    types = dict(rows(fitted, "SELECT broad_type, class_name FROM mixture_class WHERE run_id = run_named('gmm')"))
    right = "SELECT avg(((label = 'spiral') = (gmm_class = %s))::int) FROM galaxy_summary WHERE label <> 'uncertain'"
    assert value(fitted, right, types["late"]) > 0.97
    weighted = """
        SELECT sum(probabilities[position] * d4000) / sum(probabilities[position])
        FROM mixture_score JOIN mixture_class USING (run_id) JOIN galaxy USING (input_id)
        JOIN best_spectrum USING (galaxy_id) WHERE run_id = run_named('gmm') AND broad_type = 'early'
    """
    stored = "SELECT mean FROM class_property WHERE (run_id, class_name, property) = (run_named('gmm'), %s, 'd4000')"
    assert value(fitted, stored, types["early"]) == pytest.approx(value(fitted, weighted))
    # The types' u - r are drawn about 2.0 and 2.72 with like widths, and nothing depends on seeing or redshift.
    cut = value(fitted, "SELECT value FROM run_score WHERE run_id = run_named('gmm') AND name = 'best_cut'")
    assert cut == pytest.approx(2.39, abs=0.12)
    tests = rows(
        fitted, "SELECT auc, auc_error FROM null_score WHERE run_id = run_named('gmm') AND target = 'early/late'"
    )
    assert len(tests) == 5
    assert all(abs(auc - 0.5) < 4 * error for auc, error in tests)
    with fitted.engine.connect() as connection:
        blue, red = load_model(connection, "gmm").blue_and_red.weights
    assert red == pytest.approx(1 - blue)
    assert red == pytest.approx(
        value(fitted, "SELECT avg((u_r >= 2.22)::int)::float8 FROM galaxy_summary WHERE gmm_class > ''")
    )


def test_a_run_repeated_from_its_recorded_settings_assigns_alike(fitted):
    first = fit_gmm(fitted, name="odd", basis="ica", bands="r,g", subsample=150, seed=7, where="ra < 230", order=6)
    fit_gmm(fitted, name="odd again", like="odd")
    assert rows(fitted, CLASSES, "odd") == rows(fitted, CLASSES, "odd again")
    assert fit_gmm(fitted, **first.run.settings).run.name == "odd"
    shaping = "SELECT count(*) FILTER (WHERE in_mixture), count(*) FROM training_row WHERE run_id = %s"
    usable = "SELECT count(*) FROM shapelets JOIN galaxy USING (input_id) WHERE band = 'r' AND flags = 0 AND ra < 230"
    assert rows(fitted, shaping, first.run.run_id) == [(150, value(fitted, usable))]


def test_fitting_again_makes_a_run_only_when_the_galaxies_have_changed(small):
    rows(small, "DELETE FROM visual_label")
    assert [fit_gmm(small).run.name for _ in range(2)] == ["gmm", "gmm"]
    assert rows(small, "SELECT DISTINCT typed_by FROM mixture_class") == [("sersic_n",)]
    rows(small, "INSERT INTO visual_label (galaxy_id, source, label) SELECT galaxy_id, 'later', 'spiral' FROM galaxy")
    assert fit_gmm(small).run.name == "gmm"
    assert rows(small, "SELECT DISTINCT source FROM class_label") == [("later",)]
    fill(small, 10)
    assert fit_gmm(small, promote=True).run.name == "gmm-2"
    assert value(small, "SELECT count(gmm_class) FROM galaxy_summary WHERE galaxy_id > 80") > 0
    with pytest.raises(InvalidInputError, match="already named 'gmm'"):
        fit_gmm(small, name="gmm")


def test_an_outlier_is_clipped_yet_classified_and_a_fluxless_galaxy_is_left_out(catalog):
    fill(catalog, 200)
    rows(catalog, "UPDATE shapelets SET coefficients[2] = 5, flags = 0 WHERE input_id = 1")
    rows(catalog, "UPDATE shapelets SET coefficients[1] = -5, flags = 0 WHERE input_id = 2")
    model = fit_gmm(catalog)
    assert rows(catalog, "SELECT input_id, in_mixture FROM training_row WHERE clipped") == [(1, False)]
    assert rows(catalog, "SELECT galaxy_id FROM classes WHERE galaxy_id < 3") == [(1,)]
    assert abs(model.basis.shapes[:2, :, 1]).max() < 0.05


def test_keeping_size_divides_by_the_geometric_mean_scale(small):
    rows(small, "UPDATE shapelets SET scale1_kpc = 8, scale2_kpc = 2")
    plain, sized = fit_gmm(small), fit_gmm(small, keep_size=True)
    assert sized.classes.means == pytest.approx(plain.classes.means / 4)


def test_the_cap_and_classes_that_follow_redshift_are_called_out(small):
    fill(small, 100)
    fit_gmm(small, max_classes=2)
    # Without the triggers, for which a new redshift is a new input.
    by_type = "(SELECT d4000 / 30 FROM best_spectrum WHERE galaxy_id = galaxy.galaxy_id)"
    rows(small, f"SET LOCAL session_replication_role = replica; UPDATE galaxy SET redshift = {by_type}")
    cap, null_test = show_run(small, fit_gmm(small, max_classes=2).run.name).warnings
    assert "still falling at 2 classes, the cap" in cap
    assert "alone predicts" in null_test


def test_default_bands_are_those_that_most_galaxies_have(small):
    rows(small, "DELETE FROM shapelets WHERE band <> 'r' AND input_id > 3")
    assert fit_gmm(small).settings.bands == ("r",)
    with pytest.raises(NotEnoughDataError, match=r"77 without band u.*--bands"):
        fit_gmm(small, preset="kelly")


@pytest.mark.parametrize(
    ("choices", "error", "cause"),
    [
        ({"where": "galaxy_id < 10"}, NotEnoughDataError, "at least 22 galaxies"),
        ({"where": "name LIKE 'x%'"}, NotEnoughDataError, "No galaxy meets"),
        ({"where": " "}, InvalidInputError, "--where is empty"),
        ({"where": "redshfit < 1"}, InvalidInputError, 'redshfit.*Perhaps.*redshift"'),
        ({"where": "true); DELETE FROM run; SELECT (1"}, InvalidInputError, "syntax error"),
        ({"bands": "F814W"}, NotEnoughDataError, "no band F814W"),
        ({"order": 20}, InvalidInputError, "reaches only 15"),
        ({"classes": 99}, InvalidInputError, "from 1 to 12"),
        ({"preset": "mckay"}, InvalidInputError, "choose kelly"),
        ({"like": "lda"}, InvalidInputError, "needs a gmm run"),
        ({"colour": 1}, InvalidInputError, "no setting 'colour'"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_run(fitted, choices, error, cause):
    before = rows(fitted, "SELECT name FROM run ORDER BY 1")
    with pytest.raises(error, match=cause):
        fit_gmm(fitted, **choices)
    assert rows(fitted, "SELECT name FROM run ORDER BY 1") == before


def test_each_lack_of_data_says_what_to_do(catalog):
    with pytest.raises(NotEnoughDataError, match="morphcat ingest"):
        fit_gmm(catalog)
    fill(catalog, 30)
    rows(catalog, "UPDATE shapelets SET flags = 0, coefficients = (SELECT coefficients FROM shapelets LIMIT 1)")
    with pytest.raises(NotEnoughDataError, match="copies of one image"):
        fit_gmm(catalog)
    rows(catalog, "UPDATE shapelets SET coefficients = NULL, flags = %s", ShapeletFlag.NO_REDSHIFT.value)
    with pytest.raises(NotEnoughDataError, match=r"30 flagged NO_REDSHIFT.*resolution=1\.[678]arcsec"):
        fit_gmm(catalog)
    with pytest.raises(NotEnoughDataError, match="30 without coefficients"):
        fit_gmm(catalog, include_flagged=True)


def test_an_interrupted_fit_leaves_nothing(small, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(describing, "null_test", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_gmm(small)
    assert rows(small, "SELECT (SELECT count(*) FROM run WHERE kind = 'gmm'), count(*) FROM assignment") == [(0, 0)]


def test_independent_components_do_not_depend_on_the_seed(small):
    first, second = (fit_gmm(small, basis="ica", classes=2, seed=seed).basis.projections for seed in (0, 1))
    assert first == pytest.approx(second, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("change", ["coefficients[2] = NULL", "coefficients = '{1}'"])
def test_coefficients_that_were_damaged_in_sql_cost_only_their_galaxy(small, change):
    fit_gmm(small, name="before")
    damaged = value(small, "SELECT min(input_id) FROM assignment")
    rows(small, f"UPDATE shapelets SET {change} WHERE input_id = %s", damaged)
    fit_gmm(small, name="after")
    lost = "SELECT input_id FROM withheld WHERE run_id = run_named('after') AND reason ~ 'without coefficients'"
    assert rows(small, lost) == [(damaged,)]
    assert rows(small, "SELECT run_id FROM assignment WHERE input_id = %s", damaged) == []
