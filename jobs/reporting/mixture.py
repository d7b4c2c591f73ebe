"""The section on a mixture run: Kelly & McKay's figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from sqlalchemy import Connection, Row

from catalog.models.features import read_scores, read_summary
from catalog.models.stored import StoredMixture, load_mixture, rows_of, scores_of
from catalog.schema.models import mixture_candidate, mixture_class
from jobs.reporting import charts, components, gallery, model_panels
from jobs.reporting.page import Listing, Mosaic, Panel, Section, listed
from jobs.reporting.plane import score_plane
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import INGEST_COLOURS, INGEST_SPECTRA, Drawn, draw_classified, unclassified
from morphology.models.colour import USUAL_CUT

_STRUCTURE = ("redshift", "c1", "sersic_n", "a3", "q")
_SPECTRAL = ("log_mass", "velocity_dispersion", "d4000", "h_delta_a", "h_alpha_ew", "log_ssfr", "age_gyr", "eclass")
_SURE = 0.6
_DECISIVE_BIC = 10  # the least range of the axis, so that a trifling difference looks trifling
_DENSITIES = (
    "Gaussian kernel densities with the Sheather-Jones bandwidth, of the galaxies in each most probable class. Each "
    f"has unit area; a class with fewer than {charts.FEWEST_FOR_A_DENSITY} values is drawn as ticks."
)


def mixture_section(connection: Connection, images: gallery.Gallery, run: Row[Any], brief: bool = False) -> Section:
    model, scores = load_mixture(connection, run), scores_of(connection, run)
    typed = {row.class_name: row for row in rows_of(connection, mixture_class, run)}
    types = {name: typed[name].broad_type for name in model.class_names}
    drawn = _read(connection, model, brief)
    groups = charts.class_groups(types, drawn["class_name"])
    labels = [group.label for group in groups]

    classes = model_panels.class_table(connection, run, dict(zip(types, labels, strict=True)))
    panels = [replace(classes, caption=classes.caption + _how_typed(list(typed.values())))]
    if not brief:
        panels += [
            components.eigen_galaxies(connection, model),
            components.component_table(connection, model),
            components.first_profile(model),
            _bic(connection, model, scores),
        ]
    if len(drawn):
        panels.append(score_plane(connection, model, drawn, groups))
    else:
        panels.append(Panel("Galaxies", missing=unclassified(run)))
    if not brief:
        panels.append(components.class_means(model, labels))
    if len(drawn) and not brief:
        panels += [
            _typical_members(images, model, drawn, groups),
            _colour_outliers(images, drawn, groups, list(types.values())),
            _score_densities(drawn, groups),
            _colours(drawn, groups, scores),
            _property_densities(drawn, groups),
        ]
    if not brief:
        panels += [
            model_panels.hubble_types(connection, run, model.class_names, groups),
            model_panels.null_test(connection, run, model.class_names),
        ]
    panels.append(model_panels.provenance(connection, run))
    title = f"Shapelet classes{' in brief' if brief else ''}: run {run.name}"
    return Section(title, _lead(model, scores, brief), panels, model_panels.warnings_of(connection, run))


def _read(connection: Connection, model: StoredMixture, brief: bool) -> Drawn:
    drawn = draw_classified(connection, model.run)
    count = min(len(model.basis.shapes), max(2 if brief else components.MOST_COMPONENTS, model.classes.means.shape[1]))
    scores = read_scores(connection, model.run, range(1, count + 1), drawn["input_id"])
    names = ["u_r", "sersic_n"] if brief else ["u_r", *_STRUCTURE, *_SPECTRAL]
    return replace(drawn, columns=drawn.columns | scores | read_summary(connection, names, drawn["input_id"]))


def _lead(model: StoredMixture, scores: dict[str, float], brief: bool) -> str:
    settings = model.settings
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
    return lead + (f" `morphcat report {model.run.run_id}` shows this run in full." if brief else "")


def _how_typed(classes: Sequence[Row[Any]]) -> str:
    ways = {"labels": "the majority of its visual labels", "sersic_n": "its median Sérsic index"}
    used = [words for way, words in ways.items() if any(row.typed_by == way for row in classes)]
    return f" After the fit, a class is called early or late by {', or else '.join(used)}." if used else ""


def _bic(connection: Connection, model: StoredMixture, scores: dict[str, float]) -> Panel:
    rows, title = rows_of(connection, mixture_candidate, model.run), "Number of classes"
    if len(rows) < 2:
        return Panel(title, missing="Only one number was tried. Without --classes, `morphcat fit gmm` tries several.")
    counts, lowest = [row.classes for row in rows], min(row.bic for row in rows)
    sheet = charts.Sheet(size=(5.0, 2.9), left=0.85)
    (axes,) = sheet.axes
    axes.plot(counts, [row.bic - lowest for row in rows], "o-", color=charts.COOL[0])
    axes.plot(len(model.class_names), 0, "o", markersize=12, fillstyle="none", color="black")
    axes.set(xlabel="Number of classes", ylabel="BIC − lowest BIC", xticks=counts)
    axes.set_ylim(np.array([-0.06, 1.06]) * max(_DECISIVE_BIC, *(row.bic - lowest for row in rows)))
    cells = [[row.classes, row.parameters, row.bic - lowest, row.posterior] for row in rows]
    caption = (
        f"BIC = −2 ln L + parameters × ln N for the best fit of each size, on N = {scores['fit.in_mixture']:,.0f} "
        "galaxies. The lowest, ringed, is kept. BIC counts the Gaussians that the distribution needs, which may be "
        "more than its kinds of galaxy."
    )
    table = Listing(["Classes", "Parameters", "BIC − lowest", "Probability"], cells, decimals=2)
    return Panel(title, [sheet.chart(), table], caption)


def _typical_members(
    images: gallery.Gallery, model: StoredMixture, drawn: Drawn, groups: Sequence[charts.Group]
) -> Panel:
    points = np.column_stack([drawn[f"pc{index + 1}"] for index in range(model.classes.means.shape[1])])
    rows = []
    for group, density in zip(groups, model.classes.log_densities(points).T, strict=True):
        members = np.flatnonzero(group.members)
        chosen = members[np.argsort(-density[members])[: gallery.ROW]]
        notes = [f"p = {probability:.2f}" for probability in drawn["probability"][chosen]]
        rows.append((group.label, images.tiles(drawn["input_id"][chosen], notes)))
    caption = (
        "The members nearest each class's centre, by its own covariance, with their probability of the class (Kelly & "
        f"McKay's Figure 15). {gallery.CAPTION}"
    )
    return Panel("Typical members", [Mosaic(rows)], caption + drawn.note)


def _colour_outliers(
    images: gallery.Gallery, drawn: Drawn, groups: Sequence[charts.Group], types: Sequence[str | None]
) -> Panel:
    title, u_r, rows = "Colour outliers", drawn["u_r"], []
    if not np.isfinite(u_r).any():
        return Panel(title, missing=f"No classified galaxy has a u − r colour. {INGEST_COLOURS}")
    for group, kind in zip(groups, types, strict=True):
        members = np.flatnonzero(group.members & np.isfinite(u_r) & (drawn["probability"] >= _SURE))
        if not len(members):
            continue
        is_red = kind == "early" if kind else np.median(u_r[members]) >= USUAL_CUT
        members = members[(u_r[members] >= USUAL_CUT) != is_red]
        chosen = members[np.argsort(u_r[members] * (1 if is_red else -1))[: gallery.ROW]]
        notes = [f"u − r = {u_r[index]:.2f}\np = {drawn['probability'][index]:.2f}" for index in chosen]
        if notes:
            heading = f"{'Bluest' if is_red else 'Reddest'} of {group.label}"
            rows.append((heading, images.tiles(drawn["input_id"][chosen], notes)))
    what = f"with a probability of {_SURE} or more of their class, and on its unexpected side of u − r = {USUAL_CUT}"
    if not rows:
        return Panel(title, caption=f"There are no galaxies {what}.{drawn.note}")
    caption = f"Galaxies {what}: those that a colour cut would class otherwise (Kelly & McKay's Figure 18)."
    return Panel(title, [Mosaic(rows)], caption + drawn.note)


def _score_densities(drawn: Drawn, groups: Sequence[charts.Group]) -> Panel:
    names = [name for index in range(components.MOST_COMPONENTS) if (name := f"pc{index + 1}") in drawn.columns]
    chart = charts.density_chart([(name, drawn[name]) for name in names], groups)
    return Panel("Scores by class", [chart], f"{_DENSITIES} Compare Kelly & McKay's Figure 12.{drawn.note}")


def _colours(drawn: Drawn, groups: Sequence[charts.Group], scores: dict[str, float]) -> Panel:
    title = "Colour by class"
    if not charts.varies(drawn["u_r"], charts.FEWEST_FOR_A_DENSITY):
        return Panel(title, missing=f"Too few classified galaxies have a u − r colour. {INGEST_COLOURS}")
    keys = [*(group.key for group in groups), Line2D([], [], color="black", linewidth=2, label="Sum")]
    sheet = charts.Sheet(size=(7.0, 3.2), keys=keys)
    (axes,) = sheet.axes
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
    return Panel(title, [sheet.chart()], caption + drawn.note)


def _property_densities(drawn: Drawn, groups: Sequence[charts.Group]) -> Panel:
    title = "Structure and spectra by class"
    shown = [name for name in (*_STRUCTURE, *_SPECTRAL) if charts.varies(quantity(name).drawn(drawn[name]))]
    missing = "" if set(shown) & set(_SPECTRAL) else f"Too few classified galaxies have spectra. {INGEST_SPECTRA}"
    if not shown:
        return Panel(title, missing=missing)
    caption = f"Quantities of galaxy_summary that the mixture was not given (Kelly & McKay's Figure 16). {_DENSITIES}"
    if "h_alpha_ew" in shown:
        caption += " Equivalent widths are negative in emission."
    chart = charts.density_chart([(name, drawn[name]) for name in shown], groups)
    return Panel(title, [chart], caption + drawn.note, missing)
