"""What the fit of components gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass, field
from typing import ClassVar

from morphology.columns import (
    ANGLE,
    AXIS_RATIO,
    CHI2,
    CLASS,
    COUNT,
    FLAGS,
    FLUX,
    INDEX,
    MAGNITUDE,
    NOTE,
    PIXELS,
    SHARE,
    SIZE,
    SKY,
)
from morphology.sersic.result import SersicFit
from morphology.topics import Topic


@dataclass(frozen=True, slots=True, kw_only=True)
class Components:
    """The bulge, disc, bar and nucleus of one band.

    The bands share the model and every shape; fluxes, shares and the centre are this band's own.

    A part that the model lacks has a share of 0, and NaN for the rest. ``flags`` says why anything else is NaN.
    """

    TOPICS: ClassVar = {
        Topic.COMPONENTS: "best_model bulge_* disc_* bar_* nucleus_* [xy]_pix",
        Topic.BULGE_SHAPE: "bulge_re_arcsec bulge_n bulge_q bulge_*_deg",
    }

    band: str
    flags: int = FLAGS("Quality bits, which flag_names(flags) spells out; 0 is a clean fit.", default=0)
    flag_notes: str | None = NOTE("What raised the flags in this band, with its number: a line for each.", default=None)
    best_model: str | None = CLASS(
        "disc, spheroid or bulge+disc, then +bar and +nucleus if it has them.", "Best model", default=None
    )
    neighbours_fitted: int = COUNT("How many overlapping neighbours were fitted together with the galaxy.", default=0)

    bulge_to_total: float = SHARE(
        "The bulge's share of the fitted light, without the bar: 0 for a lone disc, 1 for a lone spheroid. "
        "With DISC_DOUBTFUL it is the best estimate between the split's and 1.",
        "Bulge-to-total ratio",
    )
    bulge_to_total_err: float = SHARE.error("Error of bulge_to_total; for a lone part, how much of another could hide.")
    bar_to_total: float = SHARE("The bar's share of the fitted light; 0 if the model has none.", "Bar-to-total ratio")
    bar_to_total_err: float = SHARE.error("Error of bar_to_total; NULL if the model has no bar.")
    nucleus_share: float = SHARE(
        "The point source's share of the fitted light; 0 if the model has none.", "Nucleus's share of the light"
    )
    nucleus_share_err: float = SHARE.error("Error of nucleus_share; with no nucleus, that of one if it were added.")

    bulge_re_arcsec: float = SIZE("Half-light semi-major axis of the bulge or spheroid; NULL if none.", "Bulge Rₑ")
    bulge_re_arcsec_err: float = SIZE.error("Error of bulge_re_arcsec.")
    bulge_n: float = INDEX("Sersic index of the bulge or spheroid.", "Bulge n")
    bulge_n_err: float = INDEX.error("Error of bulge_n.")
    bulge_q: float = AXIS_RATIO("Axis ratio of the bulge or spheroid.")
    bulge_q_err: float = AXIS_RATIO.error("Error of bulge_q.")
    bulge_angle_deg: float = ANGLE("Direction of the bulge's major axis in the cutout, from +x towards +y.")
    bulge_angle_deg_err: float = ANGLE.error("Error of bulge_angle_deg and of bulge_pa_deg.")
    bulge_pa_deg: float = ANGLE("Position angle of the bulge, east of north; NULL for an image with no WCS.")
    bulge_flux: float = FLUX("Total light of the bulge or spheroid, in the image's unit.")
    bulge_flux_err: float = FLUX.error("Error of bulge_flux.")
    bulge_mag: float = MAGNITUDE("AB magnitude of the bulge or spheroid, not corrected for extinction.")
    bulge_mag_err: float = MAGNITUDE.error("Error of bulge_mag.")

    disc_re_arcsec: float = SIZE("Half-light semi-major axis of the disc; NULL if there is none.", "Disc Rₑ")
    disc_re_arcsec_err: float = SIZE.error("Error of disc_re_arcsec.")
    disc_n: float = INDEX("Sersic index of the disc: fitted if it has no bulge, and otherwise 1.")
    disc_n_err: float = INDEX.error("Error of disc_n; 0 where it is held.")
    disc_q: float = AXIS_RATIO("Axis ratio of the disc.")
    disc_q_err: float = AXIS_RATIO.error("Error of disc_q.")
    disc_angle_deg: float = ANGLE("Direction of the disc's major axis in the cutout, from +x towards +y.")
    disc_angle_deg_err: float = ANGLE.error("Error of disc_angle_deg and of disc_pa_deg.")
    disc_pa_deg: float = ANGLE("Position angle of the disc, east of north; NULL for an image with no WCS.")
    disc_flux: float = FLUX("Total light of the disc, in the image's unit.")
    disc_flux_err: float = FLUX.error("Error of disc_flux.")
    disc_mag: float = MAGNITUDE("AB magnitude of the disc, not corrected for extinction.")
    disc_mag_err: float = MAGNITUDE.error("Error of disc_mag.")

    bar_re_arcsec: float = SIZE("Half-light semi-major axis of the bar, on the sky; NULL if none.", "Bar Rₑ")
    bar_re_arcsec_err: float = SIZE.error("Error of bar_re_arcsec.")
    bar_radius_arcsec: float = SIZE("The bar's length: the semi-major axis that holds 90% of its light, on the sky.")
    bar_radius_arcsec_err: float = SIZE.error("Error of bar_radius_arcsec.")
    bar_n: float = INDEX("Sersic index of the bar.")
    bar_n_err: float = INDEX.error("Error of bar_n.")
    bar_q: float = AXIS_RATIO("Axis ratio of the bar, on the sky.")
    bar_q_err: float = AXIS_RATIO.error("Error of bar_q.")
    bar_angle_deg: float = ANGLE("Direction of the bar in the cutout, from +x towards +y.")
    bar_angle_deg_err: float = ANGLE.error("Error of bar_angle_deg and of bar_pa_deg.")
    bar_pa_deg: float = ANGLE("Position angle of the bar, east of north; NULL for an image with no WCS.")
    bar_flux: float = FLUX("Total light of the bar, in the image's unit.")
    bar_flux_err: float = FLUX.error("Error of bar_flux.")
    bar_mag: float = MAGNITUDE("AB magnitude of the bar, not corrected for extinction.")
    bar_mag_err: float = MAGNITUDE.error("Error of bar_mag.")

    nucleus_flux: float = FLUX("Light of the point source, in the image's unit; NULL if there is none.")
    nucleus_flux_err: float = FLUX.error("Error of nucleus_flux.")
    nucleus_mag: float = MAGNITUDE("AB magnitude of the point source, not corrected for extinction.")
    nucleus_mag_err: float = MAGNITUDE.error("Error of nucleus_mag.")

    x_pix: float = PIXELS("Column of the parts' common centre in the cutout, from 0.")
    x_pix_err: float = PIXELS.error("Error of x_pix.")
    y_pix: float = PIXELS("Row of the parts' common centre in the cutout, from 0.")
    y_pix_err: float = PIXELS.error("Error of y_pix.")
    sky_offset: float = SKY("Level fitted under the galaxy, on top of the measured sky, in the image's unit.")
    chi2: float = CHI2("Chi-squared per pixel of the model, within twice the Petrosian radius.")
    split_gain: float = CHI2("Fall of the scaled chi-squared from one profile to bulge and disc; a split needs 20.")

    # By another band and a part: the error of the ln of that part's flux here over its flux there.
    colour_errors: dict[tuple[str, str], float] = field(default_factory=dict, repr=False)
    neighbours: tuple[SersicFit, ...] = field(default=(), repr=False)  # as they were fitted, on this band's pixels
