"""Figures for Plotly, as plain data. Every number in them is worked out here; the browser only draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.util import find_spec
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from catalog.reading import Ids
from jobs.exploring.answers import Answers
from jobs.exploring.selection import Axis, Outline, Selection
from jobs.reporting.galaxy_profiles import Plot
from morphology.errors import InvalidInputError

Figure = dict[str, Any]

# The plot starts with the first of each that has values.
FIRST_PLOT = {
    "x": ("c1", "ra", "galaxy_id"),
    "y": ("sigma_psi", "dec", "redshift", "galaxy_id"),
    "colour": ("hubble_t", "t_type", "sersic_n"),
}
MOST_POINTS = 5000
MOST_WORDS = 40
_CELLS = 80
# Okabe and Ito's colours, which everyone can tell apart, each with a shape of its own.
_COLOURS = ("#56B4E9", "#E69F00", "#009E73", "#F0E442", "#CC79A7", "#D55E00", "#0072B2", "#FFFFFF")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down", "star")
# Less its dark end, which could be taken for the grey of galaxies that are not selected.
_VIRIDIS = [[place / 8, to_hex(colormaps["viridis"](0.36 + 0.08 * place))] for place in range(9)]
_GREY, _PALE, _GRID, _TEXT = "#5B6472", "#C5CCD6", "#262C36", "#D5DAE1"
_OUTLINE = {"color": "white", "width": 1.5, "dash": "dot"}
_MARGIN = 0.05
_QUIET = {"showlegend": False, "hoverinfo": "skip"}


@dataclass(frozen=True, slots=True)
class _Scale:
    """An axis, with where each galaxy lies along it and the range that is shown."""

    axis: Axis
    places: NDArray[Any]
    low: float
    high: float
    layout: dict[str, Any]

    def values(self, places: NDArray[Any]) -> list[Any]:
        return _listed(10.0**places if self.axis.log else places)

    @property
    def edges(self) -> list[Any]:
        return self.values(np.linspace(self.low, self.high, _CELLS + 1))

    @property
    def centres(self) -> list[Any]:
        return self.values(np.linspace(self.low, self.high, 2 * _CELLS + 1)[1::2])

    def cells(self, rows: NDArray[np.bool_]) -> NDArray[np.intp]:
        cells = ((self.places[rows] - self.low) * (_CELLS / (self.high - self.low))).astype(np.intp)
        return np.minimum(cells, _CELLS - 1)


def plotly_script() -> Path:
    """The library's JavaScript, in its installed package, which is slow to import and so is only located."""
    package = find_spec("plotly")
    assert package is not None and package.origin is not None
    return Path(package.origin).with_name("package_data") / "plotly.min.js"


def plane(selection: Selection, x: Axis, y: Axis, colour: str, frame: Outline | None) -> Figure:
    """The selection on two columns: all of it, or what a zoom's ``frame`` holds. Those outside its region are grey."""
    answers, region = selection.answers, selection.region
    answers.load(filter(None, [x.key, y.key, colour]))
    x, y = (_settled(answers, axis, region) for axis in (x, y))
    filtered, chosen = selection.chosen(within_region=False), selection.chosen()
    valued = filtered & np.isfinite(answers[x.key]) & np.isfinite(answers[y.key])
    places = x.places(answers), y.places(answers)
    known = valued & np.isfinite(places[0]) & np.isfinite(places[1])
    left_out = {"without both values": filtered & ~valued, "at or below zero, off a log axis": valued & ~known}
    if not known.any():
        note = "No galaxy here has both values. Choose other columns." if filtered.any() else "No galaxy to draw."
        if valued.any():
            note = "A log axis cannot show these values, which are at or below zero. Untick log."
        return {"data": [], "layout": _layout(), "note": note}
    ends = np.array(frame.corners).T if frame and (frame.x.key, frame.y.key) == (x.key, y.key) else (None, None)
    across, up = (_scale(answers, *each, known) for each in zip((x, y), places, ends, strict=True))
    shown = known.copy()
    for scale in (across, up):
        shown &= (scale.places >= scale.low) & (scale.places <= scale.high)
    left_out["outside the zoom"] = known & ~shown
    shading = _Shading(answers, colour, known)
    if (count := int(shown.sum())) <= MOST_POINTS:
        traces = _points(answers.ids, across, up, shown & ~chosen, shown & chosen, shading)
        notes = [f"{count:,} drawn"]
    else:
        traces = _densities(across, up, shown & ~chosen, shown & chosen, shading)
        notes = [f"Density of {count:,}{shading.summary}"]
    if region and (region.x.key, region.x.log, region.y.key, region.y.log) == (x.key, x.log, y.key, y.log):
        outline = dict(zip("xy", zip(*region.corners, region.corners[0], strict=True), strict=True))
        traces.append(outline | _QUIET | {"mode": "lines", "line": _OUTLINE})
    notes += [f"{rows.sum():,} {why}" for why, rows in left_out.items() if rows.any()]
    layout = _layout(xaxis=across.layout, yaxis=up.layout, meta={"axes": f"{x},{y}", "keys": f"{x.key},{y.key}"})
    return {"data": traces, "layout": layout | shading.layout, "note": "; ".join(notes) + "."}


def plane_style() -> dict[str, Any]:
    """What a page that has no server needs, to make a figure like `plane`'s."""
    colours = {"outside": _GREY, "unknown": _PALE, "plain": _COLOURS[0]}
    style = {"axis": _axis("", nticks=8), "colours": colours, "outline": _OUTLINE, "mostPoints": MOST_POINTS}
    return style | {"layout": _layout(coloraxis=_colour_axis())}


def profile(plot: Plot, digits: int = 8) -> Figure:
    """One of a galaxy's plots, which `show` draws too."""
    traces = []
    for each in plot.shown:
        trace: dict[str, Any] = {"x": _listed(each.x, digits), "y": _listed(each.y, digits), "name": _text(each.label)}
        colour = each.colour or "white"
        if each.style in ("line", "dashed"):
            dash = "dash" if each.style == "dashed" else "solid"
            trace |= {"mode": "lines", "line": {"color": colour, "width": 1.5, "dash": dash}}
        else:
            symbol = "circle-open" if each.style == "open" else "circle"
            trace |= {"mode": "markers", "marker": {"color": colour, "size": 4.5, "symbol": symbol}}
        if each.error is not None:
            trace["error_y"] = {"array": _listed(each.error, digits), "width": 0, "thickness": 1, "color": colour}
        traces.append(trace | {"showlegend": bool(each.label)})
    x: dict[str, Any] = {}
    if count := len(plot.ticks):
        x = {"tickvals": list(range(count)), "ticktext": list(map(_text, plot.ticks)), "range": [-0.5, count - 0.5]}
        x |= {"ticklabeloverflow": "allow", "automargin": True, "tickangle": -35 if count > 4 else 0}
    y: dict[str, Any] = {"autorange": "reversed" if plot.inverted else True}
    if plot.limits:
        x, y = {"range": list(plot.limits[:2])}, {"range": list(plot.limits[2:])}
    upright = {"type": "line", "yref": "paper", "y1": 1, "line": {"color": _GREY, "dash": "dot", "width": 1}}
    named = {"textposition": "start", "textangle": 0, "xanchor": "left", "yanchor": "bottom", "font": {"size": 11}}
    layout = _layout(
        xaxis=_axis(plot.x_label, **x),
        yaxis=_axis(plot.y_label, **y),
        margin={"l": 10, "r": 4, "t": 4, "b": 10},
        legend={"x": 1, "xanchor": "right", "y": 1, "font": {"size": 11}} if plot.limits else _layout()["legend"],
        shapes=[
            upright | {"x0": at, "x1": at, "y0": 0.1 * place, "label": named | {"text": name}}
            for place, (name, at) in enumerate(plot.marks.items())
        ],
    )
    return {"data": traces, "layout": layout, "title": plot.title, "note": "" if traces else plot.absent}


class _Shading:
    """How a third column colours the galaxies: a few words by colours of their own, and all else along a scale."""

    def __init__(self, answers: Answers, key: str, rows: NDArray[np.bool_]) -> None:
        self.values = answers[key] if key and np.isfinite(answers[key][rows]).any() else None
        self.words = _shortened(key, answers.words(key)) if self.values is not None else []
        self.is_discrete = 0 < len(self.words) <= len(_COLOURS) and not answers.column(key).sequence
        scale = _colour_axis()
        bar = scale["colorbar"]
        if self.values is None:
            self.summary = ""
            bar |= {"tickvals": list(range(7)), "ticktext": [f"{10**power:,}" for power in range(7)]}
        elif self.words:
            self.summary = ", coloured by each cell's commonest"
            step = -(-len(self.words) // 9)
            bar |= {"tickvals": list(range(len(self.words)))[::step], "ticktext": self.words[::step]}
            scale |= {"cmin": -0.5, "cmax": len(self.words) - 0.5}
        else:
            self.summary = ", coloured by each cell's mean"
            low, high = np.nanquantile(self.values[rows], [0.02, 0.98])
            scale |= {"cmin": float(low), "cmax": float(high)} if high > low else {}
        if self.is_discrete:
            steps = [(place + end, _COLOURS[place]) for place in range(len(self.words)) for end in (0, 1)]
            scale["colorscale"] = [[step / len(self.words), colour] for step, colour in steps]
        if self.values is not None:
            bar["title"]["text"] = _text(answers.column(key).label)
        self.layout = {"coloraxis": scale}


def _points(
    ids: Ids, x: _Scale, y: _Scale, outside: NDArray[np.bool_], inside: NDArray[np.bool_], shading: _Shading
) -> list[dict[str, Any]]:
    size = float(np.clip(26 / max(outside.sum() + inside.sum(), 1) ** 0.25, 3.5, 9))
    ring = {"color": "white", "width": 1 if outside.any() else 0}  # tells the selected from the rest, in any colour

    def trace(rows: NDArray[np.bool_], name: str = "", **marker: Any) -> dict[str, Any]:
        points = {"x": x.values(x.places[rows]), "y": y.values(y.places[rows]), "customdata": ids[rows].tolist()}
        style = {
            "mode": "markers",
            "hoverinfo": "none",
            "marker": {"size": size, "opacity": 0.9, "line": ring} | marker,
        }
        return points | style | {"name": name, "showlegend": bool(name)}

    traces = [trace(outside, color=_GREY, size=0.7 * size, line={"width": 0})]
    if (values := shading.values) is None:
        return [*traces, trace(inside, color=_COLOURS[0])]
    traces.append(trace(inside & np.isnan(values), color=_PALE, symbol="circle-open", line={"width": 1}))
    if not shading.is_discrete:
        inside = inside & np.isfinite(values)
        return [*traces, trace(inside, color=_listed(values[inside]), coloraxis="coloraxis")]
    for place, word in enumerate(shading.words):
        traces.append(trace(inside & (values == place), word, color=_COLOURS[place], symbol=_SYMBOLS[place]))
    return traces


def _densities(
    x: _Scale, y: _Scale, outside: NDArray[np.bool_], inside: NDArray[np.bool_], shading: _Shading
) -> list[dict[str, Any]]:
    def summed(rows: NDArray[np.bool_], weights: Any = None) -> NDArray[np.float64]:
        sums = np.bincount(y.cells(rows) * _CELLS + x.cells(rows), weights, _CELLS**2)
        return sums.reshape(_CELLS, _CELLS).astype(float)

    def image(z: NDArray[np.float64], **style: Any) -> dict[str, Any]:
        return {"type": "heatmap", "x": x.edges, "y": y.edges, "z": [_listed(row) for row in z], **_QUIET, **style}

    counts, total, values = summed(inside), summed(inside | outside), shading.values
    with np.errstate(divide="ignore", invalid="ignore"):
        everything, level = np.log10(total), np.log10(counts)
        if values is None:
            shade = level
        elif shading.words:
            each = np.array([summed(inside & (values == place)) for place in range(len(shading.words))])
            shade = np.where(each.any(axis=0), each.argmax(axis=0), np.nan)
        else:
            known = inside & np.isfinite(values)
            shade = summed(known, values[known]) / summed(known)
    traces = [
        image(everything, colorscale=[[0, "#3A424F"], [1, _GREY]], showscale=False),
        image(np.where(counts, 0, np.nan), colorscale=[[0, _PALE], [1, _PALE]], showscale=False),  # with no colour
        image(shade, coloraxis="coloraxis"),
    ]
    if values is not None and total.max() >= 30:  # the colours no longer show where the galaxies are
        lines = {"coloring": "none", "start": 1, "end": 7, "size": 0.5}
        style = {"type": "contour", "contours": lines, "line": {"color": "#10131A", "width": 0.8}}
        traces.append(image(np.log10(gaussian_filter(total, 1) + 0.1), **style, x=x.centres, y=y.centres))
    # Plotly offers its lasso only where there are points.
    return [*traces, {"x": x.edges[:1], "y": y.edges[:1], "mode": "markers", "opacity": 0, **_QUIET}]


def _settled(answers: Answers, axis: Axis, region: Outline | None) -> Axis:
    """With its words, if it is of text. Those of a region stay where it was drawn round them."""
    if not answers.column(axis.key).is_text:
        return axis
    first = next((own.words for own in (region.x, region.y) if own.key == axis.key), ()) if region else ()
    _shortened(axis.key, words := tuple(dict.fromkeys([*first, *answers.words(axis.key)])))
    return Axis(axis.key, words=words)


def _scale(answers: Answers, axis: Axis, places: NDArray[Any], ends: Any, rows: NDArray[np.bool_]) -> _Scale:
    """It reaches every one of the rows, unless a zoom gives it other ``ends``."""
    low, high = float(places[rows].min()), float(places[rows].max())
    room = _MARGIN * (high - low) or _MARGIN * abs(low) or 1.0
    low, high = (-0.6, len(axis.words) - 0.4) if axis.words else (low - room, high + room)
    if ends is not None and np.ptp(ends := axis.drawn(ends)) > 0:
        low, high = float(ends.min()), float(ends.max())
    layout = _axis(_text(answers.column(axis.key).label), range=[low, high], nticks=8)
    if axis.words:
        layout |= {"tickvals": list(range(len(axis.words))), "ticktext": _shortened(axis.key, axis.words)}
    if axis.log:
        layout |= {"type": "log", "tickformat": "~g"} | ({"dtick": "D2"} if 0.9 < high - low < 4 else {})
    return _Scale(axis, places, low, high, layout)


def _shortened(key: str, words: Sequence[str]) -> list[str]:
    if len(words) > MOST_WORDS:
        raise InvalidInputError(f"{key} has {len(words):,} different words, and a plot can show {MOST_WORDS}.")
    return [_text(word if len(word) <= 24 else f"{word[:23]}…") for word in words]


def _text(words: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(words, quote=False)


def _listed(values: NDArray[Any], digits: int = 8) -> list[float | None]:
    return [float(f"{value:.{digits}g}") if isfinite(value) else None for value in values.tolist()]


def _colour_axis() -> dict[str, Any]:
    bar: dict[str, Any] = {"orientation": "h", "thickness": 8, "y": 1, "yanchor": "bottom", "ypad": 4}
    bar |= {"outlinewidth": 0, "tickangle": 0, "title": {"text": "Galaxies in a cell", "side": "top"}}
    return {"colorscale": _VIRIDIS, "colorbar": bar}


def _axis(title: str, **options: Any) -> dict[str, Any]:
    style = {"gridcolor": _GRID, "linecolor": _GREY, "showline": True, "zeroline": False, "automargin": True}
    return {"title": {"text": title, "standoff": 8}, "exponentformat": "power", **style, **options}


def _layout(**options: Any) -> dict[str, Any]:
    return {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"color": _TEXT, "family": "system-ui, sans-serif", "size": 12},
        "margin": {"l": 55, "r": 30, "t": 10, "b": 45},
        "modebar": {"orientation": "v", "bgcolor": "rgba(0,0,0,0)", "color": "#8590A0", "activecolor": _COLOURS[0]},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        "hovermode": "closest",
        "xaxis": {"visible": False},
        "yaxis": {"visible": False},
    } | options
