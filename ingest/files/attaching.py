"""What `ingest labels` and `ingest spectra` share: taking back what a table corrects, and accounting for its rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, select

from catalog import Catalog
from catalog.messages import log
from catalog.observations import clear, describe_again
from catalog.reading import read_columns
from catalog.refusals import clear_refusals
from catalog.survey_ids import ID_COLUMNS
from ingest.counting import counted
from ingest.files.matching import COLUMNS, METHODS, Matches
from ingest.files.reporting import report_columns, report_refusals
from ingest.tables.table import Indices
from morphology.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Attached:
    """What became of a table's rows: ``rows`` is the sum of ``matched``, ``blank``, ``unmatched`` and the refused."""

    source: str
    rows: int
    matched_by: dict[str, int]  # rows, by method
    galaxies: int
    changed: int  # rows of the catalog that were added or altered
    blank: int  # rows that matched a galaxy but hold no value
    unmatched: int
    refused: dict[str, str]  # the reason, by row
    cleared: int = 0  # galaxies that lost all that the source gave them
    omitted: int = 0  # galaxies that the table leaves out, which keep what the source gave them

    @property
    def matched(self) -> int:
        return sum(self.matched_by.values())

    def __str__(self) -> str:
        methods = ", ".join(f"{count:,} by {method}" for method, count in self.matched_by.items())
        blank = f"{self.blank:,} blank, " if self.blank else ""
        cleared = f"; {counted(self.cleared, 'galaxy', 'galaxies')} cleared" if self.cleared else ""
        omitted = f"; {self.omitted:,} not in this table kept (--replace drops them)" if self.omitted else ""
        return (
            f"{self.source}: {self.matched:,} of {counted(self.rows, 'row')} matched "
            f"{counted(self.galaxies, 'galaxy', 'galaxies')}{f' ({methods})' * bool(methods)}, "
            f"{self.changed:,} new or changed; {self.unmatched:,} unmatched, {blank}{len(self.refused):,} refused"
            f"{cleared}{omitted}"
        )


def settle(
    connection: Connection, stored: Table, source: str, matches: Matches, had: Indices, given: Indices, replace: bool
) -> NDArray[np.bool_]:
    """Drop what the table takes back from the galaxies that the source ``had``, but for those now ``given`` a value.

    A galaxy whose row was refused keeps what it had, and so does all of a source if no row could be used.
    Nothing is dropped for being left out while a refused row could be any galaxy's.
    Returns whether each of the others was cleared.
    """
    sound = matches.table.sound_rows()
    listed, spared = (
        matches.galaxy_id[sound & (matches.galaxy_id > 0)],
        np.concatenate([given, matches.galaxy_id[~sound]]),
    )
    rest = np.setdiff1d(had, spared)
    blanked = np.isin(rest, listed)
    if replace and matches.untraced and not blanked.all():
        where = matches.table.where(min(matches.untraced))
        log.warning("--replace dropped no galaxy, since the refused %s may be theirs. Mend it and run again.", where)
        replace = False
    gone = blanked | (replace or np.isin(rest, _left_by_their_rows(connection, stored, source, matches, rest)))
    gone &= listed.any()
    clear(connection, stored, source, rest[gone].tolist())
    return gone


def _left_by_their_rows(
    connection: Connection, stored: Table, source: str, matches: Matches, among: Indices
) -> Indices:
    """The galaxies whose row, known by its position, is in the table again but no longer theirs."""
    if not among.size:
        return among
    query = select(stored.c.galaxy_id, stored.c.row_ra, stored.c.row_dec).filter_by(source=source)
    earlier = read_columns(connection, query.where(stored.c.row_ra.is_not(None)))
    rows = np.isin(earlier["galaxy_id"], among)
    return earlier["galaxy_id"][rows][matches.has_row_at(earlier["row_ra"][rows], earlier["row_dec"][rows])]


def account(
    catalog: Catalog, source: str, matches: Matches, used: Indices, had: Indices, changed: int, gone: NDArray[np.bool_]
) -> Attached:
    """Report on the table, once the ``used`` rows are stored. Raises if it could do nothing."""
    table, matched = matches.table, matches.galaxy_id > 0
    # A bad value in a row about some other galaxy is no concern of this catalog's.
    faulty = sorted(row for row in table.problems if matched[row] or row in matches.untraced)
    refused = {table.where(row): table.problems[row] for row in faulty}
    unmatched = int((~matched).sum()) - len(matches.untraced)
    report_columns(table)
    with catalog.engine.begin() as connection:
        clear_refusals(connection, origin := f"{table.origin} as {source}")
    report_refusals(catalog, origin, refused)
    blank = len(table) - used.size - unmatched - len(refused)
    if not used.size and not (blank and had.size):
        raise InvalidInputError(f"No row of {table.origin} could be used. {_why_nothing(matches, refused, blank)}")
    matched_by = {METHODS[index]: int(count) for index, count in enumerate(np.bincount(matches.method[used])) if count}
    galaxies = len(np.unique(matches.galaxy_id[used]))
    cleared, omitted = int(gone.sum()), int((~gone).sum())
    if changed or cleared:
        describe_again(catalog.engine)
    return Attached(source, len(table), matched_by, galaxies, changed, blank, unmatched, refused, cleared, omitted)


def _why_nothing(matches: Matches, refused: dict[str, str], blank: int) -> str:
    table = matches.table
    if refused:
        item, reason = next(iter(refused.items()))
        keys = tuple(f"{table.used[name].heading} is " for name in ("name", *ID_COLUMNS) if name in table.used)
        has_position = "ra" in table.used and reason.startswith(keys)
        return f"The first, {item}: {reason}" + (" Or use --match position." if has_position else "")
    if blank:
        return f"The {counted(blank, 'row')} that matched a galaxy hold no value."
    tried = " or ".join(repr(table.used[name].heading) for name in COLUMNS if name in table.used)
    apart = ", ".join(f"{arcsec:,.1f}" for arcsec in matches.nearest_arcsec)
    nearest = f"The nearest separations are {apart} arcsec, beyond --radius. " if apart else ""
    return (
        f"None of its {counted(len(table), 'row')} matches a galaxy of the catalog by {tried}. {nearest}"
        "Compare them with `morphcat sql 'SELECT name, objid, dr7_objid, ra, dec FROM galaxy LIMIT 5'`."
    )
