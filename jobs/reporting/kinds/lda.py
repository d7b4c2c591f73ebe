"""The section on a discriminant run: Ferrari et al.'s figures."""

from collections.abc import Sequence
from dataclasses import replace
from shlex import quote
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from catalog.models.describing import read_conditions
from catalog.models.labels import read_stages, read_types
from jobs.modelling.showing import select_rows
from jobs.reporting import charts, gallery, index_trends, model_panels
from jobs.reporting.page import Listing, Mosaic, Panel, Section
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import Drawn, ModelData, cross_table, draw
from jobs.reporting.words import listed, number
from morphology.models.discriminant import Discriminant

TITLE = "Morphometric index"
ABSENT = (
    "There is no current discriminant. Once the galaxies are measured, `morphcat fit lda` trains one on their visual "
    "labels, which come with `morphcat ingest sdss` or from `morphcat ingest labels TABLE --source NAME`."
)
MOST_IN_BRIEF = 0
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
    SELECT galaxy_id, out_of_fold_m_index FROM classes JOIN training_row USING (run_id, input_id)
    WHERE run_id = :run AND visual_type = :type AND out_of_fold_class <> visual_type
    ORDER BY abs(out_of_fold_m_index) DESC, input_id LIMIT :most
"""


def section(connection: Connection, data: ModelData) -> Section:
    run, model, scores, drawn = data.run, data.model, data.scores, data.drawn
    data.staged.columns["t_type"] = read_stages(connection, model.settings.labels, data.staged["input_id"])
    for needed in (needed for needed in data.needs if needed.kind == "morphometry"):
        bands = [model.stand_ins.get(band, band) for band in model.bands]
        drawn.columns["snr"] = read_conditions(connection, needed, bands, drawn["input_id"], drawn["redshift"])["snr"]
    wrong = {kind: select_rows(connection, _MISTAKES, run=run.run_id, type=kind, most=gallery.ROW) for kind in _TYPES}
    taught = draw(connection, _TRAINING, run=run.run_id)
    now = read_types(connection, model.settings.labels, taught["input_id"], model.settings.early, model.settings.late)
    if changed := np.count_nonzero(now != (taught["visual_type"] == "late")):
        data.warnings.append(
            f"{changed:,} of {len(taught):,} training galaxies have since been relabelled, replaced or removed. The "
            "features by type, confusion matrix and scores describe the fit, and so the labels as they were then. "
            f"`morphcat fit {run.kind} --like {quote(run.name)}` trains on today's."
        )

    groups = charts.class_groups(_TYPES, drawn["class_name"])
    features = sorted(data.tables["lda_feature"], key=lambda row: -row.mic)
    panels = [model_panels.class_table(data, groups), _ranking(model.discriminant, features)]
    panels += [_feature_densities(taught, features[:10]), _confusion(data)]
    if len(drawn):
        panels += [_sequence(data), _mistakes(data, wrong)]
        panels += [index_trends.against_stage(data), index_trends.against_snr(data), index_trends.against_spectra(data)]
    unfair = " These include the galaxies that it was trained on: the confusion matrix is the fair test."
    panels += [model_panels.hubble_types(data, groups, unfair), model_panels.null_test(data)]
    where = f" where {model.settings.where}" if model.settings.where else ""
    source = f"from “{model.settings.labels}”" if model.settings.labels else "as galaxy_summary showed them"
    lead = (
        f"A linear discriminant on {listed([_named(row) for row in features if row.weight])}, trained on "
        f"{scores['fit.early']:,.0f} early and {scores['fit.late']:,.0f} late types "
        f"{source}{where}. Out of fold, its balanced accuracy is "
        f"{scores['validation.balanced_accuracy']:.1%}. The morphometric index Mᵢ is a galaxy's distance from the "
        "dividing plane, negative for early types."
    )
    return model_panels.model_section(data, TITLE, lead, panels)


def _named(feature: Row[Any]) -> str:
    return quantity(feature.feature).name + (f" ({feature.band})" if feature.band else "")


def _ranking(plane: Discriminant, features: Sequence[Row[Any]]) -> Panel:
    shown, norm = features[:_MOST_FEATURES], float(np.linalg.norm(plane.weights))
    names = [_named(feature) for feature in shown]
    left = 0.3 + 0.075 * max(map(len, names))
    (axes,) = charts.sheet((left + 3.4, 1.0 + 0.27 * len(shown)), left=left)
    axes.barh(range(len(shown)), [row.mic for row in shown], color=[charts.COOL[0 if r.weight else 2] for r in shown])
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel="MIC with the visual type", xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6))
    rows = [[_named(row), row.mic, row.weight / norm, row.mean_early, row.mean_late] for row in shown]
    table = Listing(["Feature", "MIC", "Weight in Mᵢ", "Mean, early", "Mean, late"], rows)
    caption = (
        "The maximal information coefficient of each feature with the visual type: 1 if the feature alone fixes the "
        "type. It stays above 0 by chance in a small sample, and below 1 if the types are unequal in number. Mᵢ is "
        f"{number(plane.intercept / norm, 4)} plus the sum of weight × feature, with features in their "
        "own units, so the weights are no measure of importance."
    )
    if any(not row.weight for row in shown):
        caption += " Pale bars are features that selection left out."
    if len(shown) < len(features):
        caption += f" These are the best {len(shown)} of {len(features)}; the table lda_feature has them all."
    return Panel("Features by MIC", [axes, table], caption)


def _feature_densities(taught: Drawn, features: Sequence[Row[Any]]) -> Panel:
    title = "Features by visual type"
    if not len(taught):
        return Panel(title, missing="The run was trained in another catalog, where its training galaxies remain.")
    groups = [replace(g, label=f"Labelled {g.label}") for g in charts.class_groups(_TYPES, taught["visual_type"])]
    columns = [(row.feature, taught["features"][:, row.position - 1]) for row in features]
    chart = charts.density_chart(columns, groups, [row.band or "" for row in features])
    caption = "Kernel densities of the training galaxies, each of unit area, in order of MIC and headed by their band."
    return Panel(title, [chart], caption + taught.note)


def _confusion(data: ModelData) -> Panel:
    cells = [(row.visual_type, row.class_name, row.galaxies) for row in data.tables["lda_confusion"]]
    settings, types = data.model.settings, list(_TYPES)
    axes = charts.count_grid(cross_table(cells, types, types), types, types, "Visual type", "Class, out of fold")
    found = {row.name: row for row in data.tables["run_score"] if row.topic == "validation"}
    rows = [[words, found[name].value, found[name].spread] for name, words in _SCORES.items()]
    caption = (
        f"Each galaxy is classed by a discriminant that never saw it, in {settings.folds}-fold cross-validation. "
        "The matrix is the first split, with each cell's share of its row. Scores are over "
        f"{settings.splits} seeded splits of the same galaxies, so their scatter is not the error from the "
        "sample's size."
    )
    return Panel("Confusion matrix", [axes, Listing(["Score", "Mean", "Scatter"], rows, decimals=3)], caption)


def _sequence(data: ModelData) -> Panel:
    drawn = data.drawn
    places = ((np.arange(gallery.ROW) + 0.5) / gallery.ROW * len(drawn)).astype(int)
    tiles = data.gallery.tiles(drawn.rows(np.argsort(drawn["m_index"])[places]), "Mᵢ = {m_index:+.3f}")
    caption = f"Galaxies at evenly spaced ranks of Mᵢ, from early to late. {gallery.CAPTION}"
    return Panel("Galaxies along Mᵢ", [Mosaic([("", tiles)])], caption + drawn.note)


def _mistakes(data: ModelData, wrong: dict[str, list[dict[str, Any]]]) -> Panel:
    title, note = "Where it disagrees with the labels", "Mᵢ = {out_of_fold_m_index:+.3f}"
    rows = [(f"Labelled {kind}", data.gallery.tiles(found, note)) for kind, found in wrong.items() if found]
    if not rows:
        return Panel(title, caption="None of this catalog's galaxies was classed against its label, out of fold.")
    return Panel(title, [Mosaic(rows)], "The training galaxies farthest on the wrong side of Mᵢ = 0, out of fold.")
