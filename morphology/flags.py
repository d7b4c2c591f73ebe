"""The form that quality flags share: a stored bit, what it concerns, and what it means."""

from enum import IntFlag
from typing import Self


class DescribedFlag(IntFlag):
    """Members are ``(bit, concerns, meaning, rules_out)``.

    Bits are stored, so never renumber or reuse one. All kinds share bits 0 to 62, which lets one SQL function name the
    flags of any.
    """

    concerns: str
    meaning: str
    rules_out: bool  # leaves the galaxy out of default samples

    def __new__(cls, bit: int, concerns: str, meaning: str, rules_out: bool = False) -> Self:
        member = int.__new__(cls, 1 << bit)
        member._value_ = 1 << bit
        member.concerns, member.meaning, member.rules_out = concerns, meaning, rules_out
        return member

    @classmethod
    def ruling_out(cls) -> int:
        """The bits that leave a galaxy out of default samples."""
        return sum(flag.value for flag in cls if flag.rules_out)
