"""Panels that every kind of model has."""

from collections import Counter
from collections.abc import Sequence
from shlex import quote

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from catalog.models.base import SHIPPED
from catalog.models.describing import EARLY_LATE
from catalog.models.labels import STAGES
from jobs.reporting import charts
from jobs.reporting.page import Listing, Panel, Section
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import ModelData, RunData, cross_table
from jobs.reporting.words import minus, with_error
from morphology.models.null_test import FEWEST_MEMBERS, PREDICTOR_SETS, WORRYING_AUC

INGEST_SPECTRA = "Add spectra with `morphcat ingest spectra TABLE --source NAME`; `morphcat ingest sdss` brings SDSS's."
INGEST_COLOURS = "They need images in u and r with zero points, or `morphcat ingest sdss`."
INGEST_STAGES = "Add a table with a t_type column by `morphcat ingest labels TABLE --source NAME`."
_STAGE_NAMES = {-5: "E", -2: "S0", 1: "Sa", 3: "Sb", 5: "Sc", 7: "Sd", 10: "Im"}
_PROPERTIES = ("u_r", "sersic_n", "c1", "t_type", "log_mass", "velocity_dispersion", "d4000")
_MOST_LABELS = 40


def model_section(data: ModelData, title: str, lead: str, panels: list[Panel]) -> Section:
    """A kind's own panels, and then the run's provenance."""
    imported = (
        "This run was fitted in another catalog. Its scores, mean properties, visual types, trend lines and null test "
        "describe the galaxies there; counts of classes, points, densities and pictures are this catalog's."
    )
    if not data.members:
        way = f"Run `morphcat classify {quote(data.run.name)}`."
        panels = [*panels, Panel("Galaxies", missing=f"The run has classified none of this catalog's galaxies. {way}")]
    warnings = [imported] * data.tables["model"][0].imported + data.warnings
    return Section(f"{title}: run {data.run.name}", lead, [*panels, provenance(data)], warnings)


def refresh(data: RunData) -> str:
    """The sentence that tells how to set a model against data that came after it."""
    if data.tables["model"][0].fingerprint.startswith(SHIPPED):
        return f"Then `morphcat classify {data.run.kind}` counts them."
    return f"Then `morphcat fit {data.run.kind} --like {quote(data.run.name)}` counts them."


def class_table(data: ModelData, groups: Sequence[charts.Group], remark: str = "") -> Panel:
    means = {(row.class_name, row.property): with_error(row.mean, row.stddev) for row in data.tables["class_property"]}
    shown = [column for column in _PROPERTIES if any((group.name, column) in means for group in groups)]
    rows, total = [], max(sum(data.members.values()), 1)
    for group in groups:
        count = data.members.get(group.name, 0)
        rows.append([group.label, count, 100 * count / total, *(means.get((group.name, column)) for column in shown)])
    headings = ["Class", "Galaxies", "Share [%]", *(quantity(column).label for column in shown)]
    caption = (
        "Galaxies are counted in their most probable class. Properties are the mean ± the standard deviation, "
        "with each galaxy that has a value weighted by its probability of the class."
    )
    return Panel("Classes", [Listing(headings, rows)], caption + remark)


def hubble_types(data: ModelData, groups: Sequence[charts.Group], remark: str = "") -> Panel:
    low, high = STAGES
    stages = [(r.class_name, r.t_type, r.galaxies) for r in data.tables["class_stage"] if low <= r.t_type < high]
    blocks: list[Axes | Listing] = [_stage_chart(stages, groups)] if stages else []
    cells = [((row.source, row.label), row.class_name, row.galaxies) for row in data.tables["class_label"]]
    totals = sum((Counter({label: count}) for label, _, count in cells), Counter())
    if commonest := sorted(label for label, _ in totals.most_common(_MOST_LABELS)):
        counts = cross_table(cells, commonest, [group.name for group in groups]).tolist()
        rows = [[*label, *own] for label, own in zip(commonest, counts, strict=True)]
        blocks.append(Listing(["Source", "Label", *(group.label for group in groups)], rows))
    caption = "Galaxies in each most probable class against their visual types (Kelly & McKay's Figure 13)." + remark
    if len(commonest) < len(totals):
        caption += f" Only the {_MOST_LABELS} commonest labels are listed."
    missing = f"No classified galaxy has a Hubble stage. {INGEST_STAGES}"
    return Panel("Classes against Hubble type", blocks, caption if blocks else "", "" if stages else missing)


def _stage_chart(cells: Sequence[tuple[str, int, int]], groups: Sequence[charts.Group]) -> Axes:
    stages = np.arange(min(cell[1] for cell in cells), max(cell[1] for cell in cells) + 1)
    counts = cross_table(cells, [group.name for group in groups], stages.tolist())
    keys = [Patch(color=group.colour, label=group.label) for group in groups]
    sheet = charts.sheet((5.9, 3.0), 2, keys=keys, left=0.8, bottom=0.65)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    for axes, heights, label in zip(sheet, (counts, shares), ("Galaxies", "Share of the stage"), strict=True):
        for group, height, top in zip(groups, heights, heights.cumsum(axis=0), strict=True):
            has = height > 0
            axes.bar(stages[has], height[has], bottom=(top - height)[has], color=group.colour)
        axes.set_xticks(stages, [minus(f"{stage}\n{_STAGE_NAMES.get(int(stage), '')}") for stage in stages])
        axes.set(xlabel=quantity("t_type").label, ylabel=label, ylim=(0, 1.03 * heights.sum(axis=0).max()))
    sheet[0].locator_params("y", integer=True)
    return axes


def null_test(data: ModelData, names: Sequence[str] = ()) -> Panel:
    """``names`` are the classes that were also tested one by one."""
    rows = data.tables["null_score"]
    targets = [target for target in (EARLY_LATE, *names) if any(row.target == target for row in rows)]
    if not targets:
        missing = (
            f"The test needs {FEWEST_MEMBERS} galaxies in a class and as many outside it, with a redshift, seeing or "
            f"S/N that varies. Add galaxies or redshifts. {refresh(data)}"
        )
        return Panel("Null test", missing=missing)
    predictors = [joined for each in PREDICTOR_SETS if (joined := "+".join(each)) in {row.predictors for row in rows}]
    (axes,) = charts.sheet((min(11.8, max(7.0, 1.5 * len(targets))), 3.0))
    for index, (name, colour) in enumerate(zip(predictors, (*charts.COOL[:3], *charts.WARM[1:3]), strict=False)):
        own = [row for row in rows if row.predictors == name and row.target in targets]
        x = [targets.index(row.target) + 0.13 * (index - (len(predictors) - 1) / 2) for row in own]
        auc, error, label = [r.auc for r in own], [r.auc_error for r in own], name.replace("snr", "S/N")
        axes.errorbar(x, auc, error, fmt="os^Dv"[index], color=colour, markersize=5, label=label.replace("+", " + "))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(predictors), borderaxespad=0, columnspacing=1)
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
    missing = f"Too few galaxies have a redshift for it to be tested. Ingest redshifts. {refresh(data)}"
    return Panel("Null test", [axes], caption, "" if "redshift" in predictors else missing)


def provenance(*runs: RunData) -> Panel:
    records, details = [], []
    for data in runs:
        run, needs = data.run, ", ".join(needed.name for needed in data.needs)
        records.append([run.name, run.kind, run.is_current, run.created_at, run.algorithm_version, run.seed, needs])
        details.append(Listing.of(data.settings, f"Every setting and library version of {run.name}", folded=True))
        scores = [[row.topic, row.name, row.value] for row in data.tables["run_score"]]
        details.append(Listing(["topic", "name", "value"], scores, f"Every score of {run.name}", folded=True))
    headings = ["Run", "Kind", "Shown by the views", "Made", "Algorithm", "Seed", "Made from"]
    return Panel("Provenance", [Listing(headings, records), *details])
