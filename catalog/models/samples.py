"""Choosing the galaxies that a model is fitted on or applied to, and accounting for the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from shlex import quote
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Double, Select, Table, cast, func, literal, select

from catalog.conditions import required_galaxies
from catalog.locks import lock_transaction
from catalog.models.packed import Ids, among, places_of
from catalog.reading import read_columns, read_ids
from catalog.runs import Run
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment
from morphology.all_flags import RULING_OUT
from morphology.flags import DescribedFlag
from morphology.models.errors import NotEnoughDataError
from morphology.shapelets.flags import ShapeletFlag

Values = dict[str, NDArray[np.float64]]  # a number for each of some inputs, by quantity

MOST_LISTED_IDS = 30_000  # past this it is quicker to read every row than to name the wanted ones
MAIN_BAND = "main band"  # in place of a band's name, each galaxy's own
SEEING_SAMPLE = 2000  # galaxies whose PSFs a resolution is advised from
SEEING_SHARE = 0.95  # of those, whose widest PSF the advised resolution is to cover


class Reason(NamedTuple):
    """Why galaxies were left out, in words that follow their number, and what would bring them in.

    Advice is given as whole commands, since it may be read after `build` or `classify`. FIT stands for the command
    that fits the model, and RUN for its run.
    """

    words: str
    way_out: str = "Add galaxies."
    once_fitted: str | None = None  # a better way for a model that exists


NOT_MEASURED = Reason("not measured", "Run `morphcat measure`.")


class TooFewGalaxiesError(NotEnoughDataError):
    """A sample cannot serve its purpose. ``sample`` has the usable galaxies, and the others by reason."""

    def __init__(self, problem: str, sample: "Sample", kind: str, run: Run | None = None) -> None:
        super().__init__(problem, sample, kind, run)
        self.problem, self.sample, self.kind, self.run = problem, sample, kind, run

    def __str__(self) -> str:
        reason = max(self.sample.left_out, key=self.sample.left_out.__getitem__, default=Reason(""))
        way_out = reason.way_out
        if self.run and reason.once_fitted:
            way_out = reason.once_fitted.replace("RUN", quote(self.run.name), 1)
        return f"{self.problem} {self.sample.account()} {way_out.replace('`FIT', f'`morphcat fit {self.kind}')}"


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """The newest inputs of some galaxies.

    For a fit they are in order of name, so that a seed picks the same galaxies however the catalog was filled.
    """

    input_ids: Ids
    dropped: Mapping[Reason, Ids] = field(default_factory=dict)  # the others, by the first reason that applied

    def __len__(self) -> int:
        return len(self.input_ids)

    @property
    def left_out(self) -> Counter[Reason]:
        return Counter({reason: len(input_ids) for reason, input_ids in self.dropped.items()})

    def without(self, reasons: Mapping[Reason, NDArray[np.bool_]]) -> "Sample":
        kept, dropped = np.ones(len(self), dtype=bool), dict(self.dropped)
        for reason, applies in reasons.items():
            if len(lost := self.input_ids[applies & kept]):
                dropped[reason] = np.concatenate([dropped.get(reason, lost[:0]), lost])
                kept &= ~applies
        return Sample(self.input_ids[kept], dropped)

    def account(self) -> str:
        """How many galaxies can be used, and why the others cannot."""
        return f"{len(self):,} of {len(self) + self.left_out.total():,} galaxies can be used{self.omissions()}."

    def omissions(self) -> str:
        """Why the others were left out, in brackets after a space; nothing if none were."""
        reasons = ", ".join(f"{count:,} {reason.words}" for reason, count in self.left_out.most_common())
        return f" (left out: {reasons})" if reasons else ""

    def require(self, fewest: int, purpose: str, kind: str) -> None:
        if len(self) < fewest:
            raise TooFewGalaxiesError(f"{purpose} needs at least {fewest} galaxies.", self, kind)

    def some(self, most: int) -> Ids:
        """At most this many, evenly spread."""
        return self.input_ids[:: len(self) // most + 1]


def galaxies_with_images(connection: Connection, where: str | None, *, by_name: bool = True) -> Sample:
    """All of them, or those that meet a condition on galaxy_summary. Only a fit needs them ``by_name``."""
    query = select(galaxy.c.galaxy_id, galaxy.c.input_id).where(galaxy.c.input_id.is_not(None))
    rows = read_columns(connection, query.order_by(galaxy.c.name.collate("C")) if by_name else query)
    if where is None:
        return Sample(rows["input_id"])
    return Sample(rows["input_id"][np.isin(rows["galaxy_id"], required_galaxies(connection, where))])


def classified(connection: Connection, run: Run) -> Ids:
    """The newest inputs that a model run has. No other transaction can add to the run until this one ends."""
    lock_transaction(connection, f"assignments {run.run_id}")
    query = select(galaxy.c.input_id).join(assignment, assignment.c.input_id == galaxy.c.input_id)
    return np.sort(read_ids(connection, query.where(assignment.c.run_id == run.run_id)))


def unclassified(connection: Connection, run: Run, sample: Sample) -> Sample:
    return Sample(sample.input_ids[~np.isin(sample.input_ids, classified(connection, run))])


def in_band(rows: Table, band: str) -> Select[Any]:
    """The inputs that a measurement has in a band, which may be MAIN_BAND, for adding its columns to.

    A main band's input_id is the galaxy's, so that a condition on it spares the reading of the other bands.
    """
    if band != MAIN_BAND:
        return select(rows.c.input_id).where(rows.c.band == band)
    is_main = (rows.c.input_id == galaxy.c.input_id) & (rows.c.band == galaxy.c.main_band)
    return select(galaxy.c.input_id).join(rows, is_main)


def screen(
    connection: Connection,
    sample: Sample,
    run: Run,
    bands: Sequence[str],
    keep_flagged: bool,
    stand_ins: Mapping[str, str] = {},
) -> Sample:
    """Those that a measurement run has in every band or its stand-in, with no flag that rules them out."""
    rows = RESULT_TABLES[run.kind]
    read = [galaxy.c.main_band if (name := stand_ins.get(band, band)) == MAIN_BAND else name for band in bands]
    # Without the flags, the table's key is all that is read.
    flags_read = literal(0) if keep_flagged else func.bit_or(rows.c.flags).filter(rows.c.band.in_(read))
    query = select(
        rows.c.input_id,
        func.coalesce(flags_read, 0).label("flags"),
        *(func.count().filter(rows.c.band == band).label(f"band_{index}") for index, band in enumerate(read)),
    ).outerjoin(galaxy, galaxy.c.input_id == rows.c.input_id)
    found = look_up(connection, query.where(rows.c.run_id == run.run_id).group_by(rows.c.input_id), sample.input_ids)
    flags = np.nan_to_num(found["flags"]).astype(np.int64)
    reasons = {NOT_MEASURED: np.isnan(found["flags"])}
    for index, band in enumerate(bands):
        if (lacking := found[f"band_{index}"] == 0).any():
            other = quote(_commonest_main_band(connection, Sample(sample.input_ids[lacking])))
            refit = f"`FIT --bands {other}` fits a band that they have."
            swap = f"`morphcat classify RUN --band {quote(band)}={other}` lets {other} stand for {band}."
            reasons[Reason(f"without band {stand_ins.get(band, band)}", refit, swap if len(bands) == 1 else None)] = (
                lacking
            )
    # A galaxy without a redshift is often flagged for more, but that is the reason a user can mend.
    for flag in () if keep_flagged else sorted(RULING_OUT, key=lambda flag: flag is not ShapeletFlag.NO_REDSHIFT):
        if (flagged := flags & flag.value != 0).any():
            reasons[Reason(f"flagged {flag.name}", _way_past(connection, flag, run, sample))] = flagged
    return sample.without(reasons)


def _way_past(connection: Connection, flag: DescribedFlag, run: Run, sample: Sample) -> str:
    if flag is ShapeletFlag.NO_REDSHIFT:
        command = resolution_advice(connection, run, sample)
        return f"Ingest redshifts, or match the galaxies at one angular resolution: {command}."
    if flag is ShapeletFlag.PSF_TOO_WIDE or flag is ShapeletFlag.TARGET_TOO_WIDE:
        in_kpc = flag is ShapeletFlag.PSF_TOO_WIDE and run.settings["shapelets.resolution"].endswith("kpc")
        return (
            f"Match them at a resolution that suits their PSFs: {resolution_advice(connection, run, sample, in_kpc)}."
        )
    return f"{flag.meaning} `FIT --include-flagged` accepts those that still have values."


def resolution_advice(connection: Connection, run: Run, sample: Sample, in_kpc: bool = False) -> str:
    """The command that measures shapelets at a FWHM just wider than the widest PSF of nearly every galaxy."""
    rows = RESULT_TABLES[run.kind]
    width = rows.c.psf_fwhm_arcsec * (func.kpc_per_arcsec(galaxy.c.redshift) if in_kpc else 1)
    query = select(rows.c.input_id, func.max(width).label("widest")).join(galaxy, galaxy.c.input_id == rows.c.input_id)
    query = query.where(rows.c.run_id == run.run_id).group_by(rows.c.input_id)
    widest = look_up(connection, query, sample.some(SEEING_SAMPLE))["widest"]
    if not len(widest := widest[widest > 0]):
        return "`morphcat measure`"
    covering = np.quantile(widest, SEEING_SHARE, method="higher")
    step = 10 ** (np.floor(np.log10(covering)) - 1)  # two significant figures
    resolution = f"{(np.floor(1.01 * covering / step) + 1) * step:.3g}{'kpc' if in_kpc else 'arcsec'}"
    return f"`morphcat measure --only {run.kind} --set shapelets.resolution={resolution} --promote`"


def choose_bands(
    connection: Connection, run: Run, sample: Sample, asked: Sequence[str] | None, preferred: Sequence[str], kind: str
) -> tuple[str, ...]:
    """Those asked for; else the preferred ones that are common in the sample; else its commonest main band."""
    rows, main = RESULT_TABLES[run.kind], _commonest_main_band(connection, sample)
    query = select(rows.c.band, func.count()).where(rows.c.run_id == run.run_id).group_by(rows.c.band)
    query = query.where(among(rows.c.input_id, sample.some(MOST_LISTED_IDS)))
    if not (counts := dict(connection.execute(query.order_by(func.count().desc(), rows.c.band)).all())):
        raise NotEnoughDataError(f"Run {run.name!r} has measured none of these galaxies. Run `morphcat measure`.")
    if missing := [band for band in asked or () if band not in counts]:
        raise NotEnoughDataError(
            f"Run {run.name!r} has no band {' or '.join(missing)} for these galaxies, only {', '.join(counts)}. "
            f"`morphcat fit {kind} --bands {quote(main)}` fits one of those."
        )
    return tuple(asked or [band for band in preferred if 2 * counts.get(band, 0) >= max(counts.values())] or [main])


def _commonest_main_band(connection: Connection, sample: Sample) -> str:
    commonest = select(func.mode().within_group(galaxy.c.main_band))
    return str(connection.scalar(commonest.where(among(galaxy.c.input_id, sample.some(MOST_LISTED_IDS)))))


def look_up(connection: Connection, query: Select[Any], input_ids: Ids) -> Values:
    """The numeric columns of a query with a row per input_id, for these inputs in order; NaN where there is no row."""
    if len(input_ids) <= MOST_LISTED_IDS:
        query = query.where(among(query.selected_columns.input_id, input_ids))
    found = query.subquery().c
    values = (cast(each, Double).label(each.name) for each in found if each.name != "input_id")
    columns = read_columns(connection, select(found.input_id, *values))
    rows = places_of(columns.pop("input_id"), input_ids)
    return {name: np.append(values, np.nan)[rows] for name, values in columns.items()}
