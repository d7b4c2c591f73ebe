"""A catalog that lasts for one benchmark, and ways to look inside a catalog."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import psutil

from catalog import Catalog, connect
from catalog.bulk import driver


@contextmanager
def scratch_catalog() -> Iterator[Catalog]:
    with TemporaryDirectory() as home:
        catalog = connect(home)
        try:
            yield catalog
        finally:
            catalog.stop()


def rows(catalog, query, *parameters):
    """The rows of a query, as tuples."""
    with catalog.engine.begin() as connection:
        cursor = driver(connection).execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []


def value(catalog, query, *parameters):
    ((only,),) = rows(catalog, query, *parameters)
    return only


def postmaster(catalog):
    return psutil.Process(int((catalog.home / "database" / "postmaster.pid").read_text().split()[0]))
