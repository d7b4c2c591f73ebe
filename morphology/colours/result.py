"""What is measured of one pair of bands. Each described field is a column of the catalog."""

from dataclasses import dataclass
from typing import ClassVar

from morphology.columns import COLOUR, FLAGS, MAGNITUDE, NOTE, REDDENING, SIZE, Nature
from morphology.topics import Topic

_GRADIENT = Nature("phot.color;arith.diff", "mag")
_MAGNITUDE = "AB magnitude of the {} band for colours, not corrected for extinction; NULL if it cannot be trusted."


@dataclass(frozen=True, slots=True, kw_only=True)
class Colours:
    """A colour is the blue band's magnitude less the red's. One aperture serves all of a galaxy's bands."""

    TOPICS: ClassVar = {Topic.COLOURS: "*colour gradient", Topic.COLOUR_GRADIENT: "gradient"}

    blue_band: str
    red_band: str
    flags: int = FLAGS("Quality bits of both bands, which flag_names(flags) spells out; 0 is clean.", default=0)
    flag_notes: str | None = NOTE("What raised the flags, with its band and number: a line for each.", default=None)

    colour: float = COLOUR("AB colour of the whole galaxy, less reddening; NULL without both zero points.", "Colour")
    colour_err: float = COLOUR.error("Error of colour, without that of the zero points or the reddening.")
    gradient: float = _GRADIENT(
        "Change of colour for a factor of ten in radius; negative if the centre is redder.", "Colour gradient"
    )
    gradient_err: float = _GRADIENT.error("Error of gradient.")
    bulge_colour: float = COLOUR("Colour of the fitted bulge or spheroid, less reddening.", "Bulge's colour")
    bulge_colour_err: float = COLOUR.error("Error of bulge_colour.")
    disc_colour: float = COLOUR("Colour of the fitted disc, less reddening.", "Disc's colour")
    disc_colour_err: float = COLOUR.error("Error of disc_colour.")
    reddening: float = REDDENING("Galactic reddening that was taken off; NULL if a band's extinction is not known.")

    aperture_arcsec: float = SIZE("Semi-major axis at which the aperture's weight has fallen to half.")
    blue_mag: float = MAGNITUDE(_MAGNITUDE.format("blue"))
    blue_mag_err: float = MAGNITUDE.error("Error of blue_mag.")
    red_mag: float = MAGNITUDE(_MAGNITUDE.format("red"))
    red_mag_err: float = MAGNITUDE.error("Error of red_mag.")
