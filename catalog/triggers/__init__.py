"""Triggers, by which an edit in SQL takes effect as one through ingest does, or else is refused."""

from collections.abc import Iterator

from catalog.triggers import guards, inputs, summaries


def upkeep() -> Iterator[str]:
    """The functions, then the repair of all that an earlier release derived otherwise, and then the triggers."""
    parts = (summaries, inputs, guards)
    for part in parts:
        yield from part.functions()
    yield from (*summaries.repairs(), *inputs.repairs())
    for part in parts:
        yield from part.triggers()
