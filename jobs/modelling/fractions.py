"""The share of each Hubble class in a selection, overall or in bins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from catalog import Catalog
from catalog.bulk import driver
from catalog.conditions import JOB_LIMIT_S, check_query, check_text, limited
from catalog.export.files import ENDINGS, writable, writer_for
from catalog.messages import log
from catalog.models.hubble import StoredHubble
from catalog.queries import Result, ResultColumn, dtype_of, provenance_of, shape_of
from catalog.reading import read_columns
from catalog.runs import current_run
from jobs.reporting.output import FIGURE_ENDINGS
from morphology.columns import CLASS, COUNT
from morphology.errors import InvalidInputError
from morphology.hubble.result import PROBABILITIES
from morphology.hubble.shares import SHARES, Confusion, Shares, cells_of
from morphology.models.errors import NotEnoughDataError

if TYPE_CHECKING:
    from astropy.table import Table

MOST_BINS, USUAL_BINS = 10_000, 5
_MOST_VALUES = 20  # a floating-point expression with more is cut into ranges
_MUCH_UNTYPED, _FEW_HEAVY = 0.1, 0.1
_MODELS_OWN = re.compile(rf"\b(hubble_t|hubble_type|prob_late|{'|'.join(PROBABILITIES)})\b", re.IGNORECASE)

Bins = int | Sequence[float] | None

# Each of the user's texts ends its line, in case it ends in a comment.
_SELECTED = """
    SELECT galaxy_id, ({by}\n) AS bin, ({weight}\n)::float8 AS weight, prob_elliptical IS NOT NULL AS is_typed
    FROM galaxy_summary WHERE\n{where}\n"""
_READ = f"""
    SELECT {{bin}} AS bin, weight, is_typed, hubble_resolution, hubble_depth, {", ".join(PROBABILITIES)}
    FROM ({{selected}}) AS selected JOIN galaxy USING (galaxy_id)
    LEFT JOIN hubble_type t ON t.input_id = galaxy.input_id AND t.run_id = {{run}}"""
_SHARE = "meta.number;arith.ratio"
_COLUMNS = {
    "class": ("string", "The class; early is elliptical and lenticular together.", CLASS.ucd),
    "galaxies": ("int64", "The bin's galaxies that have a type, of every class.", COUNT.ucd),
    "fraction": ("float64", "The class's share of them, corrected for confusion.", _SHARE),
    "fraction_low": ("float64", "The lower end of its 68% interval.", f"{_SHARE};stat.min"),
    "fraction_high": ("float64", "The upper end of its 68% interval.", f"{_SHARE};stat.max"),
    "untyped": ("int64", "The bin's other galaxies, which have no type and take no part.", COUNT.ucd),
}


class Bin(NamedTuple):
    label: str | None  # as PostgreSQL would write it
    middle: float  # the median of a number, or else NaN
    galaxies: int
    untyped: int
    shares: Shares | None


@dataclass(frozen=True, slots=True)
class Counted:
    by: str | None
    dtype: str  # of the bins' labels
    bins: list[Bin]
    provenance: dict[str, Any]

    @property
    def totals(self) -> tuple[int, int]:
        """The galaxies with a type, and those without."""
        return sum(each.galaxies for each in self.bins), sum(each.untyped for each in self.bins)

    def result(self) -> Result:
        described = {"bin": (self.dtype, f"The value of {self.by}." if self.by else "The selection.", ""), **_COLUMNS}
        columns = [
            ResultColumn(name=name, dtype=dtype, description=meaning, ucd=ucd)
            for name, (dtype, meaning, ucd) in described.items()
        ]
        rows = []
        for each in self.bins:
            for place, name in enumerate(SHARES):
                shares = [f"{values[place]:.4f}" for values in each.shares] if each.shares else [None] * 3
                rows.append((each.label, name, str(each.galaxies), *shares, str(each.untyped)))
        return Result(columns=columns, provenance=self.provenance, source=iter([rows]))


def fractions(
    catalog: Catalog,
    where: str | None = None,
    by: str | None = None,
    weight: str | None = None,
    output: str | Path | None = None,
    *,
    bins: Bins = None,
) -> "Table":
    """The share of each Hubble class, corrected for confusion in each galaxy's own conditions, with a 68% interval.

    ``where`` is a condition on galaxy_summary, and ``by`` and ``weight`` are expressions on it. Each value of ``by`` is
    a bin, but a number with many values is cut into ranges: ``bins`` gives their edges, or how many there are to be.
    The table is returned, and is written to ``output``, or drawn there if that is a .png, .pdf or .svg file.
    """
    from catalog.export.tables import as_table

    return as_table(count_and_write(catalog, where, by, weight, output, bins).result())


def count_and_write(
    catalog: Catalog, where: str | None, by: str | None, weight: str | None, output: str | Path | None, bins: Bins
) -> Counted:
    path = None if output is None else writable(output, (*ENDINGS, *FIGURE_ENDINGS))
    write = writer_for(path) if path and path.suffix.lower() not in FIGURE_ENDINGS else None
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        counted = count_classes(connection, where, by, weight, bins)
    typed, untyped = counted.totals
    if untyped:
        (log.warning if untyped > _MUCH_UNTYPED * (typed + untyped) else log.info)(
            f"{untyped:,} of {typed + untyped:,} galaxies have no type, and the fractions are of the rest. "
            "why_null(name, 'prob_elliptical') gives each one's reason."
        )
    if write:
        write(counted.result())
    elif path:
        from jobs.reporting.fractions import draw_fractions

        draw_fractions(counted, path)
    return counted


def count_classes(
    connection: Connection,
    where: str | None = None,
    by: str | None = None,
    weight: str | None = None,
    bins: Bins = None,
) -> Counted:
    """By the current Hubble run."""
    if bins is not None and by is None:
        raise InvalidInputError("--bins cuts the values of --by into ranges, so give --by too.")
    texts = {"where": "true", "by": "'all'", "weight": "1"}
    for name, text in {"where": where, "by": by, "weight": weight}.items():
        if text is not None:
            check_text(text, f"--{name}")
            texts[name] = text.rstrip("; \t\r\n")
            check_query(connection.engine, _SELECTED.format(**texts), None if name == "where" else f"--{name}")
            if own := _MODELS_OWN.search(text):
                log.warning(f"--{name} reads {own[0]}, which the model gave. The correction does not hold for that.")
    selected = _SELECTED.format(**texts)
    if (run := current_run(connection, StoredHubble.kind)) is None:
        raise NotEnoughDataError("No galaxy has a Hubble type yet. Run `morphcat classify hubble`.")
    if not (model := StoredHubble.load(connection, run).model).has_classes:
        raise NotEnoughDataError(
            f"Run {run.name!r} is of an earlier release, and has no class probabilities. Run `morphcat measure` and "
            "`morphcat classify hubble`, and promote that run or fit yours again."
        )
    with limited(connection, JOB_LIMIT_S, "An option's SQL" if by or weight else None) as raw:
        raw.execute("SET LOCAL transaction_read_only = on")
        if (shape := shape_of(raw, selected)).nfields != 4:
            raise InvalidInputError("--by and --weight each take one expression.")
        dtype = dtype_of(shape, 1)
        read_as = "bin::text" if not dtype.startswith("float") else "bin" if dtype == "float32" else "bin::float8"
        found = read_columns(connection, _READ.format(bin=read_as, selected=selected, run=run.run_id))
    weights, typed = found["weight"], found["is_typed"]
    if not typed.size:
        raise NotEnoughDataError(f"No galaxy meets --where {where!r}." if where else "The catalog has no galaxies.")
    if typed.any():
        _check_weights(weights[typed])
    confusion, cells = Confusion(model.parameters), cells_of(found["hubble_resolution"], found["hubble_depth"])
    probabilities, counted = np.column_stack([found[name] for name in PROBABILITIES]), []
    dtype, labels, places, numbers = _binned(found["bin"], dtype, bins)
    for label, rows in zip(labels, _members(places, len(labels)), strict=True):
        if len(rows):
            used, count = rows[typed[rows] & (weights[rows] > 0)], int(typed[rows].sum())
            shares = confusion.shares(probabilities[used], cells[used], weights[used]) if len(used) else None
            counted.append(Bin(label, float(np.median(numbers[rows])), count, len(rows) - count, shares))
    if [each.label for each in counted] == [None]:
        log.warning(f"--by {by} is NULL for every galaxy, so there is one bin. why_null(name, column) says why.")
    return Counted(by, dtype, counted, provenance_of(driver(connection), selected.strip()))


def _check_weights(weights: NDArray[np.float64]) -> None:
    """Those of the galaxies that have a type."""
    if bad := np.count_nonzero(~(weights >= 0)):
        raise InvalidInputError(
            f"--weight is NULL, negative or infinite for {bad:,} galaxies. Leave them out with --where, or give them "
            "a weight of 0."
        )
    if not (weights := weights[weights > 0]).size:
        raise InvalidInputError("--weight is 0 for every galaxy that has a type.")
    weights = weights / weights.max()
    if (worth := weights.sum() ** 2 / (weights @ weights)) < _FEW_HEAVY * weights.size:
        log.warning(f"The weights are so uneven that {weights.size:,} galaxies count as {worth:,.0f} of equal weight.")


def _binned(values: NDArray[Any], dtype: str, bins: Bins) -> tuple[str, list[str | None], NDArray[Any], NDArray[Any]]:
    """The labels' type, the labels in order with None last, and each galaxy's place among them and its number."""
    if values.dtype == object:
        words = sorted(set(values) - {None}, key=int if dtype.startswith("int") else None)
        place_of = {word: place for place, word in enumerate([*words, None])}
        places = np.fromiter(map(place_of.__getitem__, values), np.intp, len(values))
        values = np.array([*(map(float, words) if dtype.startswith("int") else [np.nan] * len(words)), np.nan])[places]
        labels = [word[0] for word in words] if dtype == "bool" else words
    else:
        distinct = np.unique(values[~np.isnan(values)])
        places, labels = np.searchsorted(distinct, values), [*map(str, distinct[: MOST_BINS + 1].astype(dtype))]
    if bins is not None and dtype in ("string", "bool"):
        raise InvalidInputError("--bins cuts numbers into ranges, and --by is not a number.")
    if labels and (bins is not None or (dtype.startswith("float") and len(labels) > _MOST_VALUES)):
        edges = _edges(values[~np.isnan(values)], USUAL_BINS if bins is None else bins)
        # An edge is rounded as the values were, so that a value which was given as the same number lies on it.
        own = edges.astype(np.float32 if dtype == "float32" else float)
        places = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(own, values, "right"))
        shown = [f"{edge:.12g}" for edge in edges]
        ranges = [f"[{low}, {high})" for low, high in pairwise(shown)]
        dtype, labels = "string", [f"< {shown[0]}", *ranges, f">= {shown[-1]}"]
    if len(labels) > MOST_BINS:
        raise InvalidInputError(f"--by has over {MOST_BINS:,} values. Round it, or cut a number up with --bins.")
    return dtype, [*labels, None], places, values


def _edges(values: NDArray[np.float64], bins: int | Sequence[float]) -> NDArray[np.float64]:
    """Those given, or round ones that part the values into about equal numbers."""
    if isinstance(bins, Integral) and 2 <= int(bins) <= MOST_BINS:
        quantiles = np.unique(np.quantile(values, np.linspace(0, 1, int(bins) + 1)))
        decimals = 1 - int(np.floor(np.log10(np.diff(quantiles).min()))) if len(quantiles) > 2 else 12
        return np.unique(np.round(quantiles[1:-1] if len(quantiles) > 2 else quantiles[-1:], min(decimals, 300)))
    edges = np.asarray(bins)
    if edges.ndim != 1 or edges.dtype.kind not in "iuf" or not edges.size or not np.isfinite(edges).all():
        raise InvalidInputError(f"--bins takes a count from 2 to {MOST_BINS:,}, or edges such as 0.02,0.05,0.1.")
    return np.unique(edges.astype(float))


def _members(places: NDArray[np.intp], count: int) -> list[NDArray[np.intp]]:
    order = np.argsort(places.astype(np.int16), kind="stable")  # a radix sort
    return np.split(order, np.cumsum(np.bincount(places, minlength=count))[:-1])
