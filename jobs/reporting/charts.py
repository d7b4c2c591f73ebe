"""Drawing with Matplotlib, without pyplot and whatever the user's own style."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from jobs.reporting.quantities import quantity
from morphology.models.density import kernel_density

if TYPE_CHECKING:
    from jobs.reporting.reading import Drawn

Values = NDArray[np.float64]

GREY = "#777777"
WARM = ("#D55E00", "#E69F00", "#CC79A7", "#882255", "#8C613C", "#999933")
COOL = ("#0072B2", "#009E73", "#56B4E9", "#332288", "#444444", "#AA88EE")
FEWEST_FOR_A_DENSITY = 8
_DASHES = ("-", "--", "-.", ":")
_TITLE_INCHES = 0.28
_MARGINS = {"left": 0.65, "right": 0.15, "bottom": 0.5}
_STYLE = {
    "text.parse_math": False,  # a name with dollar signs in it is not a formula
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "image.origin": "lower",
    "svg.hashsalt": "morphcat",
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@dataclass(frozen=True, slots=True)
class Group:
    """Some of the galaxies in a chart."""

    label: str
    colour: str
    members: NDArray[np.bool_]
    dashes: Any = "-"
    name: str = ""  # of their class

    @property
    def key(self) -> Line2D:
        return Line2D([], [], color=self.colour, linestyle=self.dashes, linewidth=2.2, label=self.label)

    @property
    def dot(self) -> Line2D:
        return Line2D([], [], color=self.colour, linestyle="", marker="o", label=self.label)


def class_groups(types: Mapping[str, str | None], class_of: NDArray[Any]) -> list[Group]:
    """A group for each class, from its broad type: warm colours for early types and cool ones for the rest."""
    free, groups = [*WARM, *COOL], []
    for index, (name, kind) in enumerate(types.items()):
        colour = next((each for each in (WARM if kind == "early" else COOL) if each in free), free[0])
        free.remove(colour)
        label = name if kind in (None, name) else f"{name} ({kind})"
        groups.append(Group(label, colour, class_of == name, _DASHES[index % len(_DASHES)], name))
    return groups


def sheet(
    size: tuple[float, float], count: int = 1, columns: int = 4, keys: Sequence[Any] = (), **margins: float
) -> list[Axes]:
    """A grid of axes, with a key above it. Margins are fixed, since working them out doubles the time to draw.

    ``size`` is each cell's, and the margins lie inside it; all are in inches.
    """
    left, right, bottom = (_MARGINS | margins).values()
    columns = min(columns, count)
    rows, (wide, high) = -(-count // columns), size
    key_columns = max(1, int(columns * wide / (0.55 + 0.075 * max((len(k.get_label()) for k in keys), default=0))))
    width, height = columns * wide, rows * high + 0.24 * -(-len(keys) // key_columns)
    figure = Figure((width, height))
    for index in range(count):
        x, y = index % columns * wide + left, (rows - 1 - index // columns) * high + bottom
        inner = (wide - left - right) / width, (high - bottom - _TITLE_INCHES) / height
        figure.add_axes((x / width, y / height, *inner)).locator_params(nbins=5, steps=[1, 2, 5, 10])
    if keys:
        labels = [key.get_label() for key in keys]
        figure.legend(keys, labels, loc="upper center", ncols=key_columns, borderaxespad=0, handlelength=2.8)
    return figure.axes


def varies(values: Values, fewest: int = 2) -> bool:
    """Whether there are so many known values, and they are not all equal."""
    known = values[np.isfinite(values)]
    return len(known) >= fewest and bool(np.ptp(known) > 0)


def varying(drawn: "Drawn", names: Iterable[str]) -> dict[str, Values]:
    """Those of the columns that are worth a chart."""
    return {name: drawn[name] for name in names if varies(quantity(name).drawn(drawn[name]))}


def limits(values: Values, margin: float = 0.05) -> tuple[float, float]:
    """A range that holds the known values, less any so far out that they would squeeze the rest into a corner."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.02, 0.98])
    if high > low:
        known = known[(known >= low - (high - low) / 2) & (known <= high + (high - low) / 2)]
    room = margin * np.ptp(known) or 0.05 * abs(known[0]) or 1.0
    return float(known.min() - room), float(known.max() + room)


def scatter(
    axes: Axes, drawn: "Drawn", across: str, up: str, colours: Any = GREY, box: Any = None, **style: Any
) -> None:
    """One column against another, within ``box`` (left, right, bottom, top) or limits that suit the points.

    Any that fall outside are counted. Points get smaller and fainter as they get more numerous. Rows must be in no
    order of colour.
    """
    x, y = (quantity(name).drawn(drawn[name]) for name in (across, up))
    known = np.isfinite(x + y)
    count = max(known.sum(), 1)
    size, alpha = float(np.clip(260 / count**0.55, 2, 22)), float(np.clip(35 / count**0.5, 0.35, 0.85))
    axes.scatter(x, y, size, colours, alpha=alpha, linewidths=0, rasterized=len(x) > 1000, **style)
    left, right, bottom, top = (*limits(x[known]), *limits(y[known])) if box is None else box
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set(xlabel=quantity(across).drawn_label, ylabel=quantity(up).drawn_label)
    _count_outside(axes, known & ((x < left) | (x > right) | (y < bottom) | (y > top)))


def _count_outside(axes: Axes, outside: NDArray[np.bool_]) -> None:
    if outside.any():
        words = f"{outside.sum():,} off scale"
        axes.text(0.99, 0.99, words, transform=axes.transAxes, ha="right", va="top", size=7.5, color=GREY)


def absent(axes: Axes, title: str, reason: str) -> None:
    """Say why there is nothing to draw."""
    axes.set(title=title, xticks=[], yticks=[], facecolor="#F4F4F4")
    axes.spines[:].set_visible(False)
    axes.text(0.5, 0.5, reason, ha="center", va="center", transform=axes.transAxes)


def colour_bar(axes: Axes, shaded: Any, label: str, ticks: list[float] | None = None) -> Axes:
    bar = axes.figure.colorbar(shaded, cax=axes.inset_axes((1.02, 0, 0.04, 1)), ticks=ticks, format="%g")
    bar.set_label(label, labelpad=1)
    bar.minorticks_off()
    return bar.ax


def group_colours(groups: Sequence[Group]) -> NDArray[np.float64]:
    """The colour of each galaxy, so that groups are drawn mixed and none hides another."""
    colours = np.full((len(groups[0].members), 3), 0.8)
    for group in groups:
        colours[group.members] = matplotlib.colors.to_rgb(group.colour)
    return colours


def histograms(columns: Mapping[str, Values]) -> Axes:
    for axes, (column, values) in zip(sheet((2.95, 2.3), len(columns)), columns.items(), strict=True):
        known = np.ma.masked_invalid(quantity(column).drawn(values)).compressed()
        low, high = limits(known)
        counts, edges = np.histogram(known, int(np.clip(1.3 * len(known) ** 0.5, 5, 50)), (low, high))
        axes.stairs(counts, edges, fill=True, color="#8FA9BD")
        axes.set(xlabel=quantity(column).drawn_label, ylabel="Galaxies", ylim=(0, 1.12 * counts.max()))
        axes.locator_params("y", integer=True)
        _count_outside(axes, (known < low) | (known > high))
    return axes


def densities(axes: Axes, column: str, values: Values, groups: Sequence[Group], weighted: bool = False) -> None:
    """Each group's kernel density, of unit area or ``weighted`` by its share. A small group is drawn as ticks."""
    values = quantity(column).drawn(values)
    known = np.isfinite(values) & np.any([group.members for group in groups], axis=0)
    grid = np.linspace(*limits(values[known], 0.1), 160)
    total = np.zeros(len(grid))
    for group in groups:
        own = values[known & group.members]
        if varies(own, FEWEST_FOR_A_DENSITY):
            density = kernel_density(own, grid) * (len(own) / known.sum() if weighted else 1)
            axes.plot(grid, density, color=group.colour, linestyle=group.dashes)
            total += density
        else:
            axes.plot(own, np.full(len(own), 0.04), "|", color=group.colour, transform=axes.get_xaxis_transform())
    if weighted:
        axes.plot(grid, total, color="black", linewidth=2, zorder=1)
    axes.set(xlabel=quantity(column).drawn_label, ylabel="Density", xlim=(grid[0], grid[-1]))
    axes.set_ylim(0, None if total.any() else 1)


def density_chart(columns: Sequence[tuple[str, Values]], groups: Sequence[Group], titles: Sequence[str] = ()) -> Axes:
    cells = sheet((2.38, 2.05), len(columns), 5, [group.key for group in groups], left=0.58, right=0.12)
    for axes, (column, values), title in zip_longest(cells, columns, titles):
        densities(axes, column, values, groups)
        axes.set_title(title)
        axes.locator_params("x", nbins=4)
    return axes


def count_grid(counts: NDArray[np.int64], rows: Sequence[str], columns: Sequence[str], down: str, across: str) -> Axes:
    """A cross-table, shaded by each cell's share of its row."""
    (axes,) = sheet((1.4 + 0.85 * len(columns), 1.2 + 0.65 * len(rows)), left=0.85)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        words, colour = f"{count:,}\n{shares[row, column]:.0%}", "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, words, ha="center", va="center", color=colour, size=8.5)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set(ylim=(len(rows), 0), xlabel=across, ylabel=down)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes
