"""Keeping the columns that one kind of measurement shows of another's, such as morphometry's standardised indices.

A row gets them when it is measured. When another run of the completing kind becomes current, as after retraining, they
are brought up to date in each run that prepared its galaxies in the same way. Classes keep what they were given.
"""

from collections.abc import Iterator

from catalog.triggers.writing import trigger, trigger_function
from morphology.kinds import MEASUREMENT_KINDS


def completion_triggers() -> Iterator[str]:
    """These are triggers, so that a run which is made current in SQL is shown like any other."""
    yield """
        CREATE FUNCTION preparation_of(settings jsonb, algorithm_version text) RETURNS jsonb IMMUTABLE RETURN (
            SELECT jsonb_object_agg(key, value) || jsonb_build_object('', split_part(algorithm_version, '.', 1))
            FROM jsonb_each(settings) WHERE key LIKE 'preparation.%'
        );
        COMMENT ON FUNCTION preparation_of IS 'Equal for two measurement runs that prepare their galaxies alike.'
    """
    for name, kind in MEASUREMENT_KINDS.items():
        if kind.completes:
            keys = ["input_id", *(key.name for key in kind.grain.keys)]
            values = [field for field in kind.stored_fields if field not in (*keys, "flags")]
            yield trigger_function(
                f"show_{name}",
                f"""
                UPDATE {kind.completes} shown SET ({", ".join(values)}) = {_row("new_rows", values)}
                FROM {name} new_rows, run
                WHERE run.run_id = shown.run_id AND new_rows.run_id = NEW.run_id
                AND preparation_of(settings, algorithm_version) = preparation_of(NEW.settings, NEW.algorithm_version)
                AND {_row("shown", keys)} = {_row("new_rows", keys)}
                AND {_row("shown", values)} IS DISTINCT FROM {_row("new_rows", values)};
                """,
            )
            promoted = f"NEW.kind = '{name}' AND NEW.is_current AND NOT OLD.is_current"
            yield trigger(name, "AFTER UPDATE OF is_current", "run", f"show_{name}()", when=promoted, each="ROW")


def _row(table: str, columns: list[str]) -> str:
    return f"ROW({', '.join(f'{table}.{name}' for name in columns)})"
