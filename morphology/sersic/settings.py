"""Choices in the single Sersic fits; ``--set sersic.NAME=VALUE`` changes one."""

import re
from dataclasses import dataclass

from morphology.errors import InvalidInputError

MIN_INDEX, MAX_INDEX = 0.3, 10.0

Index = str | float | tuple[float, float]
"""A Sersic index to hold, such as 1, or a range to keep it in, such as (0.5, 2) or "0.5:2"."""

Indices = tuple[float, float] | None
FREE = "free"


@dataclass(frozen=True, slots=True, kw_only=True)
class SersicSettings:
    """The Sersic index of the fit: "free", one number to fix it, or a range (least, most) to bound it."""

    n: Index = FREE

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", written_index("sersic.n", self.n))


def index_range(index: Index) -> Indices:
    """The least and the most that it allows; None if the index is free."""
    if str(index).lower() == FREE:
        return None
    words = index if isinstance(index, tuple | list) else re.split(r":|\.\.|(?<=\d)\s*-\s*", str(index))
    least, most = map(float, words if len(words) > 1 else 2 * words)
    return least, most


def written_index(name: str, index: Index) -> str:
    """One way to write each range, so that equal settings make the same run."""
    try:
        if (chosen := index_range(index)) is None:
            return FREE
        least, most = chosen
    except (TypeError, ValueError):
        least = most = 0.0
    if not MIN_INDEX <= least <= most <= MAX_INDEX:
        raise InvalidInputError(
            f"{name} is {index!r}; give an index to hold, such as 1, a range, such as 0.5:2, or {FREE}. "
            f"Indices run from {MIN_INDEX:g} to {MAX_INDEX:g}."
        )
    return ":".join(dict.fromkeys([f"{least:g}", f"{most:g}"]))
