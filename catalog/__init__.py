"""The database and the cutouts. ``catalog.connect()`` opens them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catalog.connection import Catalog, connect

__all__ = ["Catalog", "connect"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line's help need not import SQLAlchemy.
    if name not in __all__:
        raise AttributeError(f"module 'catalog' has no attribute {name!r}")
    from catalog import connection

    return getattr(connection, name)
