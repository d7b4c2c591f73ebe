"""Pruning: deleting the versions and cutout files that nothing needs, safely beside other jobs."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from psycopg.errors import ForeignKeyViolation
from sqlalchemy import Connection, Engine

from catalog.bulk import driver
from catalog.cutouts import CutoutStore
from catalog.galaxies import still_referred_to
from catalog.locks import held, lock_transaction
from morphology.errors import InvalidInputError

_FILES_LOCK = "cutout files"
_CHECKSUM_LENGTH = 64

_SUPERSEDED = """
    SELECT input_id FROM input EXCEPT SELECT input_id FROM galaxy EXCEPT SELECT input_id FROM training_row
"""


@dataclass(frozen=True, slots=True)
class Unneeded:
    input_ids: list[int]
    checksums: list[str]  # of the cutouts that only those inputs, or none, refer to
    files: list[Path]
    unknown_files: list[Path]  # those of which the catalog has no record


def cutouts_kept(engine: Engine) -> AbstractContextManager[bool]:
    """No cutout file is pruned meanwhile, whatever becomes of its rows."""
    return held(engine, _FILES_LOCK, waiting_message="Waiting for a prune to finish.", shared=True)


def wait_for_readers(connection: Connection) -> None:
    """Take the locks under which galaxies and inputs may go."""
    lock_transaction(connection, "models", "Waiting for a fit or a classification to finish.")
    lock_transaction(connection, "galaxies")


def find_unneeded(connection: Connection, store: CutoutStore) -> Unneeded:
    """A version is needed while it is a galaxy's newest, or a model was trained on it."""
    on_disk = sorted(path for path in store.folder.glob("??/*") if path.suffix in (".fits", ".partial"))
    raw = driver(connection)
    input_ids = [row[0] for row in raw.execute(_SUPERSEDED)]
    needed = f"SELECT checksum FROM input JOIN (SELECT input_id FROM input EXCEPT ({_SUPERSEDED})) n USING (input_id)"
    checksums = {row[0] for row in raw.execute(f"SELECT checksum FROM cutout EXCEPT {needed}")}
    known = {row[0] for row in raw.execute("SELECT checksum FROM cutout UNION SELECT checksum FROM input")}
    ours = [path for path in on_disk if len(path.stem) == _CHECKSUM_LENGTH]
    files = [path for path in ours if path.stem in checksums or path.suffix == ".partial"]
    unknown = [path for path in ours if path.stem not in known and path.suffix == ".fits"]
    return Unneeded(input_ids, sorted(checksums), files, unknown)


def delete_unneeded(engine: Engine, found: Unneeded) -> Unneeded:
    """Delete what is still unneeded of what was found, and return that. Rows go before the files they refer to."""
    with engine.begin() as connection:
        wait_for_readers(connection)
        statement = f"DELETE FROM input WHERE input_id IN (({_SUPERSEDED}) INTERSECT SELECT unnest(%b::bigint[]))"
        try:
            deleted = driver(connection).execute(f"{statement} RETURNING input_id", (found.input_ids,)).fetchall()
        except ForeignKeyViolation as error:
            raise InvalidInputError(still_referred_to(error)) from None
    with engine.begin() as connection:
        lock_transaction(connection, _FILES_LOCK, "Waiting for a backup to finish.")
        lock_transaction(connection, "galaxies")  # ingest holds it from writing a file until its row is committed
        raw = driver(connection)
        needed = {row[0] for row in raw.execute("SELECT DISTINCT checksum FROM input")}
        files = [path for path in found.files if path.stem not in needed or path.suffix == ".partial"]
        for path in files:
            path.unlink(missing_ok=True)
        checksums = [checksum for checksum in found.checksums if checksum not in needed]
        raw.execute("DELETE FROM cutout WHERE checksum = ANY (%b::text[])", (checksums,), prepare=False)
    return Unneeded([row[0] for row in deleted], checksums, files, found.unknown_files)
