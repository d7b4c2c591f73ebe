"""Refusing the edits in SQL that could not take effect, or that would falsify a run's record."""

from collections.abc import Iterator

from psycopg import sql

from catalog.models import MODEL_KINDS
from catalog.schema.galaxies import cutout
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.models import assignment, model, run_score, training_row, withheld
from catalog.schema.observations import colour
from catalog.schema.runs import run_dependency
from catalog.triggers.inputs import class_tables
from catalog.triggers.summaries import SUMMARIES
from catalog.triggers.writing import BY_USER, LOCK_GALAXIES, after, trigger, trigger_function

_INGEST_AGAIN = "Ingest the corrected image, or use `morphcat remove` and `morphcat db prune`."
_MOVE = "Its cutout and measurements are centred on its position. Ingest its images again with the new one."
_BY_SQL = f"{BY_USER} AND current_setting('morphcat.own_edit', true) IS DISTINCT FROM 'on'"  # see bulk.pass_guards
_REFIT = "It is a model's record of its fit. Fit another, or use `morphcat runs delete`."


def functions() -> Iterator[str]:
    refusal = """
        RAISE '% of % is refused. %', TG_OP, TG_TABLE_NAME, TG_ARGV[0] USING ERRCODE = 'insufficient_privilege';
    """
    # The first argument is the way out. A second is a query, and then the edit is refused only if it leaves a row.
    yield trigger_function(
        "refuse_edit",
        f"""
        IF TG_NARGS > 1 THEN
            EXECUTE format('SELECT EXISTS (%s)', TG_ARGV[1]) INTO is_harmful;
        END IF;
        IF is_harmful THEN {refusal} END IF;
        """,
        "is_harmful boolean := true;",
    )
    yield trigger_function("lock_galaxies", f"PERFORM {LOCK_GALAXIES};")


def triggers() -> Iterator[str]:
    # The triggers that choose among a galaxy's rows must see each other's work.
    for name in ("galaxy", *(table.name for table in SUMMARIES.values())):
        yield trigger("in_turn", "BEFORE INSERT OR UPDATE OR DELETE", name, "lock_galaxies()", when=BY_USER)

    for summary, table in SUMMARIES.items():
        way_out = f"It is made from {table.name}{' and the measurements' * (summary is colour)}: edit that."
        yield from _whole(summary.name, "INSERT OR UPDATE OR DELETE", way_out, f"TABLE {table.name}")

    yield from _whole("input", "UPDATE", _INGEST_AGAIN, "SELECT FROM galaxy WHERE input_id IS NOT NULL")
    in_use = _refuse(_INGEST_AGAIN, "SELECT FROM changed JOIN galaxy USING (input_id)")
    yield after("delete", "input", in_use, name="refuse", when=BY_USER)
    in_use = _refuse(_INGEST_AGAIN, "SELECT FROM changed JOIN input USING (checksum)")
    yield after("delete", "cutout", in_use, name="refuse")
    yield after("truncate", "cutout", _refuse(_INGEST_AGAIN, "TABLE input"), name="refuse")
    yield _columns("cutout", [each.name for each in cutout.c if not each.name.endswith("origin")], _INGEST_AGAIN)

    yield _columns("run", ["kind", "settings", "seed"], "Make another run with `morphcat measure --set` or `fit`.")
    for name, table in RESULT_TABLES.items():
        yield _columns(name, table.primary_key.c.keys(), "Delete the row, and measure again.")
    yield _columns("assignment", ["run_id", "input_id"], "Delete the row, and classify again.")
    for table in class_tables():
        if table not in (assignment, withheld):
            yield from _whole(table.name, "DELETE", "Delete from assignment instead.", "TABLE assignment")
    any_model = "SELECT FROM run WHERE kind <> ALL (measurement_kinds())"
    yield from _whole(model.name, "UPDATE OR DELETE", _REFIT, any_model)
    for table in (training_row, run_dependency):
        yield from _whole(table.name, "UPDATE OR DELETE", _REFIT, any_model)
    for table in (run_score, *(each for kind in MODEL_KINDS.values() for each in kind.own_tables)):
        fitted = ", ".join(f'"{each.name}"' for each in table.c if each.name not in ("broad_type", "typed_by"))
        yield from _whole(table.name, f"INSERT OR DELETE OR UPDATE OF {fitted}", _REFIT, any_model)
    # Not a CHECK, which would also refuse every later change to a row that an earlier release left so.
    half = f'{_BY_SQL} AND (NEW.ra IS NULL) <> (NEW."dec" IS NULL)'
    event = 'BEFORE INSERT OR UPDATE OF ra, "dec"'
    yield trigger("refuse_half", event, "galaxy", _refuse("Set ra and dec together."), when=half, each="ROW")
    moved = '(OLD.input_id, OLD.ra, OLD."dec") IS NOT NULL AND (OLD.ra, OLD."dec") IS DISTINCT FROM (NEW.ra, NEW."dec")'
    yield trigger(
        "refuse_move", 'BEFORE UPDATE OF ra, "dec"', "galaxy", _refuse(_MOVE), when=f"{_BY_SQL} AND {moved}", each="ROW"
    )


def _refuse(*arguments: str) -> str:
    return f"refuse_edit({', '.join(map(sql.quote, arguments))})"


def _whole(table: str, events: str, way_out: str, needs_it: str) -> Iterator[str]:
    """Refuse these events, and TRUNCATE unless the rows that need the table go with it."""
    yield trigger("refuse_edit", f"AFTER {events}", table, _refuse(way_out), when=_BY_SQL, each="ROW")
    yield after("truncate", table, _refuse(way_out, needs_it), name="refuse")


def _columns(table: str, names: list[str], way_out: str) -> str:
    changed = " OR ".join(f'OLD."{name}" IS DISTINCT FROM NEW."{name}"' for name in names)
    return trigger("refuse_change", "BEFORE UPDATE", table, _refuse(way_out), when=changed, each="ROW")
