"""Choices in preparing a cutout; ``--set preparation.NAME=VALUE`` changes one."""

from dataclasses import dataclass

ALGORITHM_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class PreparationSettings:
    reference_band: str = "r"  # a galaxy without this band uses the one with the highest S/N
