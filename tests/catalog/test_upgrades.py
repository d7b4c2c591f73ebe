"""A released catalog, with a user's own work in it, through every later revision."""

import json
from pathlib import Path
from unittest import mock
from uuid import uuid4

import pytest

from catalog import versions
from catalog.galaxies import GalaxyRecord, upsert_galaxies
from jobs.api import restore
from morphology.errors import MorphcatError
from tests.support import column_digests, morphcat, rows, value

RELEASE = Path(__file__).resolve().parents[1] / "releases" / "0001"
COLUMN_TYPE = "SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = %s::regclass AND attname = %s"


@pytest.fixture
def released(catalog):
    with mock.patch.multiple("catalog.backup.restoring", upgrade=mock.Mock(), _finish=lambda *_: {}):
        restore(catalog, RELEASE)
    assert value(catalog, "SELECT version_num FROM alembic_version") == "0001"
    return catalog


def upgrade(catalog):
    versions.upgrade(catalog.engine)
    catalog.close()


def test_every_stored_value_and_a_users_view_come_through_wider_flags_and_new_columns(released):
    rows(released, "CREATE VIEW mine AS SELECT *, usable(flags), flag_names(flags) FROM galaxy_summary")
    before = rows(released, "SELECT mine::text FROM mine ORDER BY name")
    assert (
        value(released, COLUMN_TYPE, "morphometry", "flags"),
        rows(released, COLUMN_TYPE, "morphometry", "lopsidedness"),
    ) == ("integer", [])

    upgrade(released)

    assert value(released, COLUMN_TYPE, "morphometry", "flags") == "bigint"
    assert value(released, COLUMN_TYPE, "galaxy_summary", "lopsidedness") == "real"
    assert column_digests(released).items() >= json.loads((RELEASE / "contents.json").read_text()).items()
    assert before and rows(released, "SELECT mine::text FROM mine ORDER BY name") == before
    assert rows(released, "SELECT usable(1::bigint << 62), flag_names(256)") == [(True, ["LOW_SNR"])]


def test_a_galaxy_keeps_its_objids_and_can_gain_another_surveys(released):
    ids = "objid = 1237645879551000764, dr7_objid = 587722981742018587"
    (before,) = rows(released, f"UPDATE galaxy SET {ids} WHERE galaxy_id = 1 RETURNING name, objid, dr7_objid")
    upgrade(released)
    record = GalaxyRecord(ids={"objid": before[1], "other": "12"}, simulated=True)
    with released.engine.begin() as connection:
        assert upsert_galaxies(connection, [record]) == [1]
    assert rows(released, "SELECT name, objid, dr7_objid FROM galaxy JOIN survey_id USING (galaxy_id)") == [before]
    assert value(released, "SELECT name FROM galaxy_summary WHERE objid = %s", before[1]) == before[0]


def test_all_else_that_users_built_on_ours_survives_with_its_rights(released):
    reader, owner = (f"role_{uuid4().hex}" for _ in range(2))
    rows(
        released,
        f"""
        CREATE ROLE {reader}; CREATE ROLE {owner}; CREATE SCHEMA "My work";
        GRANT SELECT ON galaxy_summary TO {reader}, {owner} WITH GRANT OPTION;
        GRANT SELECT (name) ON classes TO {reader};
        REVOKE EXECUTE ON FUNCTION usable FROM PUBLIC;
        CREATE VIEW "My work".good WITH (security_barrier) AS SELECT name, c1 FROM galaxy_summary WHERE name LIKE '%';
        CREATE VIEW "My work".best AS SELECT * FROM "My work".good ORDER BY c1, name LIMIT 3;
        ALTER VIEW "My work".good OWNER TO {owner};
        COMMENT ON COLUMN "My work".best.c1 IS 'it''s 100% mine';
        CREATE VIEW raw_flags AS SELECT flags FROM morphometry;
        CREATE MATERIALIZED VIEW frozen AS SELECT name, flags FROM galaxy_summary;
        CREATE UNIQUE INDEX frozen_name ON frozen (name);
        CREATE FUNCTION discs() RETURNS SETOF galaxy_summary LANGUAGE sql AS 'SELECT * FROM morphcat.galaxy_summary';
        CREATE TABLE notes (galaxy_id bigint REFERENCES galaxy, flags int CONSTRAINT fit CHECK (usable(flags)));
        CREATE INDEX notes_usable ON notes (galaxy_id) WHERE usable(flags);
        INSERT INTO notes SELECT galaxy_id, 0 FROM galaxy;
        ALTER DEFAULT PRIVILEGES IN SCHEMA morphcat GRANT SELECT ON TABLES TO {reader};
        """,
    )
    questions = [
        'TABLE "My work".best',
        "SELECT * FROM frozen ORDER BY 1",
        "SELECT sum(flags)::text FROM raw_flags",
        "SELECT count(*) FROM discs(), notes",
        "SELECT indexname FROM pg_indexes WHERE tablename IN ('frozen', 'notes') ORDER BY 1",
        "SELECT conname FROM pg_constraint WHERE conrelid = 'notes'::regclass ORDER BY 1",
        """SELECT relowner, reloptions FROM pg_class WHERE oid = '"My work".good'::regclass""",
        """SELECT col_description('"My work".best'::regclass, 2)""",
        f"""SELECT has_table_privilege('{reader}', 'galaxy_summary', 'SELECT WITH GRANT OPTION'),
            has_column_privilege('{reader}', 'classes', 'name', 'SELECT'),
            has_table_privilege('{reader}', 'classes', 'SELECT'), has_table_privilege('{reader}', 'frozen', 'SELECT'),
            has_function_privilege('{reader}', 'usable'::regproc, 'EXECUTE')""",
    ]
    before = [rows(released, question) for question in questions]
    assert before[-1] == [(True, True, False, False, False)]
    upgrade(released)
    assert [rows(released, question) for question in questions] == before


@pytest.mark.parametrize(
    ("work", "named"),
    [
        ("CREATE TABLE kept (whole galaxy_summary)", "kept.whole"),
        ("CREATE TABLE kept (flags int, ok bool GENERATED ALWAYS AS (usable(flags)) STORED)", "kept.ok"),
        ("CREATE VIEW counted AS SELECT repeat('x', flags) FROM galaxy_summary", "view morphcat.counted"),
        ("CREATE FUNCTION measurement_kinds() RETURNS text[] RETURN '{mine}'::text[]", "measurement_kinds"),
        (
            "CREATE MATERIALIZED VIEW paper AS SELECT name FROM galaxy_summary; UPDATE galaxy SET name = name || '!'",
            "materialized view morphcat.paper",
        ),
    ],
)
def test_what_cannot_survive_is_named_and_nothing_changes(released, work, named):
    rows(released, work)
    before = column_digests(released), rows(released, "SELECT * FROM galaxy_summary ORDER BY name")
    with pytest.raises(MorphcatError, match=named):
        upgrade(released)
    assert (column_digests(released), rows(released, "SELECT * FROM galaxy_summary ORDER BY name")) == before
    assert value(released, "SELECT version_num FROM alembic_version") == "0001"


def test_the_shell_opens_a_catalog_that_awaits_its_upgrade(released):
    assert "0001" in morphcat(released, "db", "shell", "-c", "TABLE alembic_version").stdout
