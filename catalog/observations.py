"""Storing photometry, spectra and visual labels. Each row is a mapping from column names to values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Engine, Table, delete, func, insert, select, text

from catalog.bulk import as_columns, driver, upsert
from catalog.locks import lock_transaction
from catalog.schema.galaxies import WITH_IMAGES, galaxy
from catalog.schema.observations import photometry, spectrum, visual_label
from morphology.errors import InvalidInputError

Rows = Sequence[Mapping[str, Any]]


def store_photometry(connection: Connection, rows: Rows) -> int:
    """Add or replace rows by galaxy_id and band. Returns how many changed."""
    return store(connection, photometry, as_columns(rows))


def store_labels(connection: Connection, source: str, rows: Rows) -> int:
    """Add or replace a source's label for each galaxy_id. Returns how many changed."""
    return store(connection, visual_label, as_columns(rows) | {"source": source})


def set_label(
    connection: Connection,
    source: str,
    galaxy_id: int,
    label: str | None = None,
    t_type: float | None = None,
    original: str | None = None,
) -> dict[str, Any]:
    """Set a source's label of one galaxy, or clear it if given nothing. Returns the arguments that undo this."""
    check_source(source)
    lock_transaction(connection, "galaxies")
    if not connection.scalar(select(galaxy.c.galaxy_id).filter_by(galaxy_id=galaxy_id)):
        raise InvalidInputError(f"No galaxy has the number {galaxy_id}. It may have been removed.")
    key, values = {"galaxy_id": galaxy_id, "source": source}, {"label": label, "t_type": t_type, "original": original}
    former = connection.execute(delete(visual_label).filter_by(**key).returning(visual_label)).mappings().first()
    if label is not None or t_type is not None:
        connection.execute(insert(visual_label).values(key | values))
    return {name: former[name] if former else None for name in values}


def check_source(name: str) -> None:
    if not 0 < len(name) <= 100 or name != name.strip() or not name.isprintable() or name == WITH_IMAGES:
        raise InvalidInputError(f"--source must be a name of 1 to 100 characters, such as gz1, not {name!r}.")


def sources_galaxies(connection: Connection, table: Table, source: str) -> NDArray[np.int64]:
    """The galaxies of which a source has rows. No other transaction can change them until this one ends."""
    lock_transaction(connection, "galaxies")
    found = connection.scalar(select(func.array_agg(table.c.galaxy_id)).filter_by(source=source))
    return np.unique(np.array(found or [], dtype=np.int64))


def clear(connection: Connection, table: Table, source: str, galaxy_ids: Sequence[int]) -> int:
    """Delete a source's rows of these galaxies. Returns how many."""
    statement = f"DELETE FROM {table.name} WHERE source = %s AND galaxy_id = ANY (%b::bigint[])"
    return driver(connection).execute(statement, (source, galaxy_ids), prepare=False).rowcount if galaxy_ids else 0


def describe_again(engine: Engine) -> None:
    """Bring the current models' statistics of labels and spectra up to date, once a change to those is committed."""
    with engine.begin() as connection:
        if connection.scalar(text("SELECT EXISTS (TABLE model)")):
            from catalog.models import refresh_descriptions  # slow to load, and a new catalog has no model

            refresh_descriptions(connection)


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
    return upsert(connection, table, dict.fromkeys(table.c.keys()) | dict(columns))
