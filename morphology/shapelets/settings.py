"""Choices in the shapelet decomposition; ``--set shapelets.NAME=VALUE`` changes one."""

from dataclasses import dataclass

ALGORITHM_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class ShapeletSettings:
    route: str = "matched"
    n_max: int = 15
    resolution: str = "2kpc"
