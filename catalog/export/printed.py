"""What the journals' two formats share: rows as columns of single values."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_

from catalog.queries import Result
from morphology.errors import InvalidInputError

Texts = Sequence[str | None]


def column_batches(result: Result, what: str) -> Iterator[dict[str, Texts]]:
    """Each batch's values, by the name of their column."""
    for column in result.columns:
        if column.is_compound:
            raise InvalidInputError(
                f"Column {column.name} holds arrays or JSON, which {what} cannot. Leave it out, take one element, or "
                "make it text, as with array_to_string(x, ' ') or x::text."
            )
    for batch in filter(None, result.batches()):
        yield dict(zip((column.name for column in result.columns), zip(*batch, strict=True), strict=True))


def raised_bits(texts: Iterable[str | None]) -> int:
    return reduce(or_, (int(text) for text in set(texts) if text), 0)
