"""Installing what holds no data: views, functions and triggers.

They are replaced after every migration, so a change to one needs a revision, if only an empty one.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from psycopg import sql
from sqlalchemy import Connection

from catalog.bulk import driver
from catalog.completing import completion_triggers
from catalog.reasons import hubble_flag_notes, is_voided, why_no_colour, why_null
from catalog.schema import metadata
from catalog.schema.base import description_of
from catalog.tallies import tally_triggers
from catalog.triggers import upkeep
from catalog.views import VIEWS
from morphology.all_flags import ALL_FLAGS, RULING_OUT
from morphology.columns import CODE, IDENTIFIER, NOTE, Description
from morphology.cosmology import H0_KM_S_MPC, OMEGA_M, comoving_kpc_formula
from morphology.kinds import MEASUREMENT_KINDS

_FLAG_COLUMNS = {
    "value": Description("The flag's bit, as a number to test with flags & value.", CODE),
    "name": Description("The flag's name.", IDENTIFIER),
    "concerns": Description("The measurement that it casts doubt on.", NOTE),
    "meaning": Description("What it means.", NOTE),
    "rules_out": Description("True if it leaves a galaxy out of default samples.", CODE),
    "voids": Description("The values that galaxy_summary then shows as NULL, in words; NULL if there are none.", NOTE),
}
_DEFINED = """
    SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'morphcat'::regnamespace AND relkind = 'v'
    UNION SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'morphcat'::regnamespace
"""


def install_definitions(connection: Connection, repairs: Sequence[str] = ()) -> None:
    raw = driver(connection)
    statements = [*_flags(), *_distances(), *upkeep(repairs), *completion_triggers(), _column_facts()]
    for view in VIEWS:
        query = view.query.compile(connection, compile_kwargs={"literal_binds": True})
        comments = {name: described.comment for name, described in view.descriptions().items()}
        statements += _view(view.name, str(query), view.comment, comments)
    statements += [path.read_text() for path in sorted(Path(__file__).with_name("functions").glob("*.sql"))]
    statements += [is_voided(), hubble_flag_notes(), why_no_colour(), why_null(), *tally_triggers()]
    users_own = raw.execute(_DEFINED).fetchall()
    for statement in statements:
        raw.execute(statement.encode())
    raw.execute("DELETE FROM definition")
    raw.cursor().executemany("INSERT INTO definition VALUES (%s)", {*raw.execute(_DEFINED)}.difference(users_own))


def _view(name: str, query: str, comment: str, column_comments: dict[str, str]) -> Iterator[str]:
    yield f"CREATE VIEW {name} AS {query}"
    yield f"COMMENT ON VIEW {name} IS {sql.quote(comment)}"
    for column, text in column_comments.items():
        yield f'COMMENT ON COLUMN {name}."{column}" IS {sql.quote(text)}'


def _column_facts() -> str:
    """A function and not a table, so that whoever may read a column may know its unit."""
    relations = {table.name: {each.name: description_of(each) for each in table.c} for table in metadata.sorted_tables}
    relations |= {view.name: view.descriptions() for view in VIEWS} | {"flag": _FLAG_COLUMNS}
    facts = {
        f"{relation}.{name}": [described.nature.unit, described.nature.ucd, described.label]
        for relation, columns in relations.items()
        for name, described in columns.items()
    }
    return f"""
        CREATE FUNCTION column_facts(relation text, name text, OUT unit text, OUT ucd text, OUT label text) IMMUTABLE
        LANGUAGE sql AS $$
            SELECT facts ->> 0, facts ->> 1, facts ->> 2
            FROM jsonb_extract_path({sql.quote(json.dumps(facts))}, relation || '.' || name) AS facts
        $$;
        COMMENT ON FUNCTION column_facts IS 'The unit, UCD and label of a column of one of these tables or views.'
    """


def _flags() -> Iterator[str]:
    comments = {name: described.comment for name, described in _FLAG_COLUMNS.items()}
    facts = ((f.value, f.name, f.concerns, f.meaning, f.rules_out, f.voids.words or None) for f in ALL_FLAGS)
    rows = ", ".join(f"({', '.join(map(sql.quote, row))})" for row in facts)
    values = f"(VALUES {rows}) AS f ({', '.join(comments)})"
    query = f"SELECT value::bigint, name, concerns, meaning, rules_out, voids FROM {values}"
    yield from _view("flag", query, "One row per quality flag.", comments)
    yield f"""
        CREATE FUNCTION usable(flags bigint) RETURNS boolean IMMUTABLE PARALLEL SAFE
        RETURN flags & {sum(flag.value for flag in RULING_OUT)} = 0;
        COMMENT ON FUNCTION usable IS 'True if no flag rules the row out of default samples.';
        CREATE FUNCTION measurement_kinds() RETURNS text[] IMMUTABLE PARALLEL SAFE
        RETURN {sql.quote(list(MEASUREMENT_KINDS))}::text[];
        COMMENT ON FUNCTION measurement_kinds IS 'The kinds of run that measure galaxies. All others are models.'
    """


def _distances() -> Iterator[str]:
    comoving = comoving_kpc_formula("z")
    functions = {
        "kpc_per_arcsec": (f"{comoving} / (1 + z) * radians(1) / 3600", "The proper length that an arcsecond spans"),
        "distance_modulus": (f"5 * log({comoving} * (1 + z) * 100)", "m - M without a K-correction"),
    }
    for name, (formula, meaning) in functions.items():
        yield f"""
            CREATE FUNCTION {name}(z float8) RETURNS float8 IMMUTABLE PARALLEL SAFE
            RETURN CASE WHEN z > 0 THEN {formula} END;
            COMMENT ON FUNCTION {name} IS '{meaning}, for H0 = {H0_KM_S_MPC:g} and Omega_m = {OMEGA_M:g}.'
        """
