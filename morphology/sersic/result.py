"""What a Sersic fit gives, in pixels and the image's unit, for I(R) = In exp(-b_n ((R / Rn)^(1/n) - 1))."""

from dataclasses import dataclass
from enum import Enum, auto
from math import nan


class FitStatus(Enum):
    OK = auto()
    AT_BOUND = auto()  # a parameter ended on a limit of its range; values are kept
    FAILED = auto()  # too few pixels, no positive light or no convergence; values are NaN


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileFit:
    """A fit to a radial profile. Errors are one standard deviation and include the sky's share."""

    status: FitStatus
    intensity: float = nan  # In, per pixel
    intensity_err: float = nan
    re_pix: float = nan  # Rn, the half-light semi-major axis
    re_err_pix: float = nan
    n: float = nan
    n_err: float = nan
    chi2_reduced: float = nan
    limits: tuple[str, ...] = ()  # with AT_BOUND, what reached which, in words


@dataclass(frozen=True, slots=True, kw_only=True)
class SersicFit(ProfileFit):
    """A fit to an image. The values describe the galaxy before the PSF; ``chi2_reduced`` is per pixel within 2 Rp."""

    flux: float = nan  # integrated to infinity
    flux_err: float = nan
    q: float = nan
    q_err: float = nan
    angle_rad: float = nan  # of the major axis, from +x towards +y, in [0, pi)
    angle_err_rad: float = nan
    x_pix: float = nan
    x_err_pix: float = nan
    y_pix: float = nan
    y_err_pix: float = nan
    sky_offset: float = nan  # the level fitted under the galaxy, on top of the sky already removed
    growth_gap: float = 0.0  # the fit's light less the image's, where they differ most; as a share of that in 2 Rp
    index_held: bool = False  # n is the one that the user fixed, or one of the user's limits
    shape_held: bool = False  # centre, q and angle, with their errors, are the reference band's
    nucleus_share: float = 0.0  # of the flux, to first order, in a point source that has raised n by over 10%

    @property
    def nucleated(self) -> bool:
        return self.nucleus_share > 0
