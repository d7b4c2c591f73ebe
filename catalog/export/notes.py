"""What a reader with only the file must be told: the frame of its positions, and the meaning of its flags."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from catalog.queries import Result, ResultColumn

if TYPE_CHECKING:
    from morphology.flags import DescribedFlag

FRAME = "ICRS"


def flags_for(columns: Iterable[ResultColumn], bits: int = -1) -> "dict[int, DescribedFlag]":
    """The flags among ``bits``, by the number of their bit. There are none unless a column holds flags."""
    if not any(column.is_flags for column in columns):
        return {}
    from morphology.all_flags import ALL_FLAGS

    return dict(sorted((flag.value.bit_length() - 1, flag) for flag in ALL_FLAGS if flag.value & bits))


def flag_lines(columns: Iterable[ResultColumn], bits: int = -1) -> dict[int, str]:
    """A line on each of those flags: its name, what it means, and what it voids."""
    return {bit: f"{flag.name}: {flag.account(None)}" for bit, flag in flags_for(columns, bits).items()}


def table_meta(result: Result) -> dict[str, Any]:
    meta = dict(result.provenance)
    if any(column.is_position for column in result.columns):
        meta["coordinate_system"] = FRAME
    if lines := flag_lines(result.columns):
        meta["flag_bits"] = {str(bit): line for bit, line in lines.items()}
    return meta
