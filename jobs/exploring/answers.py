"""What PostgreSQL has answered, kept only until the catalog changes.

At a survey's size a pass over galaxy_summary takes a second or two, which the next page, a zoom or a lasso is spared.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Engine, text

from catalog.reading import Ids, read_columns
from jobs.exploring.columns import Column, having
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
    """``answers[key]`` is a column in the order of ``ids``, with NaN for NULL, and text as a place in ``words``."""

    def __init__(self, engine: Engine, columns: Mapping[str, Column]) -> None:
        self.engine, self._columns = engine, columns
        with engine.connect() as connection:
            self._since = connection.scalar(text("SELECT pg_current_snapshot()::text"))
        self._held: dict[str, tuple[NDArray[Any], list[str]]] = {}
        self._loading, self._asking = threading.Lock(), threading.Lock()
        self._slots: Callable[..., tuple[Any, list[Any]]] = lru_cache(maxsize=24)(lambda *_: (threading.Lock(), []))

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

    def load(self, keys: Iterable[str]) -> None:
        """Read those not yet held, in one pass. The first pass gives ``ids``."""
        with self._loading:
            if not (wanted := [self.column(key) for key in dict.fromkeys(keys) if key not in self._held]):
                return
            selected = ", ".join(f'{column.sql}::{column.packing} AS "{column.key}"' for column in wanted)
            with self.engine.connect() as connection:
                read = read_columns(connection, f"SELECT galaxy_id AS id, {selected} FROM {having(connection, wanted)}")
            if not self._held:
                self.ids: Ids = np.sort(read["id"])
            known = np.isin(read["id"], self.ids)  # some may have come during this request
            places = np.searchsorted(self.ids, read["id"][known])
            for column in wanted:
                values, words = _as_places(column, read[column.key]) if column.is_text else (read[column.key], [])
                aligned = np.full(len(self.ids), np.nan, np.float32 if column.packing == "real" else float)
                aligned[places] = values[known]
                self._held[column.key] = aligned, words


def _as_places(column: Column, texts: NDArray[Any]) -> tuple[NDArray[Any], list[str]]:
    words = column.in_order(set(texts) - {"", None})
    places = {"": np.nan, None: np.nan} | {word: place for place, word in enumerate(words)}
    return np.fromiter(map(places.__getitem__, texts), np.float32, len(texts)), words
