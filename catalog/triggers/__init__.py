"""Triggers, by which an edit in SQL takes effect as one through ingest does, or else is refused."""

from collections.abc import Iterator, Sequence

from catalog.triggers import colours, guards, inputs, summaries


def upkeep(repairs: Sequence[str]) -> Iterator[str]:
    """The functions, the repairs that call them, and last the triggers, which would take those for edits."""
    parts = (colours, summaries, inputs, guards)
    for part in parts:
        yield from part.functions()
    yield from repairs
    for part in parts:
        yield from part.triggers()
