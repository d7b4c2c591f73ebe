"""Triggers that keep tables of one row per galaxy. Reducing at query time would take seconds on a survey."""

from collections.abc import Iterator

from sqlalchemy import Table

from catalog.schema import observations as tables
from catalog.server.address import SCHEMA


def summary_triggers() -> Iterator[str]:
    for table, best in ((tables.spectrum, tables.best_spectrum), (tables.visual_label, tables.best_label)):
        yield from _keep(best, table, _first_known(table, best))
    u, g, r = (f"max(model_mag - coalesce(extinction_mag, 0)) FILTER (WHERE band = '{band}')" for band in "ugr")
    colours = f"SELECT galaxy_id, {r}, {u} - {r}, {g} - {r} FROM touched_rows GROUP BY galaxy_id"
    yield from _keep(tables.colour, tables.photometry, colours)


def _first_known(table: Table, best: Table) -> str:
    """Each value from the first source that has it. Most galaxies have one row, which is simply copied."""
    values = best.c.keys()[2:]
    precedence = f"source IN {tables.SURVEY_SOURCES}, source"
    order, once = (f"{precedence}, rank", "FILTER (WHERE rank = 1)") if "rank" in table.c else (precedence, "")
    sources = f"string_agg(source, ', ' ORDER BY {precedence}) {once}"
    firsts = (f"(array_agg({name} ORDER BY {order}) FILTER (WHERE {name} IS NOT NULL))[1]" for name in values)
    return f"""
        WITH known AS (SELECT *, count(*) OVER (PARTITION BY galaxy_id) AS rivals FROM touched_rows)
        SELECT galaxy_id, source, {", ".join(values)} FROM known WHERE rivals = 1
        UNION ALL
        SELECT galaxy_id, coalesce({sources}, min(source)), {", ".join(firsts)}
        FROM known WHERE rivals > 1 GROUP BY galaxy_id
    """


def _keep(summary: Table, table: Table, query: str) -> Iterator[str]:
    """``query`` makes the summary's rows from ``touched_rows``: all of the table's rows for the galaxies changed."""
    yield f"""
        CREATE OR REPLACE FUNCTION refresh_{summary.name}() RETURNS trigger LANGUAGE plpgsql
        SET search_path = {SCHEMA} SET plan_cache_mode = force_custom_plan AS $$
        DECLARE touched bigint[] := ARRAY(SELECT DISTINCT galaxy_id FROM changed);
        BEGIN
            DELETE FROM {summary.name} WHERE galaxy_id = ANY (touched);
            WITH touched_rows AS (SELECT * FROM {table.name} WHERE galaxy_id = ANY (touched))
            INSERT INTO {summary.name} ({", ".join(summary.c.keys())}) {query};
            RETURN NULL;
        END $$
    """
    for event, rows in (("insert", "NEW"), ("update", "NEW"), ("delete", "OLD")):
        yield f"""
            CREATE OR REPLACE TRIGGER after_{event} AFTER {event} ON {table.name} REFERENCING {rows} TABLE AS changed
            FOR EACH STATEMENT EXECUTE FUNCTION refresh_{summary.name}()
        """
