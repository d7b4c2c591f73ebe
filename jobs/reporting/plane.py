"""Where a mixture's galaxies lie on its first two components."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm
from sqlalchemy import Connection

from catalog.models.features import read_scores
from catalog.models.labels import read_stages
from catalog.models.stored import StoredMixture
from jobs.modelling.describing_mixture import SERSIC_DIVIDE
from jobs.reporting import charts
from jobs.reporting.page import Panel
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import INGEST_COLOURS, Drawn, draw_classified
from morphology.models.colour import USUAL_CUT
from morphology.models.gaussians import GaussianClasses

_HELD = 0.95
_RARE = 0.02
_RED = "#A01010"
_BLUE_TO_RED = LinearSegmentedColormap.from_list("blue_to_red", ["#0B3C8C", "#56B4E9", "#BBBBBB", "#F0A040", _RED])
_SHADINGS = {
    "u_r": ("By colour", USUAL_CUT, _BLUE_TO_RED),
    "sersic_n": ("By Sérsic index", SERSIC_DIVIDE, _BLUE_TO_RED),
    "t_type": ("By Hubble stage", 0.5, _BLUE_TO_RED.reversed()),  # between S0/a and Sa
}
_GRID = 200


def score_plane(connection: Connection, model: StoredMixture, drawn: Drawn, groups: Sequence[charts.Group]) -> Panel:
    title, dimensions = "The a₁–a₂ plane", model.settings.dimensions
    if "pc2" not in drawn.columns:
        return Panel(title, missing="The run kept one component. Fit with `morphcat fit gmm --components 2` or more.")
    staged = draw_classified(connection, model.run, with_stage=True)
    ids = staged["input_id"]
    staged.columns.update(read_scores(connection, model.run, [1, 2], ids), t_type=read_stages(connection, None, ids))
    sources = {"u_r": drawn, "sersic_n": drawn, "t_type": staged}
    sources = {column: source for column, source in sources.items() if charts.varies(source[column])}
    sheet = charts.Sheet(1 + len(sources), 2, (5.9, 4.2), left=0.8, right=0.9, keys=[group.dot for group in groups])
    first, *others = sheet.axes
    charts.dots(first, drawn["pc1"], drawn["pc2"], charts.group_colours(groups))
    charts.frame(first, drawn["pc1"], drawn["pc2"], _limits(model.classes, drawn))
    first.set_title("By class")
    draw_gaussians(first, model.classes, [group.colour for group in groups])
    caption = (
        "Each galaxy's scores on the first two components (Kelly & McKay's Figures 4 and 11). Crosses are the classes' "
        f"centres, ellipses hold {_HELD:.0%} of each Gaussian, and dashed lines are where the most probable class "
        "changes."
    )
    if dimensions == 1:
        caption += " The mixture was fitted on a₁ alone, so it has no ellipses."
    elif dimensions > 2:
        caption += f" The mixture has {dimensions} dimensions: these are the lines of its projection on two."
    for axes, (column, source) in zip(others, sources.items(), strict=True):
        _shaded(axes, source, column)
        charts.frame(axes, np.where(np.isfinite(source[column]), source["pc1"], np.nan), source["pc2"], first.axis())
        if column == "u_r" and model.blue_and_red is not None:
            draw_gaussians(axes, model.blue_and_red, [charts.COOL[0], _RED])
            caption += f" By colour, they are those of Gaussians fitted to either side of u − r = {USUAL_CUT}."
    for axes in sheet.axes:
        axes.set(xlabel=quantity("pc1").label, ylabel=quantity("pc2").label)
    caption += drawn.note
    if drawn.note and "t_type" in sources:
        caption += f" Hubble stages are those of {len(staged):,} of the {staged.total:,} that have one."
    missing = "" if "u_r" in sources else f"There are no u − r colours to set against the classes. {INGEST_COLOURS}"
    return Panel(title, [sheet.chart()], caption, missing)


def _limits(classes: GaussianClasses, drawn: Drawn) -> list[float]:
    """Left, right, bottom and top, round the galaxies and the ellipse of every class that is not rare."""
    box = np.array([charts.limits(drawn["pc1"]), charts.limits(drawn["pc2"])])
    for weight, mean, covariance in zip(classes.weights, classes.means, classes.covariances, strict=True):
        if weight >= _RARE and len(mean) > 1:
            points = ellipse_points(mean[:2], 1.1 * covariance[:2, :2])
            box[:, 0], box[:, 1] = np.minimum(box[:, 0], points.min(axis=0)), np.maximum(box[:, 1], points.max(axis=0))
    return box.ravel().tolist()


def _shaded(axes: Axes, drawn: Drawn, column: str) -> None:
    """Points that are red on the early types' side of the usual divide, and blue on the other."""
    title, middle, shades = _SHADINGS[column]
    values, known = drawn[column], np.isfinite(drawn[column])
    low, high = np.nanquantile(values, [0.01, 0.99])
    norm = TwoSlopeNorm(middle, min(low, middle - 0.1), max(high, middle + 0.1))
    charts.dots(axes, drawn["pc1"][known], drawn["pc2"][known], values[known], cmap=shades, norm=norm)
    bar = axes.figure.colorbar(ScalarMappable(norm, shades), cax=axes.inset_axes((1.02, 0, 0.03, 1)))
    bar.ax.set_yscale("linear")
    bar.set_label(quantity(column).label)
    axes.set_title(title)


def draw_gaussians(axes: Axes, classes: GaussianClasses, colours: Sequence[str]) -> None:
    """Ellipses and boundaries of the classes' marginal on the first two scores."""
    kept = min(classes.means.shape[1], 2)
    flat = GaussianClasses(
        weights=classes.weights, means=classes.means[:, :kept], covariances=classes.covariances[:, :kept, :kept]
    )
    x, y = np.meshgrid(np.linspace(*axes.get_xlim(), _GRID), np.linspace(*axes.get_ylim(), _GRID))
    densities = flat.log_densities(np.column_stack([x.ravel(), y.ravel()])[:, :kept]).T.reshape(-1, _GRID, _GRID)
    # Each boundary is drawn once: where a class overtakes the best of those before it, unless a later one beats both.
    for index in range(1, len(densities)):
        rival = densities[:index].max(axis=0)
        lead = np.ma.masked_where(densities.argmax(axis=0) > index, densities[index] - rival)
        if lead.count() and lead.min() < 0 < lead.max():
            axes.contour(x, y, lead, [0], colors="black", linewidths=0.8, linestyles="--")
    if kept == 2:
        for mean, covariance, colour in zip(flat.means, flat.covariances, colours, strict=True):
            axes.plot(*ellipse_points(mean, covariance).T, color=colour, linewidth=1.6)
            axes.plot(*mean, "P", color=colour, markeredgecolor="black", markersize=9)


def ellipse_points(mean: charts.Values, covariance: charts.Values) -> charts.Values:
    """The contour that holds 95% of a two-dimensional Gaussian."""
    angles = np.linspace(0, 2 * np.pi, 121)
    circle = np.sqrt(-2 * np.log(1 - _HELD)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return mean + circle @ np.linalg.cholesky(covariance).T
