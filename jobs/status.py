"""What the catalog holds, and what is left to do."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, text

from catalog import Catalog
from catalog.bulk import driver
from catalog.runs import Run, find_runs
from ingest.surveys import archives
from jobs.measuring.progress import Progress, progress_of, refits_due
from morphology.kinds import MEASUREMENT_KINDS

_COUNTS = """
    SELECT count(*) AS galaxies, count(input_id) AS "with images", count(redshift) AS "with a redshift",
        (SELECT count(*) FROM best_spectrum) AS "with spectra", (SELECT count(*) FROM best_label) AS "with labels"
    FROM galaxy
"""
_DOUBTS = """
    SELECT (SELECT simulated::int FROM galaxy LIMIT 1) AS simulated, count(*) AS "refused by ingest" FROM ingest_failure
"""
_RATES = "SELECT run_id, galaxies / nullif(seconds, 0) FROM measuring_session"
_LISTS = {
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
        counts["simulated"] = counts["galaxies"] if counts["simulated"] else 0  # the two kinds never share a catalog
        every_run = find_runs(connection)
        runs = [run for kind in MEASUREMENT_KINDS for run in every_run if run.kind == kind]
        models = sorted((run for run in reversed(every_run) if run not in runs), key=lambda run: not run.is_current)
        galaxies, shown = counts["with images"], runs + models[:listed]
        rates: dict[int, float | None] = dict(driver(connection).execute(_RATES).fetchall())
        found = list(zip(shown, progress_of(connection, shown, galaxies), strict=True))
        tables = {
            "Measurement runs": [
                _named(run) | _left(got, galaxies, rates.get(run.run_id)) for run, got in found[: len(runs)]
            ],
            "Model runs": [_named(run) | {"classified": got.done} for run, got in found[len(runs) :]],
        }
        refits = refits_due(connection)
        for title, query in _LISTS.items():
            tables[title] = [dict(row) for row in connection.execute(text(query), {"listed": listed}).mappings()]

    advice = [
        f"Run {run.name} is out of date: it used algorithm {run.algorithm_version}, and this is "
        f"{version}. `morphcat measure` fills a new run with the same settings, and keeps this."
        for run in runs
        if run.is_current and run.algorithm_version != (version := MEASUREMENT_KINDS[run.kind].version)
    ]
    advice += refits
    if any(len(tables[title]) == listed for title in ("Model runs", *_LISTS)):
        advice.append(f"Only the latest {listed} are listed; `morphcat status --all` lists the rest.")
    whole = [run for run, got in found[: len(runs)] if run.is_current and got.done + got.failed == galaxies]
    if not galaxies:
        sources = "|".join(archive.name for archive in archives())
        advice.append(f"Add galaxies with `morphcat ingest {sources}|files`, or try `morphcat demo`.")
    elif len(whole) < len(MEASUREMENT_KINDS):
        advice.append("`morphcat measure` does what is left.")
    return Status(counts, tables, advice)


def catalog_counts(connection: Connection) -> dict[str, int]:
    """How many galaxies there are, and then how many have each kind of data."""
    return dict(connection.execute(text(_COUNTS)).mappings().one())


def _named(run: Run) -> dict[str, Any]:
    return {"run": run.name, "kind": run.kind, "current": "yes" if run.is_current else None}


def _left(found: Progress, galaxies: int, per_second: float | None) -> dict[str, Any]:
    left = galaxies - found.done - found.failed
    return {
        "done": found.done,
        "pending": left - found.out_of_date,
        "out of date": found.out_of_date,
        "failed": found.failed,
        "galaxies/s": per_second,
        "minutes left": left / per_second / 60 if left and per_second else None,
    }
