"""The galaxies that look most like one."""

from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.rows import dict_row
from sqlalchemy import Connection

from catalog.bulk import driver
from catalog.connection import Catalog
from catalog.galaxies import find_galaxy
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from astropy.table import Table

MOST_SIMILAR = 100_000
_NEAREST = """
    SELECT galaxy_id, s.name, distance, hubble_type, hubble_t, ra, "dec", redshift
    FROM similar_galaxies(%s, %s) JOIN galaxy_summary s USING (galaxy_id) ORDER BY distance, galaxy_id
"""


def similar(catalog: Catalog, name: str | int, how_many: int = 10) -> "Table":
    """The galaxies nearest in shape to one, nearest first, with their distances from it, types and positions.

    Shape is as the current Hubble model sees it: no colour, size, brightness or orientation on the sky.
    """
    with catalog.engine.connect() as connection:
        arguments = _arguments(connection, name, how_many)
    return catalog.query(_NEAREST, arguments)


def nearest_galaxies(connection: Connection, name: str | int, how_many: int) -> list[dict[str, Any]]:
    """The same as plain rows, which spares a command the time to load astropy."""
    arguments = _arguments(connection, name, how_many)
    return driver(connection).cursor(row_factory=dict_row).execute(_NEAREST, arguments, prepare=False).fetchall()


def _arguments(connection: Connection, name: str | int, how_many: int) -> tuple[str, int]:
    if not 1 <= how_many <= MOST_SIMILAR:
        raise InvalidInputError(f"Ask for 1 to {MOST_SIMILAR:,} similar galaxies, not {how_many}.")
    found = find_galaxy(connection, name)
    try:
        driver(connection).execute("SELECT FROM hubble_type_of(%s)", (found.name,))
    except psycopg.errors.InvalidParameterValue as error:
        raise InvalidInputError(error.diag.message_primary) from None
    return found.name, int(how_many)
