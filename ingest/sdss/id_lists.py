"""A selection given as a table of objIDs, which reach SkyServer a URL's worth at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain, groupby
from pathlib import Path

from catalog.messages import progress
from catalog.survey_ids import id_forms
from ingest.sdss.listing import Listing, Page, place_in_draw, remaining_after_cuts
from ingest.sdss.replies import Column, identifier
from ingest.sdss.selections import Selection
from ingest.sdss.skyserver import LONGEST_QUERY, SkyServer, escaped_length, select_sql
from ingest.sdss.survey import ORIGIN
from morphology.errors import InvalidInputError

MAX_IDS = 100_000
IDS_PER_PAGE = 40  # half of a URL, which with the other half for columns takes the fewest queries

_ESCAPED_ID_LENGTH = 22
_IDS_PER_ROUND = 2000
_SAME_OBJECT_ARCMIN = 1 / 60

# The survey saw many objects more than once, and only the primary detection has a spectrum and votes.
_PRIMARY = Column(
    f"CASE WHEN o.mode=1 THEN o.objID ELSE dbo.fGetNearestObjIdEq(o.ra,o.dec,{_SAME_OBJECT_ARCMIN:.4f}) END best",
    identifier,
)
_LOOK_UPS = {  # by an ID's digits: where to look for it, in turn
    19: [("o.objID", "PhotoObjAll o")],
    18: [
        ("v.dr7objid", "zooSpec v JOIN PhotoObjAll o ON o.objID=v.objid"),
        ("d.dr7objID", "PhotoObjDR7 d JOIN PhotoObjAll o ON o.objID=d.dr8objID"),
    ],
}


def list_ids(server: SkyServer, selection: Selection, path: str | Path, limit: int | None) -> Listing:
    """Find the galaxies of a table's IDs. Under a limit, the counts cover only the IDs that had to be looked up."""
    given, unmatched, origin = _read_ids(path)
    if min(len(given), limit or len(given)) > MAX_IDS:
        raise InvalidInputError(
            f"{origin} has {len(given):,} IDs. SkyServer takes so few in a query that the most for one run is "
            f"{MAX_IDS:,}: add --limit, or select them with --sample or --where."
        )
    name = f"ids {Path(path).name} ({sha256(repr(given).encode()).hexdigest()[:8]}){selection.name}"
    given.sort(key=place_in_draw)
    passed: dict[int, int] = {}  # cuts passed, by primary objID in the order drawn
    chosen: list[int] = []
    asked = found = 0
    with progress("Looking up IDs", None if limit else len(given)) as advance:
        while asked < len(given) and len(chosen) < (limit or len(given)):
            wanted = _IDS_PER_ROUND if limit is None else max(limit - len(chosen), IDS_PER_PAGE)
            batch = given[asked : asked + min(wanted, _IDS_PER_ROUND)]
            primaries = _primaries(server, batch)
            cuts = cuts_passed(server, selection, list(set(primaries.values())))
            for sdss_id in batch:
                if sdss_id not in primaries:
                    unmatched[str(sdss_id)] = f"{ORIGIN} has no primary object for this ID."
                elif (objid := primaries[sdss_id]) not in cuts:
                    unmatched[str(sdss_id)] = f"{ORIGIN} does not class object {objid} as a galaxy."
                elif objid not in passed:
                    passed[objid] = cuts[objid]
                    chosen += [objid] * (cuts[objid] == len(selection.cuts))
            asked, found = asked + len(batch), found + len(primaries)
            advance(len(batch))

    chosen = sorted(chosen[:limit])
    looked_up = "IDs in the table" if asked == len(given) else f"IDs looked up, of {len(given):,} in the table"
    return Listing(
        name=name,
        query=f"SELECT DISTINCT p.objID {selection.source} AND p.objID IN(the table's IDs)",
        remaining=[
            (looked_up, asked),
            ("found in the release", found),
            *remaining_after_cuts(selection, Counter(passed.values())),
        ],
        taken=len(chosen),
        pages=pages_of(chosen),
        unmatched=unmatched,
        users_table=f"SDSS IDs in {origin}",
    )


def pages_of(objids: list[int]) -> Iterator[Page]:
    for start in range(0, len(objids), IDS_PER_PAGE):
        some = objids[start : start + IDS_PER_PAGE]
        yield Page(some, f"SELECT objID id FROM PhotoObjAll WHERE objID IN({_joined(some)})")


def _read_ids(path: str | Path) -> tuple[list[int], dict[str, str], str]:
    """A table's distinct IDs, the rows that have none and why, and the table's full path."""
    from ingest.files.reporting import report_columns
    from ingest.tables import object_ids, read_table

    table = read_table(path)
    ids = object_ids(table)
    report_columns(table)
    given, unusable = set(), {}
    for row, (objid, dr7_objid) in enumerate(zip(ids["objid"].tolist(), ids["dr7_objid"].tolist(), strict=True)):
        if objid or dr7_objid:
            given.add(objid or dr7_objid)
        else:
            unusable[table.where(row)] = table.problems.get(row, "It has no SDSS objID.")
    if not given and table.problems:
        row, problem = min(table.problems.items())
        raise InvalidInputError(f"{table.origin} has no usable ID. In {table.where(row)}, {problem}")
    if not given:
        raise InvalidInputError(
            f"{table.origin} has no SDSS objIDs under a heading such as objid or dr7objid. "
            f"Its columns are {table.listing()}."
        )
    return sorted(given), unusable, table.origin


def _primaries(server: SkyServer, sdss_ids: list[int]) -> dict[int, int]:
    found: dict[int, int] = {}
    for digits, group in groupby(sorted(sdss_ids), key=lambda sdss_id: len(str(sdss_id))):
        of_era = list(group)
        for key, tables in _LOOK_UPS[digits]:
            forms = {old: id_forms("dr7_objid", old) if digits == 18 else (old,) for old in of_era if old not in found}
            order = f"ORDER BY {','.join(dict.fromkeys([key, 'o.objID']))}"
            matches = _look_up(server, tables, key, sorted({*chain(*forms.values())}), _PRIMARY, order)
            for old, written in forms.items():
                if new := next(filter(None, map(matches.get, written)), None):
                    found[old] = new
    return found


def cuts_passed(server: SkyServer, selection: Selection, objids: list[int]) -> dict[int, int]:
    passed = Column(f"{selection.cuts_passed} k", int)
    return _look_up(server, selection.tables, "p.objID", sorted(objids), passed, "ORDER BY p.objID,k DESC")


def _look_up(server: SkyServer, tables: str, key: str, ids: list[int], value: Column, ending: str) -> dict[int, int]:
    """The first value for each of the ascending IDs that has any. A reply that stops short may have been cut."""

    def rest(some: list[int]) -> str:
        return f"FROM {tables} WHERE {key} IN({_joined(some)}) {ending}"

    columns = [Column(key, int), value]
    room = (LONGEST_QUERY - escaped_length(select_sql(columns, rest([])))) // _ESCAPED_ID_LENGTH
    found: dict[int, int] = {}
    start = 0
    while start < len(ids):
        chunk = ids[start : start + room]
        rows = server.select(columns, rest(chunk))
        found |= dict(reversed(rows))
        start += chunk.index(rows[-1][0]) + 1 if rows else len(chunk)
    return found


def _joined(ids: Sequence[int]) -> str:
    return ",".join(map(str, ids))
