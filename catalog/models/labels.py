"""Visual labels, read as early or late types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Double, case, cast, func, select

from catalog.models.samples import Ids, look_up
from catalog.schema.galaxies import galaxy
from catalog.schema.observations import best_label, visual_label
from morphology.models.errors import NotEnoughDataError

TYPES = np.array(["early", "late"], dtype=object)
EARLY_LABELS = ("elliptical", "lenticular")
LATE_LABELS = ("spiral", "irregular")
STAGES = (-6.5, 10.5)  # catalogs use T outside this range for what is not on the sequence, such as dwarf spheroidals

Words = Sequence[str] | None


def _lateness(early: Words, late: Words) -> ColumnElement[Any]:
    """1 for a late type, 0 for an early one, and otherwise NULL. Chosen words may also be the source's own."""
    columns = [visual_label.c.label] if early is None else [visual_label.c.original, visual_label.c.label]
    rules = [
        (func.lower(column).in_([word.lower() for word in words]), lateness)
        for column in columns
        for lateness, words in enumerate((early or EARLY_LABELS, late or LATE_LABELS))
    ]
    return cast(case(*rules), Double)


def type_columns(probability_late: NDArray[np.float64]) -> dict[str, Any]:
    """The class and probability that are stored for a choice between the two types."""
    is_late = probability_late > 0.5
    return {"class_name": TYPES[is_late.astype(int)], "probability": np.maximum(probability_late, 1 - probability_late)}


def choose_source(connection: Connection, source: str | None, early: Words = None, late: Words = None) -> str | None:
    """The source named, which must exist, or else the one that types most galaxies; None if there are no labels."""
    typed = func.count(_lateness(early, late))
    query = select(visual_label.c.source).group_by(visual_label.c.source).order_by(typed.desc(), visual_label.c.source)
    sources = connection.scalars(query).all()
    if source is not None and source not in sources:
        others = f"The sources are {', '.join(sources)}." if sources else "The catalog has no labels."
        raise NotEnoughDataError(
            f"No labels come from {source!r}. {others} `morphcat ingest labels TABLE --source NAME` adds some."
        )
    return source or next(iter(sources), None)


def read_types(
    connection: Connection, source: str | None, input_ids: Ids, early: Words = None, late: Words = None
) -> NDArray[np.float64]:
    """1 for a late type, 0 for an early one, and NaN for a galaxy that the source calls neither."""
    query = select(galaxy.c.input_id, _lateness(early, late).label("late")).join_from(galaxy, visual_label)
    query = query.where(visual_label.c.source == source, galaxy.c.input_id.is_not(None))
    return look_up(connection, query, input_ids)["late"]


def read_stages(connection: Connection, source: str | None, input_ids: Ids) -> NDArray[np.float64]:
    """Hubble stages, from ``source`` where it has one and otherwise as galaxy_summary has them."""
    own = (visual_label.c.galaxy_id == galaxy.c.galaxy_id) & (visual_label.c.source == source)
    stage = func.coalesce(visual_label.c.t_type, best_label.c.t_type)
    query = select(galaxy.c.input_id, stage.label("stage")).join_from(galaxy, best_label).outerjoin(visual_label, own)
    return look_up(connection, query.where(galaxy.c.input_id.is_not(None), stage.between(*STAGES)), input_ids)["stage"]


def commonest_labels(connection: Connection, source: str) -> str:
    """A source's labels and their counts, for a message."""
    label = visual_label.c.label
    query = select(label, func.count()).where(visual_label.c.source == source).group_by(label)
    rows = connection.execute(query.order_by(func.count().desc(), label).limit(8))
    return ", ".join(f"{count:,} {word or 'with only a T-type'}" for word, count in rows)
