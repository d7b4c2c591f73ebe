"""A galaxy's stored isophotes and colours as plots. `show`, the report and the explorer all draw these."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import isfinite
from typing import Any, Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from catalog.runs import Run
from catalog.schema.measurements import RESULT_TABLES
from jobs.reporting import charts
from jobs.reporting.pictures import blue_to_red
from morphology.kinds import MEASUREMENT_KINDS
from morphology.voiding import voiding_bits

Array = NDArray[np.floating[Any]]
Rows = list[dict[str, Any]]

_SPECTRUM = ("#8A63D2", "#2E86C8", "#009E73", "#E69F00", "#D55E00")  # from blue to red; clear on white and on black
_RADIUS = "Semi-major axis [arcsec]"
_MOST_MU_ERROR, _MOST_COLOUR_ERROR, _CLEAR_FWHM = 0.5, 0.15, 1.5
_UNMEASURED = "No isophotes are stored.\nRun `morphcat measure`."


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    x: Array
    y: Array
    error: Array | None = None
    style: Literal["dots", "open", "line", "dashed"] = "dots"
    colour: str | None = None  # by default that of the text


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    y_label: str
    series: Sequence[Series]
    absent: str = ""  # why it is empty, if it is
    x_label: str = _RADIUS
    marks: Mapping[str, float] = field(default_factory=dict)  # upright lines
    ticks: Sequence[str] = ()  # the names of x = 0, 1, ...
    inverted: bool = False
    limits: tuple[float, float, float, float] | None = None  # left, right, bottom and top

    @property
    def shown(self) -> list[Series]:
        return [each for each in self.series if np.isfinite(each.x + each.y).any()]

    def draw(self, axes: Axes) -> None:
        if not self.shown:
            return charts.absent(axes, self.title, self.absent)
        keys = {}
        for each in self.shown:
            shape = {"line": "-", "dashed": "--"}.get(each.style, "o")
            style: dict[str, Any] = {"color": each.colour or "black", "ms": 2.6, "lw": 1.1, "elinewidth": 0.7}
            style |= {"mfc": "white", "mew": 0.7} if each.style == "open" else {}
            keys[each.label] = axes.errorbar(each.x, each.y, each.error, fmt=shape, **style)
        for place, (label, x) in enumerate(self.marks.items()):
            axes.axvline(x, color=charts.GREY, linestyle=":", linewidth=1)
            height = 0.94 - 0.07 * place if self.inverted else 0.02  # clear of a falling profile, and of the legend
            axes.text(x, height, f" {label}", size=7.5, transform=axes.get_xaxis_transform())
        axes.set(title=self.title, xlabel=self.x_label, ylabel=self.y_label)
        axes.yaxis.set_inverted(self.inverted)
        if self.limits:
            axes.axis(self.limits)
        if self.ticks:
            axes.set_xlim(-0.5, len(self.ticks) - 0.5)
            slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if len("".join(self.ticks)) > 30 else {}
            axes.set_xticks(range(len(self.ticks)), self.ticks, size=7.5, **slant)
        if any(keys):
            style = {"fontsize": 7.5, "frameon": True, "edgecolor": "none", "columnspacing": 0.6}
            axes.legend(
                keys.values(), keys, loc="lower left" if self.inverted else "best", ncols=1 + len(keys) // 5, **style
            )


def stored_rows(
    connection: Connection, runs: Mapping[str, Run], kind: str, input_ids: Sequence[int], names: Sequence[str] = ()
) -> defaultdict[int, Rows]:
    """By input, the rows that one of these runs has of a kind: the named columns, or else all."""
    table, found = RESULT_TABLES[kind], defaultdict(list)
    wanted = table.c.run_id == (runs[kind].run_id if kind in runs else None), table.c.input_id.in_(input_ids)
    names = [*dict.fromkeys(["input_id", *(names or table.c.keys())])]
    for row in connection.execute(select(*table.c[*names]).where(*wanted).order_by(*table.primary_key)).all():
        found[row[0]].append(dict(zip(names, row, strict=True)))
    return found


class StoredProfiles:
    """What is stored of one input, less what the flags void. Shapes are those in ``band``."""

    @classmethod
    def of(cls, connection: Connection, runs: Mapping[str, Run], input_id: int, band: str) -> Self:
        return cls(lambda kind: stored_rows(connection, runs, kind, [input_id])[input_id], band)

    def __init__(self, read: Callable[[str], Rows], band: str) -> None:
        """``read`` gives the input's rows of a kind of measurement."""
        rings, self.band, self.images = read("isophotes"), band, {row["band"]: row for row in read("morphometry")}
        self.absent = "No galaxy was found." if rings else _UNMEASURED
        self.rings = {
            name: _Columns([row for row in rings if row["band"] == name])
            for name in blue_to_red(sorted({row["band"] for row in rings} - {""}))
        }
        self.own = self.rings.get(band, _Columns([]))
        image_flags = self.images.get(band, {}).get("flags", 0)
        values = [unless_voided("profiles", row, image_flags) for row in read("profiles") if row["band"] == band]
        self.values = _Columns(values)
        pairs = {row["blue_band"]: row for row in read("colours") if row["blue_band"]}
        self.measured_pairs = {f"{key} − {pairs[key]['red_band']}": pairs[key] for key in blue_to_red(sorted(pairs))}
        self.pairs = {name: unless_voided("colours", row) for name, row in self.measured_pairs.items()}
        self.no_colours = "There is only one band." if len(self.images) == 1 else "No colour could be measured."

    def plots(self) -> dict[str, Plot]:
        own, fitted = self.own, "No shape could be fitted." if self.band in self.rings else self.absent
        sma, on_sky = own["sma_arcsec"], np.isfinite(own["pa_deg"]).any()
        angles = np.unwrap(np.nan_to_num(own["pa_deg" if on_sky else "angle_deg"]), period=180)
        angles -= 180 * (np.median(angles) // 180 if angles.size else 0)
        growth = [Series("", sma, own["enclosed_flux"], own["enclosed_flux_err"])]
        harmonics = [Series("cos 4θ", sma, 100 * own["disciness"], 100 * own["disciness_err"])]
        harmonics += [Series("Size of 3θ", sma, 100 * np.hypot(own["cos3"], own["sin3"]), None, "line", _SPECTRUM[1])]
        return {
            "brightness": self.brightness(),
            "ellipticity": self._shape("Ellipticity", "1 − b/a", own["ellipticity"], own["ellipticity_err"]),
            "angle": self._shape(
                "Major axis", f"{'East of north' if on_sky else 'From +x'} [deg]", angles, own["angle_deg_err"]
            ),
            "harmonics": Plot(f"Disciness in {self.band}", "Of the radius [%]", harmonics, fitted),
            "growth": Plot(f"Curve of growth in {self.band}", "Light [image's unit]", growth, self.absent),
            "colour": Plot("Colour along the ellipses", "Colour [mag]", list(self._colours()), self.no_colours),
            "parts": self._parts(),
        }

    def brightness(self) -> Plot:
        series, calibrated = [], any(np.isfinite(each["mu"]).any() for each in self.rings.values())
        for (band, each), colour in zip(self.rings.items(), _spectrum(len(self.rings)), strict=True):
            light = np.where(each["intensity"] > 0, each["intensity"], np.nan)
            mu, error = each["mu"] if calibrated else -2.5 * np.log10(light), 1.086 * each["intensity_err"] / light
            sure = error < _MOST_MU_ERROR
            series.append(Series(band, each["sma_arcsec"][sure], mu[sure], error[sure], colour=colour))
        places = {"Rₑ": "re_arcsec", "R₂₅": "r25_arcsec", "Break": "break_radius_arcsec"}
        marks = {label: float(x) for label, name in places.items() for x in self.values[name] if isfinite(x)}
        label = "μ [mag arcsec⁻²]" if calibrated else "Brightness [mag], with no zero point"
        return Plot("Isophotes' brightness", label, series, self.absent, marks=marks, inverted=True)

    def _shape(self, title: str, label: str, values: Array, errors: Array) -> Plot:
        sma, held = self.own["sma_arcsec"], self.own["shape_held"] == 1
        series = [Series("Fitted", sma[~held], values[~held], errors[~held])]
        return Plot(title, label, [*series, Series("Held", sma[held], values[held], None, "open")], self.absent)

    def _colours(self) -> Iterator[Series]:
        """The isophotes are not matched in PSF, so they start outside the seeing."""
        for (name, pair), colour in zip(self.pairs.items(), _spectrum(len(self.pairs)), strict=True):
            bands = pair["blue_band"], pair["red_band"]
            if pair["colour"] is not None and all(band in self.rings for band in bands):
                blue, red = (self.rings[band] for band in bands)
                seeing = max(self.images.get(band, {}).get("psf_fwhm_arcsec") or 0 for band in bands)
                _, *rings = np.intersect1d(blue["ring"], red["ring"], return_indices=True)
                sma, errors = blue["sma_arcsec"][rings[0]], np.hypot(blue["mu_err"][rings[0]], red["mu_err"][rings[1]])
                values = blue["mu"][rings[0]] - red["mu"][rings[1]] - (pair["reddening"] or 0)
                clear = (sma > _CLEAR_FWHM * seeing) & (errors < _MOST_COLOUR_ERROR)
                yield Series(name, sma[clear], values[clear], errors[clear], colour=colour)

    def _parts(self) -> Plot:
        found, places = _Columns(list(self.pairs.values())), np.arange(len(self.pairs))
        red, blue = _SPECTRUM[4], _SPECTRUM[1]
        parts = ("Whole", "colour", None), ("Bulge", "bulge_colour", red), ("Disc", "disc_colour", blue)
        series = [
            Series(label, places + shift, found[name], found[f"{name}_err"], colour=colour)
            for (label, name, colour), shift in zip(parts, (0, -0.12, 0.12), strict=True)
        ]
        return Plot("Colours, matched in PSF", "Colour [mag]", series, self.no_colours, "", ticks=list(self.pairs))


class _Columns(dict[str, Array]):
    """Rows as arrays of numbers, made as they are asked for."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self.rows = rows

    def __missing__(self, name: str) -> Array:
        return np.array([row[name] for row in self.rows], float)


def unless_voided(kind: str, row: Mapping[str, Any], more_flags: int = 0) -> dict[str, Any]:
    """A row of a kind of measurement, less each value that its flags, or these others, void."""
    bits = voiding_bits(MEASUREMENT_KINDS[kind].result)
    return {name: None if bits.get(name, 0) & (row["flags"] | more_flags) else row[name] for name in row}


@cache
def _spectrum(count: int) -> list[str | None]:
    """Colours from blue to red; that of the text for a lone series."""
    shades = LinearSegmentedColormap.from_list("", _SPECTRUM)
    return [to_hex(shades(place)) for place in np.linspace(0, 1, count)] if count > 1 else [None] * count
