"""Writing models and their assignments. The caller's transaction makes a run whole or absent."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, Table, delete, insert, text

from catalog.bulk import Columns, copy_in
from catalog.models.features import Feature
from catalog.models.samples import Ids
from catalog.schema import models as tables
from morphology.models.basis import Basis, Moments
from morphology.models.discriminant import Discriminant
from morphology.models.gaussians import GaussianClasses
from morphology.models.mixture import MixtureChoice
from morphology.models.scores import Confusion

TYPES = np.array(["early", "late"], dtype=object)
_ROWS_THAT_CHANGE_PLANS = 2000


def add_rows(connection: Connection, table: Table, run: Row[Any], rows: Iterable[Mapping[str, Any]]) -> None:
    """Add a few rows of a run. Values may be NumPy's."""
    plain = [
        {name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value for name, value in row.items()}
        | {"run_id": run.run_id}
        for row in rows
    ]
    if plain:
        connection.execute(insert(table), plain)


def replace_rows(connection: Connection, table: Table, run: Row[Any], rows: Iterable[Mapping[str, Any]]) -> None:
    connection.execute(delete(table).where(table.c.run_id == run.run_id))
    add_rows(connection, table, run, rows)


def set_scores(
    connection: Connection, run: Row[Any], topic: str, values: Mapping[str, float], spreads: Mapping[str, float] = {}
) -> None:
    """Replace a run's scores on one topic."""
    scores = tables.run_score
    connection.execute(delete(scores).where(scores.c.run_id == run.run_id, scores.c.topic == topic))
    rows = (
        {"topic": topic, "name": name, "value": float(values[name]), "spread": spreads.get(name)} for name in values
    )
    add_rows(connection, scores, run, rows)


def add_per_input(connection: Connection, table: Table, run: Row[Any], input_ids: Ids, columns: Columns) -> None:
    """Add a row for each input. They go in by input_id, the order in which queries read them."""
    order = np.argsort(input_ids)
    ordered = {name: values[order] if isinstance(values, np.ndarray) else values for name, values in columns.items()}
    copy_in(connection, table, {"run_id": run.run_id, "input_id": input_ids[order], **ordered})
    if len(input_ids) >= _ROWS_THAT_CHANGE_PLANS:
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {table.name} (run_id, input_id)"))


def class_names(count: int) -> list[str]:
    return [f"M{number}" for number in range(1, count + 1)]


def gaussian_rows(classes: GaussianClasses, key: str, names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {key: name, "weight": weight, "mean": mean, "covariance": covariance}
        for name, weight, mean, covariance in zip(
            names, classes.weights, classes.means, classes.covariances, strict=True
        )
    ]


def save_basis(connection: Connection, run: Row[Any], basis: Basis, moments: Moments, bands: Sequence[str]) -> None:
    energy, orthogonal = np.trace(moments.second), np.array_equal(basis.shapes, basis.projections)
    variance = energy - (moments.mean**2).sum()
    components = (
        {"component": number, "mean_square": square, "variance": spread}
        | {"energy_share": square / energy if orthogonal else None, "variance_share": spread / variance}
        for number, (square, spread) in enumerate(
            zip(basis.mean_squares(moments), basis.variances(moments), strict=True), start=1
        )
    )
    add_rows(connection, tables.component, run, components)
    arrays = {"flux_ratio": basis.flux_ratios(), "energy_ratio": basis.energy_ratios()}
    arrays |= {"coefficients": basis.shapes, "projection": basis.projections}
    parts = (
        {"component": index + 1, "band": bands[place]} | {name: array[index, place] for name, array in arrays.items()}
        for index, place in np.ndindex(basis.shapes.shape[:2])
    )
    add_rows(connection, tables.component_band, run, parts)


def save_mixture(
    connection: Connection, run: Row[Any], choice: MixtureChoice, mean_morphologies: NDArray, bands: Sequence[str]
) -> None:
    candidates = (
        {"classes": len(each.classes.weights), "log_likelihood": each.log_likelihood, "parameters": each.parameters}
        | {"bic": each.bic, "posterior": posterior}
        for each, posterior in zip(choice.candidates, choice.posteriors, strict=True)
    )
    add_rows(connection, tables.mixture_candidate, run, candidates)
    names = class_names(len(mean_morphologies))
    classes = gaussian_rows(choice.best.classes, "class_name", names)
    add_rows(connection, tables.mixture_class, run, (row | {"position": n} for n, row in enumerate(classes, start=1)))
    means = (
        {"class_name": names[index], "band": bands[place], "coefficients": mean_morphologies[index, place]}
        for index, place in np.ndindex(mean_morphologies.shape[:2])
    )
    add_rows(connection, tables.class_morphology, run, means)


def assign_mixture(
    connection: Connection,
    run: Row[Any],
    names: Sequence[str],
    input_ids: Ids,
    scores: NDArray[np.float64],
    probabilities: NDArray[np.float64],
    held_out: bool,
) -> None:
    best = np.array(names, dtype=object)[probabilities.argmax(axis=1)]
    classes = {"class_name": best, "probability": probabilities.max(axis=1), "held_out": held_out}
    add_per_input(connection, tables.assignment, run, input_ids, classes)
    add_per_input(connection, tables.mixture_score, run, input_ids, {"scores": scores, "probabilities": probabilities})


def save_discriminant(
    connection: Connection,
    run: Row[Any],
    discriminant: Discriminant,
    features: Sequence[Feature],
    per_feature: Mapping[str, NDArray[np.float64]],
    confusion: Confusion,
) -> None:
    plane = {"intercept": discriminant.intercept, "norm": np.linalg.norm(discriminant.weights)}
    add_rows(connection, tables.lda_model, run, [plane])
    rows = (
        {"position": index + 1, "feature": feature.name, "band": feature.band, "weight": discriminant.weights[index]}
        | {name: values[index] for name, values in per_feature.items()}
        for index, feature in enumerate(features)
    )
    add_rows(connection, tables.lda_feature, run, rows)
    cells = (
        {"visual_type": truth, "class_name": predicted, "galaxies": getattr(confusion, f"{truth}_as_{predicted}")}
        for truth in TYPES
        for predicted in TYPES
    )
    add_rows(connection, tables.lda_confusion, run, cells)


def type_columns(m_index: NDArray[np.float64], probability_late: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """A discriminant's output as the class, probability and m_index that are stored."""
    return {
        "class_name": TYPES[(m_index > 0).astype(int)],
        "probability": np.maximum(probability_late, 1 - probability_late),
        "m_index": m_index,
    }


def assign_types(
    connection: Connection, run: Row[Any], discriminant: Discriminant, input_ids: Ids, values: NDArray, **more: Any
) -> None:
    """Classify inputs from their features. ``more`` gives held_out and any other column of assignment."""
    columns = type_columns(discriminant.m_index(values), discriminant.probability_late(values))
    add_per_input(connection, tables.assignment, run, input_ids, columns | more)
