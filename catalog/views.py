"""The views that most queries need. A column taken as it is keeps its table's description."""

from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, Table, and_, select

from catalog.models import MODEL_KINDS
from catalog.schema.base import description_of
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES, rows_of_band
from catalog.schema.models import assignment, withheld
from catalog.schema.observations import best_label, best_spectrum, colour
from catalog.schema.runs import run
from morphology.columns import Description
from morphology.kinds import MEASUREMENT_KINDS


@dataclass(frozen=True, slots=True)
class View:
    name: str
    comment: str
    query: Select[Any]
    own: dict[str, Description] = field(default_factory=dict)

    def descriptions(self) -> dict[str, Description]:
        return {each.name: self.own.get(each.name) or description_of(each) for each in self.query.subquery().columns}


def _values(table: FromClause) -> list[ColumnElement[Any]]:
    return [column for column in table.c if column.name not in ("run_id", "input_id", "galaxy_id")]


def _is_current(rows: FromClause, kind: str) -> ColumnElement[bool]:
    """Rows of the current run for a galaxy's newest input.

    With the run as a subquery the join is on a primary key, so PostgreSQL drops it where a query does not use it.
    """
    current = select(run.c.run_id).where(run.c.kind == kind, run.c.is_current).scalar_subquery()
    return and_(rows.c.run_id == current, rows.c.input_id == galaxy.c.input_id)


def _current(table: Table) -> View:
    grain = MEASUREMENT_KINDS[table.name].grain
    query = select(galaxy.c.galaxy_id, galaxy.c.name, *_values(table), table.c.run_id, table.c.input_id)
    if not grain.is_single:
        query = query.where(table.c[grain.keys[0].name] != grain.keys[0].blank)
    return View(
        f"current_{table.name}",
        f"One row per {grain.row('galaxy')}: the current {table.name} run, on each galaxy's newest input.",
        query.join_from(galaxy, table, _is_current(table, table.name)),
    )


def _classes() -> View:
    names = (run.c.name.label("run_name"), run.c.kind, galaxy.c.galaxy_id, galaxy.c.name)
    return View(
        "classes",
        "One row per model run and galaxy, for each galaxy's newest input.",
        select(*names, *_values(assignment), assignment.c.run_id, assignment.c.input_id)
        .join_from(assignment, run, assignment.c.run_id == run.c.run_id)
        .join(galaxy, galaxy.c.input_id == assignment.c.input_id),
    )


def _galaxy_summary() -> View:
    joined: FromClause = galaxy
    shown: list[ColumnElement[Any]] = []
    own = {}
    for kind in MODEL_KINDS.values():
        tables = {column.table: column.table.alias() for column, _ in kind.summary.values()}
        for table, rows in tables.items():
            if table is not withheld:
                joined = joined.outerjoin(rows, _is_current(rows, kind.kind))
        for name, (column, meaning) in kind.summary.items():
            value: ColumnElement[Any] = (rows := tables[column.table]).c[column.name]
            if column.table is withheld:  # seldom read, and each join doubles the time to plan SELECT *
                value = select(value).where(_is_current(rows, kind.kind)).correlate(galaxy).scalar_subquery()
            shown.append(value.label(name))
            own[name] = replace(description_of(column), meaning=meaning)
    for facts in (colour, best_label, best_spectrum):
        joined = joined.outerjoin(facts, facts.c.galaxy_id == galaxy.c.galaxy_id)
    shown += [*_values(best_label), *_values(best_spectrum)]
    for name, table in RESULT_TABLES.items():
        if (chosen := MEASUREMENT_KINDS[name].summary) != ():
            joined = joined.outerjoin(table, and_(_is_current(table, name), rows_of_band(table, galaxy.c.main_band)))
            shown += [column for column in _values(table) if chosen is None or column.name in chosen]
    first = (galaxy.c[name] for name in ("galaxy_id", "name", "objid", "ra", "dec", "redshift", "simulated"))
    return View(
        "galaxy_summary",
        "One row per galaxy: position, colours, current classes, labels, spectral quantities and main-band shape.",
        select(*first, *_values(colour), *shown).select_from(joined),
        own,
    )


VIEWS = (*map(_current, RESULT_TABLES.values()), _classes(), _galaxy_summary())
