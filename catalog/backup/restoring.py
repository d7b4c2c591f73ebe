"""Filling an empty catalog from a backup."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from psycopg import sql
from sqlalchemy import Connection, text

from catalog.backup.folder import (
    CUTOUTS,
    DUMP,
    any_data,
    copy_cutouts,
    cutout_owners,
    data_tables,
    holds_data,
    read_manifest,
    turn_at,
)
from catalog.bulk import driver
from catalog.connection import Catalog
from catalog.cutouts import CutoutStore
from catalog.locks import held
from catalog.messages import log
from catalog.server.address import SCHEMA
from catalog.server.programs import client
from catalog.versions import RESTORING, check_revision, server_major, upgrade
from morphology.errors import MorphcatError

_IN_USE = (
    "This catalog is in use, and restore never overwrites one. "
    "Set MORPHCAT_HOME to a new folder, or MORPHCAT_DATABASE_URL to a new database."
)


def restore(catalog: Catalog, folder: str | Path) -> None:
    """Fill an empty catalog from a backup, and migrate it if it is from an earlier release.

    Stopped at any point, it can be run again.
    """
    folder = Path(folder).expanduser()
    check_revision(read_manifest(folder)["schema"])
    with turn_at(folder, writing=False), held(catalog.engine, RESTORING, waiting_message="Waiting for a restore."):
        manifest = read_manifest(folder)
        mark = f"Loaded from backup {manifest['digest']}"  # on the schema, from the rows' commit until all is done
        with catalog.engine.connect() as connection:
            comment = "SELECT obj_description(to_regnamespace(:schema), 'pg_namespace')"
            is_loaded = connection.scalar(text(comment), {"schema": SCHEMA}) == mark
            if not is_loaded:
                _require_empty(connection)
            if server_major(connection) < manifest["postgresql"]:
                log.warning("The backup is from PostgreSQL %s, and this server is older.", manifest["postgresql"])
        if not is_loaded:
            saved = CutoutStore(folder / CUTOUTS)  # files go before rows, as in ingest
            copy_cutouts(saved, catalog.cutouts, {path.stem: "" for path in saved.folder.glob("*/*.fits")})
            _load(catalog, folder, mark)
        catalog.close()  # its connections may have prepared statements against the tables that were dropped
        upgrade(catalog.engine)
        owners = _finish(catalog, manifest["digest"])
    if missing := [name for checksum, name in owners.items() if not catalog.cutouts.path(checksum).exists()]:
        raise MorphcatError(
            f"The catalog is restored, but the backup lacks a sound cutout of {len(missing)} galaxies: "
            f"{', '.join(missing[:20])}. Ingest them again."
        )


def _require_empty(connection: Connection) -> None:
    relied_on = "SELECT 1 FROM information_schema.view_table_usage WHERE table_schema = :s AND view_schema <> :s"
    if holds_data(connection) or connection.scalar(text(relied_on), {"s": SCHEMA}):
        raise MorphcatError(_IN_USE)


def _clearing(connection: Connection) -> str:
    """SQL that leaves an empty schema, unless a job that began earlier has stored something after all."""
    if tables := data_tables(connection):
        steps = sql.SQL("LOCK {}; DO $$ BEGIN IF {} THEN RAISE {}; END IF; END $$; DROP SCHEMA {} CASCADE;")
        clearing = steps.format(sql.SQL(", ").join(tables), any_data(connection), _IN_USE, sql.Identifier(SCHEMA))
        return f"{clearing.as_string()} CREATE SCHEMA {SCHEMA};"
    # A role that was given a ready-made schema may lack the right to make one.
    is_there = connection.scalar(text("SELECT to_regnamespace(:schema)"), {"schema": SCHEMA})
    return "" if is_there else f"CREATE SCHEMA {SCHEMA};"


def _load(catalog: Catalog, folder: Path, mark: str) -> None:
    """Run the dump's SQL, the user's other schemas included, in a transaction that only its whole commits."""
    with catalog.engine.connect() as connection:
        clearing, major = _clearing(connection), server_major(connection)
    # pg_restore opens with the settings of its own version, and servers before 17 lack this one.
    unwanted = (b"SET transaction_timeout = ", f"CREATE SCHEMA {SCHEMA};".encode())
    command = [str(client("psql", major, newest=True)), f"--dbname={catalog.address.url}", "--no-password"]
    command += ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
    environment = catalog.address.client_environment()
    with TemporaryFile() as errors:
        psql = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors
        )
        feed = cast(IO[bytes], psql.stdin)
        with suppress(BrokenPipeError), psql:  # a psql that stops reading has its own account of why
            feed.write(f"BEGIN; SET client_min_messages = error; {clearing}\n".encode())
            with _unpacked_dump(folder) as script:
                for line in script:
                    feed.write(b"" if line.startswith(unwanted) else line)
                    if line.startswith(b"COPY "):
                        break
                shutil.copyfileobj(script, feed)
            feed.write(f"COMMENT ON SCHEMA {SCHEMA} IS {sql.quote(mark)}; COMMIT;\n".encode())
        if psql.wait():
            errors.seek(0)
            raise MorphcatError(f"Nothing was restored: {errors.read().decode(errors='replace').strip()}")


@contextmanager
def _unpacked_dump(folder: Path) -> Iterator[IO[bytes]]:
    """What pg_restore prints of the dump. Only the newest copy is sure to read what any of the others wrote."""
    manifest = read_manifest(folder)
    program = client("pg_restore", manifest.get("pg_dump", manifest["postgresql"]), newest=True)
    command = [str(program), "--file=-", "--no-owner", "--no-privileges", str(folder / DUMP)]
    with TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
            yield cast(IO[bytes], process.stdout)
        if process.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            advice = " Install a later PostgreSQL's client programs." if "unsupported version" in said else ""
            raise MorphcatError(f"{folder / DUMP} cannot be read: {said}.{advice}")


def _finish(catalog: Catalog, digest: str) -> dict[str, str]:
    """Make the copy a catalog of its own. Returns the galaxies' names by cutout."""
    with catalog.engine.begin() as connection:
        raw = driver(connection)
        for table in data_tables(connection):
            raw.execute(sql.SQL("ANALYZE {}").format(table))
        raw.execute("UPDATE catalog_identity SET catalog_id = DEFAULT, restored_from = %s", [digest])
        raw.execute(f"COMMENT ON SCHEMA {SCHEMA} IS NULL")
        return cutout_owners(connection)
