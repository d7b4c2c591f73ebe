"""The section on a discriminant run: Ferrari et al.'s figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from catalog.models.stored import StoredDiscriminant, load_discriminant, rows_of, scores_of
from catalog.schema import models as tables
from jobs.modelling.showing import select_rows
from jobs.reporting import charts, gallery, model_panels
from jobs.reporting.index_trends import index_trends
from jobs.reporting.page import Listing, Mosaic, Panel, Section, listed, minus, number
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import Drawn, draw, draw_classified, unclassified

_TYPES: dict[str, str | None] = {"early": "early", "late": "late"}
_MOST_FEATURES = 20
_SCORES = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "majority_baseline": "Accuracy of always guessing the commoner",
    **{f"{score.lower()}_{kind}": f"{score}, {kind}" for kind in _TYPES for score in ("Precision", "Recall", "F1")},
}
_TRAINING = "SELECT input_id, visual_type, features FROM training_row WHERE run_id = :run"
_MISTAKES = """
    SELECT input_id, out_of_fold_m_index FROM classes JOIN training_row USING (run_id, input_id)
    WHERE run_id = :run AND visual_type = :type AND out_of_fold_class <> visual_type
    ORDER BY abs(out_of_fold_m_index) DESC, input_id LIMIT :most
"""


def discriminant_section(connection: Connection, images: gallery.Gallery, run: Row[Any]) -> Section:
    model, scores = load_discriminant(connection, run), scores_of(connection, run)
    drawn = draw_classified(connection, run)
    groups = charts.class_groups(_TYPES, drawn["class_name"])
    features = sorted(rows_of(connection, tables.lda_feature, run), key=lambda row: -row.mic)
    panels = [
        model_panels.class_table(connection, run, {name: name for name in _TYPES}),
        _ranking(model, features),
        _feature_densities(connection, run, features[:10]),
        _confusion(connection, model),
    ]
    if len(drawn):
        panels += [
            _sequence(images, drawn),
            _mistakes(connection, images, run),
            *index_trends(connection, model, drawn),
        ]
    else:
        panels.append(Panel("Galaxies", missing=unclassified(run)))
    panels += [
        model_panels.hubble_types(connection, run, list(_TYPES), groups),
        model_panels.null_test(connection, run),
        model_panels.provenance(connection, run),
    ]
    where = f" where {model.settings.where}" if model.settings.where else ""
    lead = (
        f"A linear discriminant on {listed([_named(row) for row in features if row.weight])}, trained on "
        f"{scores['fit.early']:,.0f} early and {scores['fit.late']:,.0f} late types from the source "
        f"“{model.settings.labels}”{where}. Out of fold, its balanced accuracy is "
        f"{scores['validation.balanced_accuracy']:.1%}. The morphometric index Mᵢ is a galaxy's distance from the "
        "dividing plane, negative for early types."
    )
    return Section(f"Morphometric index: run {run.name}", lead, panels, model_panels.warnings_of(connection, run))


def _named(feature: Row[Any]) -> str:
    return quantity(feature.feature).name + (f" ({feature.band})" if feature.band else "")


def _ranking(model: StoredDiscriminant, features: Sequence[Row[Any]]) -> Panel:
    shown, norm = features[:_MOST_FEATURES], float(np.linalg.norm(model.discriminant.weights))
    names = [_named(feature) for feature in shown]
    left = 0.3 + 0.075 * max(map(len, names))
    sheet = charts.Sheet(size=(left + 3.4, 1.0 + 0.27 * len(shown)), left=left)
    (axes,) = sheet.axes
    axes.barh(range(len(shown)), [row.mic for row in shown], color=[charts.COOL[0 if r.weight else 2] for r in shown])
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel="MIC with the visual type", xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6))
    rows = [[_named(row), row.mic, row.weight / norm, row.mean_early, row.mean_late] for row in shown]
    table = Listing(["Feature", "MIC", "Weight in Mᵢ", "Mean, early", "Mean, late"], rows)
    caption = (
        "The maximal information coefficient of each feature with the visual type: 1 if the feature alone fixes the "
        "type. It stays above 0 by chance in a small sample, and below 1 if the types are unequal in number. Mᵢ is "
        f"{number(model.discriminant.intercept / norm, 4)} plus the sum of weight × feature, with features in their "
        "own units, so the weights are no measure of importance."
    )
    if any(not row.weight for row in shown):
        caption += " Pale bars are features that selection left out."
    if len(shown) < len(features):
        caption += f" These are the best {len(shown)} of {len(features)}; the table lda_feature has them all."
    return Panel("Features by MIC", [sheet.chart(), table], caption)


def _feature_densities(connection: Connection, run: Row[Any], features: Sequence[Row[Any]]) -> Panel:
    title, taught = "Features by visual type", draw(connection, _TRAINING, run=run.run_id)
    if not len(taught):
        return Panel(title, missing="The run was trained in another catalog, where its training galaxies remain.")
    groups = [replace(g, label=f"Labelled {g.label}") for g in charts.class_groups(_TYPES, taught["visual_type"])]
    columns = [(row.feature, taught["features"][:, row.position - 1]) for row in features]
    chart = charts.density_chart(columns, groups, [row.band or "" for row in features])
    caption = "Kernel densities of the training galaxies, each of unit area, in order of MIC and headed by their band."
    return Panel(title, [chart], caption + taught.note)


def _confusion(connection: Connection, model: StoredDiscriminant) -> Panel:
    cells = {(r.visual_type, r.class_name): r.galaxies for r in rows_of(connection, tables.lda_confusion, model.run)}
    counts = np.array([[cells.get((visual, given), 0) for given in _TYPES] for visual in _TYPES])
    sheet = charts.Sheet(size=(3.3, 2.9), left=0.8)
    charts.count_grid(sheet.axes[0], counts, list(_TYPES), list(_TYPES))
    sheet.axes[0].set(xlabel="Class, out of fold", ylabel="Visual type")
    found = {row.name: row for row in rows_of(connection, tables.run_score, model.run) if row.topic == "validation"}
    rows = [[words, found[name].value, found[name].spread] for name, words in _SCORES.items()]
    caption = (
        f"Each galaxy is classed by a discriminant that never saw it, in {model.settings.folds}-fold cross-validation. "
        "The matrix is the first split, with each cell's share of its row. Scores are over "
        f"{model.settings.splits} seeded splits of the same galaxies, so their scatter is not the error from the "
        "sample's size."
    )
    return Panel("Confusion matrix", [sheet.chart(), Listing(["Score", "Mean", "Scatter"], rows, decimals=3)], caption)


def _sequence(images: gallery.Gallery, drawn: Drawn) -> Panel:
    places = ((np.arange(gallery.ROW) + 0.5) / gallery.ROW * len(drawn)).astype(int)
    chosen = np.argsort(drawn["m_index"])[np.unique(places)]
    tiles = images.tiles(drawn["input_id"][chosen], [minus(f"Mᵢ = {m:+.3f}") for m in drawn["m_index"][chosen]])
    caption = f"Galaxies at evenly spaced ranks of Mᵢ, from early to late. {gallery.CAPTION}"
    return Panel("Galaxies along Mᵢ", [Mosaic([("", tiles)])], caption + drawn.note)


def _mistakes(connection: Connection, images: gallery.Gallery, run: Row[Any]) -> Panel:
    title, rows = "Where it disagrees with the labels", []
    for kind in _TYPES:
        if found := select_rows(connection, _MISTAKES, run=run.run_id, type=kind, most=gallery.ROW):
            notes = [minus(f"Mᵢ = {row['out_of_fold_m_index']:+.3f}") for row in found]
            rows.append((f"Labelled {kind}", images.tiles([row["input_id"] for row in found], notes)))
    if not rows:
        return Panel(title, caption="None of this catalog's galaxies was classed against its label, out of fold.")
    return Panel(title, [Mosaic(rows)], "The training galaxies farthest on the wrong side of Mᵢ = 0, out of fold.")
