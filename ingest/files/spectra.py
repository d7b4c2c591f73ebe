"""`ingest spectra`: redshifts, spectral indices and stellar populations from the user's table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Float, Integer

from catalog import Catalog
from catalog.bulk import driver
from catalog.galaxies import follow_spectra
from catalog.messages import log
from catalog.observations import store_spectra
from catalog.schema.observations import spectrum
from ingest.files.attaching import Attached, account, open_table
from ingest.files.matching import DEFAULT_RADIUS_ARCSEC, match_rows
from ingest.files.rows import REDSHIFT_RANGE
from ingest.tables import TableSource, UserTable
from ingest.tables.table import Column, Indices, matches

QUANTITIES = tuple(name for name in spectrum.c.keys() if name not in ("galaxy_id", "source", "rank", "extra"))  # noqa: SIM118
MAX_SPECTRA_OF_A_GALAXY = 1000
_BATCH_GALAXIES = 20_000

# Wide enough for any real value, and narrow enough to catch a wrong unit or a missing logarithm.
_CHECKED = {
    "redshift": ("", REDSHIFT_RANGE),
    "velocity_dispersion": ("km/s", (0.0, 5000.0)),
    "velocity_dispersion_err": ("km/s", (-10.0, math.inf)),
    "age_gyr": ("Gyr", (0.0, 30.0)),
    "log_mass": ("", (-1.0, 15.0)),
    "log_sfr": ("", (-50.0, 6.0)),
    "bpt_class": ("", (-1.0, 5.0)),
    "redshift_warning": ("", (0.0, 2.0**31 - 1)),
}
_MINUS_ONE_IS_BLANK = ("redshift", "log_mass")


def ingest_spectra(
    catalog: Catalog,
    table: TableSource,
    source: str,
    *,
    match: str | None = None,
    radius: float = DEFAULT_RADIUS_ARCSEC,
    columns: Mapping[str, str] | None = None,
) -> Attached:
    """Add or replace a source's spectra of each galaxy that the table matches, as ``ingest_labels`` does labels.

    Columns that the spectrum table lacks are kept in its ``extra``. A galaxy without a redshift takes the table's.
    """
    given = open_table(table, source, columns, QUANTITIES)
    matched = match_rows(catalog, given, match, radius)
    values = {name: _read_quantity(given, name) for name in QUANTITIES if given.find(name)}
    others = [column for column in given.columns if column is given.headed(column.heading)]
    extras = {c.heading: cells for c in others if c not in given.used.values() and (cells := _read_extra(given, c))}
    if not values and not extras:
        raise given.missing("any spectral quantity", "redshift")

    galaxy_ids = matched.galaxy_id
    for row in np.flatnonzero((galaxy_ids > 0) & (np.bincount(galaxy_ids)[galaxy_ids] > MAX_SPECTRA_OF_A_GALAXY)):
        given.problems[int(row)] = f"Its galaxy has over the limit of {MAX_SPECTRA_OF_A_GALAXY:,} rows."
    rows = matched.usable_rows(np.any([cells.is_valid() for cells in (*values.values(), *extras.values())], axis=0))
    changed = 0
    with catalog.engine.begin() as connection:
        before = _redshifts(connection, source)
        for batch in _batches(rows, galaxy_ids[rows]):
            spectra = zip(galaxy_ids[batch].tolist(), _as_rows(values, batch), _as_rows(extras, batch), strict=True)
            stored = [known | {"galaxy_id": galaxy_id, "extra": extra or None} for galaxy_id, known, extra in spectra]
            changed += store_spectra(connection, source, stored)
        if "redshift" in values and (given_one := follow_spectra(connection, before, _redshifts(connection, source))):
            log.info("Galaxies whose redshift is new or changed: %s.", f"{given_one:,}")
    if extras and rows.size:
        log.info("Kept in spectrum.extra: %s.", ", ".join(list(extras)[:20]) + (", ..." if len(extras) > 20 else ""))
    return account(catalog, source, matched, rows, changed)


def _read_quantity(table: UserTable, name: str) -> Any:
    """A column as an Arrow array of the type that the spectrum table holds."""
    column, kind = table.used[name], spectrum.c[name].type
    if name == "specobjid":  # one that a spreadsheet rounded identifies nothing, and the rest of its row is sound
        return pc.if_else(matches(column.text, r"^[1-9]\d{0,19}$"), column.text, None)
    if not isinstance(kind, Float | Integer):
        return column.text
    numbers = table.numbers(name, *_CHECKED.get(name, ()))
    if name in _MINUS_ONE_IS_BLANK:
        numbers[numbers == -1] = np.nan
    if isinstance(kind, Integer):
        table.refuse(numbers % 1 > 0, column, "which is not a whole number.")
    return pa.array(numbers, from_pandas=True).cast("int64" if isinstance(kind, Integer) else "f8", safe=False)


def _read_extra(table: UserTable, column: Column) -> Any:
    """Numbers if every cell is one that a float holds exactly, and otherwise text; None if it is neither."""
    try:
        numbers, unreadable = table.parse_numbers(column)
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


def _redshifts(connection: Connection, source: str) -> dict[int, float]:
    """Each galaxy's best sound redshift from a source."""
    query = """
        SELECT DISTINCT ON (galaxy_id) galaxy_id, redshift FROM spectrum
        WHERE source = %s AND redshift IS NOT NULL AND coalesce(redshift_warning, 0) = 0 ORDER BY galaxy_id, rank
    """
    return dict(driver(connection).execute(query, (source,)).fetchall())
