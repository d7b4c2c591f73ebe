"""A released catalog, with a user's own work in it, through every later revision."""

import json
import re
from pathlib import Path
from unittest import mock
from uuid import uuid4

import pytest

from catalog import versions
from catalog.galaxies import GalaxyRecord, upsert_galaxies
from ingest.store import NewGalaxy, store_galaxies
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
    unflagged = "galaxy_summary WHERE flags = 0"  # the summary now withholds the values that flags void
    rows(released, f"CREATE VIEW mine AS SELECT *, usable(flags), flag_names(flags) FROM {unflagged}")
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
    assert rows(released, "SELECT usable(1::bigint << 57), flag_names(256)") == [(True, ["LOW_SNR"])]


def test_misread_wavelengths_are_mended_but_not_a_users_own(catalog):
    with mock.patch.multiple("catalog.backup.restoring", upgrade=mock.Mock(), _finish=lambda *_: {}):
        restore(catalog, RELEASE.with_name("0009"))
    stored = "('F350LP', 0.35), ('wfc3_f200lp', 2), ('F600LP', 0.7), ('MIPS24', NULL), ('narrow', NULL)"
    rows(catalog, f"INSERT INTO bandpass VALUES {stored}, ('F110W', 1.1), ('F410M', 4.1), ('uvis_f410m', 4.1)")
    upgrade(catalog)
    mended = dict(rows(catalog, "SELECT * FROM bandpass WHERE length(band) > 1"))
    assert [mended.pop(band) for band in ("F110W", "F410M", "uvis_f410m")] == [1.153, 4.1, 0.411]
    assert mended == {"F350LP": 0.587, "wfc3_f200lp": 0.497, "F600LP": 0.7, "MIPS24": 24, "narrow": None}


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
        CREATE VIEW "My work".good WITH (security_barrier) AS SELECT name, ra FROM galaxy_summary WHERE name LIKE '%';
        CREATE VIEW "My work".best AS SELECT * FROM "My work".good ORDER BY ra, name LIMIT 3;
        ALTER VIEW "My work".good OWNER TO {owner};
        COMMENT ON COLUMN "My work".best.ra IS 'it''s 100% mine';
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


@pytest.mark.parametrize("name", ["definition", "components"])
def test_a_table_whose_name_is_now_needed_is_to_be_renamed(released, name):
    rows(released, f"CREATE TABLE {name} AS SELECT 7 AS n")
    with pytest.raises(MorphcatError, match=rf'(?s)"{name}" already exists.*rename it'):
        upgrade(released)
    rows(released, f"ALTER TABLE {name} RENAME TO mine")
    upgrade(released)
    assert value(released, "TABLE mine") == 7


def test_the_advice_for_a_stale_materialized_view_keeps_its_rows(released):
    rows(released, "CREATE MATERIALIZED VIEW paper AS SELECT name FROM galaxy_summary")
    before = rows(released, "TABLE paper ORDER BY 1")
    rows(released, "UPDATE galaxy SET name = name || '!'")
    with pytest.raises(MorphcatError, match=r"materialized view morphcat\.paper") as refusal:
        upgrade(released)
    for statement in re.findall("`([A-Z].*?)`", str(refusal.value)):
        rows(released, statement)
    upgrade(released)
    assert rows(released, "TABLE new_name ORDER BY 1") == before


def test_triggers_and_rules_stay_switched_as_they_were(released):
    rows(
        released,
        """
        CREATE FUNCTION mine() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER off BEFORE INSERT ON morphometry FOR EACH ROW WHEN (usable(NEW.flags)) EXECUTE FUNCTION mine();
        CREATE TRIGGER ever BEFORE UPDATE OF flags ON morphometry FOR EACH ROW EXECUTE FUNCTION mine();
        CREATE RULE quiet AS ON DELETE TO morphometry WHERE usable(OLD.flags) DO INSTEAD NOTHING;
        ALTER TABLE morphometry DISABLE TRIGGER off, ENABLE ALWAYS TRIGGER ever, DISABLE RULE quiet;
        ALTER TABLE photometry DISABLE TRIGGER after_insert;
        """,
    )
    upgrade(released)
    switched = """
        SELECT tgname, tgenabled FROM pg_trigger WHERE tgenabled <> 'O'
        UNION SELECT rulename, ev_enabled FROM pg_rewrite WHERE ev_enabled <> 'O' ORDER BY 1
    """
    assert rows(released, switched) == [("after_insert", "D"), ("ever", "A"), ("off", "D"), ("quiet", "D")]


def test_a_redshift_and_a_main_band_that_were_set_in_sql_stay_the_users(released):
    rows(
        released,
        """
        UPDATE galaxy SET redshift = 0.25, main_band = 'g' WHERE galaxy_id IN (1, 2);
        UPDATE galaxy SET redshift = 'Infinity', main_band = 'none such' WHERE galaxy_id = 3;
        -- Ingesting galaxy 2 again gave its redshift an input.
        WITH newer AS (
            INSERT INTO input (galaxy_id, checksum, redshift) SELECT galaxy_id, checksum, 0.25 FROM input
            WHERE galaxy_id = 2 RETURNING input_id
        ) UPDATE galaxy SET input_id = newer.input_id FROM newer WHERE galaxy_id = 2;
        """,
    )
    upgrade(released)
    for (name,) in rows(released, "SELECT name FROM galaxy WHERE galaxy_id <= 4"):
        record = GalaxyRecord(name=name, simulated=True)
        blank = NewGalaxy(record=record, bands=released.images(name).bands, redshift_blank=True)
        store_galaxies(released, [blank], "test")
    shown = "SELECT redshift = 0.25, main_band, chosen_band FROM galaxy WHERE galaxy_id <= 3 ORDER BY galaxy_id"
    first, second, third = rows(released, shown)
    assert first == second == (True, "g", "g")
    assert third[1:] == ("r", None)
    assert value(released, "SELECT count(chosen_band) FROM galaxy") == 2
