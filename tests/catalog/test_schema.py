import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from astropy import units
from astropy.io.votable.ucd import check_ucd

from catalog import Catalog, connect, versions
from catalog.definitions import install_definitions
from catalog.schema import metadata
from morphology.errors import MorphcatError
from scripts.schema_page import PAGE, schema_page
from tests.support import rows, value

STRUCTURE = """
    SELECT attrelid::regclass::text, concat_ws(
        ' ', attname, format_type(atttypid, atttypmod), attnotnull, attidentity, pg_get_expr(adbin, adrelid),
        col_description(attrelid, attnum), obj_description(attrelid, 'pg_class')
    )
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE relnamespace = 'morphcat'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0
    UNION SELECT conrelid::regclass::text, conname || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE connamespace = 'morphcat'::regnamespace
    UNION SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'morphcat'
"""


def test_the_migrations_build_exactly_what_the_models_declare(catalog, bare_database, tmp_path):
    with Catalog(tmp_path, bare_database[0]) as declared:
        with declared.engine.begin() as connection:
            versions.create_schema(connection)
            metadata.create_all(connection)
            install_definitions(connection)
        expected = set(rows(declared, STRUCTURE))
    assert {row for row in rows(catalog, STRUCTURE) if row[0] != "alembic_version"} == expected


def test_every_column_has_a_comment_and_a_standard_unit_and_ucd(catalog):
    described = """
        SELECT relname || '.' || attname, col_description(attrelid, attnum), unit, ucd
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid, column_facts(relname::text, attname::text)
        WHERE relnamespace = 'morphcat'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0
        AND relname <> 'alembic_version'
    """
    for column, comment, unit, ucd in rows(catalog, described):
        assert comment, column
        assert re.findall(r"\[([^][]+)\]\.", comment) == [unit] * bool(unit), column
        units.Unit(unit or "").to_string("vounit")
        assert unit or not column.endswith(("_arcsec", "_kpc", "_jy", "_mag", "_pix", "_deg")), column
        assert ucd and check_ucd(ucd, check_controlled_vocabulary=True), (column, ucd)


def test_a_reworded_comment_keeps_its_unit(catalog):
    rows(catalog, "COMMENT ON COLUMN galaxy_summary.rp_arcsec IS 'A size [kpc].'")
    assert catalog.query("SELECT rp_arcsec AS size FROM galaxy_summary")["size"].unit == "arcsec"


def test_the_manual_describes_this_schema(catalog):
    assert PAGE.read_text() == schema_page(catalog), "Run `make schema-page`."


def test_a_newer_schema_is_refused(catalog):
    rows(catalog, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MorphcatError, match="from a later morphcat"):
        connect(catalog.home, catalog.address.url)


def test_a_shared_server_is_migrated_on_request_and_only_once(catalog, tmp_path, monkeypatch):
    later_release = shutil.copytree(versions._FOLDER, tmp_path / "migrations")
    (later_release / "versions" / "9000_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{versions.known_revisions()[-1]}'\n"
        "def upgrade(): op.execute('SELECT pg_sleep(0.3); CREATE TABLE later AS SELECT 1')"
    )
    monkeypatch.setattr(versions, "_FOLDER", later_release)
    with pytest.raises(MorphcatError, match="morphcat db upgrade"):
        connect(catalog.home, catalog.address.url)
    with ThreadPoolExecutor() as racers:
        list(racers.map(versions.upgrade, [catalog.engine] * 2))
    assert value(catalog, "SELECT count(*) FROM later") == 1
    connect(catalog.home, catalog.address.url).close()


@pytest.mark.parametrize(
    ("columns", "tables"),
    [("name", "galaxy"), ("g_r", "galaxy colour"), ("bulge_to_total", "galaxy morphometry components")],
)
def test_a_query_on_the_summary_reads_only_the_tables_that_it_needs(catalog, columns, tables):
    plan = "\n".join(line for (line,) in rows(catalog, f"EXPLAIN SELECT {columns} FROM galaxy_summary"))
    assert set(re.findall(r"(?<!Bitmap Index) Scan (?:using \w+ )?on (\w+)", plan)) - {"run"} == set(tables.split())
