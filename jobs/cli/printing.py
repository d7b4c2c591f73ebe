"""Printing results to stdout."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from numbers import Number
from typing import Any

from catalog.messages import aimed

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(result: object) -> None:
    """Print it, with any command that it advises aimed at the set of mocks at hand."""
    print(aimed(str(result)))


def print_table(names: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 4) -> None:
    """Print aligned columns, numbers to the right and NULLs empty, with floats to so many significant digits."""
    rows = list(rows)
    cells = [[_cell(name, digits) for name in names], *([_cell(item, digits) for item in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[i], Number) for row in rows) for i in range(len(names))]
    cells.insert(1, ["-" * width for width in widths])
    for line in cells:
        aligned = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, numeric, strict=True))
        print("  ".join(aligned).rstrip())


def _cell(item: Any, digits: int) -> str:
    if item is None:
        return ""
    if isinstance(item, float):
        return f"{item:.0f}" if 10**digits <= abs(item) < 1e15 else f"{item:.{digits}g}"
    if isinstance(item, datetime):
        return item.isoformat(" ", "seconds")
    if isinstance(item, list):
        return "{" + ",".join(_cell(element, digits) for element in item) + "}"
    # A name must not be able to move the cursor or break the row.
    return _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], str(item))
