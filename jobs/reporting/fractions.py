"""The chart of the classes' shares."""

from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jobs.modelling.fractions import Counted
from jobs.reporting import charts
from jobs.reporting.output import writing
from morphology.errors import InvalidInputError
from morphology.hubble.result import CLASSES

MOST_DRAWN = 40  # bins
_NAMES = (*CLASSES.values(), "E + S0")
_COLOURS = (*charts.WARM[:2], charts.COOL[1], charts.COOL[0], charts.COOL[3], charts.WARM[2], "black")
_MARKERS = "osD^vPX"


def draw_fractions(counted: Counted, path: Path) -> None:
    with charts.styled():
        figure: Any = fractions_chart(counted).figure
        with writing(path) as partial:
            figure.savefig(partial, format=path.suffix[1:].lower(), dpi=150)


def fractions_chart(counted: Counted) -> Axes:
    """A bar for each class, or with several bins a line for each across them."""
    bins = [each for each in counted.bins if each.shares]
    if not 0 < len(bins) <= MOST_DRAWN:
        raise InvalidInputError(
            f"A figure shows 1 to {MOST_DRAWN} bins that have a typed galaxy, and there are {len(bins):,}. "
            "Change --by or --where, or write a table."
        )
    fraction, low, high = np.array([each.shares for each in bins]).transpose(1, 2, 0)  # each is [class, bin]
    errors = np.array([fraction - low, high - fraction])
    if counted.by is None:
        (axes,) = charts.sheet((5.9, 3.0), left=0.8)
        axes.bar(_NAMES, fraction[:, 0], yerr=errors[:, :, 0], color=[*_COLOURS[:-1], "#BBBBBB"], capsize=3)
        axes.set_xticks(range(len(_NAMES)), _NAMES)
    else:
        styles: list[dict[str, Any]] = [
            {"label": name, "color": colour, "marker": marker, "markersize": 4}
            for name, colour, marker in zip(_NAMES, _COLOURS, _MARKERS, strict=True)
        ]
        is_crowded = len(bins) > 6
        keys = [Line2D([], [], **style) for style in styles]
        (axes,) = charts.sheet((8.0, 4.6), keys=keys, bottom=1.6 if is_crowded else 0.7)
        numbered = sum(np.isfinite(each.middle) for each in bins)  # only these run in a sequence
        for place, style in enumerate(styles):
            across = np.arange(len(bins)) + 0.03 * (place - 3)
            axes.errorbar(across, fraction[place], errors[:, place], linestyle="", **style)
            axes.plot(across[:numbered], fraction[place, :numbered], color=style["color"])
        words: dict[Any, str] = {None: "NULL"} | ({"t": "true", "f": "false"} if counted.dtype == "bool" else {})
        labels = [f"{words.get(each.label, each.label)!s:.22}\n({each.galaxies:,})" for each in bins]
        labels = [label.replace("\n", " ") for label in labels] if is_crowded else labels
        axes.set_xticks(range(len(bins)), labels, rotation=90 * is_crowded, size=8)
        axes.set_xlabel(f"{shorten(counted.by, 80)} (galaxies with a type)")
    typed, untyped = counted.totals
    axes.set(ylabel="Fraction, with its 68% interval", ylim=(0, None))
    axes.set_title(f"{typed:,} galaxies with a type, and {untyped:,} without")
    return axes
