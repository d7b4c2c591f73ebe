"""Choosing the galaxies that a model is fitted on or applied to, and accounting for the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Connection, Row, Select, any_, func, literal, select

from catalog.bulk import driver, read_columns
from catalog.locks import lock_transaction
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment
from morphology.all_flags import RULING_OUT
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.shapelets.flags import ShapeletFlag

Ids = NDArray[np.int64]

MOST_LISTED_IDS = 30_000  # past this it is quicker to read every row than to name the wanted ones
NOT_MEASURED = "not measured"
_WAYS_OUT = {
    NOT_MEASURED: "Run `morphcat measure`.",
    "without band": "Choose other bands with --bands.",
    "without a value of pc": "Score them with `morphcat classify` on the mixture run.",
    "without a value of": "Choose other --features; flag_names(flags) says why a measurement is NULL.",
    "flagged NO_REDSHIFT": (
        "Ingest redshifts, or match the galaxies at one angular resolution: "
        "`morphcat measure --only shapelets --set shapelets.resolution=2arcsec --promote`."
    ),
    "flagged PSF_TOO_WIDE": "Measure at a coarser shapelets.resolution, or accept them with --include-flagged.",
    "flagged": "The view `flag` explains each flag; --include-flagged accepts those that still have values.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """The newest inputs of some galaxies.

    They are in order of name, so that a seed picks the same galaxies however the catalog was filled.
    """

    input_ids: Ids
    left_out: Mapping[str, int] = field(default_factory=dict)  # galaxies by the first reason that applied

    def __len__(self) -> int:
        return len(self.input_ids)

    def without(self, reasons: Mapping[str, NDArray[np.bool_]]) -> "Sample":
        kept, left_out = np.ones(len(self), dtype=bool), dict(self.left_out)
        for reason, applies in reasons.items():
            if count := int((applies & kept).sum()):
                left_out[reason] = left_out.get(reason, 0) + count
                kept &= ~applies
        return Sample(self.input_ids[kept], left_out)

    def account(self) -> str:
        """How many galaxies can be used, and why the others cannot."""
        total = len(self) + sum(self.left_out.values())
        return f"{len(self):,} of {total:,} galaxies can be used{self.omissions()}."

    def omissions(self) -> str:
        """Why the others were left out, in brackets after a space; nothing if none were."""
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self._commonest_first())
        return f" (left out: {reasons})" if reasons else ""

    def way_out(self) -> str:
        """What would bring in most of the galaxies left out."""
        commonest = self._commonest_first()[0][0] if self.left_out else ""
        return next((way for start, way in _WAYS_OUT.items() if commonest.startswith(start)), "Add galaxies.")

    def require(self, fewest: int, purpose: str) -> None:
        if len(self) < fewest:
            raise NotEnoughDataError(f"{purpose} needs at least {fewest} galaxies. {self.account()} {self.way_out()}")

    def _commonest_first(self) -> list[tuple[str, int]]:
        return sorted(self.left_out.items(), key=lambda item: -item[1])


def galaxies_with_images(connection: Connection, where: str | None) -> Sample:
    """All of them, or those that meet a condition on galaxy_summary."""
    query = select(galaxy.c.galaxy_id, galaxy.c.input_id).where(galaxy.c.input_id.is_not(None))
    rows = read_columns(connection, query.order_by(galaxy.c.name.collate("C")))
    if where is None:
        return Sample(rows["input_id"])
    return Sample(rows["input_id"][np.isin(rows["galaxy_id"], _matching(connection, where))])


def _matching(connection: Connection, where: str) -> list[int]:
    raw = driver(connection)
    raw.execute("SAVEPOINT matching; SET LOCAL transaction_read_only = on")
    try:
        # A binary result needs the extended protocol, which takes only one statement.
        cursor = raw.execute(f"SELECT galaxy_id FROM galaxy_summary WHERE (\n{where}\n)".encode(), binary=True)
        found = [row[0] for row in cursor.fetchall()]
    except (psycopg.ProgrammingError, psycopg.DataError, psycopg.InternalError, psycopg.NotSupportedError) as error:
        hint = error.diag.message_hint or "Give an SQL condition on the columns of galaxy_summary."
        raise InvalidInputError(f"--where {where!r} failed: {error.diag.message_primary}. {hint}") from None
    raw.execute("ROLLBACK TO matching")
    if not found:
        raise NotEnoughDataError(f"No galaxy meets --where {where!r}. Try the condition on galaxy_summary in SQL.")
    return found


def unclassified(connection: Connection, run: Row[Any], input_ids: Ids) -> NDArray[np.bool_]:
    """Which inputs a model run lacks. No other transaction can add to the run until this one ends."""
    lock_transaction(connection, f"assignments {run.run_id}")
    done = connection.scalar(select(func.array_agg(assignment.c.input_id)).where(assignment.c.run_id == run.run_id))
    return ~np.isin(input_ids, done or [])


def screen(connection: Connection, sample: Sample, run: Row[Any], bands: Sequence[str], keep_flagged: bool) -> Sample:
    """Those that a measurement run has in every band, with no flag that rules them out."""
    rows = RESULT_TABLES[run.kind]
    query = select(
        rows.c.input_id,
        func.coalesce(func.bit_or(rows.c.flags).filter(rows.c.band.in_(bands)), 0).label("flags"),
        *(func.bool_or(rows.c.band == band).label(f"band_{index}") for index, band in enumerate(bands)),
    )
    found = look_up(connection, query.where(rows.c.run_id == run.run_id).group_by(rows.c.input_id), sample.input_ids)
    flags = np.nan_to_num(found["flags"]).astype(np.int64)
    reasons = {NOT_MEASURED: np.isnan(found["flags"])}
    reasons |= {f"without band {band}": found[f"band_{index}"] == 0 for index, band in enumerate(bands)}
    if not keep_flagged:
        # A galaxy without a redshift is often flagged for more, but that is the reason a user can mend.
        ruling_out = sorted(RULING_OUT, key=lambda flag: flag is not ShapeletFlag.NO_REDSHIFT)
        reasons |= {f"flagged {flag.name}": flags & flag.value != 0 for flag in ruling_out}
    return sample.without(reasons)


def bands_of(connection: Connection, run: Row[Any], sample: Sample) -> dict[str, int]:
    """How many of the sample a measurement run has in each band, commonest first."""
    rows = RESULT_TABLES[run.kind]
    spread = sample.input_ids[:: len(sample) // MOST_LISTED_IDS + 1]
    query = select(rows.c.band, func.count()).where(rows.c.run_id == run.run_id, among(rows.c.input_id, spread))
    return dict(connection.execute(query.group_by(rows.c.band).order_by(func.count().desc(), rows.c.band)).all())


def among(column: ColumnElement[Any], ids: Ids) -> ColumnElement[bool]:
    return column == any_(literal(ids.tolist(), ARRAY(BigInteger)))


def look_up(connection: Connection, query: Select[Any], input_ids: Ids) -> dict[str, NDArray[np.float64]]:
    """The numeric columns of a query with a row per input_id, for these inputs in order; NaN where there is no row."""
    if len(input_ids) <= MOST_LISTED_IDS:
        query = query.where(among(query.selected_columns.input_id, input_ids))
    columns = read_columns(connection, query)
    keys = columns.pop("input_id")
    order = np.argsort(keys)
    place = np.searchsorted(keys, input_ids, sorter=order)
    rows = np.where(np.isin(input_ids, keys), np.append(order, -1)[place], -1)
    return {name: np.append(values.astype(float), np.nan)[rows] for name, values in columns.items()}
