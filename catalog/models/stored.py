"""Writing and reading the rows of a model run. The caller's transaction makes a run whole or absent."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, Table, case, delete, exists, func, insert, select, text, union_all

from catalog.bulk import Columns, copy_in, pass_guards
from catalog.models.packed import Ids, among
from catalog.models.samples import MOST_LISTED_IDS, NOT_MEASURED, Sample, Values, look_up
from catalog.reading import read_columns, read_ids
from catalog.runs import Run, needed_runs
from catalog.schema import models as tables
from catalog.schema.galaxies import galaxy, input_version
from catalog.schema.measurements import RESULT_TABLES

Rows = Iterable[Mapping[str, Any]]

_ROWS_THAT_CHANGE_PLANS = 2000


def as_rows(**columns: Iterable[Any]) -> list[dict[str, Any]]:
    """As many rows as the shortest column has items."""
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=False)]


def score_rows(topic: str, values: Mapping[str, Any], spreads: Mapping[str, float] = {}) -> list[dict[str, Any]]:
    """A run's scores on one topic."""
    return [{"topic": topic, "name": key, "value": float(values[key]), "spread": spreads.get(key)} for key in values]


def replace_rows(connection: Connection, table: Table, run: Run, rows: Rows) -> None:
    """Write a few rows of a run, in place of any but the scores of its fit. Values may be NumPy's."""
    pass_guards(connection)
    stale = [table.c.topic.not_in(("fit", "conditions", "validation"))] if table is tables.run_score else []
    connection.execute(delete(table).where(table.c.run_id == run.run_id, *stale))
    plain = [
        {name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value for name, value in row.items()}
        | {"run_id": run.run_id}
        for row in rows
    ]
    if plain:
        connection.execute(insert(table), plain)


def add_per_input(connection: Connection, table: Table, run: Run, input_ids: Ids, columns: Columns) -> None:
    """Add a row for each input. They go in by input_id, the order in which queries read them."""
    order = np.argsort(input_ids)
    ordered = {name: values[order] if isinstance(values, np.ndarray) else values for name, values in columns.items()}
    copy_in(connection, table, {"run_id": run.run_id, "input_id": input_ids[order], **ordered})


def note_growth(connection: Connection, grown: Iterable[Table], rows: int) -> None:
    """Tell the planner of rows that were added, if they are many."""
    for table in grown if rows >= _ROWS_THAT_CHANGE_PLANS else ():
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {table.name} (run_id, input_id)"))


def trained_on(connection: Connection, run: Run, sample: Sample) -> Ids:
    """Those of the sample whose galaxy a model was trained on, in this version or another."""
    rows, digests = tables.training_row.c, record_of(connection, run).trained_names
    own = select(rows.input_id).where(rows.run_id == run.run_id)
    # A galaxy may since have new pixels or another name, or have been removed and ingested again.
    changed = own.where(~exists().where(galaxy.c.input_id == rows.input_id).correlate(tables.training_row))
    gone = changed.add_columns(rows.trained_galaxy_id, rows.trained_name).cte()
    links = (gone.c.trained_galaxy_id == galaxy.c.galaxy_id, gone.c.trained_name == galaxy.c.name)
    queries = [own, *(select(galaxy.c.input_id).join(gone, link) for link in links)]
    if digests:
        named = select(galaxy.c.input_id).where(among(func.name_digest(galaxy.c.name), np.array(digests)))
        queries.append(
            named if len(sample) > MOST_LISTED_IDS else named.where(among(galaxy.c.input_id, sample.input_ids))
        )
    return sample.input_ids[np.isin(sample.input_ids, read_ids(connection, union_all(*queries)))]


def identities(connection: Connection, input_ids: Ids) -> Columns:
    """The columns of training_row that outlast a galaxy."""
    query = select(input_version.c.input_id, galaxy.c.galaxy_id, galaxy.c.name, input_version.c.checksum)
    found = read_columns(connection, query.join(galaxy).order_by(input_version.c.input_id))
    places = np.searchsorted(found.pop("input_id"), input_ids)
    return {f"trained_{name}": values[places] for name, values in found.items()}


def record_withheld(connection: Connection, run: Run, asked: Sample, answered: Sample) -> None:
    """Note why each measured galaxy that a model was asked about has no class."""
    rows = tables.withheld
    noted = read_ids(connection, select(rows.c.input_id).where(rows.c.run_id == run.run_id))
    again = among(rows.c.input_id, np.intersect1d(noted, asked.input_ids))
    connection.execute(delete(rows).where(rows.c.run_id == run.run_id, again))
    for reason, input_ids in answered.dropped.items():
        if reason != NOT_MEASURED:
            add_per_input(connection, rows, run, input_ids, {"reason": reason.words})


def read_assigned(connection: Connection, run: Run, input_ids: Ids) -> Values:
    """The probability of being late, and M_i, by a run whose classes are the two types."""
    rows = tables.assignment.c
    late = case((rows.class_name == "late", rows.probability), else_=1 - rows.probability).label("late")
    return look_up(connection, select(rows.input_id, late, rows.m_index).where(rows.run_id == run.run_id), input_ids)


def rows_of(connection: Connection, table: Table, run: Run) -> list[Row[Any]]:
    """A run's rows of a small table, in the order of its key."""
    return list(connection.execute(select(table).where(table.c.run_id == run.run_id).order_by(*table.primary_key)))


def record_of(connection: Connection, run: Run) -> Row[Any]:
    return rows_of(connection, tables.model, run)[0]


def scores_of(connection: Connection, run: Run) -> dict[str, float]:
    """A model run's summary numbers, by topic.name."""
    return {f"{row.topic}.{row.name}": row.value for row in rows_of(connection, tables.run_score, run)}


def scoring_run(connection: Connection, run: Run) -> Run | None:
    """The model run whose scores another reads, if it reads any."""
    return next((needed for needed in needed_runs(connection, run) if needed.kind not in RESULT_TABLES), None)
