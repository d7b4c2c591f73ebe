"""The database and the cutouts. ``catalog.connect()`` opens them."""

from typing import TYPE_CHECKING

from morphology.lazy import loader

if TYPE_CHECKING:
    from catalog.connection import Catalog, connect

__all__ = ["Catalog", "connect"]
# Loaded on first use, so that the command line's help need not import SQLAlchemy.
__getattr__ = loader(__name__, dict.fromkeys(__all__, "connection"))
