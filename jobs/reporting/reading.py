"""The data behind the figures, which query nothing themselves.

Past a limit the galaxies drawn are a fixed random sample, so that a survey's report stays quick.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select, text

from catalog.models import is_stale, load_model
from catalog.models.features import SUMMARY_COLUMNS, read_summary
from catalog.models.labels import read_stages
from catalog.models.packed import limit_waits
from catalog.models.samples import look_up
from catalog.models.stored import rows_of, scores_of
from catalog.reading import read_columns
from catalog.runs import Run, needed_runs
from catalog.schema.base import metadata
from catalog.summary import main_band_values
from jobs.modelling.showing import run_warnings, select_rows
from jobs.reporting.gallery import ROW, Gallery
from morphology.cosmology import distance_modulus
from morphology.models.trends import dispersion_at_re8

MOST_DRAWN = 10_000
_SUMMARY = ("galaxy_id", *SUMMARY_COLUMNS, "c1", "a3", "q", "snr", "sersic_n", "sersic_re_arcsec")
_CLASSIFIED = "SELECT input_id, class_name, probability, m_index FROM classes WHERE run_id = :run"
_WITH_STAGE = f"{_CLASSIFIED} AND galaxy_id IN (SELECT galaxy_id FROM best_label WHERE t_type IS NOT NULL)"
_OF_LABELS = re.compile(r"labels\.|t_type\.|correlation\.t_type")
_MEMBERS = text("SELECT class_name, count(*) FROM classes WHERE run_id = :run GROUP BY 1")


@dataclass(frozen=True, slots=True)
class Drawn:
    """Columns of some galaxies in a shuffled order, and how many they were drawn from."""

    columns: dict[str, NDArray[Any]]
    total: int

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self["input_id"])

    def rows(self, places: Iterable[int]) -> list[dict[str, Any]]:
        return [{name: values[place] for name, values in self.columns.items()} for place in places]

    def lowest(self, key: NDArray[Any], among: NDArray[np.bool_]) -> list[dict[str, Any]]:
        """The rows of as many galaxies as fit across the page, by rising key."""
        return self.rows(np.flatnonzero(among)[np.argsort(key[among])[:ROW]])

    @property
    def note(self) -> str:
        """A caption's last sentence, after a space, if these are not all of them."""
        return f" Drawn from a random {len(self):,} of {self.total:,} galaxies." if len(self) < self.total else ""


def draw(connection: Connection, query: str, **parameters: Any) -> Drawn:
    """At most MOST_DRAWN rows of a query that has an input_id, with their main values from galaxy_summary."""
    shuffled = f"SELECT *, count(*) OVER () AS total FROM ({query}) AS whole ORDER BY hashint8(input_id), input_id"
    columns = read_columns(connection, text(f"{shuffled} LIMIT {MOST_DRAWN}").bindparams(**parameters))
    total = int(columns.pop("total").max(initial=0))
    columns |= read_summary(connection, _SUMMARY, columns["input_id"])
    columns["absolute_mag"] = columns["r_mag"] - distance_modulus(columns["redshift"])
    columns["sigma_re8"] = dispersion_at_re8(columns["velocity_dispersion"], columns["sersic_re_arcsec"])
    return Drawn(columns, total)


def measured(connection: Connection, run: Run, drawn: Drawn) -> Drawn:
    """The same galaxies with the numbers of a measurement run that no flag voids, in each one's main band."""
    shown = main_band_values(run.kind, run.run_id).subquery()
    query = select(*(column for column in shown.c if column.type.python_type in (int, float)))
    found = look_up(connection, query, drawn["input_id"])
    del found["galaxy_id"]
    return Drawn(drawn.columns | found, drawn.total)


class RunData:
    """What the catalog holds about a run of any kind."""

    def __init__(self, connection: Connection, run: Run) -> None:
        small = (table for table in metadata.sorted_tables if "run_id" in table.c and "input_id" not in table.c)
        self.tables: dict[str, Sequence[Row[Any]]] = {table.name: rows_of(connection, table, run) for table in small}
        self.run, self.needs, self.scores = run, needed_runs(connection, run), scores_of(connection, run)
        self.settings = select_rows(connection, "SELECT * FROM run_settings(:run) ORDER BY 1", run=run.name)


class ModelData(RunData):
    """A model run, with the galaxies it classified. Those ``staged`` are drawn apart, as few in a survey have a T."""

    def __init__(self, connection: Connection, run: Run, gallery: Gallery) -> None:
        super().__init__(connection, run)
        self.model: Any = load_model(connection, run.run_id)
        self.gallery, self.warnings = gallery, run_warnings(connection, run)
        self.members: dict[str, int] = dict(connection.execute(_MEMBERS, {"run": run.run_id}).all())
        self.drawn, self.staged = (draw(connection, query, run=run.run_id) for query in (_CLASSIFIED, _WITH_STAGE))
        self.staged.columns["t_type"] = read_stages(connection, None, self.staged["input_id"])
        if is_stale(connection, run) and self.members:
            self._forget_labels()

    def _forget_labels(self) -> None:
        """A reader who may not write cannot count the labels again, and is not shown the old counts."""
        self.warnings.append(
            "Labels or classes have changed since the run was set against them, and this account may not store new "
            "counts, so they are left out. A report by the catalog's owner brings them up to date."
        )
        self.scores = {name: value for name, value in self.scores.items() if not _OF_LABELS.match(name)}
        for name, rows in self.tables.items():
            self.tables[name] = [row for row in rows if not {"t_type", "labels"} & set(map(str, row[:3]))]
        self.tables |= {"class_label": [], "class_stage": []}


@contextmanager
def read_ahead(connection: Connection, runs: Sequence[Run], gallery: Gallery) -> Iterator[Iterator[ModelData]]:
    """These runs' data in order. A second connection, which sees the same moment, reads it as figures are drawn."""
    snapshot = connection.scalar(text("SELECT pg_export_snapshot()"))
    with connection.engine.connect().execution_options(isolation_level="REPEATABLE READ") as second:
        second.execute(text(f"SET TRANSACTION SNAPSHOT '{snapshot}'"))
        second.execute(text("SET LOCAL max_parallel_workers_per_gather = 0"))  # they would double the work
        limit_waits(second)
        reader = ThreadPoolExecutor(1)
        try:
            yield reader.map(lambda run: ModelData(second, run, gallery), runs)
        finally:
            reader.shutdown(cancel_futures=True)


def cross_table(cells: Iterable[tuple[Any, Any, int]], rows: Sequence[Any], columns: Sequence[Any]) -> NDArray[Any]:
    """Counts, given each with its row and column, as an array."""
    counts = {(row, column): count for row, column, count in cells}
    return np.array([[counts.get((row, column), 0) for column in columns] for row in rows])
