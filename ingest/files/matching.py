"""Finding the catalog's galaxy for each row of a table: by ID, then by name, then by position."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Connection

from catalog.locks import lock_transaction
from catalog.reading import read_columns
from catalog.schema.galaxies import ID_AS_NAME
from catalog.survey_ids import ID_COLUMNS, LOOSE_BIT, id_forms
from ingest.sky import NAMESAKES_APART_ARCSEC, arcsec_of_chord, separation_arcsec, unit_vectors
from ingest.tables import UserTable, names, object_ids, positions
from ingest.tables.identifiers import plain_spaces
from ingest.tables.table import Indices
from morphology.errors import InvalidInputError

METHODS = ("id", "name", "position")
COLUMNS = ("name", *ID_COLUMNS, "ra", "dec")
DEFAULT_RADIUS_ARCSEC = 3.0
MAX_RADIUS_ARCSEC = 600.0
_SAME_ROW_ARCSEC = 0.1
_MARKS = 1 << 23


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """For each row of the table."""

    table: UserTable
    galaxy_id: Indices  # 0 where the row matched no galaxy
    method: Indices  # index into METHODS
    untraced: set[int]  # rows with a key that could not be read, and no other that finds a galaxy
    ra: NDArray[np.float64]
    dec: NDArray[np.float64]
    nearest_arcsec: NDArray[np.float64]  # if no row matched: the least separations of rows from galaxies

    def usable_rows(self, has_value: NDArray[np.bool_]) -> Indices:
        """The matched rows that hold a value and no fault."""
        return np.flatnonzero((self.galaxy_id > 0) & has_value & self.table.sound_rows())

    def positions_matched(self, rows: Indices) -> dict[str, NDArray[np.float64]]:
        """The positions of those of these rows that found their galaxy by it."""
        by_position = self.method[rows] == METHODS.index("position")
        return {f"row_{axis}": np.where(by_position, getattr(self, axis)[rows], np.nan) for axis in ("ra", "dec")}

    def has_row_at(self, ra: NDArray[np.float64], dec: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether the table has a sound row at each of these positions."""
        own_ra = np.where(self.table.sound_rows(), self.ra, np.nan)
        nearest = nearest_places(own_ra, self.dec, ra, dec, _SAME_ROW_ARCSEC)
        return np.isin(np.arange(len(ra)), nearest)


def match_rows(connection: Connection, table: UserTable, by: str | None, radius_arcsec: float) -> Matches:
    """Match by one method, or by all that the table allows. A row with an unreadable key only names its galaxy.

    A galaxy takes its rows from the first method that finds any, and by position only the nearest. The
    galaxies stay as they are until the transaction ends.
    """
    if by not in (None, *METHODS):
        raise InvalidInputError(f"--match must be one of {', '.join(METHODS)}, not {by!r}.")
    if not 0 < radius_arcsec <= MAX_RADIUS_ARCSEC:
        raise InvalidInputError(f"--radius must be above 0 and at most {MAX_RADIUS_ARCSEC:g} arcsec.")
    ids = object_ids(table) if by in (None, "id") else None
    given = names(table, ids) if by in (None, "name") else None
    ra, dec = positions(table) if by in (None, "position") else np.full((2, len(table)), np.nan)
    if not table.used.keys() & COLUMNS:
        example = {"id": "objid", "position": "ra"}.get(by or "", "name")
        raise table.missing(f"the {by}" if by else "a name, an SDSS ID or a position", example)
    lock_transaction(connection, "galaxies")
    known = _read_galaxies(connection)
    known_ra, known_dec = (known[name].to_numpy(zero_copy_only=False) for name in ("ra", "dec"))
    sound = table.sound_rows()
    by_key = {}
    if ids:
        by_key["id"] = _by_written_id(connection, table.text("name"), known["galaxy_id"])
        for era, own in ids.items():
            for form in id_forms(era, own) if own.any() else ():
                by_key["id"] = np.where(by_key["id"] >= 0, by_key["id"], _lookup(pa.array(form), known[era]))
    if given is not None and given.null_count < len(given):
        candidates = _by_name(given, known["name"], by_key.get("id", np.full(len(table), -1)) < 0)
        # Names such as "12" or "A0" mean different galaxies in different tables.
        apart = separation_arcsec(ra, dec, known_ra[candidates], known_dec[candidates])
        namesake = apart > max(NAMESAKES_APART_ARCSEC, radius_arcsec)
        for era, theirs in (ids or {}).items():
            ours = known[era].fill_null(0).to_numpy()[candidates]
            differ = (ours ^ theirs) & ~LOOSE_BIT[era] != 0
            namesake |= np.isnan(apart) & (ours > 0) & (theirs > 0) & differ
        by_key["name"] = np.where(namesake, -1, candidates)

    found, method = np.full(len(table), -1), np.zeros(len(table), np.int64)
    for waiting in (sound.copy(), ~sound):  # apart, so that a refused row takes no galaxy from another
        taken = np.append(np.zeros(known.num_rows, bool), True)
        for name in (*by_key, "position") if waiting.any() else ():
            if name == "position":
                candidates = nearest_places(np.where(waiting, ra, np.nan), dec, known_ra, known_dec, radius_arcsec)
            else:
                candidates = by_key[name]
            new = waiting & ~taken[candidates]
            found[new], method[new], taken[candidates[new]] = candidates[new], METHODS.index(name), True
            waiting &= candidates < 0  # a second-best row must not go on to label a neighbour
    galaxy_ids = np.where(found >= 0, known["galaxy_id"].to_numpy()[found], 0)
    nearest = np.empty(0) if galaxy_ids.any() else _least_separations(ra, dec, known_ra, known_dec)
    return Matches(table, galaxy_ids, method, set(np.flatnonzero(~sound & (found < 0)).tolist()), ra, dec, nearest)


def _read_galaxies(connection: Connection) -> pa.RecordBatch:
    known = read_columns(connection, f"SELECT galaxy_id, name, {', '.join(ID_COLUMNS)}, ra, dec FROM galaxy")
    if not len(known["name"]):
        raise InvalidInputError("The catalog has no galaxies to match. Ingest their images first.")
    return pa.record_batch(known | {name: pa.array(known[name], mask=known[name] <= 0) for name in ID_COLUMNS})


def _lookup(wanted: pa.Array, among: pa.Array) -> Indices:
    return pc.index_in(wanted, among, skip_nulls=True).fill_null(-1).to_numpy().astype(np.int64)


def _by_written_id(connection: Connection, cells: pa.Array, galaxy_ids: pa.Array) -> Indices:
    """The galaxies of names such as ``survey:12``."""
    stored = read_columns(connection, f"SELECT galaxy_id, {ID_AS_NAME} AS name FROM survey_id")
    places = _lookup(pa.array(stored["galaxy_id"]), galaxy_ids) if len(stored["name"]) else stored["galaxy_id"]
    return np.append(places, -1)[_lookup(cells, pa.array(stored["name"], pa.string()))]


def _by_name(given: pa.Array, known: pa.Array, wanted: NDArray[np.bool_]) -> Indices:
    """The galaxy of exactly that name, or else the only one whose name differs just in spelling."""
    found = _lookup(given, known)
    rest = (found < 0) & wanted & given.is_valid().to_numpy(zero_copy_only=False)
    if rest.any():
        keys = _spelling_free(known)
        first = _lookup(keys, keys)
        shared = np.bincount(first, minlength=len(keys)) > 1
        loose = _lookup(_spelling_free(given.filter(rest)), keys)
        found[rest] = np.where(shared[loose], -1, loose)
    return found


def _spelling_free(cells: pa.Array) -> pa.Array:
    """``NGC 941``, ``ngc0941`` and ``NGC_941.fits`` as one key."""
    keys = pc.utf8_lower(pc.utf8_normalize(plain_spaces(cells), "NFD"))
    for clue, pattern, replacement in (
        (r"\t|  ", r"\s+", " "),
        (r"\.f|\.0+$", r"\.(?:fits?|fts)(?:\.(?:gz|bz2|fz))?$|^(\d+)\.0+$", r"\1"),
        (r"^[a-z]+[ _0-]", r"^([a-z]+)[ _-]*0*(\d+[a-z]?)$", r"\1\2"),
        (r"[a-z][ _]|[ _][a-z]", r"[ _]+([a-z])|([a-z])[ _]+", r"\1\2"),
    ):
        # Searching is many times quicker than replacing, and most names need no change.
        needed = pc.match_substring_regex(keys, clue)
        keys = pc.replace_with_mask(keys, needed, pc.replace_substring_regex(keys.filter(needed), pattern, replacement))
    return keys


def nearest_places(ra: Any, dec: Any, known_ra: Any, known_dec: Any, radius_arcsec: float) -> Indices:
    """Each row's nearest galaxy within the radius, unless another row is nearer to that galaxy."""
    found = np.full(len(ra), -1)
    rows, galaxies = np.flatnonzero(np.isfinite(ra)), np.flatnonzero(np.isfinite(known_ra))
    rows = rows[_may_be_near(ra[rows], dec[rows], known_ra[galaxies], known_dec[galaxies], radius_arcsec)]
    if not rows.size:
        return found
    from scipy.spatial import KDTree

    tree = KDTree(unit_vectors(known_ra[galaxies], known_dec[galaxies]), balanced_tree=False, compact_nodes=False)
    reach = 2 * np.sin(np.radians(radius_arcsec / 3600) / 2)
    chord, nearest = tree.query(unit_vectors(ra[rows], dec[rows]), distance_upper_bound=reach)
    least = np.full(galaxies.size + 1, np.inf)
    np.minimum.at(least, nearest, chord)
    best = np.isfinite(chord) & (chord == least[nearest])
    found[rows[best]] = galaxies[nearest[best]]
    return found


def _least_separations(ra: Any, dec: Any, known_ra: Any, known_dec: Any) -> NDArray[np.float64]:
    """In arcsec, for the three rows that come nearest a galaxy."""
    rows, galaxies = (unit_vectors(a[np.isfinite(a)], d[np.isfinite(a)]) for a, d in ((ra, dec), (known_ra, known_dec)))
    if not rows.size or not galaxies.size:
        return np.empty(0)
    from scipy.spatial import KDTree

    return arcsec_of_chord(np.sort(KDTree(galaxies).query(rows)[0])[:3])


def _may_be_near(ra: Any, dec: Any, known_ra: Any, known_dec: Any, radius_arcsec: float) -> NDArray[np.bool_]:
    """Most rows of a survey-sized table lie in no cell of sky beside a galaxy's, which is much quicker to tell.

    A cell is a radius high, and 12 wide, which is enough to a declination of 85 degrees. Distant cells share a mark.
    """
    height_deg = max(radius_arcsec, 1) / 3600
    around = int(360 / (12 * height_deg))

    def cells(ra: Any, dec: Any, east: Any = 0, north: Any = 0) -> Indices:
        column = (np.floor(ra * (around / 360)).astype(np.int64) + east) % around
        return (column + (np.floor(dec / height_deg).astype(np.int64) + north) * (around | 1)) & (_MARKS - 1)

    marked, steps = np.zeros(_MARKS, bool), np.arange(-1, 2)[:, None]
    marked[cells(known_ra, known_dec, steps, steps[:, None])] = True
    return marked[cells(ra, dec)] | (np.abs(dec) > 85)
