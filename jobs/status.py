"""What the catalog holds, and what is left to do."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, text

from catalog import Catalog
from catalog.models import refit_advice
from catalog.runs import Run, find_runs
from jobs.measuring.recipes import ALGORITHM_VERSIONS

_COUNTS = """
    SELECT count(*) AS galaxies, count(input_id) AS "with images", count(redshift) AS "with a redshift",
        (SELECT count(*) FROM best_spectrum) AS "with spectra", (SELECT count(*) FROM best_label) AS "with labels"
    FROM galaxy
"""
_DOUBTS = """
    SELECT (SELECT count(*) FROM galaxy WHERE simulated) AS simulated, count(*) AS "refused by ingest"
    FROM ingest_failure
"""
# Out of date: measured, but not since the galaxy's input changed. Few inputs are superseded, so they are found first.
_PROGRESS = """
    WITH superseded AS MATERIALIZED (
        SELECT input_id, galaxy_id FROM input i WHERE NOT EXISTS (SELECT FROM galaxy g WHERE g.input_id = i.input_id)
    )
    SELECT
        (
            SELECT count(*) FROM galaxy g JOIN {table} m ON (m.input_id, m.band) = (g.input_id, g.main_band)
            WHERE run_id = :run
        ) AS done,
        (SELECT count(*) FROM failure JOIN galaxy USING (input_id) WHERE run_id = :run) AS failed,
        (
            SELECT count(DISTINCT galaxy_id) FROM superseded s JOIN galaxy g USING (galaxy_id)
            WHERE (SELECT true FROM {table} m WHERE m.run_id = :run AND m.input_id = s.input_id LIMIT 1)
            AND (SELECT true FROM {table} m WHERE m.run_id = :run AND m.input_id = g.input_id LIMIT 1) IS NULL
            AND NOT EXISTS (SELECT FROM failure f WHERE f.run_id = :run AND f.input_id = g.input_id)
        ) AS out_of_date,
        (SELECT galaxies / nullif(seconds, 0) FROM measuring_session WHERE run_id = :run) AS per_second
"""
_LISTS = {
    "Model runs": """
        SELECT name AS run, kind, CASE WHEN is_current THEN 'yes' END AS current,
            (SELECT count(*) FROM assignment a JOIN galaxy USING (input_id) WHERE a.run_id = r.run_id) AS classified
        FROM run r WHERE kind <> ALL (measurement_kinds()) ORDER BY is_current DESC, run_id DESC LIMIT :listed
    """,
    "Failed to measure": """
        SELECT g.name AS galaxy, r.name AS run, attempts, reason
        FROM failure JOIN run r USING (run_id) JOIN galaxy g USING (input_id)
        ORDER BY failed_at DESC, 1, 2 LIMIT :listed
    """,
    "Refused by ingest": """
        SELECT item, origin, attempts, reason FROM ingest_failure ORDER BY failed_at DESC, 1 LIMIT :listed
    """,
}


@dataclass(frozen=True, slots=True)
class Status:
    counts: dict[str, int]
    tables: dict[str, list[dict[str, Any]]]
    advice: list[str]


def status(catalog: Catalog, listed: int | None = 20) -> Status:
    """Counts, the progress of each run, and the latest ``listed`` failures, or all of them."""
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        counts = catalog_counts(connection) | dict(connection.execute(text(_DOUBTS)).mappings().one())
        runs = [run for kind in ALGORITHM_VERSIONS for run in find_runs(connection, kind=kind)]
        tables = {"Measurement runs": [_progress(connection, run, counts["with images"]) for run in runs]}
        refits = refit_advice(connection)
        for title, query in _LISTS.items():
            tables[title] = [dict(row) for row in connection.execute(text(query), {"listed": listed}).mappings()]

    advice = [
        f"Run {run.name} is out of date: it used algorithm {run.algorithm_version}, and this is "
        f"{ALGORITHM_VERSIONS[run.kind]}. `morphcat measure` fills a new run with the same settings, and keeps this."
        for run in runs
        if run.is_current and run.algorithm_version != ALGORITHM_VERSIONS[run.kind]
    ]
    advice += refits
    if any(len(tables[title]) == listed for title in _LISTS):
        advice.append(f"Only the latest {listed} are listed; `morphcat status --all` lists the rest.")
    if not counts["with images"]:
        advice.append("Add galaxies with `morphcat ingest sdss|files`, or try `morphcat demo`.")
    elif not runs or any(row["current"] and row["pending"] + row["out of date"] for row in tables["Measurement runs"]):
        advice.append("`morphcat measure` does what is left.")
    return Status(counts, tables, advice)


def catalog_counts(connection: Connection) -> dict[str, int]:
    """How many galaxies there are, and then how many have each kind of data."""
    return dict(connection.execute(text(_COUNTS)).mappings().one())


def _progress(connection: Connection, run: Run, galaxies: int) -> dict[str, Any]:
    found = connection.execute(text(_PROGRESS.format(table=run.kind)), {"run": run.run_id}).one()
    left = galaxies - found.done - found.failed
    return {
        "run": run.name,
        "kind": run.kind,
        "current": "yes" if run.is_current else None,
        "done": found.done,
        "pending": left - found.out_of_date,
        "out of date": found.out_of_date,
        "failed": found.failed,
        "galaxies/s": found.per_second,
        "minutes left": left / found.per_second / 60 if left and found.per_second else None,
    }
