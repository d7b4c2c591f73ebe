"""Keeping the tables of one row per galaxy. Reducing at query time would take seconds on a survey."""

from collections.abc import Iterator

from sqlalchemy import Table

from catalog.schema import observations as tables
from catalog.triggers import colours
from catalog.triggers.writing import LOCK_GALAXIES, after, function, trigger_function

SUMMARIES = {tables.best_spectrum: tables.spectrum, tables.best_label: tables.visual_label}
SUMMARIES[tables.colour] = tables.photometry
PRECEDENCE = f'source IN {tables.SURVEY_SOURCES}, lower(source COLLATE "C"), source COLLATE "C"'


def functions() -> Iterator[str]:
    for summary, table in SUMMARIES.items():
        query = colours.query() if summary is tables.colour else _first_known(table, summary)
        yield function(
            f"summarise_{table.name}(touched bigint[])",
            f"""
            DELETE FROM {summary.name} WHERE galaxy_id = ANY (touched);
            WITH touched_rows AS (SELECT * FROM {table.name} WHERE galaxy_id = ANY (touched))
            INSERT INTO {summary.name} ({", ".join(summary.c.keys())}) {query};
            """,
        )
        yield _renew(summary, table)
        yield _refresh(summary)


def triggers() -> Iterator[str]:
    for summary, table in SUMMARIES.items():
        for event in ("insert", "update", "delete", "truncate"):
            yield after(event, table.name, f"refresh_{summary.name}()")


def _first_known(table: Table, best: Table) -> str:
    """Related values from the first row that has any of them. Most galaxies have one row, which is simply copied."""
    values = best.c.keys()[2:]
    order, once = (f"{PRECEDENCE}, rank", "FILTER (WHERE rank = 1)") if "rank" in table.c else (PRECEDENCE, "")
    sources = f"string_agg(source, ', ' ORDER BY {PRECEDENCE}) {once}"
    firsts = []
    for name in values:
        lead = tables.QUALIFIES.get(name, name)
        related = next((group for group in tables.RELATED if lead in group), (lead,))
        firsts.append(f"(array_agg({name} ORDER BY {order}) FILTER (WHERE num_nonnulls({', '.join(related)}) > 0))[1]")
    return f"""
        WITH known AS (SELECT *, count(*) OVER (PARTITION BY galaxy_id) AS rivals FROM touched_rows)
        SELECT galaxy_id, source, {", ".join(values)} FROM known WHERE rivals = 1
        UNION ALL
        SELECT galaxy_id, coalesce({sources}, min(source)), {", ".join(firsts)}
        FROM known WHERE rivals > 1 GROUP BY galaxy_id
    """


def _renew(summary: Table, table: Table) -> str:
    """Summarise some galaxies, and drop the classes that rested on a value which changed."""
    return function(
        f"renew_{summary.name}(touched bigint[])",
        f"""
        IF touched = '{{}}' THEN
            RETURN;
        END IF;
        PERFORM {LOCK_GALAXIES};
        watched := ARRAY(
            SELECT DISTINCT value FROM run, unnest(model_reads(run_id)) value WHERE value IN {tuple(summary.c.keys())}
        );
        former := ARRAY(SELECT to_jsonb(s) FROM {summary.name} s WHERE galaxy_id = ANY (touched) AND watched <> '{{}}');
        PERFORM summarise_{table.name}(touched);
        PERFORM outdate(value, ARRAY(
            SELECT (was->'galaxy_id')::bigint FROM unnest(former) was
            LEFT JOIN {summary.name} s ON s.galaxy_id = (was->'galaxy_id')::bigint
            WHERE was->>value IS DISTINCT FROM to_jsonb(s)->>value
            UNION ALL (SELECT unnest(touched) EXCEPT SELECT (was->'galaxy_id')::bigint FROM unnest(former) was)
        )) FROM unnest(watched) value;
        {"PERFORM take_redshifts(touched, false);" * (table is tables.spectrum)}
        """,
        "watched text[]; former jsonb[];",
    )


def _refresh(summary: Table) -> str:
    return trigger_function(
        f"refresh_{summary.name}",
        f"""
        IF TG_OP = 'TRUNCATE' THEN
            touched := ARRAY(SELECT galaxy_id FROM galaxy);
        ELSIF TG_OP = 'UPDATE' THEN
            touched := ARRAY(SELECT galaxy_id FROM changed UNION SELECT galaxy_id FROM earlier);
        ELSE
            touched := ARRAY(SELECT DISTINCT galaxy_id FROM changed);
        END IF;
        PERFORM renew_{summary.name}(touched);
        """,
        "touched bigint[];",
    )
