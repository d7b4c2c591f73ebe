"""Visual labels, read as early or late types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Double,
    Integer,
    Subquery,
    Text,
    case,
    cast,
    func,
    literal,
    select,
)

from catalog.models.packed import Ids
from catalog.models.samples import look_up
from catalog.schema.galaxies import galaxy
from catalog.schema.observations import best_label, visual_label
from morphology.models.errors import NotEnoughDataError

TYPES = np.array(["early", "late"], dtype=object)
EARLY_LABELS = ("elliptical", "lenticular")
LATE_LABELS = ("spiral", "irregular")
STAGES = (-6.5, 10.5)  # catalogs use T outside this range for what is not on the sequence, such as dwarf spheroidals
ADD_LABELS = "`morphcat ingest labels TABLE --source NAME` adds some."

Words = Sequence[str] | None


def type_columns(probability_late: NDArray[np.float64]) -> dict[str, Any]:
    """The class and probability that are stored for a choice between the two types."""
    is_late = probability_late > 0.5
    return {"class_name": TYPES[is_late.astype(int)], "probability": np.maximum(probability_late, 1 - probability_late)}


def require_sources(connection: Connection, sources: str | None) -> None:
    """Refuse a source that has given no labels."""
    known = _sources(connection)
    if unknown := [name for name in _names(connection, sources) if name not in known]:
        others = f"The sources are {', '.join(known)}." if known else "The catalog has no labels."
        raise NotEnoughDataError(f"No labels come from {unknown[0]!r}. {others} {ADD_LABELS}")


def _sources(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(visual_label.c.source).distinct().order_by(visual_label.c.source)).all()


def _names(connection: Connection, sources: str | None) -> list[str]:
    """Commas part the names, unless the whole is one source's name."""
    if sources is None:
        return []
    is_list = "," in sources and sources not in _sources(connection)
    return [name.strip() for name in sources.split(",")] if is_list else [sources]


def labels_from(connection: Connection, sources: str | None) -> Subquery:
    """A galaxy_id, label, t_type and original for each labelled galaxy.

    They are those of the first of ``sources``, named with commas, that judged it. Without any they are the summary's.
    """
    own, best = visual_label.c, best_label.c
    if sources is None:
        first = (own.galaxy_id == best.galaxy_id) & func.starts_with(best.label_sources + ", ", own.source + ", ")
        return select(best.galaxy_id, best.label, best.t_type, own.original).outerjoin(visual_label, first).subquery()
    names = _names(connection, sources)
    place = func.array_position(literal(names, ARRAY(Text)), own.source)
    ranked = select(visual_label, func.rank().over(partition_by=own.galaxy_id, order_by=place).label("rank"))
    judged = ranked.where(own.source.in_(names), func.num_nonnulls(own.label, own.t_type) > 0).subquery()
    return select(judged).where(judged.c.rank == 1).subquery()


def read_types(
    connection: Connection, sources: str | None, input_ids: Ids, early: Words = None, late: Words = None
) -> NDArray[np.float64]:
    """1 for a late type, 0 for an early one, and NaN for neither. Chosen words may also be the source's own."""
    labels = labels_from(connection, sources)
    rules: list[tuple[Any, Any]] = [
        (func.lower(column).in_([word.lower() for word in words]), lateness)
        for column in ([labels.c.label] if early is None else [labels.c.original, labels.c.label])
        for lateness, words in enumerate((early or EARLY_LABELS, late or LATE_LABELS))
    ]
    if early is None:
        rules.append(
            (labels.c.label.is_(None) & labels.c.t_type.between(*STAGES), cast(labels.c.t_type > 0.5, Integer))
        )
    return _per_input(connection, labels, cast(case(*rules), Double), input_ids)


def read_stages(connection: Connection, sources: str | None, input_ids: Ids, only: bool = False) -> NDArray[np.float64]:
    """Hubble stages, from ``sources`` or else, unless ``only`` those will do, as galaxy_summary has them."""
    labels = labels_from(connection, sources)
    stages = _per_input(connection, labels, case((labels.c.t_type.between(*STAGES), labels.c.t_type)), input_ids)
    if only or sources is None:
        return stages
    return np.where(np.isnan(stages), read_stages(connection, None, input_ids), stages)


def commonest_labels(connection: Connection, sources: str | None) -> str:
    """The labels and their counts, for a message."""
    label = labels_from(connection, sources).c.label
    rows = connection.execute(select(label, func.count()).group_by(label).order_by(func.count().desc(), label).limit(8))
    return ", ".join(f"{count:,} {word or 'with only a T-type'}" for word, count in rows)


def _per_input(connection: Connection, labels: Subquery, value: ColumnElement[Any], ids: Ids) -> NDArray[np.float64]:
    query = select(galaxy.c.input_id, value.label("value")).join(labels, labels.c.galaxy_id == galaxy.c.galaxy_id)
    return look_up(connection, query.where(galaxy.c.input_id.is_not(None)), ids)["value"]
