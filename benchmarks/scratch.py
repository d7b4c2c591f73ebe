"""A catalog that lasts for one benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from catalog import Catalog, connect


@contextmanager
def scratch_catalog() -> Iterator[Catalog]:
    with TemporaryDirectory() as home:
        catalog = connect(home)
        try:
            yield catalog
        finally:
            catalog.stop()
