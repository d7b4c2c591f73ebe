"""Promoting and deleting runs."""

from catalog import Catalog, runs


def promote_run(catalog: Catalog, run: str | int) -> runs.Run:
    """Make a run the one of its kind that the views show."""
    with catalog.engine.begin() as connection:
        return runs.promote_run(connection, run)


def delete_run(catalog: Catalog, run: str | int) -> runs.Run:
    """Delete a run and its rows, unless another run needs it."""
    with catalog.engine.begin() as connection:
        return runs.delete_run(connection, run)
