"""The image that a galaxy's stored shapelets describe."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select

from catalog.galaxies import newest_input
from catalog.runs import current_run
from catalog.schema.galaxies import cutout, galaxy
from catalog.schema.measurements import RESULT_TABLES, rows_of_band
from morphology.errors import InvalidInputError
from morphology.shapelets.reconstruction import reconstruct


def stored_reconstruction(connection: Connection, name: str | int, band: str | None = None) -> NDArray[np.float64]:
    """One band of a galaxy, drawn from the current run's coefficients; by default the band that galaxy_summary shows.

    The image has the cutout's shape and unit, without the sky, at the resolution that the galaxy was decomposed at.
    The cutout's file is not needed.
    """
    found = find_band(connection, name, band)
    if (row := current_result(connection, "shapelets", found)) is None:
        raise InvalidInputError(
            f"Galaxy {found.name!r} has no shapelets yet. Run `morphcat measure`; `morphcat status` lists its failures."
        )
    return reconstruct(row._asdict(), (found.height_pix, found.width_pix))


def find_band(connection: Connection, name: str | int, band: str | None) -> Row[Any]:
    """A galaxy's row, joined with that of one band of its newest cutout."""
    newest = newest_input(connection, name)
    query = select(galaxy, cutout).join_from(galaxy, cutout, cutout.c.checksum == newest.checksum)
    rows = connection.execute(query.where(galaxy.c.galaxy_id == newest.galaxy_id).order_by(cutout.c.band)).all()
    for row in rows:
        if row.band == (row.main_band if band is None else band):
            return row
    bands = ", ".join(row.band for row in rows) or "none"
    raise InvalidInputError(f"Galaxy {str(name)!r} has no image in band {band or 'r'!r}. Its bands are {bands}.")


def current_result(connection: Connection, kind: str, band: Row[Any]) -> Row[Any] | None:
    """What the current measurement run of a kind holds for a row of ``find_band``: its first row, if many."""
    if (run := current_run(connection, kind)) is None:
        return None
    rows = RESULT_TABLES[kind]
    wanted = (rows.c.run_id == run.run_id, rows.c.input_id == band.input_id, rows_of_band(rows, band.band))
    return connection.execute(select(rows).where(*wanted).order_by(*rows.primary_key)).first()
