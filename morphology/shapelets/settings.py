"""Choices in the shapelet decomposition; ``--set shapelets.NAME=VALUE`` changes one."""

import re
from dataclasses import dataclass
from math import inf

from morphology.checks import require_number
from morphology.errors import InvalidInputError

ALGORITHM_VERSION = 2

MAX_ORDER = 60
ROUTES = ("matched", "paper")

_RESOLUTION = re.compile(r'((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(kpc|arcsec(?:ond)?s?|")')


@dataclass(frozen=True, slots=True, kw_only=True)
class ShapeletSettings:
    """How a galaxy is decomposed into shapelets. Two spellings of the same choice compare equal."""

    route: str = "matched"  # or "paper", for Kelly & McKay's section 4
    n_max: int = 15  # the highest n1 + n2
    resolution: str = "2kpc"  # FWHM of the Gaussian PSF that every galaxy is brought to, in kpc or arcsec

    def __post_init__(self) -> None:
        route = str(self.route).strip().lower()
        if route not in ROUTES:
            raise InvalidInputError(f"shapelets.route is {self.route!r}; choose {' or '.join(ROUTES)}.")
        require_number("shapelets.n_max", self.n_max, 0, MAX_ORDER, whole=True)
        fwhm, unit = self.target
        object.__setattr__(self, "route", route)
        object.__setattr__(self, "n_max", int(self.n_max))
        object.__setattr__(self, "resolution", f"{fwhm:.12g}{unit}")

    @property
    def target(self) -> tuple[float, str]:
        """The resolution's FWHM and its unit, "kpc" or "arcsec"."""
        match = _RESOLUTION.fullmatch(str(self.resolution).strip().lower())
        if not match or not 0 < float(match[1]) < inf:
            raise InvalidInputError(
                f"shapelets.resolution is {self.resolution!r}; give a positive FWHM and its unit, "
                "such as 2kpc or 1.5arcsec."
            )
        return float(match[1]), "kpc" if match[2] == "kpc" else "arcsec"
