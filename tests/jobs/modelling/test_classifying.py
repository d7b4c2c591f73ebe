"""Applying a model to new galaxies, in its own catalog and in another."""

import copy
import json
from pathlib import Path

import pytest

from benchmarks.large_catalog import fill
from catalog.models import refit_advice
from catalog.runs import delete_run, promote_run
from jobs.api import NotEnoughDataError, classify, export_run, fit_gmm, fit_lda, import_run
from morphology.errors import InvalidInputError
from tests.support import morphcat, rows, value

CLASSES = "SELECT name, class_name, probability, m_index FROM classes WHERE run_name = %s ORDER BY 1"
RELEASED = sorted((Path(__file__).parents[2] / "releases").glob("model-*/*.json"))
PAPER = {"shapelets.route": "paper"}


def assert_alike(found, expected):
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert [row[2:] for row in found] == [pytest.approx(row[2:], abs=1e-9) for row in expected]


@pytest.mark.parametrize("fit", [fit_gmm, fit_lda])
def test_classify_adds_what_is_missing_and_leaves_the_model_alone(small, fit):
    name = fit(small, where="galaxy_id <= 70").run.name
    model, before = export_run(small, name), rows(small, CLASSES, name)
    fill(small, 20)
    first, second = classify(small, name, where="galaxy_id > 90"), classify(small, name)
    added = rows(
        small, "SELECT galaxy_id > 90, count(*) FROM classes WHERE galaxy_id > 70 AND held_out GROUP BY 1 ORDER BY 1"
    )
    assert added == [(False, len(second.added)), (True, len(first.added))]
    assert len(classify(small, name).added) == 0
    assert export_run(small, name) == model
    assert rows(small, CLASSES, name)[: len(before)] == before


def test_measurements_made_otherwise_are_refused(small):
    fit_gmm(small)
    fill(small, 10, settings=PAPER)
    with small.engine.begin() as connection:
        promote_run(connection, "shapelets-2")
    with pytest.raises(
        InvalidInputError, match=r"10 galaxies.*route is paper, not matched.*--set shapelets.route=matched"
    ):
        classify(small, "gmm")
    with pytest.raises(InvalidInputError, match="route is paper"):
        classify(small, "gmm", measurement="shapelets-2")
    fill(small, 10, settings={"shapelets.route": "matched"})
    assert len(classify(small, "gmm").added) > 0
    assert value(small, "SELECT count(*) FROM classes WHERE galaxy_id BETWEEN 81 AND 90") == 0


def test_a_new_version_of_a_galaxy_has_no_class_until_it_is_measured(small):
    fit_gmm(small)
    newer = "INSERT INTO input (galaxy_id, checksum) VALUES (5, 'new') RETURNING input_id"
    rows(small, "UPDATE galaxy SET input_id = %s WHERE galaxy_id = 5", value(small, newer))
    assert "1 not measured" in str(classify(small, "gmm"))
    assert value(small, "SELECT gmm_class FROM galaxy_summary WHERE galaxy_id = 5") is None


def test_exported_models_classify_alike_in_another_catalog(fitted, catalog, tmp_path):
    fit_gmm(fitted, name="carried basis", basis="ica", classes=2)
    fit_lda(fitted, name="carried", features="c1_std,pc1,u_r", scores_from="carried basis", splits=1)
    export_run(fitted, "carried", tmp_path / "model.json")
    assert "made-up-0" not in (tmp_path / "model.json").read_text()

    assert [import_run(catalog, tmp_path / "model.json").run.name for _ in range(2)] == ["carried"] * 2
    with pytest.raises(NotEnoughDataError, match="no morphometry"):
        classify(catalog, "carried")
    fill(catalog, 400)
    classify(catalog, "carried")
    for run in ("carried", "carried basis"):
        assert_alike(rows(catalog, CLASSES, run), rows(fitted, CLASSES, run))
        assert export_run(catalog, run)["tables"] == export_run(fitted, run)["tables"]
    with catalog.engine.begin() as connection, pytest.raises(InvalidInputError, match="needed by carried"):
        delete_run(connection, "shapelets")


def test_an_imported_model_refuses_a_catalog_measured_otherwise(fitted, catalog):
    fill(catalog, 5, settings=PAPER)
    import_run(catalog, export_run(fitted, "gmm"), name="theirs")
    with pytest.raises(InvalidInputError, match="route is paper, not matched"):
        classify(catalog, "theirs")
    rows(catalog, "UPDATE run SET algorithm_version = '9' WHERE kind = 'shapelets'")
    with pytest.raises(InvalidInputError, match=r"version is 9.*`morphcat fit gmm --measurement shapelets --promote"):
        classify(catalog, "theirs")


def test_a_damaged_file_is_refused_and_nothing_is_stored(fitted, catalog, tmp_path):
    mixture, discriminant = export_run(fitted, "gmm"), export_run(fitted, "lda")

    def damaged(document, *path, to):
        document = place = copy.deepcopy(document)
        for key in path[:-1]:
            place = place[key]
        place[path[-1]] = to
        del document["checksum"]  # as in a file of an earlier release
        return json.dumps(document)

    for text in (
        json.dumps(mixture)[:999],
        "[]",
        damaged(mixture, "kind", to="shapelets"),
        damaged(mixture, "measurement", to=None),
        damaged(mixture, "tables", "mixture_class", to=[]),
        damaged(mixture, "tables", "mixture_class", 0, "covariance", to=[[1, 2], [2, 1]]),
        damaged(mixture, "tables", "component_band", 0, "projection", to=[1.0]),
        damaged(discriminant, "tables", "lda_feature", 0, "weight", to=float("nan")),
        damaged(discriminant, "tables", "lda_feature", 0, "weight", to="heavy"),
        damaged(discriminant, "tables", "lda_feature", 0, "feature", to="nonesuch"),
        damaged(discriminant, "tables", "lda_feature", to=[]),
    ):
        (tmp_path / "model.json").write_text(text)
        with pytest.raises(InvalidInputError):
            import_run(catalog, tmp_path / "model.json")
    assert value(catalog, "SELECT count(*) FROM run") == 0


def lacking_one_part(value):
    """Copies of a document without one key, or without the last item of one list. Of like items it enters the first."""
    if isinstance(value, dict):
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: part} for part in lacking_one_part(value[key]))
    elif isinstance(value, list) and value:
        yield value[:-1]
        yield from ([part, *value[1:]] for part in lacking_one_part(value[0]))


def test_a_file_that_lacks_anything_is_refused(fitted, catalog):
    whole = export_run(fitted, "lda")
    for document in lacking_one_part(whole):
        if "checksum" in document:
            with pytest.raises(InvalidInputError):
                import_run(catalog, document)
    rewritten = json.loads(json.dumps(whole, sort_keys=True).replace(".0,", ","))
    assert import_run(catalog, rewritten | {"name": "theirs"}).run.name == "theirs"


@pytest.mark.parametrize("name", ["gmm", "lda"])
def test_a_released_file_that_lacks_a_row_or_setting_behind_its_classes_is_refused(catalog, name):
    whole = json.loads((RELEASED[0].parents[1] / "model-2" / f"{name}.json").read_text())
    tables = {"component", "component_band", "mixture_class", "mixture_noise", "class_morphology", "colour_class"}
    tables = (tables | {"lda_model", "lda_feature", "lda_confusion"}) & whole["tables"].keys()
    changes = [{table: whole["tables"][table][part]} for table in tables for part in (slice(1, None), slice(-1))]
    changes.append(
        {"run_score": [row for row in whole["tables"]["run_score"] if row["name"] not in ("drift", "least_resolved")]}
    )
    changes.append({"run_score": [row for row in whole["tables"]["run_score"] if row["topic"] != "conditions"]})
    changes += [{table: []} for table in whole["tables"].keys() & {"run_score", "mixture_candidate"}]
    scores = whole["tables"]["run_score"]
    fitted = (row for row in scores if row["topic"] in ("fit", "validation"))
    changes += [{"run_score": [row for row in scores if row is not lost]} for lost in fitted]

    def without_one(settings):
        return [{key: settings[key] for key in settings if key != lost} for lost in settings]

    unset = [{"settings": each} for each in without_one(whole["settings"])]
    recipe = whole["measurement"]
    unset += [{"measurement": recipe | {"settings": each}} for each in without_one(recipe["settings"])]
    for change in (*unset, *({"tables": whole["tables"] | change} for change in changes)):
        with pytest.raises(InvalidInputError, match="does not hold a whole model"):
            import_run(catalog, whole | change)


def test_a_mixture_that_has_lost_a_class_classifies_nothing(small):
    fit_gmm(small, classes=3, dimensions=2)
    rows(small, "SET LOCAL session_replication_role = replica; DELETE FROM mixture_class WHERE position = 3")
    with pytest.raises(InvalidInputError, match="a class is missing"):
        classify(small, "gmm")


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_file_imports_whole_and_classifies(small, path):
    released, name = json.loads(path.read_text()), path.stem
    import_run(small, path)
    again = export_run(small, name)["tables"]
    for table, stored in released["tables"].items():
        assert [{key: row[key] for key in old} for row, old in zip(again[table], stored, strict=True)] == stored
    # The made-up galaxies stand for ones measured by that release's algorithms.
    for document in filter(None, (released, released["scores_from"])):
        recipe = document["measurement"]
        rows(
            small, "UPDATE run SET algorithm_version = %s WHERE kind = %s", recipe["algorithm_version"], recipe["kind"]
        )
    assert len(classify(small, name).added) > 70
    if name == "lda":
        (plane,) = released["tables"]["lda_model"]
        terms = " + ".join(f"{row['weight']!r} * {row['feature']}" for row in released["tables"]["lda_feature"])
        error = f"max(abs(m_index - ({terms} + {plane['intercept']!r}) / {plane['norm']!r}))"
        assert value(small, f"SELECT {error} FROM galaxy_summary") < 1e-6


def test_a_model_of_an_older_algorithm_says_how_to_refit_it(small):
    fit_lda(small, splits=1)
    rows(small, "UPDATE run SET algorithm_version = '0.1' WHERE kind = 'morphometry'")
    older = """UPDATE model SET measurement = jsonb_set(measurement, '{algorithm_version}', '"0.1"')"""
    rows(small, f"SET LOCAL session_replication_role = replica; {older}")
    fill(small, 80)
    with small.engine.begin() as connection:
        promote_run(connection, "morphometry-2")
        (advice,) = refit_advice(connection)
    morphcat(small, *advice.split("`")[1].split()[1:])
    with small.engine.begin() as connection:
        assert refit_advice(connection) == []
    assert value(small, "SELECT count(lda_class) FROM galaxy_summary") > 70


def test_batches_on_threads_give_what_one_batch_gives(small, monkeypatch):
    fit_gmm(small, name="whole")
    monkeypatch.setattr("catalog.models.packed.BATCH_GALAXIES", 7)
    fit_gmm(small, name="batched")
    whole, batched = (rows(small, CLASSES, name) for name in ("whole", "batched"))
    assert len(whole) > 70
    assert_alike(batched, whole)
