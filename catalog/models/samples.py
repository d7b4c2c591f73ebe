"""Choosing the galaxies that a model is fitted on or applied to, and accounting for the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import psycopg
from numpy.typing import NDArray
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Connection, Select, any_, func, literal, select

from catalog.bulk import driver, read_columns
from catalog.locks import lock_transaction
from catalog.runs import Run
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment
from morphology.all_flags import RULING_OUT
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.shapelets.flags import ShapeletFlag

Ids = NDArray[np.int64]
Values = dict[str, NDArray[np.float64]]  # a number for each of some inputs, by quantity

MOST_LISTED_IDS = 30_000  # past this it is quicker to read every row than to name the wanted ones
_WAYS_PAST_FLAGS: dict[int, str] = {
    ShapeletFlag.NO_REDSHIFT: (
        "Ingest redshifts, or match the galaxies at one angular resolution: "
        "`morphcat measure --only shapelets --set shapelets.resolution=2arcsec --promote`."
    ),
    ShapeletFlag.PSF_TOO_WIDE: "Measure at a coarser shapelets.resolution, or accept them with --include-flagged.",
}


class Reason(NamedTuple):
    """Why galaxies were left out, in words that follow their number, and what would bring them in."""

    words: str
    way_out: str = "Add galaxies."


NOT_MEASURED = Reason("not measured", "Run `morphcat measure`.")


class TooFewGalaxiesError(NotEnoughDataError):
    """A sample cannot serve its purpose. ``sample`` has the usable galaxies, and counts the others by reason."""

    def __init__(self, problem: str, sample: "Sample") -> None:
        super().__init__(problem, sample)
        self.problem, self.sample = problem, sample

    def __str__(self) -> str:
        way_out = max(self.sample.left_out, key=self.sample.left_out.__getitem__, default=Reason("")).way_out
        return f"{self.problem} {self.sample.account()} {way_out}"


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """The newest inputs of some galaxies.

    They are in order of name, so that a seed picks the same galaxies however the catalog was filled.
    """

    input_ids: Ids
    left_out: Counter[Reason] = field(default_factory=Counter)  # galaxies by the first reason that applied

    def __len__(self) -> int:
        return len(self.input_ids)

    def without(self, reasons: Mapping[Reason, NDArray[np.bool_]]) -> "Sample":
        kept, left_out = np.ones(len(self), dtype=bool), self.left_out.copy()
        for reason, applies in reasons.items():
            if count := int((applies & kept).sum()):
                left_out[reason] += count
                kept &= ~applies
        return Sample(self.input_ids[kept], left_out)

    def account(self) -> str:
        """How many galaxies can be used, and why the others cannot."""
        return f"{len(self):,} of {len(self) + self.left_out.total():,} galaxies can be used{self.omissions()}."

    def omissions(self) -> str:
        """Why the others were left out, in brackets after a space; nothing if none were."""
        reasons = ", ".join(f"{count:,} {reason.words}" for reason, count in self.left_out.most_common())
        return f" (left out: {reasons})" if reasons else ""

    def require(self, fewest: int, purpose: str) -> None:
        if len(self) < fewest:
            raise TooFewGalaxiesError(f"{purpose} needs at least {fewest} galaxies.", self)


def galaxies_with_images(connection: Connection, where: str | None) -> Sample:
    """All of them, or those that meet a condition on galaxy_summary."""
    query = select(galaxy.c.galaxy_id, galaxy.c.input_id).where(galaxy.c.input_id.is_not(None))
    rows = read_columns(connection, query.order_by(galaxy.c.name.collate("C")))
    if where is None:
        return Sample(rows["input_id"])
    if not where.strip():
        raise InvalidInputError('--where is empty. Give a condition such as "redshift < 0.05", or leave it out.')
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


def classified(connection: Connection, run: Run) -> Ids:
    """The newest inputs that a model run has. No other transaction can add to the run until this one ends."""
    lock_transaction(connection, f"assignments {run.run_id}")
    query = select(func.array_agg(galaxy.c.input_id)).join(assignment, assignment.c.input_id == galaxy.c.input_id)
    return np.sort(np.array(connection.scalar(query.where(assignment.c.run_id == run.run_id)) or [], dtype=np.int64))


def unclassified(connection: Connection, run: Run, sample: Sample) -> Sample:
    return Sample(sample.input_ids[~np.isin(sample.input_ids, classified(connection, run))])


def screen(connection: Connection, sample: Sample, run: Run, bands: Sequence[str], keep_flagged: bool) -> Sample:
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
    for index, band in enumerate(bands):
        reasons[Reason(f"without band {band}", "Choose other bands with --bands.")] = found[f"band_{index}"] == 0
    # A galaxy without a redshift is often flagged for more, but that is the reason a user can mend.
    for flag in () if keep_flagged else sorted(RULING_OUT, key=lambda flag: flag is not ShapeletFlag.NO_REDSHIFT):
        usual = "The view `flag` explains each flag; --include-flagged accepts those that still have values."
        reasons[Reason(f"flagged {flag.name}", _WAYS_PAST_FLAGS.get(flag, usual))] = flags & flag.value != 0
    return sample.without(reasons)


def choose_bands(
    connection: Connection, run: Run, sample: Sample, asked: Sequence[str] | None, preferred: Sequence[str]
) -> tuple[str, ...]:
    """Those asked for; else the preferred ones that are common in the sample's measurements; else the commonest."""
    rows = RESULT_TABLES[run.kind]
    spread = sample.input_ids[:: len(sample) // MOST_LISTED_IDS + 1]
    query = select(rows.c.band, func.count()).where(rows.c.run_id == run.run_id, among(rows.c.input_id, spread))
    counts = dict(connection.execute(query.group_by(rows.c.band).order_by(func.count().desc(), rows.c.band)).all())
    if not counts:
        raise NotEnoughDataError(f"Run {run.name!r} has measured none of these galaxies. Run `morphcat measure`.")
    if missing := [band for band in asked or () if band not in counts]:
        raise NotEnoughDataError(
            f"Run {run.name!r} has no band {' or '.join(missing)} for these galaxies, only {', '.join(counts)}. "
            "Choose among those with --bands."
        )
    commonest = next(iter(counts))
    return tuple(asked or [band for band in preferred if 2 * counts.get(band, 0) >= counts[commonest]] or [commonest])


def among(column: ColumnElement[Any], ids: Ids) -> ColumnElement[bool]:
    return column == any_(literal(ids.tolist(), ARRAY(BigInteger)))


def look_up(connection: Connection, query: Select[Any], input_ids: Ids) -> Values:
    """The numeric columns of a query with a row per input_id, for these inputs in order; NaN where there is no row."""
    if len(input_ids) <= MOST_LISTED_IDS:
        query = query.where(among(query.selected_columns.input_id, input_ids))
    columns = read_columns(connection, query)
    keys = columns.pop("input_id")
    order = np.argsort(keys)
    place = np.searchsorted(keys, input_ids, sorter=order)
    rows = np.where(np.isin(input_ids, keys), np.append(order, -1)[place], -1)
    return {name: np.append(values.astype(float), np.nan)[rows] for name, values in columns.items()}
