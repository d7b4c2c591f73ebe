"""Result fields that describe themselves, so that a column's meaning and unit are written once."""

from dataclasses import MISSING, field, fields
from typing import Any


def column(comment: str, default: Any = MISSING) -> Any:
    """A dataclass field that the catalog stores. The comment gives its meaning, with the unit in square brackets."""
    return field(default=default, metadata={"comment": comment})


def measured(comment: str) -> Any:
    """A stored float that is NaN in memory, and NULL in SQL, unless it was measured."""
    return column(comment, float("nan"))


def described_fields(result: type) -> dict[str, str]:
    """The comment on each stored field of a result class, by name."""
    return {each.name: each.metadata["comment"] for each in fields(result) if "comment" in each.metadata}
