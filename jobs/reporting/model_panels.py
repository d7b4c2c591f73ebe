"""Panels that both kinds of model have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from sqlalchemy import Connection, Row

from catalog.models.labels import STAGES
from catalog.models.stored import rows_of
from catalog.runs import needed_runs
from catalog.schema import models as tables
from jobs.modelling.describing import EARLY_LATE
from jobs.modelling.showing import run_warnings, select_rows
from jobs.reporting import charts
from jobs.reporting.page import Chart, Listing, Panel, minus, with_error
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import refresh
from morphology.models.null_test import FEWEST_MEMBERS, PREDICTOR_SETS, WORRYING_AUC

_STAGE_NAMES = {-5: "E", -2: "S0", 1: "Sa", 3: "Sb", 5: "Sc", 7: "Sd", 10: "Im"}
_PROPERTIES = ("u_r", "sersic_n", "c1", "t_type", "log_mass", "velocity_dispersion", "d4000")
_MOST_LABELS = 40


def warnings_of(connection: Connection, run: Row[Any]) -> list[str]:
    (model,) = rows_of(connection, tables.model, run)
    imported = (
        "This run was fitted in another catalog. Its scores, mean properties, visual types, trend lines and null test "
        "describe the galaxies there; counts of classes, points, densities and pictures are this catalog's."
    )
    return [imported] * model.imported + run_warnings(connection, run)


def class_table(connection: Connection, run: Row[Any], labels: dict[str, str]) -> Panel:
    """``labels`` gives each class's heading, by its name."""
    query = "SELECT class_name, count(*) AS galaxies FROM classes WHERE run_id = :run GROUP BY 1"
    members = {row["class_name"]: row["galaxies"] for row in select_rows(connection, query, run=run.run_id)}
    means = {(row.class_name, row.property): row for row in rows_of(connection, tables.class_property, run)}
    shown = [column for column in _PROPERTIES if any((name, column) in means for name in labels)]
    rows = []
    for name, label in labels.items():
        found = (means.get((name, column)) for column in shown)
        values = [row and with_error(row.mean, row.stddev) for row in found]
        rows.append([label, members.get(name, 0), 100 * members.get(name, 0) / max(sum(members.values()), 1), *values])
    headings = ["Class", "Galaxies", "Share [%]", *(quantity(column).label for column in shown)]
    caption = (
        "Galaxies are counted in their most probable class. Properties are the mean ± the standard deviation when "
        "the run was last fitted, with each galaxy that has a value weighted by its probability of the class."
    )
    return Panel("Classes", [Listing(headings, rows)], caption)


def hubble_types(connection: Connection, run: Row[Any], names: Sequence[str], groups: Sequence[charts.Group]) -> Panel:
    blocks: list[Chart | Listing] = []
    stages = [row for row in rows_of(connection, tables.class_stage, run) if STAGES[0] <= row.t_type < STAGES[1]]
    if stages:
        blocks.append(_stage_chart(stages, names, groups))
    by_label: dict[tuple[str, str], dict[str, int]] = {}
    for row in rows_of(connection, tables.class_label, run):
        by_label.setdefault((row.source, row.label), {})[row.class_name] = row.galaxies
    commonest = sorted(by_label, key=lambda key: -sum(by_label[key].values()))[:_MOST_LABELS]
    if commonest:
        rows = [[*key, *(by_label[key].get(name, 0) for name in names)] for key in sorted(commonest)]
        blocks.append(Listing(["Source", "Label", *(group.label for group in groups)], rows))
    caption = (
        "Galaxies in each most probable class against their visual types, as the catalog had them when the run was "
        "last fitted (Kelly & McKay's Figure 13)."
    )
    if run.kind == "lda":
        caption += " These include the galaxies that it was trained on: the confusion matrix is the fair test."
    if len(commonest) < len(by_label):
        caption += f" Only the {_MOST_LABELS} commonest labels are listed."
    missing = (
        "No classified galaxy had a Hubble stage. Add a table with a t_type column by "
        f"`morphcat ingest labels TABLE --source NAME`. {refresh(run)}"
    )
    return Panel("Classes against Hubble type", blocks, caption if blocks else "", "" if stages else missing)


def _stage_chart(rows: Sequence[Row[Any]], names: Sequence[str], groups: Sequence[charts.Group]) -> Chart:
    stages = np.arange(min(row.t_type for row in rows), max(row.t_type for row in rows) + 1)
    counts = np.zeros((len(names), len(stages)))
    for row in rows:
        counts[names.index(row.class_name), row.t_type - stages[0]] = row.galaxies
    sheet = charts.Sheet(
        2, size=(5.9, 3.0), left=0.8, bottom=0.65, keys=[Patch(color=g.colour, label=g.label) for g in groups]
    )
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    for axes, heights, label in zip(sheet.axes, (counts, shares), ("Galaxies", "Share of the stage"), strict=True):
        for group, height, top in zip(groups, heights, heights.cumsum(axis=0), strict=True):
            has = height > 0
            axes.bar(stages[has], height[has], bottom=(top - height)[has], color=group.colour)
        axes.set_xticks(stages, [minus(f"{stage}\n{_STAGE_NAMES.get(stage, '')}") for stage in stages])
        axes.set(xlabel=quantity("t_type").label, ylabel=label, ylim=(0, 1.03 * heights.sum(axis=0).max()))
    sheet.axes[0].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    return sheet.chart()


def null_test(connection: Connection, run: Row[Any], names: Sequence[str] = ()) -> Panel:
    """``names`` are the classes that were also tested one by one."""
    rows = rows_of(connection, tables.null_score, run)
    targets = [target for target in (EARLY_LATE, *names) if any(row.target == target for row in rows)]
    if not targets:
        missing = (
            f"The test needs {FEWEST_MEMBERS} galaxies in a class and as many outside it, with a redshift, seeing or "
            f"S/N that varies. Add galaxies or redshifts. {refresh(run)}"
        )
        return Panel("Null test", missing=missing)
    predictors = [joined for each in PREDICTOR_SETS if (joined := "+".join(each)) in {row.predictors for row in rows}]
    colours = (*charts.COOL[:3], *charts.WARM[1:3])
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=name.replace("+", " + ").replace("snr", "S/N"))
        for name, colour, marker in zip(predictors, colours, "os^Dv", strict=False)
    ]
    sheet = charts.Sheet(size=(min(11.8, max(7.0, 1.5 * len(targets))), 3.0), keys=keys)
    (axes,) = sheet.axes
    for index, (name, key) in enumerate(zip(predictors, keys, strict=True)):
        own = [row for row in rows if row.predictors == name and row.target in targets]
        x = [targets.index(row.target) + 0.13 * (index - (len(predictors) - 1) / 2) for row in own]
        auc, error = [row.auc for row in own], [row.auc_error for row in own]
        axes.errorbar(x, auc, error, color=key.get_color(), marker=key.get_marker(), linestyle="", markersize=5)
    axes.axhline(0.5, color="black", linewidth=0.8)
    axes.axhline(WORRYING_AUC, color=charts.GREY, linewidth=0.8, linestyle=":")
    axes.set_xticks(range(len(targets)), ["early or late" if t == EARLY_LATE else f"{t} or not" for t in targets])
    lowest = min(0.4, *(row.auc - row.auc_error - 0.02 for row in rows))
    axes.set(xlim=(-0.5, len(targets) - 0.5), ylim=(lowest, 1), ylabel="Out-of-fold AUC", xlabel="What is predicted")
    caption = (
        "How well the conditions of observation alone predict the classes, as the area under the ROC curve. The solid "
        f"line is no skill, and bars are ±1 standard deviation of a predictor without skill. A point well "
        f"above {WORRYING_AUC} (dotted) means that a class partly follows the sample's selection or its seeing. "
        "S/N also depends on a galaxy's own surface brightness, so some skill is expected of it. "
        "Cross-validation can put a predictor without skill below 0.5."
    )
    missing = f"Too few galaxies have a redshift for it to be tested. Ingest redshifts. {refresh(run)}"
    return Panel("Null test", [sheet.chart()], caption, "" if "redshift" in predictors else missing)


def provenance(connection: Connection, *runs: Row[Any]) -> Panel:
    records, details = [], []
    for run in runs:
        needs = ", ".join(needed.name for needed in needed_runs(connection, run))
        records.append([run.name, run.kind, run.is_current, run.created_at, run.algorithm_version, run.seed, needs])
        settings = select_rows(connection, "SELECT * FROM run_settings(:run) ORDER BY 1", run=run.name)
        details.append(Listing.of(settings, f"Every setting and library version of {run.name}", folded=True))
        scores = [[row.topic, row.name, row.value] for row in rows_of(connection, tables.run_score, run)]
        details.append(Listing(["topic", "name", "value"], scores, f"Every score of {run.name}", folded=True))
    headings = ["Run", "Kind", "Shown by the views", "Made", "Algorithm", "Seed", "Made from"]
    return Panel("Provenance", [Listing(headings, records), *details])
