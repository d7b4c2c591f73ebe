"""Storing photometry, spectra and visual labels. Each row is a mapping from column names to values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table

from catalog.bulk import as_columns, driver, upsert
from catalog.locks import lock_transaction
from catalog.schema.observations import photometry, spectrum, visual_label

Rows = Sequence[Mapping[str, Any]]


def store_photometry(connection: Connection, rows: Rows) -> int:
    """Add or replace rows by galaxy_id and band. Returns how many changed."""
    return store(connection, photometry, as_columns(rows))


def store_labels(connection: Connection, source: str, rows: Rows) -> int:
    """Add or replace a source's label for each galaxy_id. Returns how many changed."""
    return store(connection, visual_label, as_columns(rows) | {"source": source})


def store_spectra(connection: Connection, source: str, rows: Rows) -> int:
    """Replace all of a source's spectra of the galaxies in ``rows``. Returns how many rows changed."""
    ranked, counts = [], Counter[int]()
    for row in sorted(rows, key=lambda row: -snr if (snr := row.get("spectrum_snr") or 0) > 0 else 0):
        counts[int(row["galaxy_id"])] += 1
        ranked.append({**row, "rank": counts[int(row["galaxy_id"])]})
    changed = store(connection, spectrum, as_columns(ranked) | {"source": source})
    surplus = """
        DELETE FROM spectrum s USING unnest(%b::bigint[], %b::int[]) AS kept (galaxy_id, spectra)
        WHERE s.galaxy_id = kept.galaxy_id AND source = %s AND rank > spectra
    """
    values = (list(counts), list(counts.values()), source)
    return changed + driver(connection).execute(surplus, values, prepare=False).rowcount


def store(connection: Connection, table: Table, columns: Mapping[str, Any]) -> int:
    """Add or replace whole rows, given as columns. Returns how many changed."""
    if "galaxy_id" not in columns:
        return 0
    lock_transaction(connection, "galaxies")  # the triggers that choose among sources must see each other's rows
    return upsert(connection, table, dict.fromkeys(table.c.keys()) | dict(columns))
