"""Keeping the database's schema and the code at the same revision."""

from pathlib import Path

from sqlalchemy import Connection, Engine, text

from catalog.locks import lock_transaction
from catalog.messages import log
from catalog.server.address import SCHEMA
from catalog.server.programs import OLDEST_MAJOR
from morphology.errors import MorphcatError

RESTORING = "restore"  # the lock that a restore holds from start to end
_FOLDER = Path(__file__).parents[1] / "migrations"  # not imported, so a user's package of that name does no harm
_FIRST_WITH_DEFINITIONS = "0002"  # the revision that says which views and functions are ours


def known_revisions() -> list[str]:
    """Oldest first. Read from the files' names, since importing Alembic would slow every command."""
    return sorted(path.name.split("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    """None if the database holds no catalog. A revision from a later release is refused."""
    # Asked of pg_tables, which sees a schema that another session has only just committed.
    present = "SELECT 1 FROM pg_tables WHERE schemaname = :schema AND tablename = 'alembic_version'"
    if not connection.scalar(text(present), {"schema": SCHEMA}):
        return None
    revision = connection.scalar(text(f"SELECT version_num FROM {SCHEMA}.alembic_version"))
    check_revision(revision)
    return revision


def check_revision(revision: str) -> None:
    if revision not in known_revisions():
        raise MorphcatError(
            f"This catalog has schema {revision}, from a later morphcat; this one knows up to "
            f"{known_revisions()[-1]}. Upgrade morphcat to open it."
        )


def require_current_schema(engine: Engine, *, may_upgrade: bool) -> None:
    """Make the schema if there is none. An older one is migrated only if ``may_upgrade``."""
    with engine.connect() as connection:
        lock_transaction(
            connection, RESTORING, "The catalog is being restored; waiting for that to finish.", shared=True
        )
        revision = stored_revision(connection)
    if revision == known_revisions()[-1]:
        return
    if revision and not may_upgrade:
        raise MorphcatError(
            f"This catalog has schema {revision}, and this morphcat needs {known_revisions()[-1]}. Others may share "
            "the server, so it is not migrated unasked: run `morphcat db upgrade` once they have upgraded too."
        )
    upgrade(engine)


def upgrade(engine: Engine) -> None:
    """Migrate to the newest revision in one transaction, rebuilding the views and functions round the tables."""
    from alembic import command
    from alembic.config import Config

    from catalog.rebuilding import definitions_rebuilt, naming_obstacles

    with engine.begin() as connection:
        if (major := server_major(connection)) < OLDEST_MAJOR:
            raise MorphcatError(f"The server runs PostgreSQL {major}; morphcat needs {OLDEST_MAJOR} or later.")
        lock_transaction(connection, "schema")
        revision = stored_revision(connection)
        if revision == known_revisions()[-1]:
            return
        if revision:
            newest = known_revisions()[-1]
            log.info("Migrating the catalog from schema %s to %s. A large one takes minutes.", revision, newest)
        create_schema(connection)
        connection.execute(text(f"SET LOCAL search_path = {SCHEMA}"))
        config = Config(attributes={"connection": connection, "schema": SCHEMA, "start": revision})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        with naming_obstacles():
            command.upgrade(config, max(revision or "", _FIRST_WITH_DEFINITIONS))
        with definitions_rebuilt(connection) as config.attributes["repairs"]:
            steps = [later for later in known_revisions() if revision and later > revision]
            for number, step in enumerate(steps, 1):
                log.info("  Step %d of %d.", number, len(steps))
                command.upgrade(config, step)
            command.upgrade(config, "head")


def create_schema(connection: Connection) -> None:
    # IF NOT EXISTS would still ask for the right to create, which a role given a ready-made schema may lack.
    if not connection.scalar(text("SELECT 1 FROM pg_namespace WHERE nspname = :schema"), {"schema": SCHEMA}):
        connection.execute(text(f"CREATE SCHEMA {SCHEMA}"))


def server_major(connection: Connection) -> int:
    return int(connection.execute(text("SHOW server_version_num")).scalar_one()) // 10_000
