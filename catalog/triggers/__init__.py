"""Triggers, by which an edit in SQL takes effect as one through ingest does, or else is refused."""

from collections.abc import Iterator
from pathlib import Path

from catalog.triggers import guards, inputs, summaries


def summary_triggers() -> Iterator[str]:
    """The functions, then the repair of all that an earlier release derived otherwise, and then the triggers."""
    if not any("model_reads" in path.read_text() for path in Path(__file__).parents[1].glob("functions/*.sql")):
        yield "CREATE FUNCTION model_reads(run_id integer) RETURNS text[] RETURN '{}'::text[]"
    parts = (summaries, inputs, guards)
    for part in parts:
        yield from part.functions()
    yield from (*summaries.repairs(), *inputs.repairs())
    for part in parts:
        yield from part.triggers()
