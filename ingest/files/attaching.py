"""What `ingest labels` and `ingest spectra` share: matching a table, and accounting for every row of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from catalog import Catalog
from catalog.refusals import clear_refusals
from ingest.files import matching
from ingest.files.reporting import counted, report_columns, report_refusals
from ingest.tables import TableSource, UserTable, read_table
from morphology.errors import InvalidInputError


@dataclass(frozen=True, slots=True, kw_only=True)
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


@dataclass(eq=False)
class MatchedTable:
    catalog: Catalog
    source: str
    table: UserTable
    matches: matching.Matches
    unreadable: set[int]  # rows whose keys could not be read

    def usable_rows(self, has_value: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The matched rows that hold a value and no fault."""
        usable = (self.matches.galaxy_id > 0) & has_value
        usable[list(self.table.problems)] = False
        return np.flatnonzero(usable)

    def account(self, used: NDArray[np.int64], changed: int) -> Attached:
        """Report on the table, once the ``used`` rows are stored. Raises if there were none."""
        table, matched = self.table, self.matches.galaxy_id > 0
        # A bad value in a row about some other galaxy is no concern of this catalog's.
        faulty = sorted(row for row in table.problems if matched[row] or row in self.unreadable)
        refused = {table.where(row): table.problems[row] for row in faulty}
        unmatched = int((~matched).sum()) - len(self.unreadable)
        report_columns(table)
        with self.catalog.engine.begin() as connection:
            clear_refusals(connection, self._origin)
        report_refusals(self.catalog, self._origin, refused)
        blank = len(table) - used.size - unmatched - len(refused)
        if not used.size:
            raise InvalidInputError(self._why_nothing(refused, blank))
        by_method = np.bincount(self.matches.method[used], minlength=len(matching.METHODS)).tolist()
        return Attached(
            source=self.source,
            rows=len(table),
            matched_by={method: count for method, count in zip(matching.METHODS, by_method, strict=True) if count},
            galaxies=int(np.count_nonzero(np.bincount(self.matches.galaxy_id[used]))),
            changed=changed,
            blank=blank,
            unmatched=unmatched,
            refused=refused,
        )

    @property
    def _origin(self) -> str:
        return f"{self.table.origin} as {self.source}"

    def _why_nothing(self, refused: dict[str, str], blank: int) -> str:
        opening = f"No row of {self.table.origin} could be used."
        if refused:
            item, reason = next(iter(refused.items()))
            has_position = "ra" in self.table.used and "SDSS" in reason
            return f"{opening} The first, {item}: {reason}" + (" Or use --match position." if has_position else "")
        if blank:
            return f"{opening} The {counted(blank, 'row')} that matched a galaxy hold no value."
        keys = " or ".join(repr(self.table.used[name].heading) for name in matching.COLUMNS if name in self.table.used)
        return (
            f"{opening} None of its {counted(len(self.table), 'row')} matches a galaxy of the catalog by {keys}. "
            "Compare them with `morphcat sql 'SELECT name, objid, dr7_objid, ra, dec FROM galaxy LIMIT 5'`."
        )


def open_table(table: TableSource, source: str, columns: Mapping[str, str] | None, known: Collection[str]) -> UserTable:
    if not 0 < len(source) <= 100 or source != source.strip() or not source.isprintable():
        raise InvalidInputError(f"--source must be a name of 1 to 100 characters, such as gz1, not {source!r}.")
    return read_table(table, columns, known=(*matching.COLUMNS, *known))


def match_table(catalog: Catalog, table: UserTable, source: str, by: str | None, radius_arcsec: float) -> MatchedTable:
    with catalog.engine.begin() as connection:
        matches = matching.match_rows(connection, table, by, radius_arcsec)
    return MatchedTable(catalog, source, table, matches, set(table.problems))
