"""Reading a backup's folder, and copying cutouts to and from it."""

import fcntl
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from psycopg import sql
from sqlalchemy import Connection, text

from catalog.bulk import driver
from catalog.cutouts import BACKUP_MANIFEST, CutoutStore, DamagedCutoutError
from catalog.messages import log, progress
from catalog.server.address import SCHEMA
from morphology.errors import InvalidInputError

MANIFEST, DUMP, CUTOUTS = BACKUP_MANIFEST, "database.dump", "cutouts"
_BOOKKEEPING = ["alembic_version", "definition", "catalog_identity"]
_COPY_BATCH = 200


@contextmanager
def turn_at(folder: Path, *, writing: bool) -> Iterator[None]:
    """Wait until no one is writing the folder or, to write it, reading it."""
    mode, descriptor = fcntl.LOCK_EX if writing else fcntl.LOCK_SH, os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("Another job is using %s; waiting for it.", folder)
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Its facts, and under ``digest`` what tells this backup from an earlier or later one of the same catalog."""
    try:
        written = (folder / MANIFEST).read_bytes()
        return json.loads(written) | {"digest": sha256(written).hexdigest()}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{folder} is not a finished morphcat backup: {error}") from error


def data_tables(connection: Connection) -> list[sql.Identifier]:
    names = "SELECT tablename FROM pg_tables WHERE schemaname = :schema AND tablename <> ALL (:bookkeeping)"
    found = connection.scalars(text(names), {"schema": SCHEMA, "bookkeeping": _BOOKKEEPING})
    return [sql.Identifier(SCHEMA, name) for name in found]


def any_data(connection: Connection) -> sql.Composed:
    """The condition that some table has a row."""
    tests = (sql.SQL("EXISTS (SELECT FROM {})").format(table) for table in data_tables(connection))
    return sql.SQL(" OR ").join([sql.SQL("false"), *tests])


def holds_data(connection: Connection) -> bool:
    return driver(connection).execute(sql.SQL("SELECT {}").format(any_data(connection))).fetchall() == [(True,)]


def cutout_owners(connection: Connection) -> dict[str, str]:
    return dict(driver(connection).execute("SELECT checksum, name FROM input JOIN galaxy USING (galaxy_id)").fetchall())


def copy_cutouts(source: CutoutStore, target: CutoutStore, owners: dict[str, str]) -> int:
    """Copy each file, checking it on the way. Returns how many were damaged."""

    def is_damaged(checksum: str) -> bool:
        try:
            target.write(checksum, source.content(checksum))
        except DamagedCutoutError as error:
            log.warning("%s%s", f"Galaxy {owners[checksum]!r}: " if owners[checksum] else "", error)
            return True
        return False

    damaged, checksums = 0, list(owners)
    with ThreadPoolExecutor(4) as copiers, progress("Copying cutouts", len(owners)) as advance:
        for start in range(0, len(checksums), _COPY_BATCH):
            damaged += sum(copiers.map(is_damaged, batch := checksums[start : start + _COPY_BATCH]))
            advance(len(batch))
    return damaged
