"""The views that most queries need. A column taken as it is keeps its table's description."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, Table, select

from catalog.schema.base import description_of
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment
from catalog.schema.runs import run
from catalog.summary import SUMMARY_COLUMNS, SUMMARY_TABLES, is_current, values_of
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


def _current(table: Table) -> View:
    grain = MEASUREMENT_KINDS[table.name].grain
    query = select(galaxy.c.galaxy_id, galaxy.c.name, *values_of(table), table.c.run_id, table.c.input_id)
    if not grain.is_single:
        query = query.where(table.c[grain.keys[0].name] != grain.keys[0].blank)
    return View(
        f"current_{table.name}",
        f"One row per {grain.row('galaxy')}: the current {table.name} run, on each galaxy's newest input.",
        query.join_from(galaxy, table, is_current(table, table.name)),
    )


def _classes() -> View:
    names = (run.c.name.label("run_name"), run.c.kind, galaxy.c.galaxy_id, galaxy.c.name)
    return View(
        "classes",
        "One row per model run and galaxy, for each galaxy's newest input.",
        select(*names, *values_of(assignment), assignment.c.run_id, assignment.c.input_id)
        .join_from(assignment, run, assignment.c.run_id == run.c.run_id)
        .join(galaxy, galaxy.c.input_id == assignment.c.input_id),
    )


def _galaxy_summary() -> View:
    return View(
        "galaxy_summary",
        "One row per galaxy: position, colours, current classes, labels, spectral quantities and main-band shape. "
        "A value that a flag voids is NULL, and why_null says why.",
        select(*(each.value.label(each.name) for each in SUMMARY_COLUMNS)).select_from(SUMMARY_TABLES),
        {each.name: each.description for each in SUMMARY_COLUMNS},
    )


VIEWS = (*map(_current, RESULT_TABLES.values()), _classes(), _galaxy_summary())
