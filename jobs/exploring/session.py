"""What an explorer keeps between requests."""

import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

import psycopg
from flask import abort, current_app
from sqlalchemy import text
from sqlalchemy.exc import SQLAlchemyError

from catalog import Catalog
from jobs.exploring.answers import Answers
from jobs.exploring.columns import Column, describe_columns
from jobs.modelling.showing import select_rows
from jobs.reporting.galaxy_record import BandRecord
from morphology.errors import MorphcatError

_MEASURED_BY = text("""
    SELECT name, input_id, (SELECT array_agg(run_id ORDER BY run_id) FROM run WHERE is_current)::text
    FROM galaxy WHERE galaxy_id = :id
""")


class Session:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.measuring = threading.Lock()  # one galaxy at a time, which bounds the memory
        self.simulated = False
        self._answers: Answers | None = None
        self._checking = threading.Lock()
        self._maps = lru_cache(maxsize=8)(lambda name, band, *_: BandRecord(catalog, name, band).maps)

    @cached_property
    def columns(self) -> dict[str, Column]:
        with self.catalog.engine.connect() as connection:
            return describe_columns(connection)

    def answers(self) -> Answers:
        """Those about the catalog as it is now."""
        with self._checking:
            if self._answers is None or not self._answers.still_hold():
                self._answers = Answers(self.catalog.engine, self.columns)
                self.simulated = any(row["simulated"] for row in self.rows("SELECT simulated FROM galaxy LIMIT 1"))
            return self._answers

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

        def quietly() -> None:  # the request that needs the work will do it again, and report what is wrong
            with suppress(MorphcatError, SQLAlchemyError, psycopg.Error):
                self.answers()
                import_module("jobs.reporting.galaxy_maps")

        threading.Thread(target=quietly, daemon=True).start()

    def _measured_by(self, galaxy_id: int) -> Any:
        with self.catalog.engine.connect() as connection:
            found = connection.execute(_MEASURED_BY, {"id": galaxy_id}).first() if galaxy_id < 2**63 else None
        return found or abort(404, f"The catalog has no galaxy number {galaxy_id}. It may have been removed.")


def session() -> Session:
    """That of the request in hand."""
    return current_app.extensions["session"]
