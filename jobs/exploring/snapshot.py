"""Whole columns of the catalog, held in memory.

One pass over a survey's galaxy_summary takes seconds, and a filter, sort or plot on arrays takes a hundredth of that.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg import sql
from sqlalchemy import Connection, Engine, text

from catalog.reading import read_columns, read_ids
from catalog.summary import main_band_values
from jobs.reporting.quantities import QUANTITIES, quantity
from morphology.errors import InvalidInputError
from morphology.grains import Grain
from morphology.kinds import MEASUREMENT_KINDS

SUMMARY = "galaxy_summary"

# The type that each is read as. Other columns are left out.
_READ_AS = {"real": "real", "bigint": "bigint", "text": "text", "boolean": "text"}
_READ_AS |= dict.fromkeys(("double precision", "integer", "smallint"), "float8")
_DESCRIPTION = text("""
    SELECT attname, format_type(atttypid, NULL), coalesce(col_description(attrelid, attnum), ''), coalesce(unit, '')
    FROM pg_attribute, column_facts(CAST(:view AS text), attname::text)
    WHERE attrelid = CAST(:view AS regclass) AND attnum > 0 ORDER BY attnum
""")
_IN_ORDER_OF = {"hubble_type": "hubble_t"}  # other words are in alphabetical order


@dataclass(frozen=True, slots=True)
class Column:
    """A column of galaxy_summary or, with a key such as components.bulge_n, of a measurement as that would show it."""

    key: str
    packing: str
    meaning: str
    unit: str

    @property
    def is_text(self) -> bool:
        return self.packing == "text"

    @property
    def is_offered(self) -> bool:
        """Whether it can be plotted and sorted by. The others are flags and surveys' IDs."""
        return self.packing != "bigint" or self.key == "galaxy_id"

    @property
    def is_class(self) -> bool:
        return self.is_text and self.key.endswith(("_type", "_class", "label", "best_model"))

    @property
    def is_ordered(self) -> bool:
        """Whether its words run in a sequence."""
        return self.key in _IN_ORDER_OF

    @property
    def is_common(self) -> bool:
        return self.is_class or self.key == "flags" or self.key.removeprefix("components.") in QUANTITIES

    @property
    def label(self) -> str:
        name = self.key.rpartition(".")[2]
        named = quantity(name if self.is_common else self.key)
        unit = named.unit or self.unit
        return f"{named.name} [{unit}]" if unit else named.name


def catalog_version(connection: Connection) -> str:
    """Text that differs once any transaction that could write has ended."""
    return connection.execute(text("SELECT pg_current_snapshot()::text")).scalar_one()


class Snapshot:
    """Each column is an array in the order of ``ids``, with NaN for NULL. Text is held as a place in ``words``."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.read_at = engine, datetime.now().astimezone()
        with engine.connect() as connection:
            self.version = catalog_version(connection)
            self.ids = np.sort(read_ids(connection, "SELECT galaxy_id FROM galaxy"))
            self.columns = _describe(connection)
        self._held: dict[str, tuple[NDArray[Any], list[str]]] = {}
        self._loading, self._asking = threading.RLock(), threading.Lock()
        self._answers: Callable[..., tuple[Any, list[Any]]] = lru_cache(maxsize=24)(lambda *_: (threading.Lock(), []))

    def remembered(self, work: Callable[..., Any], *given: Hashable) -> Any:
        """``work(snapshot, *given)``, done once, even if the gallery and its plot ask at the same moment."""
        with self._asking:
            lock, answer = self._answers(work, *given)
        with lock:
            if not answer:
                answer.append(work(self, *given))
        return answer[0]

    def column(self, key: str) -> Column:
        if key not in self.columns:
            raise InvalidInputError(f"The catalog has no column {key!r}. Choose one from the list.")
        return self.columns[key]

    def __getitem__(self, key: str) -> NDArray[Any]:
        self.load([key])
        return self._held[key][0]

    def words(self, key: str) -> list[str]:
        self.load([key])
        return self._held[key][1]

    def counts(self, key: str) -> dict[str, int]:
        """How many galaxies have each word of a column of text."""
        return self.remembered(_counted, key)

    def has(self, ids: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.isin(self.ids, ids)

    def found_in(self, rows: str, *values: Any) -> NDArray[np.bool_]:
        """Which galaxies are among some rows that have a galaxy_id. The values are quoted, and fill each {}."""
        with self.engine.connect() as connection:
            return self.has(read_ids(connection, sql.SQL(f"SELECT galaxy_id FROM {rows}").format(*values).as_string()))

    def load(self, keys: Iterable[str], ahead: bool = False) -> None:
        """Read those not yet held, in one pass over each view. No request waits for what is being read ``ahead``."""
        if not (wanted := [self.column(key) for key in keys if key not in self._held]):
            return
        with nullcontext() if ahead else self._loading:
            guides = [self.columns[_IN_ORDER_OF[each.key]] for each in wanted if each.is_ordered]
            by_kind: dict[str, dict[str, str]] = {}
            for column in (each for each in (*guides, *wanted) if each.key not in self._held):
                kind, _, name = column.key.rpartition(".")
                by_kind.setdefault(kind, {})[name] = column.packing
            for kind, packings in by_kind.items():
                rows = self._main_band_rows(kind) if kind else SUMMARY
                for name, values in self.read(rows, packings).items():
                    self._hold(f"{kind}.{name}".lstrip("."), *values)

    def _main_band_rows(self, kind: str) -> str:
        return f"({main_band_values(kind).compile(self.engine, compile_kwargs={'literal_binds': True})}) AS shown"

    def read(self, rows: str, packings: Mapping[str, str]) -> dict[str, tuple[NDArray[Any], list[str]]]:
        """Columns of any rows that have a galaxy_id, each with its words if it is text."""
        selected = ", ".join(f'"{name}"::{packing}' for name, packing in packings.items())
        with self.engine.connect() as connection:
            columns = read_columns(connection, f"SELECT galaxy_id AS id, {selected} FROM {rows}")
        known = np.isin(ids := columns.pop("id"), self.ids)  # some may have come since
        places, result = np.searchsorted(self.ids, ids[known]), {}
        for name, column in columns.items():
            values, words = _as_places(column) if packings[name] == "text" else (column, [])
            dtype = np.float32 if packings[name] == "real" else values.dtype  # half the memory, and nothing lost
            aligned = np.full(len(self.ids), -1 if values.dtype.kind == "i" else np.nan, dtype)
            aligned[places] = values[known]
            result[name] = aligned, words
        return result

    def _hold(self, key: str, values: NDArray[Any], words: list[str]) -> None:
        if key in _IN_ORDER_OF and words:
            guide = self[_IN_ORDER_OF[key]]
            # A dwarf spheroidal has no stage, and comes last.
            order = np.argsort([guide[values == place].mean() for place in range(len(words))])
            ranks = np.append(np.argsort(order), np.nan).astype(np.float32)
            values, words = ranks[np.nan_to_num(values, nan=-1).astype(np.intp)], [words[place] for place in order]
        self._held.setdefault(key, (values, words))


def _counted(snapshot: Snapshot, key: str) -> dict[str, int]:
    words, places = snapshot.words(key), snapshot[key][np.isfinite(snapshot[key])].astype(np.intp)
    return dict(zip(words, np.bincount(places, minlength=len(words)).tolist(), strict=True))


def _describe(connection: Connection) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    others = [
        kind for kind, known in MEASUREMENT_KINDS.items() if known.summary is not None and known.grain is Grain.BAND
    ]
    for view, prefix in ((SUMMARY, ""), *((f"current_{kind}", f"{kind}.") for kind in others)):
        for name, kind, meaning, unit in connection.execute(_DESCRIPTION, {"view": view}):
            is_repeat = prefix and name != "flags" and (name in columns or name in ("run_id", "input_id", "flag_notes"))
            if (packing := _READ_AS.get(kind)) and not is_repeat:
                columns[prefix + name] = Column(prefix + name, packing, meaning, unit)
    return columns


def _as_places(texts: NDArray[Any]) -> tuple[NDArray[Any], list[str]]:
    words = sorted(set(texts) - {"", None})
    places = {"": np.nan, None: np.nan} | {word: place for place, word in enumerate(words)}
    return np.fromiter(map(places.__getitem__, texts), np.float32, len(texts)), words
