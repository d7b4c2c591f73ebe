"""Writing a backup, and never over another catalog's."""

import json
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from sqlalchemy import Connection, text

from catalog.backup.folder import (
    CUTOUTS,
    DUMP,
    MANIFEST,
    copy_cutouts,
    cutout_owners,
    holds_data,
    read_manifest,
    turn_at,
)
from catalog.bulk import driver
from catalog.connection import Catalog
from catalog.cutouts import CutoutStore, sync
from catalog.messages import log
from catalog.privacy import make_private
from catalog.removal import cutouts_kept
from catalog.server.address import SCHEMA
from catalog.server.private import PrivateServer
from catalog.server.programs import client, major_of
from catalog.versions import server_major, stored_revision
from morphology.errors import InvalidInputError, MorphcatError

_PARTIAL = ".partial"


def backup(catalog: Catalog, folder: str | Path, *, replace: bool = False) -> None:
    """Copy the catalog as it stands at one instant; jobs may go on meanwhile.

    With ``replace``, an earlier backup of this catalog in the folder is brought up to date, and its cutouts are not
    written again.
    """
    folder = Path(folder).expanduser()
    with catalog.engine.connect() as connection:
        if not stored_revision(connection) or not holds_data(connection):
            raise MorphcatError(f"The catalog in {catalog.home} is empty. Is MORPHCAT_HOME set as you meant?")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with turn_at(folder, writing=True), cutouts_kept(catalog.engine):
        if {path.name.removesuffix(_PARTIAL) for path in folder.iterdir()} - {MANIFEST, DUMP, CUTOUTS}:
            raise InvalidInputError(f"{folder} holds other files. Name a new or empty folder for the backup.")
        if (folder / MANIFEST).exists():
            _require_ours(catalog, folder)
            if not replace:
                raise InvalidInputError(f"{folder} already holds a backup. Name another folder, or add --replace.")
        if damaged := _write(catalog, folder):
            raise MorphcatError(f"The backup in {folder} is whole but for the {damaged} cutouts named above.")


def _write(catalog: Catalog, folder: Path) -> int:
    """Returns how many cutouts were damaged."""
    dump, manifest = folder / (DUMP + _PARTIAL), folder / (MANIFEST + _PARTIAL)
    (folder / CUTOUTS).mkdir(mode=0o700, exist_ok=True)
    dump.touch(mode=0o600)
    make_private(folder / CUTOUTS, dump)
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        owners = cutout_owners(connection)
        pg_dump = client("pg_dump", major := server_major(connection))
        facts = {"schema": stored_revision(connection), "morphcat": version("morphcat"), "postgresql": major}
        facts |= {"pg_dump": major_of(pg_dump), "catalog": _identity(connection)[0], "backup": str(uuid4())}
        facts["place"] = _place(catalog, connection)
        command = [str(pg_dump), f"--dbname={catalog.address.url}", "--no-password", "--format=custom", "--compress=1"]
        command += [f"--snapshot={connection.scalar(text('SELECT pg_export_snapshot()'))}", f"--file={dump}"]
        command += [] if catalog.is_private else [f"--schema={SCHEMA}"]  # all of a private database is the user's
        done = subprocess.run(command, env=catalog.address.client_environment(), capture_output=True, text=True)
        if done.returncode:
            raise MorphcatError(f"pg_dump failed: {done.stderr.strip()}")
    if facts["pg_dump"] != major:
        log.info("Restoring this backup will need the client programs of PostgreSQL %s or later.", facts["pg_dump"])
    damaged = copy_cutouts(catalog.cutouts, CutoutStore(folder / CUTOUTS), owners)

    manifest.write_text(json.dumps(facts | {"date": datetime.now(UTC).isoformat(timespec="seconds")}, indent=2) + "\n")
    for finished in (dump, manifest):
        sync(finished)
        finished.replace(finished.with_suffix(""))
        sync(folder)
    return damaged


def _identity(connection: Connection) -> tuple[str | None, str | None]:
    """The catalog's ID and the backup that it was restored from. Schema 0001 has neither."""
    if not connection.scalar(text("SELECT to_regclass('catalog_identity')")):
        return None, None
    query = "SELECT catalog_id::text, restored_from FROM catalog_identity"
    return driver(connection).execute(query).fetchone() or (None, None)


def _place(catalog: Catalog, connection: Connection) -> str:
    """What tells a catalog from a copy made by other programs, which has its ID: the numbers given to its storage."""
    query = "SELECT concat(oid, ' ', to_regclass('galaxy')::oid) FROM pg_database WHERE datname = current_database()"
    inode = catalog.server.data.stat().st_ino if isinstance(catalog.server, PrivateServer) else 0
    return f"{inode} {connection.scalar(text(query))}"


def _require_ours(catalog: Catalog, folder: Path) -> None:
    """Refuse a backup unless this catalog made it, or was restored from it and so holds all that it does."""
    with catalog.engine.connect() as connection:
        manifest, (catalog_id, restored_from) = read_manifest(folder), _identity(connection)
        place = _place(catalog, connection)
    if restored_from == manifest["digest"]:
        return
    if not manifest.get("catalog"):
        raise InvalidInputError(
            f"{folder} holds a backup of schema {manifest['schema']}, which does not say what catalog it is of, and is "
            "left as it is. Back up to a new folder, and delete this one once you no longer need it."
        )
    if (manifest["catalog"], manifest.get("place", place)) != (catalog_id, place):
        raise InvalidInputError(
            f"{folder} holds the backup of another catalog than the one in {catalog.home}, and is left as it is. "
            "A copy counts as another. Check MORPHCAT_HOME and MORPHCAT_DATABASE_URL, or name another folder."
        )
