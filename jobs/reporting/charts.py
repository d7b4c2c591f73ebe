"""Drawing with Matplotlib, without pyplot and whatever the user's own style."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from jobs.reporting.page import Chart
from jobs.reporting.quantities import quantity
from morphology.models.density import kernel_density

Values = NDArray[np.float64]

GREY = "#777777"
WARM = ("#D55E00", "#E69F00", "#CC79A7", "#882255", "#8C613C", "#999933")
COOL = ("#0072B2", "#009E73", "#56B4E9", "#332288", "#444444", "#AA88EE")
FEWEST_FOR_A_DENSITY = 8
_DASHES = ("-", "--", "-.", ":")
_PIXELS_PER_INCH = 100
_TITLE_INCHES = 0.28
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
        groups.append(Group(label, colour, class_of == name, _DASHES[index % len(_DASHES)]))
    return groups


class Sheet:
    """A grid of axes, with a key above it. Margins are fixed, since working them out doubles the time to draw."""

    def __init__(
        self,
        count: int = 1,
        columns: int = 4,
        size: tuple[float, float] = (2.95, 2.3),
        *,
        left: float = 0.65,
        right: float = 0.15,
        bottom: float = 0.5,
        keys: Sequence[Any] = (),
    ) -> None:
        """``size`` is each cell's, and the margins lie inside it; all are in inches."""
        columns = min(columns, count)
        rows, (wide, high) = -(-count // columns), size
        key_columns = max(1, int(columns * wide / (0.55 + 0.075 * max((len(k.get_label()) for k in keys), default=0))))
        width, height = columns * wide, rows * high + 0.24 * -(-len(keys) // key_columns)
        self.figure = Figure((width, height))
        self.axes: list[Axes] = []
        for index in range(count):
            x, y = index % columns * wide + left, (rows - 1 - index // columns) * high + bottom
            inner = (wide - left - right) / width, (high - bottom - _TITLE_INCHES) / height
            axes = self.figure.add_axes((x / width, y / height, *inner))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            self.axes.append(axes)
        if keys:
            labels = [key.get_label() for key in keys]
            self.figure.legend(keys, labels, loc="upper center", ncols=key_columns, borderaxespad=0, handlelength=2.8)

    def chart(self) -> Chart:
        content = io.BytesIO()
        self.figure.savefig(content, format="svg", dpi=2 * _PIXELS_PER_INCH, metadata={"Date": None})
        source = "data:image/svg+xml;base64," + b64encode(content.getvalue()).decode()
        return Chart(source, round(self.figure.get_figwidth() * _PIXELS_PER_INCH))


def varies(values: Values, fewest: int = 2) -> bool:
    """Whether there are so many known values, and they are not all equal."""
    known = values[np.isfinite(values)]
    return len(known) >= fewest and bool(np.ptp(known) > 0)


def limits(values: Values, margin: float = 0.05) -> tuple[float, float]:
    """A range that holds the known values, less any so far out that they would squeeze the rest into a corner."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.02, 0.98])
    if high > low:
        known = known[(known >= low - (high - low) / 2) & (known <= high + (high - low) / 2)]
    room = margin * np.ptp(known) or 0.05 * abs(known[0]) or 1.0
    return float(known.min() - room), float(known.max() + room)


def frame(axes: Axes, x: Values, y: Values, box: Sequence[float] | None = None) -> None:
    """Set the limits to ``box`` (left, right, bottom, top) or to suit these points, and count any that fall outside."""
    known = np.isfinite(x + y)
    left, right, bottom, top = box or (*limits(x[known]), *limits(y[known]))
    axes.set(xlim=(left, right), ylim=(bottom, top))
    _count_outside(axes, known & ((x < left) | (x > right) | (y < bottom) | (y > top)))


def _count_outside(axes: Axes, outside: NDArray[np.bool_]) -> None:
    if outside.any():
        words = f"{outside.sum():,} off scale"
        axes.text(0.99, 0.99, words, transform=axes.transAxes, ha="right", va="top", size=7.5, color=GREY)


def dots(axes: Axes, x: Values, y: Values, colours: Any = GREY, **options: Any) -> None:
    """Points that get smaller and fainter as they get more numerous. Rows must be in no order of colour."""
    count = max(np.isfinite(x + y).sum(), 1)
    size, alpha = float(np.clip(260 / count**0.55, 2, 22)), float(np.clip(35 / count**0.5, 0.35, 0.85))
    axes.scatter(x, y, size, colours, alpha=alpha, linewidths=0, rasterized=len(x) > 1000, **options)


def group_colours(groups: Sequence[Group]) -> NDArray[np.float64]:
    """The colour of each galaxy, so that groups are drawn mixed and none hides another."""
    colours = np.full((len(groups[0].members), 3), 0.8)
    for group in groups:
        colours[group.members] = matplotlib.colors.to_rgb(group.colour)
    return colours


def histogram(axes: Axes, column: str, values: Values) -> None:
    values = quantity(column).drawn(values)
    known = values[np.isfinite(values)]
    low, high = limits(known)
    counts, edges = np.histogram(known, int(np.clip(1.3 * len(known) ** 0.5, 5, 50)), (low, high))
    axes.stairs(counts, edges, fill=True, color="#8FA9BD")
    axes.set(xlabel=quantity(column).drawn_label, ylabel="Galaxies", ylim=(0, 1.12 * counts.max()))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    _count_outside(axes, (known < low) | (known > high))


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


def density_chart(columns: Sequence[tuple[str, Values]], groups: Sequence[Group], titles: Sequence[str] = ()) -> Chart:
    sheet = Sheet(len(columns), 5, (2.38, 2.05), left=0.58, right=0.12, keys=[group.key for group in groups])
    for axes, (column, values) in zip(sheet.axes, columns, strict=True):
        densities(axes, column, values, groups)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    for axes, title in zip(sheet.axes, titles, strict=False):
        axes.set_title(title)
    return sheet.chart()


def count_grid(axes: Axes, counts: NDArray[np.int64], rows: Sequence[str], columns: Sequence[str]) -> None:
    """A cross-table, shaded by each cell's share of its row."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        words, colour = f"{count:,}\n{shares[row, column]:.0%}", "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, words, ha="center", va="center", color=colour, size=8.5)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
