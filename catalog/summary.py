"""What galaxy_summary is made of: each column, where it comes from, and the flags that void it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import REAL, ColumnElement, FromClause, Select, and_, cast, func, select

from catalog.models import MODEL_KINDS
from catalog.schema.base import description_of
from catalog.schema.galaxies import bandpass, galaxy
from catalog.schema.measurements import RESULT_TABLES, morphometry, rows_of_band
from catalog.schema.models import hubble_type, withheld
from catalog.schema.observations import best_label, best_spectrum, colour
from catalog.schema.runs import run
from catalog.voiding import unless_flagged, with_morphometry, with_ultraviolet
from morphology.columns import FLAGS, NOTE, Description, Nature
from morphology.kinds import MEASUREMENT_KINDS
from morphology.topics import Topic
from morphology.voiding import field_topics, topic_bits

_MODEL_ROWS = {
    (name, table): table.alias()
    for name, kind in MODEL_KINDS.items()
    for table in dict.fromkeys(column.table for column, _ in kind.summary.values())
}
_SHOWN_KINDS = [name for name, kind in MEASUREMENT_KINDS.items() if kind.summary != ()]


@dataclass(frozen=True, slots=True)
class SummaryColumn:
    name: str
    value: ColumnElement[Any]
    description: Description
    source: str  # a kind of run, or the table of an ingested fact
    topic: Topic = Topic.NOTHING
    angular: str | None = None  # for a size in kpc, the column that has it in arcsec


def values_of(table: FromClause) -> list[ColumnElement[Any]]:
    return [column for column in table.c if column.name not in ("run_id", "input_id", "galaxy_id")]


def is_current(rows: FromClause, kind: str, input_id: ColumnElement[int] = galaxy.c.input_id) -> ColumnElement[bool]:
    """Rows of the current run for a galaxy's newest input.

    With the run as a subquery the join is on a primary key, so PostgreSQL drops it where a query does not use it.
    """
    current = select(run.c.run_id).where(run.c.kind == kind, run.c.is_current).scalar_subquery()
    return and_(rows.c.run_id == current, rows.c.input_id == input_id)


def main_band_values(kind: str, run_id: int | None = None) -> Select[Any]:
    """Every column of a measurement run, by default the current one, as galaxy_summary would show it."""
    rows = RESULT_TABLES[kind].alias()
    of_run = is_current(rows, kind)
    if run_id is not None:
        of_run = and_(rows.c.run_id == run_id, rows.c.input_id == galaxy.c.input_id)
    joined = galaxy.join(rows, and_(of_run, rows_of_band(rows, galaxy.c.main_band, kind)))
    values = (each.value.label(each.name) for each in _measured(kind, rows))
    return select(galaxy.c.galaxy_id, galaxy.c.input_id, *values).select_from(_join_current(joined, morphometry.name))


def _join_current(joined: FromClause, kind: str) -> FromClause:
    table = RESULT_TABLES[kind]
    return joined.outerjoin(table, and_(is_current(table, kind), rows_of_band(table, galaxy.c.main_band)))


def _tables() -> FromClause:
    """Each join that may go in any order doubles the time to plan SELECT *, so most are made in two groups.

    A group hangs on its own copy of galaxy, by keys in coalesce. PostgreSQL will not move such a join out of its group,
    and still drops it, or the whole group, where a query does not use it.
    """
    modelled, measured = galaxy.alias("modelled"), galaxy.alias("measured")
    groups: dict[FromClause, FromClause] = {modelled: modelled, measured: measured}
    for (kind, table), rows in _MODEL_ROWS.items():
        if table is not withheld:
            of_run = is_current(rows, kind, func.coalesce(modelled.c.input_id, 0))
            groups[modelled] = groups[modelled].outerjoin(rows, of_run)
        if table is hubble_type:
            groups[modelled] = groups[modelled].outerjoin(bandpass, bandpass.c.band == rows.c.hubble_band)
    for kind in _SHOWN_KINDS:
        if (table := RESULT_TABLES[kind]) is not morphometry:
            of_run = is_current(table, kind, func.coalesce(measured.c.input_id, 0))
            of_band = rows_of_band(table, func.coalesce(measured.c.main_band, ""))
            groups[measured] = groups[measured].outerjoin(table, and_(of_run, of_band))
    joined = _join_current(galaxy, morphometry.name)
    for first, group in (groups | {facts: facts for facts in (colour, best_label, best_spectrum)}).items():
        joined = joined.outerjoin(group, first.c.galaxy_id == galaxy.c.galaxy_id)
    return joined


def _facts(table: FromClause, columns: list[ColumnElement[Any]] | None = None) -> Iterator[SummaryColumn]:
    for column in columns or values_of(table):
        yield SummaryColumn(column.name, column, description_of(column), table.description)


def _modelled(name: str) -> Iterator[SummaryColumn]:
    kind = MODEL_KINDS[name]
    for label, (column, meaning) in kind.summary.items():
        described, rows = replace(description_of(column), meaning=meaning), _MODEL_ROWS[name, column.table]
        value: ColumnElement[Any] = rows.c[column.name]
        topic = Topic.NOTHING if described.nature == FLAGS else kind.topic
        if column.table is withheld:  # seldom read, and each join doubles the time to plan SELECT *
            value = select(value).where(is_current(rows, name)).correlate(galaxy).scalar_subquery()
        elif column is hubble_type.c.hubble_flags:
            value = with_ultraviolet(value)
        elif topic:
            flags: list[Any] = [each for each in rows.c if description_of(each).nature == FLAGS]
            flags = [*map(with_ultraviolet, flags)] if column.table is hubble_type else flags
            value = unless_flagged(value, with_morphometry(*flags), topic_bits(topic))
        yield SummaryColumn(label, value, described, name, topic)


def _measured(kind: str, rows: FromClause) -> Iterator[SummaryColumn]:
    topics = field_topics(MEASUREMENT_KINDS[kind].result)
    flags = rows.c.flags if kind == morphometry.name else with_morphometry(rows.c.flags)
    for column in values_of(rows):
        if (described := description_of(column)).nature != NOTE:
            topic = topics.get(column.name, Topic.NOTHING)
            yield SummaryColumn(column.name, unless_flagged(column, flags, topic_bits(topic)), described, kind, topic)


def _in_kpc(size: SummaryColumn, name: str, label: str) -> SummaryColumn:
    value = cast(size.value * func.kpc_per_arcsec(galaxy.c.redshift), REAL)
    described = Description(f"{size.name} at the galaxy's redshift.", Nature("phys.size.radius", "kpc"), label)
    return replace(size, name=name, value=value, description=described, angular=size.name)


def _columns() -> Iterator[SummaryColumn]:
    first = ("galaxy_id", "name", "objid", "ra", "dec", "redshift", "simulated")
    yield from _facts(galaxy, [galaxy.c[name] for name in first])
    yield from _facts(colour)
    for kind in MODEL_KINDS:
        yield from _modelled(kind)
    yield from _facts(best_label)
    yield from _facts(best_spectrum)
    for kind in _SHOWN_KINDS:
        columns = {each.name: each for each in _measured(kind, RESULT_TABLES[kind])}
        for name in MEASUREMENT_KINDS[kind].summary or columns:
            yield replace(columns["flags" if name.endswith("_flags") else name], name=name)
        if kind == morphometry.name:
            yield _in_kpc(columns["sersic_re_arcsec"], "re_kpc", "Physical Sérsic Rₑ")


SUMMARY_TABLES, SUMMARY_COLUMNS = _tables(), tuple(_columns())
