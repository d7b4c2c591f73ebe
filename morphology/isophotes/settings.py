"""Choices in fitting isophotes; ``--set isophotes.NAME=VALUE`` changes one."""

from dataclasses import dataclass

from morphology.checks import require_number

ALGORITHM_VERSION = 1
PROFILE_VERSION = 1  # of the values derived from the isophotes


@dataclass(frozen=True, slots=True, kw_only=True)
class IsophoteSettings:
    """How closely the ellipses are spaced."""

    step: float = 0.1  # each ellipse is larger than the last by this share, and by a pixel at least

    def __post_init__(self) -> None:
        require_number("isophotes.step", self.step, 0.02, 0.2)
