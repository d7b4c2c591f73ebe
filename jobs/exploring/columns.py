"""The columns that the explorer filters, sorts and plots by, and the SQL that has them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from catalog.summary import main_band_values
from jobs.reporting.quantities import quantities, quantity
from morphology.grains import Grain
from morphology.hubble.model import type_names
from morphology.hubble.result import DWARF_NAME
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
_MOST_CHOICES = 24
_SEQUENCES = {"hubble_type": (*dict.fromkeys(type_names(np.arange(-6.0, 11))), DWARF_NAME)}


@dataclass(frozen=True, slots=True)
class Column:
    """A column of galaxy_summary or, with a key such as components.bulge_n, of a measurement as that would show it."""

    key: str
    packing: str
    meaning: str
    unit: str

    @property
    def kind(self) -> str:
        return self.key.rpartition(".")[0]

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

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
    def sequence(self) -> tuple[str, ...]:
        """Its words, if they have an order other than the alphabet's."""
        return _SEQUENCES.get(self.key, ())

    @property
    def is_common(self) -> bool:
        return self.is_class or self.key == "flags" or self.key.removeprefix("components.") in quantities()

    @property
    def label(self) -> str:
        named = quantity(self.name if self.is_common else self.key)
        unit = named.unit or self.unit
        return f"{named.name} [{unit}]" if unit else named.name

    @property
    def title(self) -> str:
        """Its label, with the name that it has in SQL and in an address."""
        return self.label if self.label.startswith(self.key) else f"{self.label} · {self.key}"

    def as_places(self, texts: NDArray[Any]) -> tuple[NDArray[Any], list[str]]:
        """Each text as a place in the column's words, or NaN if it is missing; and those words, in order."""
        found = set(texts) - {"", None}
        words = [word for word in self.sequence if word in found] + sorted(found - set(self.sequence))
        if all(map(str.isdecimal, words)):  # such as a survey's IDs
            words.sort(key=len)
        places = {"": np.nan, None: np.nan} | {word: place for place, word in enumerate(words)}
        return np.fromiter(map(places.__getitem__, texts), np.float32, len(texts)), words

    @staticmethod
    def commonest(places: NDArray[Any], words: Sequence[str]) -> dict[str, int]:
        """The number of galaxies in each of the classes that a list of choices has room for."""
        counts = np.bincount(places[np.isfinite(places)].astype(np.intp))
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CHOICES])
        return {words[place]: int(counts[place]) for place in kept}


def menu_groups(columns: Iterable[Column]) -> dict[str, list[Column]]:
    """Columns as a menu lists them, by heading."""
    columns = list(columns)
    return {
        "Main columns": sorted((each for each in columns if each.is_common), key=lambda each: each.label.casefold()),
        "The rest": sorted((each for each in columns if not each.is_common), key=lambda each: each.key),
    }


def rows_of(connection: Connection, kind: str) -> str:
    """What follows FROM in a query on the columns whose keys start with this kind, or with none."""
    if not kind:
        return SUMMARY
    return f"({main_band_values(kind).compile(connection, compile_kwargs={'literal_binds': True})}) AS shown"


def describe_columns(connection: Connection) -> dict[str, Column]:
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
