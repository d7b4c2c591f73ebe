"""Streaming normalised shapelet coefficients from the database."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ARRAY, Connection, Text, func, literal, select

from catalog.bulk import read_columns
from catalog.messages import progress
from catalog.models.samples import Ids, among
from catalog.runs import Run
from catalog.schema.measurements import shapelets
from morphology.models.basis import normalise
from morphology.models.settings import MixtureSettings
from morphology.shapelets.coefficients import coefficient_count

BATCH_GALAXIES = 2000
_HEADER_WORDS = 5  # of a one-dimensional array in PostgreSQL's binary format; then a length and a value for each item


def measured_order(connection: Connection, run: Run) -> int:
    """The order of a run that has rows."""
    return connection.execute(select(shapelets.c.n_max).where(shapelets.c.run_id == run.run_id).limit(1)).scalar_one()


def stream_vectors(
    connection: Connection, run: Run, settings: MixtureSettings, input_ids: Ids, task: str
) -> Iterator[tuple[Ids, NDArray[np.float64]]]:
    """Yield inputs and their (galaxies, bands, coefficients), in the order given.

    A galaxy is passed over if a band lacks coefficients, or if it cannot be normalised as the settings ask.
    """
    assert settings.bands is not None and settings.order is not None
    count = coefficient_count(settings.order)
    # Taken as bytes, a whole batch is decoded in one step.
    query = select(
        shapelets.c.input_id,
        func.array_position(literal(list(settings.bands), ARRAY(Text)), shapelets.c.band).label("place"),
        func.array_send(shapelets.c.coefficients).label("packed"),
        func.sqrt(shapelets.c.scale1_kpc * shapelets.c.scale2_kpc).label("size_kpc"),
    ).where(
        shapelets.c.run_id == run.run_id, shapelets.c.band.in_(settings.bands), shapelets.c.coefficients.is_not(None)
    )
    with progress(task, len(input_ids)) as advance:
        for start in range(0, len(input_ids), BATCH_GALAXIES):
            ids = input_ids[start : start + BATCH_GALAXIES]
            advance(len(ids))
            rows = read_columns(connection, query.where(among(shapelets.c.input_id, ids)))
            if not len(rows["packed"]):
                continue
            order = np.argsort(ids)
            cell = order[np.searchsorted(ids, rows["input_id"], sorter=order)], rows["place"] - 1
            words = np.frombuffer(b"".join(rows["packed"]), ">f4").reshape(len(rows["packed"]), -1)
            coefficients = np.full((len(ids), len(settings.bands), count), np.nan, dtype=np.float32)
            coefficients[cell] = words[:, _HEADER_WORDS + 1 :: 2][:, :count]
            vectors = normalise(coefficients, each_band=settings.normalisation == "band")
            if settings.keep_size:
                vectors[cell] /= rows["size_kpc"][:, None]
            usable = np.isfinite(vectors[:, :, 0]).all(axis=1)
            yield (ids, vectors) if usable.all() else (ids[usable], vectors[usable])
