import numpy as np
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from catalog.models import load_model
from jobs.api import compare, fit_gmm
from jobs.measuring.ledger import run_for
from morphology.errors import InvalidInputError
from morphology.preparation.flags import MorphFlag
from tests.support import rows, value


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=80))
def test_rand_index_and_pairing_agree_with_scikit_learn_and_scipy(fitted, pairs):
    cells, counts = np.unique(pairs, axis=0, return_counts=True)
    query = """
        SELECT adjusted_rand(a, b, n), best_pairing(a, b, n)
        FROM (VALUES (%s::text[], %s::text[], %s::bigint[])) AS cells (a, b, n)
    """
    ((index, paired),) = rows(fitted, query, *cells.T.tolist(), counts.tolist())
    table = np.zeros((7, 5))
    table[*cells.T] = counts
    assert index == pytest.approx(adjusted_rand_score(*np.transpose(pairs)), abs=1e-12)
    assert counts[paired].sum() == table[linear_sum_assignment(table, maximize=True)].sum()
    assert all(len(set(side)) == sum(paired) for side in cells[paired].T)


@settings(max_examples=15)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 1000))
def test_principal_angles_agree_with_scipy(fitted, rows_a, rows_b, seed):
    a, b = (np.random.default_rng([seed, side]).normal(size=(n, 12)) for side, n in enumerate((rows_a, rows_b)))
    found = value(fitted, "SELECT principal_angles(%s, %s)", a.tolist(), b.tolist())
    assert found == pytest.approx(np.degrees(subspace_angles(a.T, b.T))[::-1], abs=1e-6)


def test_two_mixtures_are_compared_on_what_they_share(fitted):
    other = fit_gmm(fitted, name="three", classes=3, bands="ri", order=8, where="galaxy_id > 100", dimensions=3)
    tables = compare(fitted, "gmm", "three", moved=None)
    query = """
        SELECT galaxy_id, a.class_name, b.class_name FROM classes AS a JOIN classes AS b USING (galaxy_id)
        WHERE a.run_name = 'gmm' AND b.run_name = 'three'
    """
    shared = rows(fitted, query)
    _, in_a, in_b = zip(*shared, strict=True)
    assert {"bands", "classes", "order", "where"} <= {row["setting"] for row in tables["Settings that differ"]}
    assert [row["shared"] for row in tables["Galaxies"]] == [len(shared)] * 2
    assert tables["Agreement"][0]["adjusted_rand_index"] == pytest.approx(adjusted_rand_score(in_a, in_b))
    assert value(fitted, "SELECT adjusted_rand_index('three', 'gmm')") == pytest.approx(adjusted_rand_score(in_a, in_b))
    matches = {(row["class_a"], row["class_b"]) for row in tables["Classes"] if row["matched"]}
    moved = {row["galaxy_id"] for row in tables["Galaxies that moved, surest first"]}
    assert moved == {number for number, *pair in shared if tuple(pair) not in matches} != set()

    with fitted.engine.connect() as connection:
        first = load_model(connection, "gmm")
    used = min(first.settings.dimensions, 3)
    spans = (shapes.reshape(used, 90).T for shapes in (first.basis.shapes[:used, 1:, :45], other.basis.shapes[:used]))
    expected = np.degrees(subspace_angles(*spans))[::-1]
    assert [row["angle_deg"] for row in tables["Angles between the subspaces"]] == pytest.approx(expected, abs=1e-4)


def test_a_run_equals_itself_and_a_mixture_can_face_a_discriminant(fitted):
    same, mixed = compare(fitted, "lda", "lda"), compare(fitted, "gmm", "lda")
    assert (len(same["Settings that differ"]), same["Agreement"][0]["moved"]) == (0, 0)
    assert sorted(row["class_b"] for row in mixed["Classes"] if row["matched"]) == ["early", "late"]


def test_unlike_or_unknown_runs_are_refused(fitted):
    with pytest.raises(InvalidInputError, match="two measurement runs of one kind"):
        compare(fitted, "morphometry", "shapelets")
    with pytest.raises(psycopg.Error, match="No run is named 'nonesuch'"):
        rows(fitted, "SELECT * FROM compare_classes('gmm', 'nonesuch')")
    with pytest.raises(psycopg.Error, match="needs gmm or lda"):
        rows(fitted, "SELECT adjusted_rand_index('gmm', 'shapelets')")


def test_measurement_runs_show_known_shifts_and_changes_of_flag(small):
    with small.engine.begin() as connection:
        runs = [
            run_for(connection, kind, {"preparation.reference_band": "i"}).run for kind in ("morphometry", "shapelets")
        ]
    rows(small, "UPDATE morphometry SET flags = CASE WHEN input_id <= 4 THEN %s ELSE 0 END", MorphFlag.EDGE.value)
    copy = """
        INSERT INTO morphometry (run_id, input_id, band, flags, c1, a3, s3)
        SELECT %s, input_id, band, CASE WHEN input_id BETWEEN 4 AND 5 THEN %s ELSE 0 END,
            c1 + 0.25, a3 + (input_id - 21) / 100.0, CASE WHEN input_id > 3 THEN s3 END
        FROM morphometry WHERE input_id <= 41
    """
    rows(small, copy, runs[0].run_id, MorphFlag.EDGE.value)
    tables = compare(small, "morphometry", runs[0].name, band="r")
    settings, galaxies, changes, flags = ([dict(row) for row in table] for table in tables.values())
    change = {row["quantity"]: row for row in changes}
    assert settings == [{"setting": "preparation.reference_band", "a": "r", "b": "i"}]
    assert galaxies == [{"galaxies": "measured", "a": 80, "b": 41, "shared": 41}]
    assert (change["c1"]["shift"], change["c1"]["scatter"]) == pytest.approx((0.25, 0), abs=1e-6)
    # The changes in a3 are even from -0.2 to 0.2, so their central 68.27% reaches 0.1365.
    assert [change["a3"][key] for key in ("shift", "scatter", "largest")] == pytest.approx([0, 0.1365, 0.2], abs=1e-4)
    assert [change["s3"][key] for key in ("pairs", "gained", "lost")] == [38, 0, 3]
    assert flags == [{"flag": "EDGE", "kept": 1, "gained": 1, "lost": 3}]

    longer = """
        INSERT INTO shapelets (run_id, input_id, band, flags, n_max, coefficients)
        SELECT %s, input_id, band, flags, 2, ARRAY(SELECT 1.1 * unnest(coefficients[:6])) FROM shapelets
    """
    rows(small, longer, runs[1].run_id)
    query = "SELECT pairs, shift FROM compare_measurements('shapelets', %s, most => 7) WHERE quantity = 'coefficients'"
    assert rows(small, query, runs[1].name) == [(35, pytest.approx(0.1, rel=1e-5))]
