"""What the fit of components gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass

from morphology.columns import column, measured


@dataclass(frozen=True, slots=True, kw_only=True)
class Components:
    """The model and every shape are the reference band's; fluxes, shares and the centre are this band's own.

    A part that the model lacks has a share of 0, and NaN for the rest. ``flags`` says why anything else is NaN.
    """

    band: str
    flags: int = column("Quality bits, which flag_names(flags) spells out; 0 is a clean fit.")
    best_model: str | None = column("disc, spheroid or bulge+disc, and +nucleus after it if there is one.", None)
    neighbours_fitted: int = column("How many overlapping neighbours were fitted together with the galaxy.", 0)

    bulge_to_total: float = measured("The bulge's share of the fitted light: 0 for a lone disc, 1 for a lone spheroid.")
    bulge_to_total_err: float = measured("Error of bulge_to_total; for a lone part, how much of another could hide.")
    nucleus_share: float = measured("The point source's share of the fitted light; 0 if the model has none.")
    nucleus_share_err: float = measured("Error of nucleus_share; with no nucleus, that of one if it were added.")

    bulge_re_arcsec: float = measured("Half-light semi-major axis of the bulge or spheroid; NULL if none [arcsec].")
    bulge_re_arcsec_err: float = measured("Error of bulge_re_arcsec [arcsec].")
    bulge_n: float = measured("Sersic index of the bulge or spheroid.")
    bulge_n_err: float = measured("Error of bulge_n.")
    bulge_q: float = measured("Axis ratio of the bulge or spheroid.")
    bulge_q_err: float = measured("Error of bulge_q.")
    bulge_angle_deg: float = measured("Direction of the bulge's major axis in the cutout, from +x towards +y [deg].")
    bulge_angle_deg_err: float = measured("Error of bulge_angle_deg and of bulge_pa_deg [deg].")
    bulge_pa_deg: float = measured("Position angle of the bulge, east of north; NULL for an image with no WCS [deg].")
    bulge_flux: float = measured("Total light of the bulge or spheroid, in the image's unit.")
    bulge_flux_err: float = measured("Error of bulge_flux.")
    bulge_mag: float = measured("AB magnitude of the bulge or spheroid, not corrected for extinction [mag].")
    bulge_mag_err: float = measured("Error of bulge_mag [mag].")

    disc_re_arcsec: float = measured("Half-light semi-major axis of the disc; NULL if there is none [arcsec].")
    disc_re_arcsec_err: float = measured("Error of disc_re_arcsec [arcsec].")
    disc_n: float = measured("Sersic index of the disc: fitted if it has no bulge, and otherwise 1.")
    disc_n_err: float = measured("Error of disc_n; 0 where it is held.")
    disc_q: float = measured("Axis ratio of the disc.")
    disc_q_err: float = measured("Error of disc_q.")
    disc_angle_deg: float = measured("Direction of the disc's major axis in the cutout, from +x towards +y [deg].")
    disc_angle_deg_err: float = measured("Error of disc_angle_deg and of disc_pa_deg [deg].")
    disc_pa_deg: float = measured("Position angle of the disc, east of north; NULL for an image with no WCS [deg].")
    disc_flux: float = measured("Total light of the disc, in the image's unit.")
    disc_flux_err: float = measured("Error of disc_flux.")
    disc_mag: float = measured("AB magnitude of the disc, not corrected for extinction [mag].")
    disc_mag_err: float = measured("Error of disc_mag [mag].")

    nucleus_flux: float = measured("Light of the point source, in the image's unit; NULL if there is none.")
    nucleus_flux_err: float = measured("Error of nucleus_flux.")
    nucleus_mag: float = measured("AB magnitude of the point source, not corrected for extinction [mag].")
    nucleus_mag_err: float = measured("Error of nucleus_mag [mag].")

    x_pix: float = measured("Column of the parts' common centre in the cutout, from 0 [pix].")
    x_pix_err: float = measured("Error of x_pix [pix].")
    y_pix: float = measured("Row of the parts' common centre in the cutout, from 0 [pix].")
    y_pix_err: float = measured("Error of y_pix [pix].")
    sky_offset: float = measured("Level fitted under the galaxy, on top of the measured sky, in the image's unit.")
    chi2: float = measured("Chi-squared per pixel of the model, within twice the Petrosian radius.")
    split_gain: float = measured("Fall of the scaled chi-squared from one profile to bulge and disc; a split needs 20.")
