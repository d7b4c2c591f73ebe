"""Reading SkyServer's CSV with declared types, and telling it from an error that came with status 200 or 500."""

import csv
import html
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from ingest.fetching.service import PassingError
from morphology.errors import MorphcatError

END_COLUMN = "1 eol"
"""Every query's last column. A row without it was cut short, however whole its other values look."""

_NULLS = frozenset(("", "null", "NULL"))
_SQL_ERRORS = re.compile(
    "incorrect syntax|invalid column|invalid object|ambiguous column|could not be bound|unclosed quotation"
    "|not a recognized|non-boolean type|invalid floating point|error converting|conversion failed|divide by zero"
    "|arithmetic overflow|must be a select|more than once in the order by|order by clause is invalid",
    re.IGNORECASE,
)
_TIMED_OUT = re.compile("timeout expired|timed out", re.IGNORECASE)
_PASSING = re.compile(
    "connect|network|transport|deadlock|login|cannot open database|offline|memory|disk space|per minute", re.IGNORECASE
)


class RefusedQueryError(MorphcatError):
    """SkyServer found fault with the SQL itself, so asking again is of no use."""


class SlowQueryError(MorphcatError):
    """SkyServer gave up on the query after its ten minutes, and another attempt would cost as many."""


def number(text: str) -> float | None:
    if text in _NULLS:
        return None
    value = float(text)
    return value if value != -9999 and value != -1000 and isfinite(value) else None


def positive(text: str) -> float | None:
    """For errors, sizes and the like, where the pipelines mark a failure with zero or a negative code."""
    value = number(text)
    return value if value is not None and value > 0 else None


def nonzero(text: str) -> float | None:
    return number(text) or None


def integer(text: str) -> int | None:
    return None if text in _NULLS or text == "-9999" else int(text)


def identifier(text: str) -> int | None:
    value = integer(text)
    return value if value is not None and value > 0 else None


def word(text: str) -> str | None:
    return None if text.strip() in _NULLS else text.strip()


class Column(NamedTuple):
    sql: str  # such as "p.ra" or "COUNT(*) n"
    read: Callable[[str], Any] = number

    @property
    def heading(self) -> str:
        return re.split(r"[. ]", self.sql)[-1].lower()


def read_reply(text: str, columns: Sequence[Column]) -> list[tuple[Any, ...]]:
    """The rows of a reply to a query for ``columns`` and END_COLUMN."""
    lines = [line for line in text.removeprefix("\ufeff").splitlines() if line and not line.startswith("#")]
    if lines == ["No objects have been found"]:
        return []
    headings = [column.heading for column in columns] + [Column(END_COLUMN).heading]
    if not lines or lines[0].lower().split(",") != headings:
        raise_if_refused(text)
        raise PassingError(f"the reply was not the table asked for, but {gist_of(text)[:200]!r}")
    try:
        rows = list(csv.reader(lines[1:]))
        if any(len(row) != len(headings) or row[-1] != "1" for row in rows):
            raise PassingError("the reply was cut off inside a row")
        values = (map(column.read, texts) for column, texts in zip(columns, zip(*rows, strict=True), strict=False))
        return list(zip(*values, strict=True))
    except (ValueError, csv.Error) as error:
        raise PassingError(f"the reply held a value that cannot be read ({error})") from error


def raise_if_refused(text: str) -> None:
    """Raise for an error that would come again. SkyServer sends the database's own as JSON, with status 500."""
    gist = gist_of(text)
    if found := _SQL_ERRORS.search(gist):
        raise RefusedQueryError(f"SkyServer refused the query: {gist[max(found.start() - 40, 0) :][:300]}")
    if _PASSING.search(gist):
        return
    if _TIMED_OUT.search(gist):
        raise SlowQueryError(
            f"SkyServer ran out of time: {gist[:300]}\nNarrow the selection, or run the command again when it is less "
            "busy; nothing is lost."
        )
    if _error_message(text):
        raise RefusedQueryError(f"SkyServer refused the query: {gist[:300]}")


def gist_of(text: str) -> str:
    """The words of an error or a page, on one line."""
    words = _error_message(text) or html.unescape(re.sub(r"<[^<>]*>", " ", text[:100_000]))
    return "".join(filter(str.isprintable, " ".join(words.split())))


def _error_message(text: str) -> str:
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(text)["ErrorMessage"])
    return ""
