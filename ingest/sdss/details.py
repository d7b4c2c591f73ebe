"""Fetching columns for a page of galaxies, in as many queries as URL and row limits require."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ingest.sdss.listing import Page
from ingest.sdss.replies import Column
from ingest.sdss.skyserver import LONGEST_QUERY, SkyServer, escaped_length, select_sql
from morphology.errors import MorphcatError

Values = dict[str, Any]

_KEY = Column("m.id", int)


class Details(NamedTuple):
    """Columns that can be joined to galaxies, whose objID is ``m.id``."""

    joins: Mapping[str, str]  # by alias; all but the first are made only in a query that has their columns
    columns: Mapping[str, Column]  # by our name
    preference: str = ""  # orders the rows of a galaxy that has several; the first is taken


def fetch_details(server: SkyServer, page: Page, details: Details) -> dict[int, Values]:
    """Each galaxy's values, which are None where it has no row to join."""
    found: dict[int, Values] = {objid: {} for objid in page.objids}
    for columns in _shares(page, details):
        for objid, *values in _first_rows(server, page, details, list(columns.values())):
            found[objid].update(zip(columns, values, strict=True))
    return found


def _rest_of_query(page: Page, details: Details, columns: list[Column], after: int) -> str:
    needed = {next(iter(details.joins)), *(column.sql.partition(".")[0] for column in columns)}
    joins = " ".join(f"LEFT JOIN {join}" for alias, join in details.joins.items() if alias in needed)
    order = ",".join(filter(None, ["m.id", details.preference]))
    return f"FROM ({page.sql}) m {joins} WHERE m.id>{after} ORDER BY {order}"


def _shares(page: Page, details: Details) -> Iterator[dict[str, Column]]:
    """The columns, in sets that each fit a URL."""
    left = list(details.columns.items())

    def length_with(count: int) -> int:
        columns = [column for _, column in left[:count]]
        return escaped_length(select_sql([_KEY, *columns], _rest_of_query(page, details, columns, page.objids[-1])))

    while left:
        count = max(bisect_right(range(1, len(left) + 1), LONGEST_QUERY, key=length_with), 1)
        yield dict(left[:count])
        del left[:count]


def _first_rows(server: SkyServer, page: Page, details: Details, columns: list[Column]) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = []
    last = 0
    while last < page.objids[-1]:
        before = last
        for row in server.select([_KEY, *columns], _rest_of_query(page, details, columns, last)):
            if row[0] > last:
                rows.append(row)
                last = row[0]
        if last == before:
            break
    if [row[0] for row in rows] != list(page.objids):
        raise MorphcatError("SkyServer listed some galaxies and then described others. Run the command again.")
    return rows
