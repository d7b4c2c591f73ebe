"""What a run says about itself, as tables and warnings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, text

from catalog import Catalog
from catalog.models import MODEL_KINDS, is_stale, refit_advice, refresh_descriptions
from catalog.models.stored import scores_of
from catalog.runs import Run, find_run
from morphology.kinds import MEASUREMENT_KINDS
from morphology.models.null_test import WORRYING_AUC

if TYPE_CHECKING:
    from astropy.table import Table

Tables = dict[str, list[dict[str, Any]]]
"""Rows by the table's title. The command line prints these, and so need not import astropy."""

_OF_RUN = "WHERE run_id = :run"
_BRIEF = {
    "Galaxies without a class": f"""
        SELECT reason, count(*) AS galaxies FROM withheld JOIN galaxy USING (input_id) {_OF_RUN}
        GROUP BY reason ORDER BY 2 DESC, reason
    """,
    "Null test: the early/late split from observing conditions alone": f"""
        SELECT predictors, galaxies, auc, auc_error FROM null_score {_OF_RUN} AND target = 'early/late'
        ORDER BY length(predictors)
    """,
}
_FULL = {
    "Scores": f"SELECT topic, name, value FROM run_score {_OF_RUN} AND topic <> 'validation' ORDER BY topic, name",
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
RUNS = """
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
    tables: dict[str, "Table"]
    warnings: list[str]


def select_rows(connection: Connection, query: str, **parameters: Any) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(text(query), parameters).mappings()]


def astropy_tables(tables: Tables) -> dict[str, "Table"]:
    """The same rows, with each NULL masked."""
    from astropy.table import Table
    from numpy.ma import masked

    return {
        title: Table([{name: masked if value is None else value for name, value in row.items()} for row in rows])
        for title, rows in tables.items()
    }


def list_runs(catalog: Catalog) -> "Table":
    """A row for each measurement run and model run, oldest first."""
    return catalog.query(f"{RUNS} ORDER BY run_id")


def show_run(catalog: Catalog, run: str | int, *, brief: bool = False) -> Shown:
    """A run's record and results; if ``brief``, only the main results."""
    with fresh_runs(catalog, run) as (connection, found):
        return Shown(astropy_tables(run_tables(connection, found, brief)), run_warnings(connection, found))


@contextmanager
def fresh_runs(catalog: Catalog, *names: str | int) -> Iterator[tuple[Any, ...]]:
    """A connection that sees one moment of the catalog, and then these runs, described by today's labels."""
    with catalog.engine.begin() as connection:
        refresh_descriptions(connection, [find_run(connection, name) for name in names])
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        yield connection, *(find_run(connection, name) for name in names)


def run_tables(connection: Connection, run: Run, brief: bool) -> Tables:
    queries = {"Run": f"{RUNS} {_OF_RUN}"}
    if not brief:
        queries["Settings and versions"] = "SELECT * FROM run_settings(:name) WHERE setting <> 'kind' ORDER BY 1"
    if kind := MODEL_KINDS.get(run.kind):
        queries |= kind.results | _BRIEF | ({} if brief else kind.details | _FULL)
    else:
        bands = "".join(f"{key}, " for key in MEASUREMENT_KINDS[run.kind].grain.band_keys)
        queries["Measurements"] = f"""
            SELECT {bands}count(*) AS galaxies, sum((flags = 0)::int) AS clean, sum(usable(flags)::int) AS usable FROM (
                SELECT {bands}bit_or(flags) AS flags FROM {run.kind} JOIN galaxy USING (input_id) {_OF_RUN}
                AND '' <> ALL (ARRAY[{bands}'no blank row']) GROUP BY {bands}input_id
            ) AS per_galaxy GROUP BY {bands}() ORDER BY {bands}galaxies
        """
    return {
        title.format_map(run.settings): select_rows(connection, query, run=run.run_id, name=run.name)
        for title, query in queries.items()
    }


def run_warnings(connection: Connection, run: Run) -> list[str]:
    """What a reader should know before trusting a model run's classes."""
    if run.kind not in MODEL_KINDS:
        return []
    score = scores_of(connection, run)
    warnings = refit_advice(connection, run) + MODEL_KINDS[run.kind].load(connection, run).warnings(connection)
    if is_stale(connection, run):
        warnings.append("Its statistics are older than the labels or classes, until a user who may write shows it.")
    if score.get("validation.balanced_accuracy", 1) < 0.6:
        warnings.append("Out of fold, the model does little better than chance.")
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
