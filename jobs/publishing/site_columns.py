"""A release's columns, as its site searches, sorts and plots them."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from jobs.exploring.columns import Column

_READ_AS = {"float32": "real", "float64": "float8", "int16": "float8", "int32": "float8"}


class SiteColumn:
    """``values`` are numbers, or places in ``words``; NaN is NULL.

    Truths and long integers are words too, since JavaScript would round a survey's ID.
    """

    def __init__(self, given: Any) -> None:
        self._given: NDArray[Any] = np.asarray(given)
        self._is_null = np.ma.getmaskarray(given).copy()
        packing = "float8" if given.name == "galaxy_id" else _READ_AS.get(self._given.dtype.name, "text")
        self.column = Column(given.name, packing, given.description or "", str(given.unit or ""))
        self.words: list[str] = []
        self._shown: list[str] = []
        if self.column.is_text:
            texts = np.where(self._is_null, "", self._given.astype(str)).astype(object)
            self.values, self.words = self.column.as_places(texts)
        else:
            self.values = np.where(self._is_null | ~np.isfinite(self._given), np.nan, self._given)
        self._is_null = np.isnan(self.values)
        self.has_values = not self._is_null.all()

    def listed(self, places: range) -> list[Any]:
        """Some of its values as Python has them, with None for NULL."""
        part = slice(places.start, places.stop)
        return np.ma.MaskedArray(self._given[part], self._is_null[part]).tolist()

    def add_shown(self, shown: Iterable[str]) -> None:
        """Keep the next galaxies' values as they are printed."""
        if not self.column.is_text:
            self._shown.append("|".join(shown))

    def facts(self) -> dict[str, Any]:
        column = self.column
        return {"key": column.key, "label": column.label, "meaning": column.meaning, "isText": column.is_text}

    def data(self) -> dict[str, Any]:
        packed = self.values.astype(self.values.dtype.newbyteorder("<"))
        data = {"values": b64encode(packed.tobytes()).decode(), "bytes": packed.itemsize}
        return data | ({"words": self.words} if self.column.is_text else {"shown": "|".join(self._shown)})


def site_columns(table: Table) -> dict[str, SiteColumn]:
    return {name: SiteColumn(column) for name, column in table.columns.items()}
