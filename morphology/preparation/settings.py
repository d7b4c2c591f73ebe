"""Choices in preparing a cutout; ``--set preparation.NAME=VALUE`` changes one."""

from dataclasses import dataclass

from morphology.checks import require_number, require_switch
from morphology.errors import InvalidInputError

ALGORITHM_VERSION = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class PreparationSettings:
    """How the sky is found and the neighbours are masked, before any measurement."""

    reference_band: str = "r"  # a galaxy without this band uses the nearest to r of those that show it well
    subtract_sky: bool = True  # false takes the sky to be exactly zero
    mask_neighbours: bool = True  # false leaves only bad pixels and the caller's mask
    detection_sigma: float = 4.0  # how far a source must stand above the noise of the smoothed image
    neighbour_contrast: float = 8.0  # how far one on the galaxy must stand above the galaxy's own structure

    def __post_init__(self) -> None:
        if not isinstance(self.reference_band, str) or not self.reference_band:
            raise InvalidInputError(f"preparation.reference_band is {self.reference_band!r}; name a band, such as r.")
        require_switch("preparation.subtract_sky", self.subtract_sky)
        require_switch("preparation.mask_neighbours", self.mask_neighbours)
        require_number("preparation.detection_sigma", self.detection_sigma, 2.0, 100.0)
        require_number("preparation.neighbour_contrast", self.neighbour_contrast, 2.0)
