"""What the journals' two formats share: a result held whole, as columns of single values."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from catalog.export.notes import flag_line, flags_for
from catalog.queries import Result, ResultColumn, TextRow
from morphology.errors import InvalidInputError

Texts = Sequence[str | None]


def whole_columns(result: Result, what: str, most_rows: int) -> dict[str, Texts]:
    """Each column's values, by its name."""
    for column in result.columns:
        if column.is_compound:
            raise InvalidInputError(
                f"Column {column.name} holds arrays or JSON, which {what} cannot. Leave it out, take one element, or "
                "make it text, as with array_to_string(x, ' ') or x::text."
            )
    rows: list[TextRow] = []
    for batch in result.batches():
        rows += batch
        if len(rows) > most_rows:
            raise InvalidInputError(
                f"With {len(result.columns)} column(s), {what} takes at most {most_rows:,} rows. Select fewer, or "
                "write a .fits file."
            )
    texts = zip(*rows, strict=True) if rows else [()] * len(result.columns)
    return {column.name: each for column, each in zip(result.columns, texts, strict=True)}


def raised_flags(columns: Sequence[ResultColumn], texts: dict[str, Texts]) -> dict[int, str]:
    """A line on each flag that some row has, by its bit."""
    raised = {int(text) for column in columns if column.is_flags for text in texts[column.name] if text}
    return {bit: flag_line(flag) for bit, flag in flags_for(columns, reduce(or_, raised, 0)).items()}
