"""Taking the views and functions down for a migration, and putting them back with all that users built on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from catalog.bulk import driver
from catalog.definitions import install_definitions
from catalog.schema import metadata
from catalog.server.address import SCHEMA
from morphology.errors import MorphcatError

# Each owner, right and switch of a trigger or rule, as the statements that give and take it.
# A lone function goes by name, as its types may change.
_RIGHTS = """
    WITH held (kind, target, columns, owner, acl) AS (
        SELECT 'TABLE', oid::regclass::text, '', relowner, coalesce(relacl, acldefault('r', relowner))
        FROM pg_class WHERE relkind IN ('v', 'm') AND oid >= 16384
        UNION ALL SELECT 'TABLE', oid::regclass::text, format('(%I)', attname), relowner, attacl
        FROM pg_class JOIN pg_attribute ON attrelid = oid WHERE relkind IN ('v', 'm') AND oid >= 16384
        UNION ALL SELECT 'ROUTINE', CASE count(*) OVER (PARTITION BY pronamespace, proname)
            WHEN 1 THEN oid::regproc::text ELSE oid::regprocedure::text
        END, '', proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE oid >= 16384
    )
    SELECT target, format('ALTER %s %s OWNER TO %s', kind, target, owner::regrole), NULL FROM held
    UNION SELECT target, concat('GRANT ', what, ' TO ', whom, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END),
        concat('REVOKE ', what, ' FROM ', whom)
    FROM held, aclexplode(acl), concat_ws(' ', privilege_type, columns, 'ON', kind, target) AS what,
        coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS whom
    WHERE grantee <> owner
    UNION SELECT target, format('ALTER TABLE %s %s %s %I', relation, CASE state
        WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE'
    END, kind, name), NULL FROM (
        SELECT 'TRIGGER', tgname, tgrelid::regclass, tgenabled FROM pg_trigger WHERE NOT tgisinternal
        UNION ALL SELECT 'RULE', rulename, ev_class, ev_enabled FROM pg_rewrite WHERE rulename <> '_RETURN'
    ) AS switch (kind, name, relation, state), concat_ws(' ', kind, name, 'on', relation) AS target
"""
_NAME_CLASHES = ("42P07", "42701", "42710", "42723", "42725")  # of a relation, column, other object or function
_COPY_AND_DROP = "keep a copy of it, and drop it"
_CONTENTS = "SELECT count(*), sum(hashtextextended(held::text, 0)) FROM {} AS held"


class CannotUpgradeError(MorphcatError):
    def __init__(self, what: str, why: object, way_out: str = _COPY_AND_DROP) -> None:
        super().__init__(
            f"The upgrade would lose {what}: {why}\nNothing was changed. In `morphcat db shell`, {way_out}. "
            "Then run `morphcat db upgrade`."
        )


@contextmanager
def naming_obstacles() -> Iterator[None]:
    """Explain a step of the migration that the user's own tables, columns, constraints or functions refuse."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        cause: Any = getattr(error, "orig", error)
        if isinstance(cause, psycopg.OperationalError | errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            raise
        is_namesake = cause.sqlstate in _NAME_CLASHES
        way_out = "rename it, since morphcat now needs its name" if is_namesake else _COPY_AND_DROP
        raise CannotUpgradeError("something of yours", cause, way_out) from error


@contextmanager
def definitions_rebuilt(connection: Connection) -> Iterator[list[str]]:
    """The tables may change within. What cannot be put back as it was is named, and the transaction must then end.

    Yields a list for repairs: statements that need the new functions, and run once those are there.
    """
    raw = driver(connection)

    def run(what: str, statement: str) -> psycopg.Cursor[Any]:
        try:
            return raw.execute(statement.encode())
        except psycopg.Error as error:
            raise CannotUpgradeError(what, error.diag.message_primary or error) from error

    columns = [column for table in metadata.tables.values() for column in table.c]
    declared = zip(*((c.table.name, c.name, c.type.compile(connection.dialect)) for c in columns), strict=True)
    raw.execute("SET LOCAL search_path = pg_catalog")  # so that every name is written in full
    found = raw.execute(Path(__file__).with_name("dependents.sql").read_bytes(), [*map(list, declared)]).fetchall()
    rights = set(raw.execute(_RIGHTS))
    snapshots = {name: run(name, _CONTENTS.format(name)).fetchone() for _, name, *_, is_filled in found if is_filled}
    for kind, name, _, creation, *_ in reversed(found):
        if creation is None:
            raise CannotUpgradeError(f"{kind} {name}", "it rests on a view or function that is replaced.")
        constraint, _, table = name.rpartition(" on ")
        drop = f"ALTER TABLE {table} DROP CONSTRAINT {constraint}" if "constraint" in kind else f"DROP {kind} {name}"
        run(f"{kind} {name}", drop)

    raw.execute(f"SET LOCAL search_path = {SCHEMA}")
    repairs: list[str] = []
    with naming_obstacles():
        yield repairs
        install_definitions(connection, repairs)

    raw.execute("SET LOCAL search_path = pg_catalog")
    for kind, name, is_ours, creation, comments, _ in found:
        for statement in () if is_ours else (creation, *comments):
            run(f"{kind} {name}", statement)
    now, existing = set(raw.execute(_RIGHTS)), {target for target, *_ in rights}
    for target, _, take in now - rights:
        if take and target in existing:  # given by default privileges to an object that had been closed
            run(f"the rights on {target}", take)
    for target, give, _ in sorted(rights - now):
        if any(target == other for other, *_ in now):
            run(f"the rights on {target}", give)
    raw.execute(f"SET LOCAL search_path = {SCHEMA}, public")
    for name, contents in snapshots.items():
        if run(name, f"REFRESH MATERIALIZED VIEW {name}") and run(name, _CONTENTS.format(name)).fetchone() != contents:
            way_out = f"keep its rows with `CREATE TABLE NEW_NAME AS TABLE {name}`, and `DROP MATERIALIZED VIEW {name}`"
            raise CannotUpgradeError(f"materialized view {name}", "its query no longer gives its rows.", way_out)
