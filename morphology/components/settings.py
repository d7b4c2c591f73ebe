"""Choices in fitting components; ``--set components.NAME=VALUE`` changes one."""

from dataclasses import dataclass

from morphology.checks import require_switch
from morphology.sersic.settings import FREE, Index, written_index

ALGORITHM_VERSION = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class ComponentsSettings:
    """Which parts the bulge and disc fit may use. The index is "free", one number, or a range (least, most)."""

    fit_nucleus: bool = True  # false never adds a point source, so its light goes to the bulge
    fit_bar: bool = True
    fit_ring: bool = True
    fit_neighbours: bool = True  # false leaves overlapping neighbours masked
    bulge_n: Index = FREE  # of a bulge or a spheroid

    def __post_init__(self) -> None:
        require_switch("components.fit_nucleus", self.fit_nucleus)
        require_switch("components.fit_neighbours", self.fit_neighbours)
        require_switch("components.fit_bar", self.fit_bar)
        require_switch("components.fit_ring", self.fit_ring)
        object.__setattr__(self, "bulge_n", written_index("components.bulge_n", self.bulge_n))
