"""Choices in fitting components; ``--set components.NAME=VALUE`` changes one."""

from dataclasses import dataclass

from morphology.checks import require_switch

ALGORITHM_VERSION = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class ComponentsSettings:
    fit_nucleus: bool = True  # false never adds a point source, so its light goes to the bulge
    fit_neighbours: bool = True  # false leaves overlapping neighbours masked

    def __post_init__(self) -> None:
        require_switch("components.fit_nucleus", self.fit_nucleus)
        require_switch("components.fit_neighbours", self.fit_neighbours)
