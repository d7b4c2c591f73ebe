"""Choices in morphometry; ``--set morphometry.NAME=VALUE`` changes one."""

from dataclasses import dataclass

from morphology.checks import require_number, require_switch
from morphology.errors import InvalidInputError

ALGORITHM_VERSION = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class MorphometrySettings:
    """Choices in the morphometric indices and their errors."""

    resamples: int = 0  # noise realisations behind the errors of the indices; 0 leaves those errors NULL
    seed: int = 0  # of those realisations
    entropy_bins: int = 200
    fit_sersic: bool = True  # false leaves both fits' values NULL, with no flag

    def __post_init__(self) -> None:
        require_number("morphometry.resamples", self.resamples, 0, 10_000, whole=True)
        if 0 < self.resamples < 5:
            raise InvalidInputError(
                f"morphometry.resamples is {self.resamples}, too few for a scatter; give 0, or 5 or more (30 is usual)."
            )
        require_number("morphometry.seed", self.seed, 0, whole=True)
        require_number("morphometry.entropy_bins", self.entropy_bins, 2, 100_000, whole=True)
        require_switch("morphometry.fit_sersic", self.fit_sersic)
