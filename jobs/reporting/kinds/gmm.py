"""The section on a mixture run: Kelly & McKay's figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.lines import Line2D
from sqlalchemy import Connection, select

from catalog.models.features import read_scores
from catalog.models.samples import look_up
from catalog.schema.models import mixture_score
from jobs.reporting import charts, components, gallery, model_panels
from jobs.reporting.model_panels import INGEST_COLOURS, INGEST_SPECTRA
from jobs.reporting.page import Listing, Mosaic, Panel, Section
from jobs.reporting.plane import score_plane
from jobs.reporting.reading import Drawn, ModelData
from jobs.reporting.words import listed
from morphology.models.colour import USUAL_CUT

TITLE = "Shapelet classes"
ABSENT = "There is no current mixture. `morphcat fit gmm` makes one, or says what it needs."
MOST_IN_BRIEF = 2
_STRUCTURE = ("redshift", "c1", "sersic_n", "a3", "q")
_SPECTRAL = ("log_mass", "velocity_dispersion", "d4000", "h_delta_a", "h_alpha_ew", "log_ssfr", "age_gyr", "eclass")
_SURE = 0.6
_DECISIVE_BIC = 10  # the least range of the axis, so that a trifling difference looks trifling
_DENSITIES = (
    "Gaussian kernel densities with the Sheather-Jones bandwidth, of the galaxies in each most probable class. Each "
    f"has unit area; a class with fewer than {charts.FEWEST_FOR_A_DENSITY} values is drawn as ticks."
)


def section(connection: Connection, data: ModelData, brief: bool = False) -> Section:
    model, drawn = data.model, data.drawn
    count = min(len(model.basis.shapes), max(components.MOST_COMPONENTS, model.classes.means.shape[1]))
    for each in (drawn, data.staged):
        each.columns.update(read_scores(connection, data.run, range(1, count + 1), each["input_id"]))
    if model.noise_shape is not None and len(drawn):  # the stored classes are as they would be with no noise
        query = select(*mixture_score.c["input_id", "noise_level"]).where(mixture_score.c.run_id == data.run.run_id)
        noise = np.nanmedian(look_up(connection, query, drawn["input_id"])["noise_level"]) ** 2 * model.noise_shape
        model = data.model = replace(
            model, classes=replace(model.classes, covariances=model.classes.covariances + noise)
        )

    types = {row.class_name: row.broad_type for row in sorted(data.tables["mixture_class"], key=lambda r: r.position)}
    groups = charts.class_groups(types, drawn["class_name"])
    classes = model_panels.class_table(data, groups, _how_typed(data))
    plane = [score_plane(model, drawn, data.staged, groups)] if len(drawn) else []
    if brief:
        lead = f"{_lead(data)} `morphcat report {data.run.run_id}` shows this run in full."
        return model_panels.model_section(data, f"{TITLE} in brief", lead, [classes, *plane])
    panels = [classes, components.eigen_galaxies(data), components.component_table(data)]
    panels += [components.first_profile(model), _bic(data), *plane, components.class_means(model, groups)]
    if len(drawn):
        panels += [_typical_members(data, groups), _colour_outliers(data, groups, types)]
        panels += [_score_densities(drawn, groups), _colours(data, groups), _property_densities(drawn, groups)]
    panels += [model_panels.hubble_types(data, groups), model_panels.null_test(data, model.class_names)]
    return model_panels.model_section(data, TITLE, _lead(data), panels)


def _lead(data: ModelData) -> str:
    settings, scores = data.model.settings, data.scores
    scaling = "each band scaled to unit flux" if settings.normalisation == "band" else "the bands' colours kept"
    lead = (
        f"A Gaussian mixture on {settings.dimensions} {'principal' if settings.basis == 'pca' else 'independent'} "
        f"components of shapelets to order {settings.order} in {listed(settings.bands or ())}, with {scaling}. "
        f"It was fitted on {scores['fit.galaxies']:,.0f} galaxies"
        f"{f' where {settings.where}' if settings.where else ''}, leaving out {scores['fit.left_out']:,.0f} for a flag "
        f"or a missing measurement. The clip on outliers kept {scores['fit.clipped']:,.0f} from shaping the "
        f"components. Of those fitted, {scores['fit.share_above_0.9']:.0%} have a probability of 0.9 or more of their "
        "class."
    )
    if "labels.accuracy" in scores:
        lead += (
            f" Taken as early or late, the classes agree with {scores['labels.accuracy']:.1%} of "
            f"{scores['labels.galaxies']:,.0f} visual types (balanced, {scores['labels.balanced_accuracy']:.1%}; "
            f"always guessing the commoner gives {scores['labels.majority_baseline']:.1%}). The fit saw no labels, but "
            "the same labels then named its classes."
        )
    return lead


def _how_typed(data: ModelData) -> str:
    ways = {"labels": "the majority of its visual labels", "sersic_n": "its median Sérsic index"}
    used = [words for way, words in ways.items() if any(row.typed_by == way for row in data.tables["mixture_class"])]
    return f" After the fit, a class is called early or late by {', or else '.join(used)}." if used else ""


def _bic(data: ModelData) -> Panel:
    rows, title = data.tables["mixture_candidate"], "Number of classes"
    if len(rows) < 2:
        return Panel(title, missing="Only one number was tried. Without --classes, `morphcat fit gmm` tries several.")
    lowest = min(row.bic for row in rows)
    cells = [[row.classes, row.parameters, row.bic - lowest, row.posterior] for row in rows]
    counts, _, excess, _ = zip(*cells, strict=True)
    (axes,) = charts.sheet((5.0, 2.9), left=0.85)
    axes.plot(counts, excess, "o-", color=charts.COOL[0])
    axes.plot(len(data.model.class_names), 0, "o", markersize=12, fillstyle="none", color="black")
    axes.set(xlabel="Number of classes", ylabel="BIC − lowest BIC", xticks=counts)
    axes.set_ylim(np.array([-0.06, 1.06]) * max(_DECISIVE_BIC, *excess))
    caption = (
        f"BIC = −2 ln L + parameters × ln N for the best fit of each size, on N = {data.scores['fit.in_mixture']:,.0f}"
        " galaxies. The lowest, ringed, is kept. BIC counts the Gaussians that the distribution needs, which may be "
        "more than its kinds of galaxy."
    )
    table = Listing(["Classes", "Parameters", "BIC − lowest", "Probability"], cells, decimals=2)
    return Panel(title, [axes, table], caption)


def _typical_members(data: ModelData, groups: Sequence[charts.Group]) -> Panel:
    drawn, classes, rows = data.drawn, data.model.classes, []
    points = np.column_stack([drawn[f"pc{index + 1}"] for index in range(classes.means.shape[1])])
    for group, density in zip(groups, classes.log_densities(points).T, strict=True):
        rows.append((group.label, data.gallery.tiles(drawn.lowest(-density, group.members), "p = {probability:.2f}")))
    caption = (
        "The members nearest each class's centre, by its own covariance, with their probability of the class (Kelly & "
        f"McKay's Figure 15). {gallery.CAPTION}"
    )
    return Panel("Typical members", [Mosaic(rows)], caption + drawn.note)


def _colour_outliers(data: ModelData, groups: Sequence[charts.Group], types: dict[str, str | None]) -> Panel:
    title, drawn, u_r, rows = "Colour outliers", data.drawn, data.drawn["u_r"], []
    if not np.isfinite(u_r).any():
        return Panel(title, missing=f"No classified galaxy has a u − r colour. {INGEST_COLOURS}")
    for group in groups:
        if not (sure := group.members & np.isfinite(u_r) & (drawn["probability"] >= _SURE)).any():
            continue
        is_red = types[group.name] == "early" if types[group.name] else np.median(u_r[sure]) >= USUAL_CUT
        if chosen := drawn.lowest(u_r if is_red else -u_r, sure & ((u_r >= USUAL_CUT) != is_red)):
            tiles = data.gallery.tiles(chosen, "u − r = {u_r:.2f}\np = {probability:.2f}")
            rows.append((f"{'Bluest' if is_red else 'Reddest'} of {group.label}", tiles))
    what = f"with a probability of {_SURE} or more of their class, and on its unexpected side of u − r = {USUAL_CUT}"
    if not rows:
        return Panel(title, caption=f"There are no galaxies {what}.{drawn.note}")
    caption = f"Galaxies {what}: those that a colour cut would class otherwise (Kelly & McKay's Figure 18)."
    return Panel(title, [Mosaic(rows)], caption + drawn.note)


def _score_densities(drawn: Drawn, groups: Sequence[charts.Group]) -> Panel:
    names = [name for index in range(components.MOST_COMPONENTS) if (name := f"pc{index + 1}") in drawn.columns]
    chart = charts.density_chart([(name, drawn[name]) for name in names], groups)
    return Panel("Scores by class", [chart], f"{_DENSITIES} Compare Kelly & McKay's Figure 12.{drawn.note}")


def _colours(data: ModelData, groups: Sequence[charts.Group]) -> Panel:
    title, drawn, scores = "Colour by class", data.drawn, data.scores
    if not charts.varies(drawn["u_r"], charts.FEWEST_FOR_A_DENSITY):
        return Panel(title, missing=f"Too few classified galaxies have a u − r colour. {INGEST_COLOURS}")
    keys = [*(group.key for group in groups), Line2D([], [], color="black", linewidth=2, label="Sum")]
    (axes,) = charts.sheet((7.0, 3.2), keys=keys)
    charts.densities(axes, "u_r", drawn["u_r"], groups, weighted=True)
    axes.axvline(USUAL_CUT, color=charts.GREY, linewidth=1)
    caption = (
        "Each class's kernel density, weighted by its share (Kelly & McKay's Figure 17). The solid vertical line is "
        f"the usual cut at {USUAL_CUT}."
    )
    if "colour.best_cut" in scores:
        axes.axvline(scores["colour.best_cut"], color=charts.GREY, linewidth=1, linestyle="--")
        caption += (
            f" It sorts {scores['colour.usual_cut_accuracy']:.0%} of galaxies into their class's early or late type; "
            f"the best cut (dashed), at {scores['colour.best_cut']:.2f}, sorts "
            f"{scores['colour.best_cut_accuracy']:.0%}."
        )
    return Panel(title, [axes], caption + drawn.note)


def _property_densities(drawn: Drawn, groups: Sequence[charts.Group]) -> Panel:
    title, shown = "Structure and spectra by class", charts.varying(drawn, (*_STRUCTURE, *_SPECTRAL))
    missing = "" if set(shown) & set(_SPECTRAL) else f"Too few classified galaxies have spectra. {INGEST_SPECTRA}"
    if not shown:
        return Panel(title, missing=missing)
    caption = f"Quantities of galaxy_summary that the mixture was not given (Kelly & McKay's Figure 16). {_DENSITIES}"
    if "h_alpha_ew" in shown:
        caption += " Equivalent widths are negative in emission."
    return Panel(title, [charts.density_chart(list(shown.items()), groups)], caption + drawn.note, missing)
