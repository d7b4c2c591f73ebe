"""What `ingest labels` and `ingest spectra` share: opening a table, and accounting for every row of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from catalog import Catalog
from catalog.refusals import clear_refusals
from ingest.counting import counted
from ingest.files.matching import COLUMNS, METHODS, Matches
from ingest.files.reporting import report_columns, report_refusals
from ingest.tables import TableSource, UserTable, read_table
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

    @property
    def matched(self) -> int:
        return sum(self.matched_by.values())

    def __str__(self) -> str:
        methods = ", ".join(f"{count:,} by {method}" for method, count in self.matched_by.items())
        blank = f"{self.blank:,} blank, " if self.blank else ""
        return (
            f"{self.source}: {self.matched:,} of {counted(self.rows, 'row')} matched "
            f"{counted(self.galaxies, 'galaxy', 'galaxies')} ({methods}), {self.changed:,} new or changed; "
            f"{self.unmatched:,} unmatched, {blank}{len(self.refused):,} refused"
        )


def open_table(table: TableSource, source: str, columns: Mapping[str, str] | None, known: Collection[str]) -> UserTable:
    if not 0 < len(source) <= 100 or source != source.strip() or not source.isprintable():
        raise InvalidInputError(f"--source must be a name of 1 to 100 characters, such as gz1, not {source!r}.")
    return read_table(table, columns, known=(*COLUMNS, *known))


def account(catalog: Catalog, source: str, matches: Matches, used: Indices, changed: int) -> Attached:
    """Report on the table, once the ``used`` rows are stored. Raises if there were none."""
    table, matched = matches.table, matches.galaxy_id > 0
    # A bad value in a row about some other galaxy is no concern of this catalog's.
    faulty = sorted(row for row in table.problems if matched[row] or row in matches.unreadable)
    refused = {table.where(row): table.problems[row] for row in faulty}
    unmatched = int((~matched).sum()) - len(matches.unreadable)
    report_columns(table)
    with catalog.engine.begin() as connection:
        clear_refusals(connection, origin := f"{table.origin} as {source}")
    report_refusals(catalog, origin, refused)
    blank = len(table) - used.size - unmatched - len(refused)
    if not used.size:
        raise InvalidInputError(f"No row of {table.origin} could be used. {_why_nothing(table, refused, blank)}")
    matched_by = {METHODS[index]: int(count) for index, count in enumerate(np.bincount(matches.method[used])) if count}
    galaxies = len(np.unique(matches.galaxy_id[used]))
    return Attached(source, len(table), matched_by, galaxies, changed, blank, unmatched, refused)


def _why_nothing(table: UserTable, refused: dict[str, str], blank: int) -> str:
    if refused:
        item, reason = next(iter(refused.items()))
        has_position = "ra" in table.used and "SDSS" in reason
        return f"The first, {item}: {reason}" + (" Or use --match position." if has_position else "")
    if blank:
        return f"The {counted(blank, 'row')} that matched a galaxy hold no value."
    keys = " or ".join(repr(table.used[name].heading) for name in COLUMNS if name in table.used)
    return (
        f"None of its {counted(len(table), 'row')} matches a galaxy of the catalog by {keys}. "
        "Compare them with `morphcat sql 'SELECT name, objid, dr7_objid, ra, dec FROM galaxy LIMIT 5'`."
    )
