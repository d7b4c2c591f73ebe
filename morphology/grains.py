"""What one row of a kind of measurement stands for."""

from enum import Enum
from typing import NamedTuple

from morphology.columns import FILTER, IDENTIFIER, Nature


class Key(NamedTuple):
    """A field of a result that tells a galaxy's rows apart."""

    name: str
    meaning: str
    nature: Nature = FILTER
    blank: str | int = ""  # no real row has this value


_BAND = Key("band", "Filter name.")


class Grain(Enum):
    """Each member is its keys."""

    GALAXY = ()
    BAND = (_BAND,)
    PAIR = (Key("blue_band", "The bluer filter."), Key("red_band", "The redder filter."))
    RADIUS = (_BAND, Key("ring", "The radius's number, from 0 at the centre.", IDENTIFIER, -1))

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.value

    @property
    def band_keys(self) -> list[str]:
        return [key.name for key in self.keys if key.nature == FILTER]

    @property
    def is_single(self) -> bool:
        """Whether one row speaks for a galaxy in a band. Otherwise it may have many, or none."""
        return self in (Grain.GALAXY, Grain.BAND)

    def row(self, *first: str) -> str:
        """What there is one row for, such as "galaxy, band and ring"."""
        *others, last = *first, *(key.name for key in self.keys)
        return f"{', '.join(others)} and {last}" if others else last
