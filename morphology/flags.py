"""The form that quality flags share: a stored bit, what it concerns, and what it means."""

from enum import IntFlag
from typing import Any, Self

from morphology.topics import Topic


class NotedFlags(int):
    """Flag bits that carry a sentence on what happened to this galaxy. ``|`` and ``&`` keep each with its bit."""

    notes: dict["DescribedFlag", str]

    def __new__(cls, bits: int, notes: "dict[DescribedFlag, str] | None" = None) -> Self:
        made = super().__new__(cls, bits)
        made.notes = {flag: note for flag, note in (notes or {}).items() if flag.value & bits}
        return made

    def __or__(self, other: int) -> "NotedFlags":
        return NotedFlags(int(self) | int(other), getattr(other, "notes", {}) | self.notes)

    def __and__(self, other: int) -> "NotedFlags":
        return NotedFlags(int(self) & int(other), self.notes)

    __ror__, __rand__ = __or__, __and__


def flag_fields(flags: int) -> dict[str, Any]:
    """A result's ``flags``, and its ``flag_notes``: a line of the form "NAME: sentence" for each flag that has one."""
    notes = sorted(getattr(flags, "notes", {}).items())
    return {"flags": int(flags), "flag_notes": "\n".join(f"{flag.name}: {note}" for flag, note in notes) or None}


class DescribedFlag(IntFlag):
    """Members are ``(bit, concerns, meaning, rules_out, voids)``.

    Bits are stored, so never renumber or reuse one. All kinds share bits 0 to 62, which lets one SQL function name the
    flags of any.
    """

    concerns: str
    meaning: str
    rules_out: bool  # leaves the galaxy out of default samples
    voids: Topic  # the values that galaxy_summary and the array functions then withhold

    def __new__(
        cls, bit: int, concerns: str, meaning: str, rules_out: bool = False, voids: Topic = Topic.NOTHING
    ) -> Self:
        member = int.__new__(cls, 1 << bit)
        member._value_ = 1 << bit
        member.concerns, member.meaning, member.rules_out, member.voids = concerns, meaning, rules_out, voids
        return member

    def because(self, note: str) -> NotedFlags:
        """This flag's bit, with what happened: the part, and the number."""
        return NotedFlags(self.value, {self: note})

    def account(self, flag_notes: str | None) -> str:
        """What happened to a galaxy with these ``flag_notes``, or else the general meaning; and what that voids."""
        notes = dict(line.partition(": ")[::2] for line in (flag_notes or "").splitlines())
        return notes.get(str(self.name), self.meaning) + (f" It voids {self.voids.words}." if self.voids else "")

    @classmethod
    def accounts(cls, flags: int, flag_notes: str | None) -> dict[Self, str]:
        """Each of a result's flags, with its account."""
        return {flag: flag.account(flag_notes) for flag in cls if flag.value & flags}

    @classmethod
    def ruling_out(cls) -> int:
        """The bits that leave a galaxy out of default samples."""
        return sum(flag.value for flag in cls if flag.rules_out)

    @classmethod
    def voiding(cls, topic: Topic) -> int:
        """The bits that void any of these values."""
        return sum(flag.value for flag in cls if flag.voids & topic)
