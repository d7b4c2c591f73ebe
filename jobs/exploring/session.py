"""What an explorer keeps between requests."""

import threading
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any

import psycopg
from flask import abort, current_app
from sqlalchemy import text
from sqlalchemy.exc import SQLAlchemyError

from catalog import Catalog
from jobs.exploring.snapshot import Snapshot, catalog_version
from jobs.modelling.showing import select_rows
from jobs.reporting.galaxy_record import BandRecord
from morphology.errors import MorphcatError

ALWAYS_FRESH = 30_000
"""Up to so many galaxies, reading the columns again is too quick to notice, and is done after any change."""

_COLUMNS_AT_ONCE = 30
_FIRST_NEEDED = ("hubble_t", "flags", "c1", "sigma_psi")  # with the classes, by the first screen and the first plot
_MEASURED_BY = text("""
    SELECT name, input_id, (SELECT array_agg(run_id ORDER BY run_id) FROM run WHERE is_current)::text
    FROM galaxy WHERE galaxy_id = :id
""")


class Session:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.measuring = threading.Lock()  # one galaxy at a time, which bounds the memory
        self.simulated = False
        self._snapshot: Snapshot | None = None
        self._reading, self._closed = threading.Lock(), threading.Event()
        self._maps = lru_cache(maxsize=8)(lambda name, band, *_: BandRecord(catalog, name, band).maps)

    def snapshot(self, refresh: bool = False) -> Snapshot:
        """The catalog's columns. Those of a large catalog are read again only on request."""
        with self._reading:
            held = self._snapshot
            if held is None or ((refresh or len(held.ids) <= ALWAYS_FRESH) and self.is_behind(held)):
                self._snapshot = held = Snapshot(self.catalog.engine)
                self.simulated = any(row["simulated"] for row in self.rows("SELECT simulated FROM galaxy LIMIT 1"))
                if len(held.ids) > ALWAYS_FRESH:
                    self._in_background(lambda: self._read_ahead(held))
            return held

    def is_behind(self, snapshot: Snapshot) -> bool:
        with self.catalog.engine.connect() as connection:
            return catalog_version(connection) != snapshot.version

    def rows(self, query: str, **parameters: Any) -> list[dict[str, Any]]:
        with self.catalog.engine.connect() as connection:
            return select_rows(connection, query, **parameters)

    def name_of(self, galaxy_id: int) -> str:
        return self._measured_by(galaxy_id)[0]

    def maps(self, galaxy_id: int, band: str | None) -> Any:
        """A band's maps, which a page asks for one picture at a time."""
        name, *version = self._measured_by(galaxy_id)
        with self.measuring:
            return self._maps(name, band, *version)

    def warm_up(self) -> None:
        """Do ahead what would make the first pages wait."""
        self._in_background(lambda: (self.snapshot(), import_module("jobs.reporting.galaxy_maps")))

    def close(self) -> None:
        self._closed.set()

    def _measured_by(self, galaxy_id: int) -> Any:
        with self.catalog.engine.connect() as connection:
            found = connection.execute(_MEASURED_BY, {"id": galaxy_id}).first() if galaxy_id < 2**63 else None
        return found or abort(404, f"The catalog has no galaxy number {galaxy_id}. It may have been removed.")

    def _read_ahead(self, snapshot: Snapshot) -> None:
        keys = [key for key, column in snapshot.columns.items() if column.is_common and key != "name"]
        snapshot.load([*(key for key in keys if snapshot.columns[key].is_class), *_FIRST_NEEDED])
        for start in range(0, len(keys), _COLUMNS_AT_ONCE):
            if snapshot is self._snapshot and not self._closed.is_set():
                snapshot.load(keys[start : start + _COLUMNS_AT_ONCE], ahead=True)

    def _in_background(self, work: Any) -> None:
        def quietly() -> None:  # the request that needs the work will do it again, and report what is wrong
            with suppress(MorphcatError, SQLAlchemyError, psycopg.Error):
                work()

        threading.Thread(target=quietly, daemon=True).start()


def session() -> Session:
    """That of the request in hand."""
    return current_app.extensions["session"]
