"""A backup is a folder: PostgreSQL's dump, the cutouts that it refers to, and a manifest written last."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from psycopg import sql
from sqlalchemy import Connection, text

from catalog.bulk import driver
from catalog.connection import Catalog
from catalog.cutouts import CutoutStore, DamagedCutoutError, sync
from catalog.messages import log, progress
from catalog.server.address import SCHEMA
from catalog.server.programs import client
from catalog.versions import check_revision, create_schema, server_major, stored_revision, upgrade
from morphology.errors import InvalidInputError, MorphcatError

_MANIFEST, _DUMP, _CUTOUTS = "morphcat-backup.json", "database.dump", "cutouts"
_PARTIAL = ".partial"
_COPY_BATCH = 200


def backup(catalog: Catalog, folder: str | Path, *, replace: bool = False) -> None:
    """Copy the catalog as it stands at one instant; jobs may go on meanwhile.

    With ``replace``, an earlier backup in the folder is brought up to date, and its cutouts are not written again.
    """
    folder = Path(folder).expanduser()
    present = {path.name.removesuffix(_PARTIAL) for path in folder.iterdir()} if folder.exists() else set()
    if present - {_MANIFEST, _DUMP, _CUTOUTS}:
        raise InvalidInputError(f"{folder} holds other files. Name a new or empty folder for the backup.")
    if (folder / _MANIFEST).exists() and not replace:
        raise InvalidInputError(f"{folder} already holds a backup. Name another folder, or add --replace.")

    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        if not (revision := stored_revision(connection)) or not _holds_data(connection):
            raise MorphcatError(f"The catalog in {catalog.home} is empty. Is MORPHCAT_HOME set as you meant?")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        owners = _cutout_owners(connection)
        snapshot = connection.scalar(text("SELECT pg_export_snapshot()"))
        scope = [] if catalog.is_private else [f"--schema={SCHEMA}"]  # all of a private database is the user's
        dump = folder / (_DUMP + _PARTIAL)
        pg_dump = client("pg_dump", major := server_major(connection))
        _run(catalog, pg_dump, "--format=custom", "--compress=1", f"--snapshot={snapshot}", f"--file={dump}", *scope)
    damaged = _copy_cutouts(catalog.cutouts, CutoutStore(folder / _CUTOUTS), owners)

    manifest = folder / (_MANIFEST + _PARTIAL)
    facts = {"schema": revision, "morphcat": version("morphcat"), "postgresql": major}
    manifest.write_text(json.dumps(facts | {"date": datetime.now(UTC).isoformat(timespec="seconds")}, indent=2) + "\n")
    for finished in (dump, manifest):
        sync(finished)
        finished.replace(finished.with_suffix(""))
        sync(folder)
    if damaged:
        raise MorphcatError(f"The backup in {folder} is whole but for the {damaged} cutouts named above.")


def restore(catalog: Catalog, folder: str | Path) -> None:
    """Fill an empty catalog from a backup, and migrate it if it is from an earlier release."""
    folder = Path(folder).expanduser()
    try:
        manifest = json.loads((folder / _MANIFEST).read_text())
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{folder} is not a finished morphcat backup: {error}") from error
    check_revision(manifest["schema"])
    with catalog.engine.connect() as connection:
        _require_empty(connection)
        if (major := server_major(connection)) < manifest["postgresql"]:
            log.warning("The backup is from PostgreSQL %s, and this server is older.", manifest["postgresql"])
    pg_restore = client("pg_restore", max(major, manifest["postgresql"]))

    # Files go before rows, as in ingest, so a stopped restore leaves an empty catalog and can be run again.
    saved = CutoutStore(folder / _CUTOUTS)
    _copy_cutouts(saved, catalog.cutouts, {path.stem: "" for path in saved.folder.glob("*/*.fits")})
    with catalog.engine.begin() as connection:
        _require_empty(connection)
        if catalog.is_private or stored_revision(connection):
            connection.execute(text(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE"))
        if not catalog.is_private:
            create_schema(connection)
    scope = [] if catalog.is_private else [f"--schema={SCHEMA}"]
    _run(catalog, pg_restore, "--single-transaction", "--no-owner", "--no-privileges", *scope, str(folder / _DUMP))
    catalog.close()  # its connections may have prepared statements against the tables that were dropped
    upgrade(catalog.engine)

    with catalog.engine.begin() as connection:
        for table in _tables(connection):
            driver(connection).execute(sql.SQL("ANALYZE {}").format(table))
        owners = _cutout_owners(connection)
    if missing := [name for checksum, name in owners.items() if not catalog.cutouts.path(checksum).exists()]:
        raise MorphcatError(
            f"The catalog is restored, but the backup lacks a sound cutout of {len(missing)} galaxies: "
            f"{', '.join(missing[:20])}. Ingest them again."
        )


def _tables(connection: Connection) -> list[sql.Identifier]:
    names = "SELECT tablename FROM pg_tables WHERE schemaname = :schema AND tablename <> ALL (:bookkeeping)"
    found = connection.scalars(text(names), {"schema": SCHEMA, "bookkeeping": ["alembic_version", "definition"]})
    return [sql.Identifier(SCHEMA, name) for name in found]


def _holds_data(connection: Connection) -> bool:
    any_row = sql.SQL("SELECT 1 FROM {} LIMIT 1")
    return any(driver(connection).execute(any_row.format(table)).fetchone() for table in _tables(connection))


def _require_empty(connection: Connection) -> None:
    relied_on = "SELECT 1 FROM information_schema.view_table_usage WHERE table_schema = :s AND view_schema <> :s"
    if _holds_data(connection) or connection.scalar(text(relied_on), {"s": SCHEMA}):
        raise MorphcatError(
            "This catalog is in use, and restore never overwrites one. "
            "Set MORPHCAT_HOME to a new folder, or MORPHCAT_DATABASE_URL to a new database."
        )


def _cutout_owners(connection: Connection) -> dict[str, str]:
    return dict(driver(connection).execute("SELECT checksum, name FROM input JOIN galaxy USING (galaxy_id)").fetchall())


def _copy_cutouts(source: CutoutStore, target: CutoutStore, owners: dict[str, str]) -> int:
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


def _run(catalog: Catalog, program: Path, *arguments: str) -> None:
    command = [str(program), f"--dbname={catalog.address.url}", "--no-password", *arguments]
    done = subprocess.run(command, env=catalog.address.client_environment(), capture_output=True, text=True)
    if done.returncode:
        raise MorphcatError(f"{program.name} failed: {done.stderr.strip()}")
