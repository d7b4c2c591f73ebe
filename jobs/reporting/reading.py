"""The galaxies behind a figure. Past a limit they are a fixed random sample, so that a survey's report stays quick."""

from dataclasses import dataclass
from shlex import quote
from typing import Any

from numpy.typing import NDArray
from sqlalchemy import Connection, Row, text

from catalog.bulk import read_columns

MOST_DRAWN = 10_000
INGEST_SPECTRA = "Add spectra with `morphcat ingest spectra TABLE --source NAME`; `morphcat ingest sdss` brings SDSS's."
INGEST_COLOURS = "Catalog colours come with `morphcat ingest sdss`."


@dataclass(frozen=True, slots=True)
class Drawn:
    """Columns of some galaxies in a shuffled order, and how many they were drawn from."""

    columns: dict[str, NDArray[Any]]
    total: int

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self["input_id"])

    @property
    def note(self) -> str:
        """A caption's last sentence, after a space, if these are not all of them."""
        return f" Drawn from a random {len(self):,} of {self.total:,} galaxies." if len(self) < self.total else ""


def draw(connection: Connection, query: str, **parameters: Any) -> Drawn:
    """At most MOST_DRAWN rows of a query that has an input_id."""
    sampled = f"SELECT * FROM ({query}) AS whole ORDER BY hashint8(input_id), input_id LIMIT {MOST_DRAWN}"
    columns = read_columns(connection, text(sampled).bindparams(**parameters))
    total = len(columns["input_id"])
    if total == MOST_DRAWN:
        total = connection.execute(text(f"SELECT count(*) FROM ({query}) AS whole"), parameters).scalar_one()
    return Drawn(columns, total)


def draw_classified(connection: Connection, run: Row[Any], with_stage: bool = False) -> Drawn:
    """Galaxies that a model has classified. Those ``with_stage`` are drawn apart, since few in a survey have one."""
    query = "SELECT input_id, class_name, probability, m_index FROM classes WHERE run_id = :run"
    if with_stage:
        query += " AND galaxy_id IN (SELECT galaxy_id FROM best_label WHERE t_type IS NOT NULL)"
    return draw(connection, query, run=run.run_id)


def refresh(run: Row[Any]) -> str:
    """The sentence that tells how to set a model against data that came after it."""
    return f"Then `morphcat fit {run.kind} --like {quote(run.name)}` counts them."


def unclassified(run: Row[Any]) -> str:
    return f"The run has classified none of this catalog's galaxies. Run `morphcat classify {quote(run.name)}`."
