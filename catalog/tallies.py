"""Triggers that count each run's inputs as rows come and go. Counting them on demand takes seconds on a survey."""

from collections.abc import Iterator

from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment
from catalog.triggers.writing import BY_USER, after, trigger, trigger_function


def tally_triggers() -> Iterator[str]:
    """The tallies start afresh with the triggers. Each change adds a row of its own, so writers never wait."""
    yield "DELETE FROM run_tally"
    for table in (*RESULT_TABLES.values(), assignment):
        name = table.name
        stored = f"(SELECT count(*) FROM {name} t WHERE (t.run_id, t.input_id) = (c.run_id, c.input_id))"
        # With several rows to an input, it is new if all its rows are, and gone if none is left.
        is_new, is_gone = (f"{stored} = c.count", f"{stored} = 0") if name in RESULT_TABLES else ("true", "true")
        changed = "(SELECT run_id, input_id, count(*) FROM changed GROUP BY 1, 2) AS c"
        yield f"INSERT INTO run_tally SELECT run_id, count(DISTINCT input_id) FROM {name} GROUP BY run_id"
        its_runs = f"kind = '{name}'" if name in RESULT_TABLES else "kind <> ALL (measurement_kinds())"
        yield trigger_function(
            f"tally_{name}",
            f"""
            IF TG_OP = 'INSERT' THEN
                INSERT INTO run_tally SELECT run_id, count(*) FROM {changed} WHERE {is_new} GROUP BY run_id;
            ELSIF TG_OP = 'DELETE' THEN
                INSERT INTO run_tally SELECT run_id, -count(*) FROM {changed}
                WHERE run_id IN (SELECT run_id FROM run) AND {is_gone} GROUP BY run_id;
            ELSE
                DELETE FROM run_tally USING run WHERE run.run_id = run_tally.run_id AND {its_runs};
            END IF;
            """,
        )
        for event in ("insert", "delete", "truncate"):
            yield after(event, name, f"tally_{name}()", name="tally")
    refusal = "refuse_edit('It counts the rows of each run: edit those.')"
    yield trigger("refuse_edit", "BEFORE INSERT OR UPDATE OR DELETE", "run_tally", refusal, when=BY_USER)
