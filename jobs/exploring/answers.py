"""Columns and other answers from PostgreSQL, kept only until the catalog changes.

At a survey's size a pass over galaxy_summary takes seconds, and a filter, sort or plot on arrays a hundredth of that.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Engine, text

from catalog.reading import Ids, read_columns, read_ids
from jobs.exploring.columns import Column, rows_of
from morphology.errors import InvalidInputError

T = TypeVar("T")

# Whether a transaction that could write has ended since a snapshot, other than by rolling back.
_CHANGED = text("""
    SELECT now::text, EXISTS (
        SELECT FROM (
            SELECT pg_snapshot_xip(since) UNION ALL
            SELECT generate_series(pg_snapshot_xmax(since)::text::int8, pg_snapshot_xmax(now)::text::int8)::text::xid8
        ) AS unfinished (id)
        WHERE CASE WHEN pg_visible_in_snapshot(id, now) THEN pg_xact_status(id) IS DISTINCT FROM 'aborted' END
    ) FROM CAST(:since AS pg_snapshot) AS since, pg_current_snapshot() AS now
""")


class Answers:
    """``answers[key]`` is a column in the order of ``ids``, as `read_columns` gives it.

    Text is held as a place in ``words``, and NaN for NULL.
    """

    def __init__(self, engine: Engine, columns: Mapping[str, Column]) -> None:
        self.engine, self._columns = engine, columns
        with engine.connect() as connection:
            self._since = connection.scalar(text("SELECT pg_current_snapshot()::text"))
        self._held: dict[str, tuple[NDArray[Any], list[str]]] = {}
        self._loading = {column.kind: threading.Lock() for column in columns.values()}
        self._asking = threading.Lock()
        self._slots: Callable[..., tuple[Any, list[Any]]] = lru_cache(maxsize=24)(lambda *_: (threading.Lock(), []))

    @cached_property
    def ids(self) -> Ids:
        return self.remembered(_every_galaxy)

    def still_hold(self) -> bool:
        with self.engine.connect() as connection:
            now, has_changed = connection.execute(_CHANGED, {"since": self._since}).one()
        if not has_changed:
            self._since = now
        return not has_changed

    def remembered(self, work: Callable[..., T], *given: Hashable) -> T:
        """``work(answers, *given)``, done once, even if the gallery and its plot ask at the same moment."""
        with self._asking:
            lock, answer = self._slots(work, *given)
        with lock:
            if not answer:
                answer.append(work(self, *given))
        return answer[0]

    def column(self, key: str) -> Column:
        if key not in self._columns:
            raise InvalidInputError(f"The catalog has no column {key!r}. Choose one from the list.")
        return self._columns[key]

    def __getitem__(self, key: str) -> NDArray[Any]:
        self.load([key])
        return self._held[key][0]

    def words(self, key: str) -> list[str]:
        self.load([key])
        return self._held[key][1]

    def having(self, ids: Ids) -> NDArray[np.bool_]:
        return np.isin(self.ids, ids)

    def load(self, keys: Iterable[str]) -> None:
        """Read those not yet held, in one pass over each view. Only a request that lacks one waits for another."""
        if not (wanted := [self.column(key) for key in dict.fromkeys(keys) if key not in self._held]):
            return
        for kind in dict.fromkeys(column.kind for column in wanted):
            with self._loading[kind]:
                if lacking := [each for each in wanted if each.kind == kind and each.key not in self._held]:
                    self._read(kind, lacking)

    def _read(self, kind: str, columns: list[Column]) -> None:
        selected = ", ".join(f'"{each.name}"::{each.packing}' for each in columns)
        with self.engine.connect() as connection:
            read = read_columns(connection, f"SELECT galaxy_id AS id, {selected} FROM {rows_of(connection, kind)}")
        known = np.isin(read["id"], self.ids)  # some may have come during this request
        places = np.searchsorted(self.ids, read["id"][known])
        for column in columns:
            values, words = column.as_places(read[column.name]) if column.is_text else (read[column.name], [])
            dtype = np.float32 if column.packing == "real" else values.dtype  # half the memory, and nothing lost
            aligned = np.full(len(self.ids), -1 if values.dtype.kind == "i" else np.nan, dtype)
            aligned[places] = values[known]
            self._held[column.key] = aligned, words


def _every_galaxy(answers: Answers) -> Ids:
    with answers.engine.connect() as connection:
        return np.sort(read_ids(connection, "SELECT galaxy_id FROM galaxy"))
