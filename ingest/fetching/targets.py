"""The galaxies that a user asks of an archive: names, positions, or a table of either."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from catalog import Catalog
from catalog.galaxies import Facts, GalaxyRecord, listed, look_up
from catalog.messages import log, progress
from catalog.observations import check_source, clear, describe_again, store_labels
from catalog.reading import read_columns
from catalog.schema.observations import visual_label
from catalog.survey_ids import spelt_id
from ingest.fetching.lookups import Sesame
from ingest.files import labels, matching
from ingest.files.reporting import report_columns
from ingest.files.rows import NUMBERS, cells_of, records_of
from ingest.sky import NAMESAKES_APART_ARCSEC, as_text, separation_arcsec, unit_vectors
from ingest.tables import UserTable, positions, read_table
from ingest.tables.table import Column
from morphology.errors import InvalidInputError, MorphcatError

MAX_TARGETS = 100_000
SAME_ARCSEC = 2.0  # neither survey parts two galaxies that are nearer

_POSITION = re.compile(r"\d[\d.:hmsd°'\"\u2032\u2033]*[-+\u2212\s,][-+\u2212\s,\d.:hmsd°'\"\u2032\u2033]+")
_SPELLINGS = (
    (r"^J(\d{3}\.\d+)(?=[-+]\d\d\.\d+$)", r"\1 "),
    (r"(?i)^RA[ =:]+(.*?),? +Dec[ =:]+", r"\1 "),
    (r"(\.\d+) ?(°|deg\b|d\b)", r"\1"),
    (r"^(\d+[.:][\d.:]*),(?=\d)", r"\1 "),
)
_MOST_REPEATS = 8  # of one place, that are compared; any more are refused through one of those
_DESIGNATION = re.compile(r"(?=.*\d)[\w+.-]+( [\w+.-]+)?")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]{2,8}$")
_LARGEST_BARE_LIST_BYTES = 100 * MAX_TARGETS


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Target:
    where: str  # how a failure names it
    record: GalaxyRecord  # with a position, once located
    numbers: Mapping[str, float | None] = field(default_factory=dict)  # from the further columns that an archive reads
    label: Facts | None = None  # its row of visual_label

    @property
    def position_deg(self) -> tuple[float, float]:
        assert self.record.ra is not None and self.record.dec is not None
        return self.record.ra, self.record.dec


@dataclass(kw_only=True)
class Targets:
    """Every row is either among the ``sound`` or, with its reason, among the ``refused``."""

    table: str | None  # its path, unless the targets were given one by one
    columns: set[str]  # those that were read
    sound: list[Target] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)

    def locate(self, home: Path) -> None:
        """Ask Sesame for the positions of those that have only a name."""
        if not (count := sum(target.record.ra is None for target in self.sound)):
            return
        sesame, given, self.sound = Sesame(home), self.sound, []
        with progress("Looking up names", count) as advance:
            for target in given:
                try:
                    if target.record.ra is None:
                        advance(1)
                        ra, dec = sesame.position_deg(target.record.title)
                        target = replace(target, record=replace(target.record, ra=ra, dec=dec))
                    self.sound.append(target)
                except MorphcatError as error:
                    self.refused[target.where] = str(error)

    def match_catalog(self, catalog: Catalog) -> None:
        """Store no galaxy twice, and none under the name of another.

        A target at the place of a stored galaxy is that galaxy, and one at the place of an earlier target is refused.
        """
        with catalog.engine.begin() as connection:
            found = look_up(connection, [target.record for target in self.sound])
            known = read_columns(connection, "SELECT name, ra, dec FROM galaxy WHERE ra IS NOT NULL")
        ra, dec = np.reshape([target.position_deg for target in self.sound], (-1, 2)).T
        for first, later in _pairs(ra, dec):
            self.refused.setdefault(self.sound[later].where, f"It is at the same place as {self.sound[first].where}.")
        is_open = [target.where not in self.refused for target in self.sound]
        there = matching.nearest_places(np.where(is_open, ra, np.nan), dec, known["ra"], known["dec"], SAME_ARCSEC)
        renamed: list[str] = []
        for place, (target, rows) in enumerate(zip(self.sound, found, strict=True)):
            for row in (row for row in rows if row["ra"] is not None):
                if (apart := separation_arcsec(*target.position_deg, row["ra"], row["dec"])) > NAMESAKES_APART_ARCSEC:
                    self.refused[target.where] = (
                        f"The catalog's {row['name']!r} is {apart / 60:,.1f} arcmin away. Give this galaxy another "
                        "name, or delete that one with `morphcat remove galaxies`."
                    )
            if not rows and there[place] >= 0:
                name, own = known["name"][there[place]], target.record.name
                ids = spelt_id(name)  # a galaxy that has only its ID for a name takes the user's
                if own and not ids:
                    renamed.append(f"{own!r} is {name!r}")
                self.sound[place] = replace(target, record=replace(target.record, name=own if ids else name, ids=ids))
        if renamed:
            log.info("In the catalog under another name, which is kept: %s. %s.", f"{len(renamed):,}", renamed[0])
        self.sound = [target for target in self.sound if target.where not in self.refused]

    def only(self) -> Target:
        """The one that was asked for. Raises if it was refused."""
        if self.refused:
            raise InvalidInputError(next(iter(self.refused.values())))
        (target,) = self.sound
        return target

    def store_labels(self, catalog: Catalog, stored: Sequence[Target]) -> None:
        """The labels of the targets that were stored, under the table's name as their source. A blank clears one."""
        if not self.columns & set(labels.COLUMNS):
            return
        source = "targets"
        with suppress(InvalidInputError):
            check_source(own := Path(self.table or "").name.partition(".")[0])
            source = own
        with catalog.engine.begin() as connection:
            found = look_up(connection, [target.record for target in stored])
            given = {rows[0]["galaxy_id"]: target.label for target, rows in zip(stored, found, strict=True) if rows}
            changed = store_labels(connection, source, [{"galaxy_id": key, **row} for key, row in given.items() if row])
            changed += clear(connection, visual_label, source, [key for key, row in given.items() if not row])
        if changed:
            describe_again(catalog.engine)


def read_targets(given: Any, columns: Mapping[str, str] | None = None, numbers: Sequence[str] = ()) -> Targets:
    """From a table or its path, a SkyCoord, or names and positions as text. ``numbers`` are further columns."""
    table, is_table = _table_of(given, columns, (*matching.COLUMNS, "redshift", *labels.COLUMNS, *numbers))
    if len(table) > MAX_TARGETS:
        raise InvalidInputError(f"There are {len(table):,} targets, and the limit is {MAX_TARGETS:,}. Split them.")
    records = _with_written_positions(records_of(table), table)
    redshifts, *further = (cells_of(table.numbers(name, *NUMBERS[name])) for name in ("redshift", *numbers))
    label_rows = labels.label_rows(table)
    report_columns(table)
    is_file = is_table and Path(table.origin).is_file()
    targets, first_at = Targets(table=table.origin if is_file else None, columns=set(table.used)), dict[object, str]()
    for row, (record, redshift, label, *own) in enumerate(zip(records, redshifts, label_rows, *further, strict=True)):
        where = table.where(row) + f" ({record.title[:100]})" * bool(record.title)
        where = where if is_table else table.words("name")[row] or where
        key = record.title or (record.ra, record.dec)
        if fault := table.problems.get(row) or _fault(record):
            targets.refused[where] = fault
        elif key not in first_at:
            record = replace(record, redshift=None if redshift == -1 else redshift)
            values = dict(zip(numbers, own, strict=True))
            targets.sound.append(
                Target(where=first_at.setdefault(key, where), record=record, numbers=values, label=label)
            )
        elif is_table:
            targets.refused[where] = f"It repeats {first_at[key]}."
    return targets


def _table_of(given: Any, columns: Mapping[str, str] | None, known: Sequence[str]) -> tuple[UserTable, bool]:
    """The targets as a table, and whether they were given as one."""
    if hasattr(given := as_text(given), "icrs"):
        given = {"position": given.reshape(-1)}
    is_column = getattr(given, "ndim", 0) == 1 and not given.dtype.names
    several = listed(list(map(as_text, given))) if is_column or isinstance(given, list | tuple) else [given]
    tables = list(filter(_is_table, several))
    if not tables:
        return _of_texts(several, range(1, len(several) + 1), "target"), False
    if len(several) > 1:
        raise InvalidInputError('Give one table, or else names and positions as text, such as "150.1 +2.2".')
    try:
        table = read_table(tables[0], columns, known)
        positions(table)
        if not (table.find("name") or "ra" in table.used):
            raise table.missing("the galaxies' names or positions", "name")
    except InvalidInputError:
        if columns or not isinstance(tables[0], str | os.PathLike) or not (bare := _bare_list(Path(tables[0]))):
            raise
        table = bare
    return table, True


def _is_table(given: Any) -> bool:
    with suppress(OSError):  # a name too long for a file
        return not isinstance(given, str) or bool(_FILE_SUFFIX.search(given)) or Path(given).is_file()
    return False


def _bare_list(path: Path) -> UserTable | None:
    """A file with no headings, and a name or a position on each line."""
    with suppress(OSError, UnicodeDecodeError):
        if path.expanduser().stat().st_size <= _LARGEST_BARE_LIST_BYTES:
            lines = enumerate(map(str.strip, path.expanduser().read_text("utf-8-sig").splitlines()), 1)
            filled = {number: line for number, line in lines if line and line[0] != "#"}
            if _written_position(first := next(iter(filled.values()), "")) or _DESIGNATION.fullmatch(first):
                table = _of_texts(list(filled.values()), list(filled), "line")
                return replace(table, origin=os.path.normpath(path.expanduser().absolute()))
    return None


def _of_texts(texts: Sequence[str | None], numbers: Any, row_word: str, heading: str = "name") -> UserTable:
    cells = pa.array(texts, pa.string())
    return UserTable(columns=[Column(heading, lambda: cells)], row_numbers=numbers, row_word=row_word)


def _with_written_positions(records: list[GalaxyRecord], table: UserTable) -> list[GalaxyRecord]:
    """A name such as ``12:30:49 +12:23:28`` is a position, unless the row has one."""
    texts = [_written_position(each.name or "") if each.ra is None else None for each in records]
    written = _of_texts(texts, table.row_numbers, table.row_word, "coordinates")
    for row, (text, ra, dec) in enumerate(zip(texts, *map(cells_of, positions(written)), strict=True)):
        if text and ra is None:
            advice = 'Write RA and Dec as "187.7059 +12.3911" in degrees, or as "12:30:49.4 +12:23:28".'
            table.problems.setdefault(row, f"{records[row].name!r} is not a position on the sky. {advice}")
        elif text:
            records[row] = replace(records[row], name=None, ra=ra, dec=dec)
    return records


def _fault(record: GalaxyRecord) -> str | None:
    if record.ra is None and not record.name:
        return "It has neither a name nor a position."
    if record.ra is None and not re.search(r"[^\W\d_]", record.title):
        return f'{record.title!r} is neither a name nor a position. Give RA and Dec together, as in "150.1 +2.2".'
    try:
        replace(record, name=record.title or "unnamed").check()
    except InvalidInputError as error:
        return str(error)
    return None


def _pairs(ra: Any, dec: Any) -> list[tuple[int, int]]:
    """The places in the list of each position and the first that is the same, with that one first."""
    if len(ra) < 2:
        return []
    from scipy.spatial import KDTree

    tree = KDTree(vectors := unit_vectors(ra, dec))
    _, nearest = tree.query(vectors, min(_MOST_REPEATS, len(ra)), distance_upper_bound=np.radians(SAME_ARCSEC / 3600))
    return [(first, later) for later, first in enumerate(nearest.min(axis=1).tolist()) if first < later]


def _written_position(name: str) -> str | None:
    """The position that a name is, as a table's cell would hold it; also as `look` prints it, or morphcat names it."""
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name if _POSITION.fullmatch(name) else None
