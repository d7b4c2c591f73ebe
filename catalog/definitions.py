"""Installing what holds no data: views, functions and triggers.

They are replaced after every migration, so a change to one needs a revision, if only an empty one.
"""

from collections.abc import Iterator
from pathlib import Path

from psycopg import sql
from sqlalchemy import Connection, Table

from catalog.bulk import driver
from catalog.schema.observations import SURVEY_SOURCES, best_label, best_spectrum, spectrum, visual_label
from catalog.server.address import SCHEMA
from catalog.views import VIEWS
from morphology.preparation.flags import MorphFlag
from morphology.shapelets.flags import ShapeletFlag


def install_definitions(connection: Connection) -> None:
    raw = driver(connection)
    statements = [*_flags(), *_best_of(spectrum, best_spectrum), *_best_of(visual_label, best_label)]
    for view in VIEWS:
        query = view.query.compile(connection, compile_kwargs={"literal_binds": True})
        statements += _view(view.name, str(query), view.comment, view.column_comments())
    statements += [path.read_text() for path in sorted(Path(__file__).with_name("functions").glob("*.sql"))]
    for statement in statements:
        raw.execute(statement.encode())


def _view(name: str, query: str, comment: str, column_comments: dict[str, str]) -> Iterator[str]:
    yield f"CREATE OR REPLACE VIEW {name} AS {query}"
    yield f"COMMENT ON VIEW {name} IS {sql.quote(comment)}"
    for column, text in column_comments.items():
        yield f'COMMENT ON COLUMN {name}."{column}" IS {sql.quote(text)}'


def _flags() -> Iterator[str]:
    comments = {
        "value": "The flag's bit, as a number to test with flags & value.",
        "name": "The flag's name.",
        "concerns": "The measurement that it casts doubt on.",
        "meaning": "What it means.",
        "rules_out": "True if it leaves a galaxy out of default samples.",
    }
    rows = ", ".join(
        "({})".format(", ".join(sql.quote(getattr(flag, key)) for key in comments))
        for flag in (*MorphFlag, *ShapeletFlag)
    )
    query = f"SELECT * FROM (VALUES {rows}) AS flag ({', '.join(comments)})"
    yield from _view("flag", query, "One row per quality flag of morphometry or shapelets.", comments)
    yield f"""
        CREATE OR REPLACE FUNCTION usable(flags integer) RETURNS boolean IMMUTABLE PARALLEL SAFE
        RETURN flags & {MorphFlag.ruling_out() | ShapeletFlag.ruling_out()} = 0;
        COMMENT ON FUNCTION usable IS 'True if no flag rules the row out of default samples.'
    """


def _best_of(table: Table, best: Table) -> Iterator[str]:
    """Triggers that keep one row per galaxy in ``best``. Choosing at query time would take seconds on a survey."""
    values = [column.name for column in best.c][2:]
    precedence = f"source IN {SURVEY_SOURCES}, source"
    order = precedence + (", rank" if "rank" in table.c else "")
    sources = f"string_agg(source, ', ' ORDER BY {precedence})" + (" FILTER (WHERE rank = 1)" * ("rank" in table.c))
    first_known = (f"(array_agg({name} ORDER BY {order}) FILTER (WHERE {name} IS NOT NULL))[1]" for name in values)
    yield f"""
        CREATE OR REPLACE FUNCTION refresh_{best.name}() RETURNS trigger LANGUAGE plpgsql
        SET search_path = {SCHEMA} SET plan_cache_mode = force_custom_plan AS $$
        DECLARE touched bigint[] := ARRAY(SELECT DISTINCT galaxy_id FROM changed);
        BEGIN
            DELETE FROM {best.name} WHERE galaxy_id = ANY (touched);
            WITH known AS (
                SELECT *, count(*) OVER (PARTITION BY galaxy_id) AS rivals
                FROM {table.name} WHERE galaxy_id = ANY (touched)
            )
            INSERT INTO {best.name} ({", ".join(column.name for column in best.c)})
            SELECT galaxy_id, source, {", ".join(values)} FROM known WHERE rivals = 1
            UNION ALL
            SELECT galaxy_id, coalesce({sources}, min(source)), {", ".join(first_known)}
            FROM known WHERE rivals > 1 GROUP BY galaxy_id;
            RETURN NULL;
        END $$
    """
    for event, rows in (("insert", "NEW"), ("update", "NEW"), ("delete", "OLD")):
        yield f"""
            CREATE OR REPLACE TRIGGER after_{event} AFTER {event} ON {table.name} REFERENCING {rows} TABLE AS changed
            FOR EACH STATEMENT EXECUTE FUNCTION refresh_{best.name}()
        """
