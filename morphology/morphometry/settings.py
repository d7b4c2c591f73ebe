"""Choices in morphometry; ``--set morphometry.NAME=VALUE`` changes one."""

from dataclasses import dataclass

ALGORITHM_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class MorphometrySettings:
    resamples: int = 0  # noise realisations behind the errors of the indices; 0 leaves those errors NULL
