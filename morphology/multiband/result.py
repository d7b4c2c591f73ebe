"""What the fit to all bands gives for one of them. Each described field is a column of the catalog."""

from dataclasses import dataclass
from typing import ClassVar

from morphology.columns import ANGLE, AXIS_RATIO, CHI2, COUNT, FLAGS, FLUX, INDEX, MAGNITUDE, NOTE, SIZE, Nature
from morphology.topics import Topic

ALGORITHM_VERSION = 1

_LENGTH = Nature("phys.size.radius", "kpc")
_AT_REST = (
    "at rest-frame 0.5 micron, from one fit to all bands. It needs a redshift that puts 0.5 micron between the bands, "
    "or within 25% of one."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Multiband:
    """One Sersic fit to all bands, as it is in one of them.

    The bands share the centre, axis ratio and angle. The size and index change smoothly with wavelength.
    """

    TOPICS: ClassVar = {
        Topic.SERSIC_INDEX: "sersic_n rest_n",
        Topic.SERSIC_SIZE: "sersic_re_arcsec sersic_q sersic_*_deg sersic_flux sersic_mag rest_re_kpc",
    }

    band: str
    flags: int = FLAGS("Quality bits, which flag_names(flags) spells out; 0 is a clean fit.", default=0)
    flag_notes: str | None = NOTE("What raised the flags in this band, with its number: a line for each.", default=None)
    null_notes: str | None = NOTE("Why values could not be measured: a line for each, after its name.", default=None)
    bands_fitted: int = COUNT(
        "How many bands were fitted together. One with a fault of its own is left out.", default=0
    )

    rest_re_kpc: float = _LENGTH(f"Half-light semi-major axis {_AT_REST}", "Rest-frame Rₑ")
    rest_re_kpc_err: float = _LENGTH.error("Error of rest_re_kpc.")
    rest_n: float = INDEX(f"Sersic index {_AT_REST}", "Rest-frame n")
    rest_n_err: float = INDEX.error("Error of rest_n.")

    sersic_re_arcsec: float = SIZE("Half-light semi-major axis in this band.")
    sersic_re_arcsec_err: float = SIZE.error("Error of sersic_re_arcsec.")
    sersic_n: float = INDEX("Sersic index in this band.")
    sersic_n_err: float = INDEX.error("Error of sersic_n.")
    sersic_q: float = AXIS_RATIO("Axis ratio, which the bands share.")
    sersic_q_err: float = AXIS_RATIO.error("Error of sersic_q.")
    sersic_angle_deg: float = ANGLE("Direction of the major axis in this band's cutout, from +x towards +y.")
    sersic_angle_deg_err: float = ANGLE.error("Error of sersic_angle_deg and of sersic_pa_deg.")
    sersic_pa_deg: float = ANGLE("Position angle, east of north; NULL for an image with no WCS.")
    sersic_flux: float = FLUX("Total light in this band, in the image's unit.")
    sersic_flux_err: float = FLUX.error("Error of sersic_flux.")
    sersic_mag: float = MAGNITUDE("AB magnitude of that light, not corrected for extinction.")
    sersic_mag_err: float = MAGNITUDE.error("Error of sersic_mag.")
    sersic_chi2: float = CHI2("Chi-squared per pixel of this band, within twice the Petrosian radius.")
