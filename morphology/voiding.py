"""The rule of the summary: a value that a flag voids is not shown."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from math import nan
from typing import Any, TypeVar

from morphology.all_flags import ALL_FLAGS
from morphology.columns import described_fields

Result = TypeVar("Result")


@cache
def voiding_bits(result: type) -> dict[str, int]:
    """For each field of a result class that can be voided, the flags that do so. An error goes with its value."""
    bits: dict[str, int] = {}
    for topic, patterns in getattr(result, "TOPICS", {}).items():
        voiding = sum(flag.value for flag in ALL_FLAGS if flag.voids & topic)
        for name in described_fields(result):
            if any(fnmatchcase(name.removesuffix("_err"), pattern) for pattern in patterns.split()):
                bits[name] = bits.get(name, 0) | voiding
    return bits


def voided(result: Result) -> Result:
    """The result with NaN, or None for a word, in place of each value that its flags void."""
    row: Any = result
    names = [name for name, bits in voiding_bits(type(row)).items() if bits & row.flags]
    return replace(row, **{name: nan if isinstance(getattr(row, name), float) else None for name in names})
