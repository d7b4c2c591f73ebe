"""How far each run has got, without reading its rows."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from catalog.bulk import driver
from catalog.runs import Run
from catalog.schema.measurements import RESULT_TABLES


class Progress(NamedTuple):
    """Counts of galaxies, by their newest inputs."""

    done: int
    failed: int
    out_of_date: int  # done, but not since the galaxy's input changed


_SUPERSEDED = """
    SELECT ARRAY(SELECT input_id FROM input i WHERE NOT EXISTS (SELECT FROM galaxy g WHERE g.input_id = i.input_id))
    WHERE (SELECT count(*) FROM input) > %s
"""
_HAS = "(SELECT true FROM {table} m WHERE m.run_id = %(run)s AND m.input_id = {input} LIMIT 1)"
_PROGRESS = f"""
    WITH old AS MATERIALIZED (
        SELECT galaxy_id FROM input s WHERE input_id = ANY (%(superseded)b::bigint[])
        AND {_HAS.format(table="{table}", input="s.input_id")}
    )
    SELECT (SELECT coalesce(sum(inputs), 0)::bigint FROM run_tally WHERE run_id = %(run)s) - (SELECT count(*) FROM old),
        (
            SELECT count(*) FROM failure f JOIN galaxy USING (input_id)
            WHERE run_id = %(run)s AND {_HAS.format(table="{table}", input="f.input_id")} IS NULL
        ),
        (
            SELECT count(DISTINCT galaxy_id) FROM old JOIN galaxy g USING (galaxy_id)
            WHERE g.input_id IS NOT NULL AND {_HAS.format(table="{table}", input="g.input_id")} IS NULL
            AND NOT EXISTS (SELECT FROM failure f WHERE f.run_id = %(run)s AND f.input_id = g.input_id)
        )
"""
_OTHER_ALGORITHM = """
    SELECT 1 FROM model JOIN run ON kind = measurement ->> 'kind'
    WHERE is_current AND algorithm_version <> measurement ->> 'algorithm_version' LIMIT 1
"""


def progress_of(connection: Connection, runs: Sequence[Run], with_images: int) -> list[Progress]:
    """A run's tally less its superseded inputs, which are few. The connection must see one snapshot throughout."""
    raw = driver(connection)
    (superseded,) = raw.execute(_SUPERSEDED, [with_images]).fetchone() or [[]]
    queries = (_PROGRESS.format(table=run.kind if run.kind in RESULT_TABLES else "assignment") for run in runs)
    return [
        Progress(*raw.execute(query, {"run": run.run_id, "superseded": superseded}, prepare=False).fetchall()[0])
        for run, query in zip(runs, queries, strict=True)
    ]


def refits_due(connection: Connection) -> list[str]:
    """How to refit the current models that read an older algorithm. Most catalogs have none, and load no model."""
    if not driver(connection).execute(_OTHER_ALGORITHM).fetchone():
        return []
    from catalog.models import refit_advice

    return refit_advice(connection)
