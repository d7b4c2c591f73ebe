"""Counting a selection, drawing a sample of it, and paging through its objIDs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from catalog.messages import log
from ingest.sdss.replies import Column, SlowQueryError, integer
from ingest.sdss.request import MAX_GALAXIES
from ingest.sdss.selections import Selection
from ingest.sdss.skyserver import SkyServer
from morphology.errors import InvalidInputError, MorphcatError

if TYPE_CHECKING:
    from ingest.fetching.targets import Target

PAGE_ROWS = 10_000

# The largest number that T-SQL takes as an int. A larger literal would be a decimal, and would divide as one.
_PRIME = 2**31 - 1
_MULTIPLIER = 1_583_458_089


class Page(NamedTuple):
    objids: Sequence[int]  # ascending
    sql: str  # selects the same galaxies, once each, as the column "id"


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    name: str
    query: str
    remaining: list[tuple[str, int]]  # each cut, with the galaxies left after it
    taken: int  # fewer than are left after the last cut, under a limit
    pages: Iterable[Page]
    unmatched: Mapping[str, str] = field(default_factory=dict)  # the user's rows that gave no galaxy, and why
    users_table: str | None = None  # what `status` lists them under
    targets: Mapping[int, "Target"] = field(default_factory=dict)  # what the user said of a galaxy, by objID


def place_in_draw(objid: int) -> int:
    """Galaxies are sampled in this order: a fixed shuffle, in which no two objIDs tie."""
    return objid % _PRIME * _MULTIPLIER % _PRIME * _PRIME + objid // _PRIME


def remaining_after_cuts(selection: Selection, galaxies_by_cuts_passed: Mapping[int, int]) -> list[tuple[str, int]]:
    return [
        (cut.meaning, sum(count for passed, count in galaxies_by_cuts_passed.items() if passed >= step))
        for step, cut in enumerate((selection.start, *selection.cuts))
    ]


def list_selection(server: SkyServer, selection: Selection, limit: int | None) -> Listing:
    """Count the selection now. Its pages are fetched as they are used.

    Counting and drawing each read the whole selection in one statement. Should SkyServer give up on either, the
    objIDs are listed a page at a time and counted here, which tells nothing of what each cut lost.
    """
    key, source = selection.key, selection.source
    place = f"({key}%{_PRIME}*{_MULTIPLIER}%{_PRIME}*{_PRIME}+{key}/{_PRIME})"
    try:
        remaining = remaining_after_cuts(selection, _count(server, selection))
        taken = _taken(total := remaining[-1][1], limit)
        drawn = f"FROM (SELECT DISTINCT TOP {taken} {place} k {source} ORDER BY k) t"
        last_place = _only_row(server, [Column("MAX(k) k", int)], drawn)[0] if taken < total else None
    except SlowQueryError:
        log.info("SkyServer ran out of time counting the selection. Going on without the count of each cut.")
        places = sorted(place_in_draw(objid) for page in _pages(server, key, source) for objid in page.objids)
        remaining = [("; ".join(cut.meaning for cut in (selection.start, *selection.cuts)), len(places))]
        taken = _taken(len(places), limit)
        last_place = places[taken - 1] if taken < len(places) else None
    pages = _pages(server, key, source if last_place is None else f"{source} AND {place}<={last_place}", taken)
    query = f"SELECT DISTINCT {key} {source}"
    return Listing(name=selection.name, query=query, remaining=remaining, taken=taken, pages=pages)


def _taken(total: int, limit: int | None) -> int:
    if (taken := min(total, limit or total)) > MAX_GALAXIES:
        raise InvalidInputError(
            f"The selection holds {total:,} galaxies; the most for one run is {MAX_GALAXIES:,}. "
            "Narrow it, or add --limit."
        )
    return taken


def _count(server: SkyServer, selection: Selection) -> Counter[int]:
    """How many galaxies pass no cut, just the first, and so on. One with several spectra counts once, by its best."""
    steps = range(len(selection.cuts) + 1)
    # In two stages, because SQL Server will not aggregate over a cut that holds a subquery.
    rows = f"SELECT {selection.key} id,{selection.cuts_passed} k FROM {selection.tables} WHERE {selection.start.sql}"
    columns = [Column(f"SUM(1-ABS(SIGN(k-{step}))) n{step}", integer) for step in steps]
    counts = _only_row(server, columns, f"FROM (SELECT MAX(k) k FROM ({rows}) r GROUP BY id) t")
    return Counter({step: count or 0 for step, count in zip(steps, counts, strict=True)})


def _only_row(server: SkyServer, columns: Sequence[Column], rest: str) -> tuple[int, ...]:
    rows = server.select(columns, rest)
    if not rows:
        raise MorphcatError("SkyServer's reply ended before its first row. Run the command again.")
    return rows[0]


def _pages(server: SkyServer, key: str, source: str, expected: int | None = None) -> Iterator[Page]:
    # A short page proves nothing, since the server may cut a reply at any row. Only the count does, or no page.
    listed = last = 0
    while expected is None or listed < expected:
        rest = f"{source} AND {key}>{last} GROUP BY {key} ORDER BY {key}"
        objids = [objid for (objid,) in server.select([Column(f"{key} id", int)], rest, top=PAGE_ROWS)]
        if not objids and expected is None:
            return
        if not objids:
            raise MorphcatError(
                f"SkyServer counted {expected:,} galaxies, but listed only {listed:,}. Run the command again."
            )
        listed, last = listed + len(objids), objids[-1]
        _taken(listed, None)
        yield Page(objids, f"SELECT DISTINCT {key} id {source} AND {key} BETWEEN {objids[0]} AND {last}")
