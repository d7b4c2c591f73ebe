"""What a run says about itself, as tables and warnings."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, text

from catalog import Catalog
from catalog.models.stored import scores_of
from catalog.runs import find_run
from catalog.schema.measurements import RESULT_TABLES
from morphology.models.null_test import WORRYING_AUC

Tables = dict[str, list[dict[str, Any]]]
"""Rows by the table's title."""

_MEAN = "max(mean) FILTER (WHERE property = '{0}') AS {0}".format
_CLASSES = f"""
    SELECT class_name AS class, {{columns}} coalesce(members, 0) AS galaxies, u_r, sersic_n, velocity_dispersion, d4000
    FROM {{classes}}
    LEFT JOIN (SELECT class_name, count(*) AS members FROM classes WHERE run_id = :run GROUP BY 1) AS counts
    USING (class_name)
    LEFT JOIN (
        SELECT class_name, {", ".join(map(_MEAN, ("u_r", "sersic_n", "velocity_dispersion", "d4000")))}
        FROM class_property WHERE run_id = :run GROUP BY 1
    ) AS means USING (class_name)
"""
_OF_RUN = "WHERE run_id = :run"
_BRIEF = {
    "gmm": {
        "Number of classes": f"""
            SELECT classes, value::integer AS dimensions, bic, posterior
            FROM mixture_candidate JOIN run_score USING (run_id) {_OF_RUN} AND name = 'dimensions' ORDER BY classes
        """,
        "Classes, with mean properties": _CLASSES.format(
            columns="broad_type AS type, typed_by, weight,", classes="mixture_class"
        )
        + f"{_OF_RUN} ORDER BY position",
    },
    "lda": {
        "Features, by MIC": f"""
            SELECT feature, band, mic, weight / norm AS weight_in_m_index, mean_early, mean_late
            FROM lda_feature JOIN lda_model USING (run_id) {_OF_RUN} ORDER BY mic DESC, position
        """,
        "Out-of-fold confusion matrix of the first split": f"""
            SELECT visual_type, sum(galaxies) FILTER (WHERE class_name = 'early') AS as_early,
                sum(galaxies) FILTER (WHERE class_name = 'late') AS as_late
            FROM lda_confusion {_OF_RUN} GROUP BY visual_type ORDER BY visual_type
        """,
        "Out-of-fold scores, over {splits} seeded splits into {folds} folds": f"""
            SELECT name AS score, value AS mean, round(spread::numeric, 4)::float8 AS stddev
            FROM run_score {_OF_RUN} AND topic = 'validation' ORDER BY name
        """,
        "Classes, with mean properties": _CLASSES.format(
            columns="", classes="(VALUES ('early'), ('late')) AS types (class_name)"
        )
        + "ORDER BY class_name",
    },
}
_NULL_TEST = {
    "Null test: the early/late split from observing conditions alone": f"""
        SELECT predictors, galaxies, auc, auc_error FROM null_score {_OF_RUN} AND target = 'early/late'
        ORDER BY length(predictors)
    """
}
_FULL = {
    "Scores": f"SELECT topic, name, value FROM run_score {_OF_RUN} AND topic <> 'validation' ORDER BY topic, name",
    "Components": f"""
        SELECT component, energy_share, variance_share, string_agg(band, ',' ORDER BY place) AS bands,
            array_agg(round(flux_ratio::numeric, 3)::float8 ORDER BY place) AS flux_ratios,
            array_agg(round(energy_ratio::numeric, 3)::float8 ORDER BY place) AS energy_ratios
        FROM component JOIN component_band USING (run_id, component) JOIN run USING (run_id)
        JOIN jsonb_array_elements_text(nullif(settings -> 'bands', 'null')) WITH ORDINALITY AS bands (name, place)
        ON bands.name = band
        {_OF_RUN} GROUP BY 1, 2, 3 ORDER BY 1
    """,
    "Classes against visual labels": f"""
        SELECT source, label, class_name AS class, galaxies FROM class_label {_OF_RUN} ORDER BY 1, 2, 3
    """,
    "Null test: each class against the rest": f"""
        SELECT target AS class, max(auc) FILTER (WHERE predictors = 'redshift') AS redshift,
            max(auc) FILTER (WHERE predictors = 'seeing') AS seeing, max(auc) FILTER (WHERE predictors = 'snr') AS snr,
            max(auc) FILTER (WHERE predictors = 'redshift+seeing+snr') AS together, max(auc_error) AS auc_error
        FROM null_score {_OF_RUN} AND target <> 'early/late' GROUP BY target ORDER BY target
    """,
}
_RUNS = """
    SELECT run_id AS id, name, kind, CASE WHEN is_current THEN 'yes' END AS current,
        (
            SELECT string_agg(needed.name, ', ' ORDER BY needed.run_id)
            FROM run_dependency AS link JOIN run AS needed ON needed.run_id = link.needs_run_id
            WHERE link.run_id = run.run_id
        ) AS needs,
        (SELECT value::bigint FROM run_score WHERE (run_id, topic, name) = (run.run_id, 'fit', 'galaxies'))
        AS trained_on,
        CASE WHEN imported THEN 'yes' END AS imported, created_at
    FROM run LEFT JOIN model USING (run_id)
"""


@dataclass(frozen=True, slots=True)
class Shown:
    tables: Tables
    warnings: list[str]


def select_rows(connection: Connection, query: str, **parameters: Any) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(text(query), parameters).mappings()]


def list_runs(catalog: Catalog) -> list[dict[str, Any]]:
    with catalog.engine.begin() as connection:
        return select_rows(connection, f"{_RUNS} ORDER BY run_id")


def show_run(catalog: Catalog, run: str | int, *, brief: bool = False) -> Shown:
    """A run's record and results; if ``brief``, only the main results."""
    with catalog.engine.begin() as connection:
        found = find_run(connection, run)
        queries = {"Run": f"{_RUNS} {_OF_RUN}"}
        if not brief:
            queries["Settings and versions"] = "SELECT * FROM run_settings(:name) WHERE setting <> 'kind' ORDER BY 1"
        if found.kind in RESULT_TABLES:
            queries["Measurements"] = f"""
                SELECT band, count(*) AS galaxies, sum((flags = 0)::int) AS clean, sum(usable(flags)::int) AS usable
                FROM {found.kind} JOIN galaxy USING (input_id) {_OF_RUN} GROUP BY band ORDER BY band
            """
        else:
            queries |= _BRIEF[found.kind] | _NULL_TEST | ({} if brief else _FULL)
        tables = {
            title.format_map(found.settings): select_rows(connection, query, run=found.run_id, name=found.name)
            for title, query in queries.items()
        }
        return Shown(tables, [] if found.kind in RESULT_TABLES else run_warnings(connection, found))


def run_warnings(connection: Connection, run: Row[Any]) -> list[str]:
    """What a reader should know before trusting a model run's classes."""
    score = scores_of(connection, run)
    warnings = []
    if score.get("fit.hit_cap"):
        classes = int(score["fit.classes"])
        cap = (
            "the cap (--max-classes)"
            if classes == run.settings["max_classes"]
            else "the most that this sample supports"
        )
        warnings.append(
            f"BIC was still falling at {classes} classes, {cap}. Read the classes as slices of a continuous "
            "distribution, not as that many kinds of galaxy."
        )
    if score.get("fit.classes") == 1:
        warnings.append("The mixture has a single class, so it separates nothing. More galaxies may show more.")
    if score.get("fit.posterior", 1) < 0.9:
        warnings.append(
            f"BIC barely prefers this number of classes: its posterior is {score['fit.posterior']:.2f}. "
            "A slightly different sample may give another."
        )
    types = [
        row["broad_type"]
        for row in select_rows(connection, f"SELECT broad_type FROM mixture_class {_OF_RUN}", run=run.run_id)
    ]
    if len(types) > 1 and set(types) in ({"early"}, {"late"}):
        warnings.append(f"Every class is mostly of {types[0]} types, so the mixture does not part early from late.")
    if score.get("validation.balanced_accuracy", 1) < 0.6:
        warnings.append("Out of fold, the discriminant does little better than chance.")
    tests = select_rows(connection, f"SELECT * FROM null_score {_OF_RUN} ORDER BY auc DESC", run=run.run_id)
    # S/N is left out here, since it depends on a galaxy's own profile as well as on the night.
    worrying = [
        test
        for test in tests
        if "snr" not in test["predictors"] and test["auc"] > max(WORRYING_AUC, 0.5 + 3 * test["auc_error"])
    ]
    if worrying:
        warnings.append(
            f"{worrying[0]['predictors'].capitalize()} alone predicts {worrying[0]['target']} with an AUC of "
            f"{worrying[0]['auc']:.2f}. The classes partly follow the sample's selection or its observing conditions."
        )
    if not tests and score.get("fit.classes") != 1:
        warnings.append(
            "There is no null test: too few galaxies in a class have a redshift, seeing or S/N that varies."
        )
    return warnings
