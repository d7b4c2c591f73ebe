"""What an explorer keeps between requests."""

import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

import psycopg
from flask import abort, current_app
from sqlalchemy.exc import SQLAlchemyError

from catalog import Catalog
from jobs.exploring.answers import Answers
from jobs.exploring.columns import Column, describe_columns
from jobs.exploring.describing import Describer
from jobs.exploring.samp import Sender
from jobs.modelling.showing import select_rows
from jobs.reporting.galaxy_record import BandRecord
from morphology.errors import MorphcatError

# All that a galaxy's maps are drawn from. `measure` can add rows to a run that is current already.
_DRAWN_FROM = """
    SELECT input_id, (SELECT array_agg(run_id ORDER BY run_id) FROM run WHERE is_current) AS runs,
        ARRAY(SELECT md5(drawn::text) FROM current_components drawn WHERE galaxy_id = :id ORDER BY band) AS parts,
        ARRAY(SELECT md5(drawn::text) FROM current_shapelets drawn WHERE galaxy_id = :id ORDER BY band) AS shapelets
    FROM galaxy WHERE galaxy_id = :id
"""


class Session:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.describer = Describer(catalog.engine)
        self.sender = Sender()
        self.measuring = threading.Lock()  # one galaxy at a time, which bounds the memory
        self.simulated = False
        self._answers: Answers | None = None
        self._checking = threading.Lock()
        self._maps = lru_cache(maxsize=8)(lambda name, band, _: BandRecord(catalog, name, band).maps)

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
        found = galaxy_id < 2**63 and self.rows("SELECT name FROM galaxy WHERE galaxy_id = :id", id=galaxy_id)
        if not found:
            abort(404, f"The catalog has no galaxy number {galaxy_id}. It may have been removed.")
        return found[0]["name"]

    def maps(self, galaxy_id: int, band: str | None) -> Any:
        """A band's maps, which a page asks for one picture at a time."""
        name, version = self.name_of(galaxy_id), str(self.rows(_DRAWN_FROM, id=galaxy_id))
        with self.measuring:
            return self._maps(name, band, version)

    def warm_up(self) -> None:
        """Do ahead what would make the first pages wait."""

        def quietly() -> None:  # the request that needs the work will do it again, and report what is wrong
            with suppress(MorphcatError, SQLAlchemyError, psycopg.Error):
                self.answers()
                import_module("jobs.reporting.galaxy_maps")

        threading.Thread(target=quietly, daemon=True).start()


def session() -> Session:
    """That of the request in hand."""
    return current_app.extensions["session"]
