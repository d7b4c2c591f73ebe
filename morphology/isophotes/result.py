"""What the isophotes give: a row for each band and ellipse, and one of derived values for each band."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from morphology.columns import ANGLE, BRIGHTNESS, CLASS, CODE, FLAGS, FLUX, INDEX, MAGNITUDE, NOTE, PIXELS, SIZE, Nature
from morphology.topics import Topic

_MU = Nature("phot.mag.sb", "mag / arcsec2")
_ELLIPTICITY = Nature("src.ellipticity")
_IMAGES_FLAGS = "Quality bits of the band's image, which flag_names(flags) spells out."


@dataclass(frozen=True, slots=True)
class Isophote:
    """The light along one ellipse, as observed. The ellipse is the reference band's, and is the same in every band.

    A harmonic is the isophote's departure from the ellipse, as a share of the radius. Its angle is the eccentric
    anomaly, counted from ``angle_deg``.
    """

    band: str
    ring: int
    flags: int = FLAGS(_IMAGES_FLAGS, default=0)
    shape_held: bool = CODE("No shape could be fitted here, so the last good one is kept.", default=False)
    sma_arcsec: float = SIZE("Semi-major axis.")
    intensity: float = BRIGHTNESS("Mean light of a pixel on the ellipse, less the sky, in the image's unit.")
    intensity_err: float = BRIGHTNESS.error("Error of intensity, with that of the sky, which all ellipses share.")
    mu: float = _MU("AB surface brightness, not corrected for extinction; NULL without a zero point or any light.")
    mu_err: float = _MU.error("Error of mu, with the sky's.")
    ellipticity: float = _ELLIPTICITY("1 - b/a, with the seeing in it.")
    ellipticity_err: float = _ELLIPTICITY.error("Error of ellipticity; NULL where the shape is held.")
    angle_deg: float = ANGLE("Direction of the major axis in the cutout, from +x towards +y.")
    angle_deg_err: float = ANGLE.error("Error of angle_deg and of pa_deg; NULL where the shape is held.")
    pa_deg: float = ANGLE("Position angle, east of north; NULL for an image with no WCS.")
    x_pix: float = PIXELS("Column of the ellipse's centre in the cutout, from 0.")
    y_pix: float = PIXELS("Row of the ellipse's centre in the cutout, from 0.")
    cos3: float = INDEX("The cos 3θ term over the radius.")
    sin3: float = INDEX("The sin 3θ term over the radius.")
    disciness: float = INDEX(
        "The cos 4θ term over the radius; negative is boxy. NULL if held, or if the band is faint."
    )
    sin4: float = INDEX("The sin 4θ term over the radius.")
    disciness_err: float = INDEX.error("Error of disciness, and of each of cos3, sin3 and sin4.")
    enclosed_flux: float = FLUX("The curve of growth: light inside the ellipse, in the image's unit.")
    enclosed_flux_err: float = FLUX.error("Error of enclosed_flux, with the sky's.")
    enclosed_mag: float = MAGNITUDE("AB magnitude of enclosed_flux, not corrected for extinction.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """What one band's isophotes say of the galaxy, with the seeing and any known Galactic extinction taken out.

    ``null_notes`` says why a value is NaN, unless ``flags`` does.
    """

    TOPICS: ClassVar = {Topic.ISOPHOTES: "mu_e re_arcsec r25_arcsec disciness twist_deg break_* *_scale_arcsec"}

    band: str
    flags: int = FLAGS(_IMAGES_FLAGS, default=0)
    null_notes: str | None = NOTE("Why values could not be measured: a line for each, after its name.", default=None)
    mu_e: float = _MU("AB surface brightness of the isophote that holds half the light.", "μₑ")
    mu_e_err: float = _MU.error("Error of mu_e.")
    re_arcsec: float = SIZE("Semi-major axis of the isophote that holds half the light.", "Isophotal Rₑ")
    re_arcsec_err: float = SIZE.error("Error of re_arcsec.")
    r25_arcsec: float = SIZE("Semi-major axis of the isophote of 25 AB mag a square arcsecond, in this band.", "R₂₅")
    r25_arcsec_err: float = SIZE.error("Error of r25_arcsec.")
    disciness: float = INDEX("Mean cos 4θ term over the radius, from 0.3 to 1 Rp; negative is boxy.", "Disciness")
    disciness_err: float = INDEX.error("Error of disciness.")
    twist_deg: float = ANGLE("Angle between the major axes at 0.25 to 0.5 Rp and at 0.7 to 1.2 Rp.", "Twist")
    twist_deg_err: float = ANGLE.error("Error of twist_deg.")
    break_radius_arcsec: float = SIZE("Semi-major axis at which a disc's scale length changes.", "Break radius")
    break_radius_arcsec_err: float = SIZE.error("Error of break_radius_arcsec.")
    break_kind: str | None = CLASS(
        "truncation if the light falls faster beyond the break, antitruncation if slower.", "Break", default=None
    )
    inner_scale_arcsec: float = SIZE("The disc's scale length inside its break.", "Inner scale length")
    outer_scale_arcsec: float = SIZE("The disc's scale length beyond its break.", "Outer scale length")


@dataclass(frozen=True, slots=True)
class Isophotes:
    """One band's isophotes. ``rings`` has each ellipse, and ``profile`` has the values derived from them all.

    Each field of a ring, such as ``sma_arcsec``, ``mu`` or ``ellipticity``, is also an attribute here, as an array from
    the centre out.
    """

    rings: tuple[Isophote, ...]
    profile: Profile

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in Isophote.__slots__:
            raise AttributeError(f"Isophotes have no column {name!r}. Values derived from them are in .profile.")
        return np.array([getattr(ring, name) for ring in self.rings])
