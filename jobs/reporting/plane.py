"""Where a mixture's galaxies lie on its first two components."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm

from catalog.models import StoredMixture
from catalog.models.gmm import SERSIC_DIVIDE
from jobs.reporting import charts
from jobs.reporting.model_panels import INGEST_COLOURS
from jobs.reporting.page import Panel
from jobs.reporting.quantities import quantity, subscripted
from jobs.reporting.reading import Drawn
from jobs.reporting.words import listed
from morphology.models.colour import USUAL_CUT
from morphology.models.gaussians import GaussianClasses

Pair = tuple[int, int]  # of scores, counted from 0

_FIRST_TWO = (0, 1)
_MOST_CHARTS = 4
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


def score_plane(model: StoredMixture, drawn: Drawn, staged: Drawn, groups: Sequence[charts.Group]) -> Panel:
    title, dimensions = "The a₁–a₂ plane", model.classes.means.shape[1]
    if "pc2" not in drawn.columns:
        return Panel(title, missing="The run kept one component. Fit again with --components 2 or more.")
    sources = {"u_r": drawn, "sersic_n": drawn, "t_type": staged}
    sources = {column: source for column, source in sources.items() if charts.varies(source[column])}
    agreements = _agreements(model, drawn) if dimensions > 2 and len(groups) > 1 else {}
    pairs = list(dict.fromkeys([_FIRST_TWO, max(agreements, key=agreements.__getitem__, default=_FIRST_TWO)]))
    if len(pairs) + len(sources) > _MOST_CHARTS:
        del sources["sersic_n"]
    sheet = charts.sheet((5.9, 4.2), len(pairs) + len(sources), 2, [g.dot for g in groups], left=0.8, right=0.9)
    for axes, pair, heading in zip(sheet, pairs, ("By class", "By class, where they part best"), strict=False):
        _by_class(axes, marginal(model.classes, pair), drawn, pair, groups)
        axes.set_title(heading)
    caption = (
        "Each galaxy's scores on the first two components (Kelly & McKay's Figures 4 and 11). Crosses are the classes' "
        f"centres, ellipses hold {_HELD:.0%} of each Gaussian at the median noise, and dashed lines are where the most "
        "probable class changes."
    )
    if dimensions == 1:
        caption += " The mixture was fitted on a₁ alone, so it has no ellipses."
    elif agreements:
        shares = [f"{agreements[pair]:.0%} on {listed([subscripted('a', i + 1) for i in pair])}" for pair in pairs]
        caption += (
            f" The mixture has {dimensions} dimensions, so the lines are those of its projection on the two drawn. "
            f"The share of galaxies on their own class's side is {', and '.join(shares)}."
        )
    for axes, (column, source) in zip(sheet[len(pairs) :], sources.items(), strict=True):
        _shaded(axes, source, column, sheet[0].axis())
        if column == "u_r" and model.blue_and_red is not None:
            draw_gaussians(axes, marginal(model.blue_and_red, _FIRST_TWO), [charts.COOL[0], _RED])
            caption += f" By colour, the lines are those of Gaussians fitted to either side of u − r = {USUAL_CUT}."
    caption += drawn.note
    if drawn.note and "t_type" in sources:
        caption += f" Hubble stages are those of {len(staged):,} of the {staged.total:,} that have one."
    missing = "" if "u_r" in sources else f"There are no u − r colours to set against the classes. {INGEST_COLOURS}"
    return Panel(title, [axes], caption, missing)


def marginal(classes: GaussianClasses, pair: Pair) -> GaussianClasses:
    """The classes as seen on those of two scores that they were fitted to."""
    kept = [index for index in pair if index < classes.means.shape[1]]
    covariances = classes.covariances[:, kept][:, :, kept]
    return GaussianClasses(weights=classes.weights, means=classes.means[:, kept], covariances=covariances)


def _agreements(model: StoredMixture, drawn: Drawn) -> dict[Pair, float]:
    """For each pair of scores, the share of galaxies that it alone would put in their class."""
    shares, own = {}, np.array([model.class_names.index(name) for name in drawn["class_name"]])
    for pair in combinations(range(model.classes.means.shape[1]), 2):
        points = np.column_stack([drawn[f"pc{index + 1}"] for index in pair])
        shares[pair] = float(np.mean(marginal(model.classes, pair).log_densities(points).argmax(axis=1) == own))
    return shares


def _by_class(axes: Axes, flat: GaussianClasses, drawn: Drawn, pair: Pair, groups: Sequence[charts.Group]) -> None:
    """The limits take in the galaxies, and the ellipse of every class that is not rare."""
    across, up = (f"pc{index + 1}" for index in pair)
    box = np.array([charts.limits(drawn[across]), charts.limits(drawn[up])])
    for weight, mean, covariance in zip(flat.weights, flat.means, flat.covariances, strict=True):
        if weight >= _RARE and len(mean) == 2:
            points = ellipse_points(mean, 1.1 * covariance)
            box[:, 0], box[:, 1] = np.minimum(box[:, 0], points.min(axis=0)), np.maximum(box[:, 1], points.max(axis=0))
    charts.scatter(axes, drawn, across, up, charts.group_colours(groups), box.ravel())
    draw_gaussians(axes, flat, [group.colour for group in groups])


def _shaded(axes: Axes, drawn: Drawn, column: str, box: Sequence[float]) -> None:
    """Points that are red on the early types' side of the usual divide, and blue on the other."""
    title, middle, shades = _SHADINGS[column]
    low, high = np.nanquantile(drawn[column], [0.01, 0.99])
    norm = TwoSlopeNorm(middle, min(low, middle - 0.1), max(high, middle + 0.1))
    charts.scatter(axes, drawn, "pc1", "pc2", drawn[column], box, cmap=shades, norm=norm)
    charts.colour_bar(axes, axes.collections[0], quantity(column).label).set_yscale("linear")
    axes.set_title(title)


def draw_gaussians(axes: Axes, flat: GaussianClasses, colours: Sequence[str]) -> None:
    """The ellipses and boundaries of classes in two dimensions, or the boundaries of classes in x alone."""
    kept = flat.means.shape[1]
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
