"""`ingest spectra`: redshifts, spectral indices and stellar populations from the user's table."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.rows import dict_row
from sqlalchemy import Connection, Float, Integer, select

from catalog import Catalog
from catalog.bulk import driver
from catalog.galaxies import take_redshifts
from catalog.messages import log
from catalog.observations import check_source, sources_galaxies, store_spectra
from catalog.reading import read_ids
from catalog.schema.base import description_of
from catalog.schema.galaxies import WITH_IMAGES
from catalog.schema.observations import QUALIFIES, spectrum
from ingest.files.attaching import Attached, account, settle
from ingest.files.matching import COLUMNS, DEFAULT_RADIUS_ARCSEC, Matches, match_rows
from ingest.files.rows import REDSHIFT_RANGE
from ingest.tables import TableSource, UserTable, read_table
from ingest.tables.headings import listed_headings
from ingest.tables.table import Column, Indices, matches
from ingest.tables.units import REDSHIFT

_NOT_QUANTITIES = ("galaxy_id", "source", "rank", "extra", "row_ra", "row_dec")
QUANTITIES = tuple(column.name for column in spectrum.c if column.name not in _NOT_QUANTITIES)
MAX_SPECTRA_OF_A_GALAXY = 1000
_BATCH_GALAXIES = 20_000

# Wide enough for any real value, and narrow enough to catch a wrong unit or a missing logarithm.
_RANGES = {
    "redshift": REDSHIFT_RANGE,
    "velocity_dispersion": (0.0, 5000.0),
    "age_gyr": (0.0, 30.0),
    "log_mass": (-1.0, 15.0),
    "log_sfr": (-50.0, 6.0),
    "bpt_class": (-1.0, 5.0),
    "redshift_warning": (0.0, 2.0**31 - 1),
}
# These are stored as pure numbers, but may be given with a unit. The other columns declare theirs.
_UNITS = {"redshift": REDSHIFT, "redshift_err": REDSHIFT}
_UNITS |= {"log_mass": "log(solMass)", "log_sfr": "log(solMass/yr)", "log_ssfr": "log(1/yr)"}
_MINUS_ONE_IS_BLANK = ("redshift", "log_mass")


def ingest_spectra(
    catalog: Catalog,
    table: TableSource,
    source: str,
    *,
    match: str | None = None,
    radius: float = DEFAULT_RADIUS_ARCSEC,
    columns: Mapping[str, str] | None = None,
    replace: bool = False,
) -> Attached:
    """Add or replace a source's spectra of each galaxy that the table matches, as ``ingest_labels`` does labels.

    Columns that the spectrum table lacks are kept in its ``extra``. A galaxy without a redshift takes the table's.
    """
    check_source(source)
    given = read_table(table, columns, known=(*COLUMNS, *QUANTITIES))
    with catalog.engine.begin() as connection:
        matched = match_rows(connection, given, match, radius)
        values, extras = _read_values(given)
        ids, had = matched.galaxy_id, sources_galaxies(connection, spectrum, source)
        _refuse_whole_galaxies(connection, source, matched, had)
        has_value = np.any([cells.is_valid() for cells in (*values.values(), *extras.values())], axis=0)
        rows, listed = matched.usable_rows(has_value), matched.usable_rows(np.ones_like(has_value))
        before = _redshifts(connection)
        changed, kept = 0, []
        for batch in _batches(listed, ids[listed]):
            earlier = _lone_spectra(connection, source, ids[batch]) if had.size and not replace else {}
            spectra = list(_spectra(matched, batch, has_value, values, extras, earlier))
            changed += store_spectra(connection, source, spectra)
            kept += [each["galaxy_id"] for each in spectra]
        gone = settle(connection, spectrum, source, matched, had, np.array(kept, np.int64), replace)
        take_redshifts(connection, kept if "redshift" in values else ())
        if moved := len({key for key, _ in before.items() ^ _redshifts(connection).items()}):
            log.info("Galaxies whose redshift is new, changed or withdrawn: %s.", f"{moved:,}")
    if extras and rows.size:
        log.info("Kept in spectrum.extra: %s.", listed_headings(list(extras)))
    return account(catalog, source, matched, rows, had, changed, gone)


def _refuse_whole_galaxies(connection: Connection, source: str, matched: Matches, had: Indices) -> None:
    """A galaxy's spectra are replaced together, so those that it had stay unless all of its rows can be used."""
    ids, problems = matched.galaxy_id, matched.table.problems
    others = read_ids(connection, select(spectrum.c.galaxy_id).where(spectrum.c.source != source))
    too_many = np.bincount(np.concatenate([ids, others]))[ids] > MAX_SPECTRA_OF_A_GALAXY
    for rows, why in (
        (too_many & (ids > 0), f"Its galaxy would have over the limit of {MAX_SPECTRA_OF_A_GALAXY:,} spectra."),
        (np.isin(ids, np.intersect1d(ids[list(problems)], had)), "Another row of its galaxy was refused."),
    ):
        problems |= {row: why for row in np.flatnonzero(rows).tolist() if row not in problems}


def _read_values(table: UserTable) -> tuple[dict[str, Any], dict[str, Any]]:
    """The quantities by name, and the other columns by heading."""
    values = {name: _read_quantity(table, name) for name in QUANTITIES if table.find(name)}
    extras = {}
    for column in table.columns:
        is_free = column not in table.used.values() and column.heading not in extras
        if is_free and (cells := _read_extra(table, column)):
            extras[column.heading], table.used[f"extra {column.heading}"] = cells, column
    if not values and not extras:
        raise table.missing("any spectral quantity", "redshift")
    return values, extras


def _read_quantity(table: UserTable, name: str) -> Any:
    """A column as an Arrow array of the type that the spectrum table holds."""
    column, kind = table.used[name], spectrum.c[name].type
    if name == "specobjid":  # one that a spreadsheet rounded identifies nothing, and the rest of its row is sound
        return pc.if_else(matches(column.text, r"^[1-9]\d{0,19}$"), column.text, None)
    if not isinstance(kind, Float | Integer):
        return column.text
    if name == "metallicity":  # as its source defines it
        column.unit = ""
    unit = _UNITS.get(name) or description_of(spectrum.c[name]).nature.unit
    is_of_a_line = name.endswith(("_ew", "_flux", "h_delta_a"))
    numbers = table.numbers(name, unit, _RANGES.get(name, (-np.inf, np.inf)), any_size=is_of_a_line)
    if name in _MINUS_ONE_IS_BLANK:
        numbers[numbers == -1] = np.nan
    if name == "velocity_dispersion_err":  # -999 is no value, and as much the mark of a failed fit as -1
        numbers[matches(column.text, r"^-0*[1-9]")] = -1
    if isinstance(kind, Integer):
        table.refuse(numbers % 1 > 0, column, "which is not a whole number.")
    return pa.array(numbers, from_pandas=True).cast("int64" if isinstance(kind, Integer) else "f8", safe=False)


def _read_extra(table: UserTable, column: Column) -> Any:
    """Numbers if every cell is one that a float holds exactly, and otherwise text; None if it is neither."""
    try:
        numbers, unreadable = table.parse_numbers(column, any_size=True)
    except ValueError:
        return None
    if unreadable.any() or matches(column.text, r"^(\d{16,}|0\d+)$").any():
        return column.text
    return pa.array(numbers, from_pandas=True)


def _batches(rows: Indices, galaxy_ids: Indices) -> list[Indices]:
    """The rows in batches that keep each galaxy's together."""
    order = np.argsort(galaxy_ids, kind="stable")
    firsts = np.flatnonzero(np.diff(galaxy_ids[order], prepend=0))
    return np.split(rows[order], firsts[_BATCH_GALAXIES::_BATCH_GALAXIES])


def _as_rows(columns: dict[str, Any], rows: Indices) -> list[dict[str, Any]]:
    found = pa.table(columns).take(rows).to_pylist() if columns else [{}] * len(rows)
    return [{name: value for name, value in row.items() if value is not None} for row in found]


def _spectra(
    matched: Matches,
    rows: Indices,
    has_value: Any,
    values: dict[str, Any],
    extras: dict[str, Any],
    earlier: dict[int, dict[str, Any]],
) -> Iterator[dict[str, Any]]:
    """The rows to store. A galaxy's only spectrum keeps what it has in the columns that the table lacks."""
    galaxy_ids = matched.galaxy_id[rows].tolist()
    filled = Counter(matched.galaxy_id[rows[has_value[rows]]].tolist())
    places = matched.positions_matched(rows)
    for i, (galaxy_id, known, extra) in enumerate(
        zip(galaxy_ids, _as_rows(values, rows), _as_rows(extras, rows), strict=True)
    ):
        if filled[galaxy_id] and not has_value[rows[i]]:
            continue
        old = earlier.pop(galaxy_id, None) if filled[galaxy_id] <= 1 else None
        if old and known.get("specobjid") in (None, str(old["specobjid"] or known.get("specobjid"))):
            outdated = [name for name, value in QUALIFIES.items() if value in values and _is_revised(old, known, value)]
            known |= {
                name: old[name] for name in QUANTITIES if name not in (*values, *outdated) and old[name] is not None
            }
            extra |= {heading: value for heading, value in (old["extra"] or {}).items() if heading not in extras}
        if known.get("velocity_dispersion_err", 0) < 0:  # SDSS's mark of a failed fit
            known |= {"velocity_dispersion": None, "velocity_dispersion_err": None}
        if known or extra:
            yield known | {"galaxy_id": galaxy_id, "extra": extra or None} | {name: places[name][i] for name in places}


def _is_revised(old: dict[str, Any], new: dict[str, Any], name: str) -> bool:
    return old[name] is not None and not math.isclose(old[name], new.get(name, math.nan), rel_tol=1e-6)


def _lone_spectra(connection: Connection, source: str, galaxy_ids: Indices) -> dict[int, dict[str, Any]]:
    """A source's stored spectra of those of these galaxies that have just one."""
    query = "SELECT * FROM spectrum WHERE source = %s AND galaxy_id = ANY (%b::bigint[])"
    cursor = driver(connection).cursor(row_factory=dict_row)
    rows = cursor.execute(query, (source, galaxy_ids.tolist()), prepare=False).fetchall()
    counts = Counter(row["galaxy_id"] for row in rows)
    return {row["galaxy_id"]: row for row in rows if counts[row["galaxy_id"]] == 1}


def _redshifts(connection: Connection) -> dict[int, float]:
    """Those that galaxies have from spectra."""
    query = "SELECT galaxy_id, redshift FROM galaxy WHERE redshift_source <> %s"
    return dict(driver(connection).execute(query, (WITH_IMAGES,)).fetchall())
