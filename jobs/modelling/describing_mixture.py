"""What a mixture's classes are: early or late, red or blue, and whether observing conditions predict them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select, update

from catalog.bulk import read_columns
from catalog.models.features import read_summary
from catalog.models.labels import choose_source, read_types
from catalog.models.saving import TYPES, gaussian_rows, replace_rows, set_scores
from catalog.models.stored import StoredMixture
from catalog.schema.galaxies import galaxy
from catalog.schema.models import colour_class, mixture_class, mixture_score
from jobs.modelling import describing
from morphology.models import colour
from morphology.models.gaussians import fit_qda
from morphology.models.scores import Confusion

FEWEST_LABELS = 3  # in a class, for their majority to give its type
SERSIC_DIVIDE = 2.5
FEWEST_COLOURS = 5  # on each side of a cut
SCORES_DESCRIBED = 10


def describe_mixture(connection: Connection, model: StoredMixture, measurement: Row[Any]) -> None:
    run, count = model.run, max(model.classes.means.shape[1], min(len(model.basis.shapes), SCORES_DESCRIBED))
    query = select(galaxy.c.input_id, *(mixture_score.c.scores[n].label(f"pc{n}") for n in range(1, count + 1)))
    query = query.join_from(galaxy, mixture_score, galaxy.c.input_id == mixture_score.c.input_id)
    columns = read_columns(connection, query.where(mixture_score.c.run_id == run.run_id).order_by(galaxy.c.input_id))
    ids = columns.pop("input_id")
    scores = np.column_stack(list(columns.values()))
    probabilities = model.probabilities(scores)
    member_of = probabilities.argmax(axis=1)

    properties = read_summary(connection, describing.PROPERTIES, ids)
    describing.store_properties(connection, run, model.class_names, probabilities, columns | properties)
    describing.store_label_counts(connection, run)

    source = choose_source(connection, model.settings.labels)
    visual = read_types(connection, source, ids) if source else np.full(len(ids), np.nan)
    lateness = _type_classes(connection, model, member_of, visual, properties["sersic_n"])[member_of]
    set_scores(connection, run, "labels", _against_labels(visual, lateness))
    set_scores(connection, run, "colour", _against_colour(properties["u_r"], lateness))
    _store_colour_boundary(connection, run, scores[:, : model.settings.dimensions], properties["u_r"])

    conditions = describing.read_conditions(
        connection, measurement, model.settings.bands or (), ids, properties["redshift"]
    )
    targets = {name: (member_of == index).astype(float) for index, name in enumerate(model.class_names)}
    describing.store_null_test(connection, run, conditions, targets | {describing.EARLY_LATE: lateness})


def _type_classes(
    connection: Connection, model: StoredMixture, member_of: NDArray[np.intp], visual: NDArray, sersic_n: NDArray
) -> NDArray[np.float64]:
    """Store each class's broad type, and return 1 for each late class, 0 for an early one and NaN for an unknown."""
    lateness = np.full(len(model.class_names), np.nan)
    for index, name in enumerate(model.class_names):
        labels, indices = (values[(member_of == index) & ~np.isnan(values)] for values in (visual, sersic_n))
        typed_by = None
        if len(labels) >= FEWEST_LABELS and labels.mean() != 0.5:
            lateness[index], typed_by = labels.mean() > 0.5, "labels"
        elif len(indices):
            lateness[index], typed_by = np.median(indices) < SERSIC_DIVIDE, "sersic_n"
        this = update(mixture_class).where(
            mixture_class.c.run_id == model.run.run_id, mixture_class.c.class_name == name
        )
        connection.execute(this.values(broad_type=typed_by and TYPES[int(lateness[index])], typed_by=typed_by))
    return lateness


def _against_labels(visual: NDArray[np.float64], lateness: NDArray[np.float64]) -> dict[str, float]:
    known = ~np.isnan(visual + lateness)
    if len(np.unique(visual[known])) < 2:
        return {}
    scores = Confusion.of(visual[known] == 1, lateness[known] == 1).scores()
    return {"galaxies": known.sum()} | {
        name: scores[name] for name in ("accuracy", "balanced_accuracy", "majority_baseline")
    }


def _against_colour(u_r: NDArray[np.float64], lateness: NDArray[np.float64]) -> dict[str, float]:
    known = ~np.isnan(u_r + lateness)
    u_r, is_late = u_r[known], lateness[known] == 1
    if min(is_late.sum(), (~is_late).sum()) < FEWEST_COLOURS:
        return {}
    scores = {"best_cut": colour.best_cut(u_r, is_late), "usual_cut": colour.USUAL_CUT}
    for cut, value in list(scores.items()):
        agreement = colour.agreement(u_r, is_late, value)
        scores |= {f"{cut}_{name}": agreement[name] for name in ("accuracy", "recall_early", "recall_late")}
    return scores


def _store_colour_boundary(connection: Connection, run: Row[Any], points: NDArray, u_r: NDArray[np.float64]) -> None:
    known = ~np.isnan(u_r)
    is_red = u_r[known] >= colour.USUAL_CUT
    enough = min(is_red.sum(), (~is_red).sum()) >= max(FEWEST_COLOURS, points.shape[1] + 1)
    rows = gaussian_rows(fit_qda(points[known], is_red), "colour", ["blue", "red"]) if enough else []
    replace_rows(connection, colour_class, run, rows)
