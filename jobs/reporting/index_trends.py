"""A discriminant's index M_i against Hubble stage, S/N and spectra."""

import numpy as np
from matplotlib.axes import Axes

from jobs.reporting import charts
from jobs.reporting.model_panels import INGEST_SPECTRA, INGEST_STAGES
from jobs.reporting.page import Panel
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import Drawn, ModelData
from jobs.reporting.words import listed, minus

_SPECTRAL = ("age_gyr", "sigma_re8", "d4000", "eclass")
_EXPECTED = {"age_gyr": "an age", "sigma_re8": "a velocity dispersion"}
_QUARTILES = (
    "The line and band are the median and quartiles in bins of equal numbers, and ρ is Spearman's correlation, of all "
    "the galaxies."
)
_JITTER = 0.3


def _trend(axes: Axes, data: ModelData, drawn: Drawn, x_name: str, y_name: str) -> None:
    """Points, under the running quartiles that the run stored."""
    charts.scatter(axes, drawn, x_name, y_name)
    (axes.axvline if x_name == "m_index" else axes.axhline)(0, color="black", linewidth=0.6)
    if bins := [row for row in data.tables["index_trend"] if (row.x, row.y) == (x_name, y_name)]:
        middles = quantity(x_name).drawn(np.array([row.x_median for row in bins]))
        quartiles = np.array([[row.lower_quartile, row.median, row.upper_quartile] for row in bins])
        low, median, high = quantity(y_name).drawn(quartiles.T)
        axes.fill_between(middles, low, high, color=charts.COOL[0], alpha=0.25, linewidth=0)
        axes.plot(middles, median, color=charts.COOL[0], linewidth=2)
    if (rho := data.scores.get(f"correlation.{y_name if x_name == 'm_index' else x_name}")) is not None:
        axes.set_title(minus(f"ρ = {rho:+.2f}"))


def against_stage(data: ModelData) -> Panel:
    title, staged = "Mᵢ against T-type", data.staged
    if not charts.varies(staged["t_type"]):
        return Panel(title, missing=f"Too few classified galaxies have a Hubble stage. {INGEST_STAGES}")
    (axes,) = charts.sheet((6.0, 4.0))
    spread = staged["t_type"] + np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(staged))
    _trend(axes, data, Drawn(staged.columns | {"t_type": spread}, staged.total), "m_index", "t_type")
    caption = (
        f"As in Ferrari et al.'s Figure 5. Points are spread by ±{_JITTER} in T so that they can be seen. {_QUARTILES}"
    )
    if "t_type.slope" in data.scores:
        slope, intercept, scatter = (data.scores[f"t_type.{name}"] for name in ("slope", "intercept", "scatter"))
        fitted = axes.axline((0, intercept), slope=slope, color=charts.WARM[0], linestyle="--")
        line = minus(f"T = {slope:.1f} Mᵢ {'+' if intercept >= 0 else '-'} {abs(intercept):.1f}")
        axes.legend([fitted], [line], loc="lower right")
        caption += f" The dashed line is a Theil-Sen fit, about which T has a robust scatter of {scatter:.1f}."
    return Panel(title, [axes], caption + staged.note)


def against_snr(data: ModelData) -> Panel:
    title = "Mᵢ against S/N"
    if not charts.varying(data.drawn, ["snr"]):
        return Panel(title, missing="S/N comes from the Sérsic fit, which `morphcat measure` makes by default.")
    (axes,) = charts.sheet((6.0, 3.6), left=0.8)
    _trend(axes, data, data.drawn, "snr", "m_index")
    caption = (
        "As in Ferrari et al.'s Figure 6. S/N is the Sérsic fit's intensity at Rₑ over the noise of a sky pixel. "
        "A trend can come from noise, which raises A₃ and S₃, or from the types' own surface brightness. "
        f"{_QUARTILES}"
    )
    return Panel(title, [axes], caption + data.drawn.note)


def against_spectra(data: ModelData) -> Panel:
    title, shown = "Mᵢ against age and velocity dispersion", charts.varying(data.drawn, _SPECTRAL)
    lacking = [words for name, words in _EXPECTED.items() if name not in shown]
    missing = f"Too few classified galaxies have {listed(lacking)}. {INGEST_SPECTRA}" if lacking else ""
    if not shown:
        return Panel(title, missing=missing)
    sheet = charts.sheet((3.93, 3.2), len(shown), 2 if len(shown) == 4 else 3, left=0.7)
    for axes, name in zip(sheet, shown, strict=True):
        _trend(axes, data, data.drawn, "m_index", name)
    caption = (
        "As in Ferrari et al.'s Figure 7. The dispersion is moved from a 3″ fibre to Rₑ/8, and a fibre sees only a "
        f"galaxy's centre. {_QUARTILES}"
    )
    return Panel(title, [axes], caption + data.drawn.note, missing)
