"""A discriminant's index M_i against Hubble stage, S/N and spectra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sqlalchemy import Connection, Row

from catalog.models.features import read_summary
from catalog.models.labels import read_stages
from catalog.models.stored import StoredDiscriminant, rows_of, scores_of
from catalog.runs import needed_runs
from catalog.schema.models import index_trend
from jobs.modelling.describing import read_conditions
from jobs.reporting import charts
from jobs.reporting.page import Panel, listed, minus
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import INGEST_SPECTRA, Drawn, draw_classified, refresh
from morphology.models.trends import dispersion_at_re8

_SPECTRAL = ("age_gyr", "sigma_re8", "d4000", "eclass")
_EXPECTED = {"age_gyr": "an age", "sigma_re8": "a velocity dispersion"}
_QUARTILES = (
    "The line and band are the median and quartiles in bins of equal numbers, and ρ is Spearman's correlation, of all "
    "the galaxies when the run was last fitted."
)
_JITTER = 0.3


def index_trends(connection: Connection, model: StoredDiscriminant, drawn: Drawn) -> list[Panel]:
    run, ids = model.run, drawn["input_id"]
    names = ("age_gyr", "d4000", "eclass", "velocity_dispersion", "sersic_re_arcsec", "snr", "redshift")
    values = read_summary(connection, names, ids) | {"m_index": drawn["m_index"]}
    values["sigma_re8"] = dispersion_at_re8(values["velocity_dispersion"], values["sersic_re_arcsec"])
    for needed in needed_runs(connection, run):
        if needed.kind == "morphometry":
            bands = [feature.band for feature in model.features if feature.band]
            values["snr"] = read_conditions(connection, needed, bands, ids, values["redshift"])["snr"]
    trends = _Trends(rows_of(connection, index_trend, run), scores_of(connection, run))
    return [_stage(connection, model, trends), _snr(values, trends, drawn.note), _spectra(values, trends, drawn.note)]


class _Trends:
    def __init__(self, bins: Sequence[Row[Any]], scores: dict[str, float]) -> None:
        self.bins, self.scores = bins, scores

    def draw(self, axes: Axes, x_name: str, y_name: str, values: dict[str, charts.Values]) -> None:
        """Points, under the running quartiles that the run stored."""
        across, up = quantity(x_name), quantity(y_name)
        x, y = across.drawn(values[x_name]), up.drawn(values[y_name])
        charts.dots(axes, x, y)
        charts.frame(axes, x, y)
        (axes.axvline if x_name == "m_index" else axes.axhline)(0, color="black", linewidth=0.6)
        axes.set(xlabel=across.drawn_label, ylabel=up.drawn_label)
        if bins := [row for row in self.bins if (row.x, row.y) == (x_name, y_name)]:
            middles = across.drawn(np.array([row.x_median for row in bins]))
            low, median, high = up.drawn(np.array([[r.lower_quartile, r.median, r.upper_quartile] for r in bins]).T)
            axes.fill_between(middles, low, high, color=charts.COOL[0], alpha=0.25, linewidth=0)
            axes.plot(middles, median, color=charts.COOL[0], linewidth=2)
        other = y_name if x_name == "m_index" else x_name
        if (rho := self.scores.get(f"correlation.{other}")) is not None:
            axes.set_title(minus(f"ρ = {rho:+.2f}"))


def _stage(connection: Connection, model: StoredDiscriminant, trends: _Trends) -> Panel:
    title, staged = "Mᵢ against T-type", draw_classified(connection, model.run, with_stage=True)
    stages = read_stages(connection, model.settings.labels, staged["input_id"])
    if not charts.varies(stages):
        way = "Add a table with a t_type column by `morphcat ingest labels TABLE --source NAME`."
        return Panel(title, missing=f"Too few classified galaxies have a Hubble stage. {way} {refresh(model.run)}")
    sheet = charts.Sheet(size=(6.0, 4.0))
    (axes,) = sheet.axes
    spread = np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(stages))
    trends.draw(axes, "m_index", "t_type", {"m_index": staged["m_index"], "t_type": stages + spread})
    caption = (
        f"As in Ferrari et al.'s Figure 5. Points are spread by ±{_JITTER} in T so that they can be seen. {_QUARTILES}"
    )
    if "t_type.slope" in trends.scores:
        slope, intercept, scatter = (trends.scores[f"t_type.{name}"] for name in ("slope", "intercept", "scatter"))
        fitted = axes.axline((0, intercept), slope=slope, color=charts.WARM[0], linestyle="--")
        line = minus(f"T = {slope:.1f} Mᵢ {'+' if intercept >= 0 else '-'} {abs(intercept):.1f}")
        axes.legend([fitted], [line], loc="lower right")
        caption += f" The dashed line is a Theil-Sen fit, about which T has a robust scatter of {scatter:.1f}."
    return Panel(title, [sheet.chart()], caption + staged.note)


def _snr(values: dict[str, charts.Values], trends: _Trends, note: str) -> Panel:
    title = "Mᵢ against S/N"
    if not charts.varies(quantity("snr").drawn(values["snr"])):
        return Panel(title, missing="S/N comes from the Sérsic fit, which `morphcat measure` makes by default.")
    sheet = charts.Sheet(size=(6.0, 3.6), left=0.8)
    trends.draw(sheet.axes[0], "snr", "m_index", values)
    caption = (
        "As in Ferrari et al.'s Figure 6. S/N is the Sérsic fit's intensity at Rₑ over the noise of a sky pixel. "
        "A trend can come from noise, which raises A₃ and S₃, or from the types' own surface brightness. "
        f"{_QUARTILES}"
    )
    return Panel(title, [sheet.chart()], caption + note)


def _spectra(values: dict[str, charts.Values], trends: _Trends, note: str) -> Panel:
    title = "Mᵢ against age and velocity dispersion"
    shown = [name for name in _SPECTRAL if charts.varies(quantity(name).drawn(values[name]))]
    lacking = [words for name, words in _EXPECTED.items() if name not in shown]
    missing = f"Too few classified galaxies have {listed(lacking)}. {INGEST_SPECTRA}" if lacking else ""
    if not shown:
        return Panel(title, missing=missing)
    sheet = charts.Sheet(len(shown), 2 if len(shown) == 4 else 3, (3.93, 3.2), left=0.7)
    for axes, name in zip(sheet.axes, shown, strict=True):
        trends.draw(axes, "m_index", name, values)
    caption = (
        "As in Ferrari et al.'s Figure 7. The dispersion is moved from a 3″ fibre to Rₑ/8, and a fibre sees only a "
        f"galaxy's centre. {_QUARTILES}"
    )
    return Panel(title, [sheet.chart()], caption + note, missing)
