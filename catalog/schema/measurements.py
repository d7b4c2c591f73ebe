"""A table for each kind of measurement. Their columns are the described fields of the science's own result classes."""

from types import NoneType
from typing import Any, get_args, get_type_hints

from sqlalchemy import ARRAY, REAL, BigInteger, Boolean, Column, Integer, Table, Text

from catalog.schema.base import input_key, metadata, optional, required, run_key, timestamp
from morphology.columns import described_fields
from morphology.kinds import MEASUREMENT_KINDS

_SQL_TYPES: dict[Any, Any] = {float: REAL, int: Integer, bool: Boolean, str: Text}


def _result_table(name: str, result: type, comment: str) -> Table:
    hints = get_type_hints(result)
    columns: list[Column[Any]] = []
    for field, meaning in described_fields(result).items():
        kinds = get_args(hints[field]) if NoneType in get_args(hints[field]) else (hints[field],)
        declare = optional if float in kinds or NoneType in kinds else required
        columns.append(
            declare(field, BigInteger if field == "flags" else _SQL_TYPES.get(kinds[0], ARRAY(REAL)), meaning)
        )
    return Table(
        name,
        metadata,
        run_key(primary_key=True),
        input_key(primary_key=True),
        required("band", Text, "Filter name.", primary_key=True),
        *columns,
        comment=f"{comment} One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )


RESULT_TABLES = {name: _result_table(name, kind.result, kind.comment) for name, kind in MEASUREMENT_KINDS.items()}
"""The table that each kind of measurement run fills."""
morphometry, shapelets = RESULT_TABLES["morphometry"], RESULT_TABLES["shapelets"]

failure = Table(
    "failure",
    metadata,
    run_key(primary_key=True),
    input_key(primary_key=True),
    required("cause", Text, "cutout (missing or altered), error, crash or timeout."),
    required("reason", Text, "What went wrong."),
    required("attempts", Integer, "How many times it has failed.", server_default="1"),
    timestamp("failed_at", "When it last failed."),
    comment="Inputs that a run could not measure. A row goes once a retry succeeds.",
)

measuring_session = Table(
    "measuring_session",
    metadata,
    run_key(primary_key=True),
    timestamp("updated_at", "When it last stored results."),
    required("galaxies", Integer, "Galaxies measured so far."),
    required("seconds", REAL, "Time on the clock so far [s]."),
    comment="Each run's latest `measure` that had work to do, from which `status` gives a rate.",
)
