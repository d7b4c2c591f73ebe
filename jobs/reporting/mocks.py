"""The page of a set of mocks: completeness, bias and pulls against what was put in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from catalog import Catalog
from catalog.reading import read_columns
from catalog.summary import SUMMARY_COLUMNS
from ingest.mocks.design import flag, stored_options
from jobs.modelling.showing import select_rows
from jobs.reporting import charts
from jobs.reporting.charts import Group, Values
from jobs.reporting.gallery import ROW, Gallery
from jobs.reporting.output import writing
from jobs.reporting.page import Listing, Mosaic, Panel, Section, render
from jobs.reporting.quantities import quantity
from morphology.preparation.flags import MorphFlag

Columns = dict[str, NDArray[Any]]

_AXES = ("true_mag", "true_re_arcsec")
_FEWEST, _MOST_BINS, _MOST_POINTS = 8, 12, 4000  # in a bin that is drawn; along an axis; in a chart
_MIDDLE = (16, 50, 84)
_OF_MOCKS = "FROM mock_truth JOIN galaxy_summary USING (galaxy_id)"
_ALL_BITS = " | ".join(f"coalesce({each.name}, 0)" for each in SUMMARY_COLUMNS if each.name.endswith("flags"))
_FLAGS = f"""
    SELECT name, 100 * coalesce(sum(mocks) FILTER (WHERE bits & value <> 0), 0)::float8 / sum(mocks)::float8, meaning
    FROM (SELECT CASE WHEN outshone THEN 0 ELSE {_ALL_BITS} END, count(*) {_OF_MOCKS} GROUP BY 1)
        AS seen (bits, mocks), flag
    WHERE rules_out OR voids IS NOT NULL GROUP BY 1, 3 HAVING bool_or(bits & value <> 0) ORDER BY 2 DESC
"""
_OUTSHONE = "It fell on a brighter real source. None of its values or flags is counted."
_REFUSED = "SELECT count(*), min(reason) FROM ingest_failure"


@dataclass(frozen=True, slots=True)
class _Pair:
    """A column of galaxy_summary and its truth."""

    measured: str
    true: str
    label: str
    has_error: bool = True
    is_ratio: bool = False

    def offsets(self, rows: Columns) -> Values:
        difference = rows[self.measured] - rows[self.true]
        return 100 * difference / rows[self.true] if self.is_ratio else difference

    def pulls(self, rows: Columns) -> Values:
        errors = rows.get(f"{self.measured}_err", np.zeros(1))
        return (rows[self.measured] - rows[self.true]) / np.where(errors > 0, errors, np.nan)


_MAG = _Pair("sersic_mag", "true_mag", "Sérsic magnitude")
_BULGE = _Pair("bulge_to_total", "true_bulge_to_total", "B/T")
_PAIRS = (
    _MAG,
    _Pair("sersic_re_arcsec", "true_re_arcsec", "Sérsic Rₑ", is_ratio=True),
    _Pair("sersic_n", "true_n", "Sérsic n", is_ratio=True),
    _Pair("sersic_q", "true_q", "Axis ratio"),
    _BULGE,
    _Pair("hubble_t", "true_hubble_t", "Hubble stage T", has_error=False),
)


@dataclass(frozen=True, slots=True)
class _Axis:
    """A column of the truth, as it is drawn, in bins of equal width."""

    name: str
    values: Values
    edges: Values

    @classmethod
    def of(cls, name: str, rows: Columns, most_bins: int = _MOST_BINS) -> "_Axis":
        values = quantity(name).drawn(rows[name])
        bins = int(np.clip(np.isfinite(values).sum() ** 0.5 / 3, 2, most_bins))
        return cls(name, values, np.linspace(*charts.limits(values, 1e-9), bins + 1))

    @property
    def middles(self) -> Values:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def bins(self) -> list[NDArray[np.bool_]]:
        places = np.digitize(self.values, self.edges)
        return [places == place for place in range(1, len(self.edges))]

    def label(self, axes: Axes) -> None:
        axes.set(xlabel=quantity(self.name).drawn_label, xlim=self.edges[[0, -1]])

    def listing(self, title: str, columns: dict[str, Any]) -> Listing:
        edges = 10**self.edges if quantity(self.name).scale else self.edges
        counts = [int(each.sum()) for each in self.bins]
        rows = zip(edges[:-1].tolist(), edges[1:].tolist(), counts, *columns.values(), strict=True)
        title = f"{title} by {quantity(self.name).label}, as a table"
        return Listing(["From", "To", "Mocks", *columns], list(rows), title, folded=True, decimals=2)


def write_mock_page(mocks: Catalog, name: str, cautions: Sequence[str], path: Path) -> tuple[int, int]:
    """Returns how many mocks there are, and how many could not be made."""
    names = ["galaxy_id", "flags", "redshift", "outshone", *(pair.true for pair in _PAIRS)]
    names += [f"{pair.measured}_err" for pair in _PAIRS if pair.has_error]
    names += [f"CASE WHEN NOT outshone THEN {pair.measured} END AS {pair.measured}" for pair in _PAIRS]
    with mocks.engine.connect() as connection, charts.styled():
        rows = read_columns(connection, f"SELECT {', '.join(names)} {_OF_MOCKS} ORDER BY mock_number")
        design = stored_options(connection)
        refused, reason = connection.execute(text(_REFUSED)).one()
        if refused:
            left_out = f"{refused:,} mocks could not be made, and are in none of these figures. One reason: {reason}"
            cautions = [*cautions, left_out]
        along = (*_AXES, "redshift") if "to_redshift" in design else _AXES
        axes = [_Axis.of(each, rows) for each in along if charts.varies(rows[each])]
        comparable = (_MAG, _BULGE) if "bulge_to_total" in design else _PAIRS
        pairs = tuple(pair for pair in comparable if np.isfinite(pair.offsets(rows)).any())
        sections = [
            _overview(connection, Gallery(connection, mocks.cutouts), name, design, rows, pairs, cautions),
            _completeness(connection, rows, axes),
            *_accuracy(rows, axes, pairs, "to_redshift" in design),
        ]
        facts = {"simulated": True, "version": version("morphcat"), "written": datetime.now(UTC)}
        page = render(sections, f"Selection function from the mocks “{name}”", **facts)
    with writing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return len(rows["flags"]), refused


def _overview(
    connection: Connection,
    gallery: Gallery,
    name: str,
    design: dict[str, Any],
    rows: Columns,
    pairs: Sequence[_Pair],
    cautions: Sequence[str],
) -> Section:
    is_moved, count = "to_redshift" in design, len(rows["flags"])
    made = "of the catalog were moved to another redshift" if is_moved else "were drawn"
    placed = "put into a real mosaic" if "mosaic" in design else "given the PSFs and noise of real images"
    lead = (
        f"{count:,} galaxies {made}, {placed}, and measured with the catalog's own settings and models. "
        f"`morphcat --mock {quote(name)} explore` shows each one."
    )
    options = [
        (flag(option), ":".join(map(str, value)) if isinstance(value, tuple) else str(value))
        for option, value in (design | design.get("mosaic", {})).items()
        if option != "mosaic"
    ]
    totals = []
    for pair in pairs:
        offsets, pulls = pair.offsets(rows), pair.pulls(rows)
        spreads = (float(np.ptp(_percentiles(each))) / 2 for each in (offsets, pulls))
        far_out = _percent(np.abs(pulls[np.isfinite(pulls)]) > 3)
        label, known = pair.label + " [%]" * pair.is_ratio, int(np.isfinite(offsets).sum())
        totals.append((label, known, float(_percentiles(offsets)[1]), *spreads, far_out))
    some = np.argsort(rows["true_mag"])[np.linspace(0, count - 1, min(count, ROW)).astype(int)]
    tiles = gallery.tiles(({"galaxy_id": rows["galaxy_id"][i], "truth": _truth(rows, i)} for i in some), "{truth}")
    headings = ["Value", "Mocks", "Bias", "Scatter", "Spread of pulls", "Pulls over 3 [%]"]
    caption = (
        "Bias is the median of the measured less the true value, and a spread is half the range of the middle 68%."
    )
    panels = [
        Panel("In all", [Listing(["Option", "Value"], options), Listing(headings, totals, decimals=3)], caption),
        Panel("From the brightest to the faintest", [Mosaic([("", tiles)])]),
    ]
    return Section("The mocks", lead, panels, cautions)


def _truth(rows: Columns, row: int) -> str:
    """A moved galaxy has only what was measured of the real one."""
    forms = {"true_mag": "AB = {:.1f}", "true_re_arcsec": "Rₑ = {:.2g}″"}
    return "\n".join(form.format(rows[name][row]) for name, form in forms.items() if np.isfinite(rows[name][row]))


def _completeness(connection: Connection, rows: Columns, along: Sequence[_Axis]) -> Section:
    # A mock whose measurement failed has flags of -1, and so every bit.
    flags = np.where(rows["outshone"], -1, rows["flags"])
    stages = {
        "Found": flags & (MorphFlag.NO_SOURCE.value | MorphFlag.OFF_CENTRE.value) == 0,
        "Usable": flags & MorphFlag.ruling_out() == 0,
        "With a Sérsic size": np.isfinite(rows["sersic_re_arcsec"]),
        "With a B/T": np.isfinite(rows["bulge_to_total"]),
        "With a Hubble stage": np.isfinite(rows["hubble_t"]),
    }
    colours = ("black", *charts.COOL[:2], *charts.WARM[:2])
    groups = [Group(label, colour, kept) for (label, kept), colour in zip(stages.items(), colours, strict=True)]
    panels, tables = [], []
    if along:
        cells = charts.sheet((3.95, 3.2), len(along), 3, [group.key for group in groups])
        for axes, axis in zip(cells, along, strict=True):
            shares = {group.label: [_percent(group.members[each]) for each in axis.bins] for group in groups}
            for group in groups:
                axes.plot(axis.middles, shares[group.label], ".-", color=group.colour)
            axes.set(ylim=(-2, 102), ylabel="Mocks [%]")
            axis.label(axes)
            tables.append(axis.listing("Percentages", shares))
        panels.append(Panel("The share that is kept", [axes, *tables]))
    if {axis.name for axis in along} >= set(_AXES):
        across, up = (_Axis.of(name, rows, 8) for name in _AXES)
        for axes, group in zip(charts.sheet((2.98, 2.7), 4, right=0.6, left=0.55), groups[1:], strict=True):
            shares_2d = [[_percent(group.members[x & y], 3) for x in across.bins] for y in up.bins]
            shaded = axes.pcolormesh(across.edges, up.edges, shares_2d, vmin=0, vmax=100)
            axes.set(title=group.label, ylabel=quantity(up.name).drawn_label)
            across.label(axes)
        charts.colour_bar(axes, shaded, "Mocks [%]")
        panels.append(Panel("Against magnitude and size together", [axes], "A white cell has under three mocks."))
    shown = [each.name for each in SUMMARY_COLUMNS if each.topic and not each.name.endswith("_err")]
    counting = ", ".join(f"count({each}) AS {each}" for each in shown)
    (counts,) = select_rows(connection, f"SELECT {counting} {_OF_MOCKS} WHERE NOT outshone")
    outshone = [("outshone", _percent(rows["outshone"]), _OUTSHONE)] if rows["outshone"].any() else []
    by_column = [(column, 100 * count / len(rows["flags"])) for column, count in counts.items()]
    listings = [
        Listing(["Reason", "Mocks [%]", "Meaning"], [*outshone, *connection.execute(text(_FLAGS))], decimals=1),
        Listing(["Column", "Mocks [%]"], by_column, "The share that has each value", folded=True, decimals=1),
    ]
    lead = (
        "Each mock's position is given to the pipeline. It is found if light is centred there and no real source "
        "outshines it, and usable if no flag rules it out. Your own detection or target selection comes on top of this."
    )
    return Section("Completeness", lead, [*panels, Panel("Why values are lost", listings)])


def _accuracy(rows: Columns, along: Sequence[_Axis], pairs: Sequence[_Pair], is_moved: bool) -> Iterator[Section]:
    band = f"The line is the median and the band holds the middle 68%, in bins of at least {_FEWEST} mocks."
    truth = "The truth is what was measured of the real galaxy, so it has errors of its own. " * is_moved
    offsets = [_trend(p.label, p.offsets(rows), f"Measured − true{' [%]' * p.is_ratio}", along) for p in pairs if along]
    yield Section("Bias", f"{truth}Only values that galaxy_summary shows are counted. {band}", offsets)
    pulls = [_trend(p.label, p.pulls(rows), "Pull", along, 4) for p in pairs if p.has_error and along]
    lead = "A pull is the measured less the true value, over the stated error. Honest errors keep the band within ±1."
    yield Section("Pulls", f"{lead} {band}", pulls)


def _trend(title: str, values: Values, label: str, along: Sequence[_Axis], reach: float | None = None) -> Panel:
    tables, cells = [], charts.sheet((3.95 if len(along) > 2 else 5.5, 2.7), len(along), 3)
    for axes, axis in zip(cells, along, strict=True):
        low, median, high = np.transpose([_percentiles(values[each], _FEWEST) for each in axis.bins])
        axes.plot(axis.values[:_MOST_POINTS], values[:_MOST_POINTS], ".", color="#AAAAAA", ms=2, rasterized=True)
        axes.fill_between(axis.middles, low, high, color=charts.COOL[0], alpha=0.3, linewidth=0, zorder=3)
        axes.plot(axis.middles, median, ".-", color=charts.COOL[0], zorder=4)
        for level in (-1, 0, 1) if reach else (0,):
            axes.axhline(level, color="black", linewidth=0.6, linestyle=":" if level else "-", zorder=3)
        widest = reach or 1.4 * np.nanmax(np.abs([*low, *high, *_percentiles(values), 1e-6]))
        axes.set(ylabel=label, ylim=(-widest, widest))
        axis.label(axes)
        tables.append(axis.listing(label, {"16%": low.tolist(), "Median": median.tolist(), "84%": high.tolist()}))
    return Panel(title, [axes, *tables])


def _percentiles(values: Values, fewest: int = 1) -> Values:
    known = values[np.isfinite(values)]
    return np.percentile(known, _MIDDLE) if len(known) >= fewest else np.full(3, np.nan)


def _percent(kept: NDArray[np.bool_], fewest: int = 1) -> float:
    return 100 * float(kept.mean()) if len(kept) >= fewest else np.nan
