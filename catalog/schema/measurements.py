"""A table for each kind of measurement. Their columns are the described fields of the science's own result classes."""

from types import NoneType
from typing import Any, get_args, get_type_hints

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    ColumnElement,
    FromClause,
    Index,
    Integer,
    Table,
    Text,
    or_,
    true,
)

from catalog.schema.base import input_key, metadata, optional, required, run_key, timestamp
from morphology.columns import CODE, COUNT, FLAGS, NOTE, Nature, described_fields
from morphology.kinds import MEASUREMENT_KINDS, MeasurementKind

_SQL_TYPES: dict[Any, Any] = {float: REAL, int: Integer, bool: Boolean, str: Text}


def _result_table(name: str, kind: MeasurementKind) -> Table:
    hints = get_type_hints(kind.result)
    columns = [
        required(key.name, _SQL_TYPES[type(key.blank)], key.meaning, key.nature, primary_key=True)
        for key in kind.grain.keys
    ]
    for field, described in described_fields(kind.result).items():
        types = get_args(hints[field]) if NoneType in get_args(hints[field]) else (hints[field],)
        declare = optional if float in types or NoneType in types else required
        sql_type = BigInteger if described.nature == FLAGS else _SQL_TYPES.get(types[0], ARRAY(REAL))
        columns.append(declare(field, sql_type, described.meaning, described.nature, described.label))
    rows = f"One row per {kind.grain.row('run', 'input')}, never edited. Where a value is NULL, flags says why."
    keys = run_key(primary_key=True), input_key(primary_key=True)
    return Table(name, metadata, *keys, *columns, comment=f"{kind.comment} {rows}")


def rows_of_band(table: FromClause, band: ColumnElement[str] | str, kind: str | None = None) -> ColumnElement[bool]:
    """The rows of a kind's table, or of an alias of it, that concern a band. A row for a galaxy concerns every one."""
    keys = MEASUREMENT_KINDS[kind or table.description].grain.band_keys
    return or_(*(table.c[key] == band for key in keys)) if keys else true()


RESULT_TABLES = {name: _result_table(name, kind) for name, kind in MEASUREMENT_KINDS.items()}
"""The table that each kind of measurement run fills."""
morphometry, shapelets = RESULT_TABLES["morphometry"], RESULT_TABLES["shapelets"]
# Its flags void other kinds' values too, so most queries of galaxy_summary read them, and many nothing else of it.
Index("morphometry_flags_idx", *morphometry.primary_key, morphometry.c.flags)

failure = Table(
    "failure",
    metadata,
    run_key(primary_key=True),
    input_key(primary_key=True),
    required("cause", Text, "cutout (missing or altered), error, crash or timeout.", CODE),
    required("reason", Text, "What went wrong.", NOTE),
    required("attempts", Integer, "How many times it has failed.", COUNT, server_default="1"),
    timestamp("failed_at", "When it last failed."),
    comment="Inputs that a run could not measure. A row goes once a retry succeeds.",
)

measuring_session = Table(
    "measuring_session",
    metadata,
    run_key(primary_key=True),
    timestamp("updated_at", "When it last stored results."),
    required("galaxies", Integer, "Galaxies measured so far.", COUNT),
    required("seconds", REAL, "Time on the clock so far.", Nature("time.duration", "s")),
    comment="Each run's latest `measure` that had work to do, from which `status` gives a rate.",
)
