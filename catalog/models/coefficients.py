"""Reading normalised shapelet coefficients from the database."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ARRAY, Connection, Text, case, func, literal, select

from catalog.models.packed import Ids, among, places_of
from catalog.reading import read_columns
from catalog.runs import Run
from catalog.schema.measurements import shapelets
from morphology.models.basis import normalise
from morphology.models.settings import MixtureSettings
from morphology.shapelets.coefficients import coefficient_count


def measured_order(connection: Connection, run: Run) -> int:
    """The order of a run that has rows."""
    return connection.execute(select(shapelets.c.n_max).where(shapelets.c.run_id == run.run_id).limit(1)).scalar_one()


class Batch(NamedTuple):
    input_ids: Ids
    vectors: NDArray[np.float64]  # (galaxies, bands, coefficients)
    noise: NDArray[np.float64]  # (galaxies, bands): that of one coefficient, from the sky
    resolved: NDArray[np.float64]  # the galaxy's mean scale over the FWHM that it was brought to


def read_vectors(run: Run, settings: MixtureSettings, bands: Sequence[str], connection: Connection, ids: Ids) -> Batch:
    """Inputs and their coefficients, in the order given.

    A galaxy is passed over if a band lacks coefficients, or if it cannot be normalised as the settings ask.
    """
    assert settings.order is not None
    count, rows = coefficient_count(settings.order), shapelets.c
    length = func.array_length(rows.coefficients, 1)
    query = select(
        rows.input_id,
        func.array_position(literal(list(bands), ARRAY(Text)), rows.band).label("place"),
        func.sqrt(rows.scale1_kpc * rows.scale2_kpc).label("size_kpc"),
        (func.sqrt(rows.scale1_arcsec * rows.scale2_arcsec) / rows.resolution_arcsec).label("resolved"),
        rows.snr,
        case((length == count, rows.coefficients), else_=rows.coefficients[1:count]).label("coefficients"),
    ).where(rows.run_id == run.run_id, rows.band.in_(bands), length >= count)
    found = read_columns(connection, query.where(among(rows.input_id, ids)))
    cell = places_of(ids, found["input_id"]), found["place"] - 1
    coefficients = np.full((len(ids), len(bands), count), np.nan, dtype=np.float32)
    coefficients[cell] = found["coefficients"].reshape(-1, count)
    vectors = normalise(coefficients, each_band=settings.normalisation == "band")
    if settings.keep_size:
        vectors[cell] /= found["size_kpc"][:, None]
    noise, resolved = np.zeros((2, len(ids), len(bands)))
    # A noiseless image has no S/N.
    noise[cell] = np.nan_to_num(abs(vectors[*cell, 0] / np.where(found["snr"] != 0, found["snr"], np.nan)))
    resolved[cell] = found["resolved"]
    batch = Batch(ids, vectors, noise, resolved.mean(axis=1))
    usable = np.isfinite(vectors).all(axis=(1, 2))
    return batch if usable.all() else Batch._make(values[usable] for values in batch)
