"""The images and curves behind a band's morphometry."""

from dataclasses import replace
from math import nan

import numpy as np

from morphology.morphometry.photometry import ring_noise
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.result import MorphometryMaps
from morphology.morphometry.spirality import polar_image
from morphology.preparation.ellipse import ellipse_of
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import sersic_image
from morphology.sersic.result import FitStatus, SersicFit


def morphometry_maps(band: PreparedBand, fit: SersicFit | None) -> MorphometryMaps:
    image = np.ma.filled(band.source.image.astype(np.float64), nan) - band.sky
    if band.observed is not None and band.neighbours is not None:  # these have a curved sky off too
        image = np.where(band.mask > band.neighbours, image, band.observed)
    inside = ellipse_of(band).radii(image.shape) <= REGION_RP * band.rp_pix
    maps = MorphometryMaps(image=image, filled=band.pixels, mask=band.mask, region=inside)
    if band.profile is not None:
        maps = replace(
            maps,
            profile_radius_pix=band.profile.radii_pix.copy(),
            profile_intensity=band.profile.brightness,
            profile_error=ring_noise(band, band.profile)[1],
            polar=polar_image(Region.of(band, band.profile, nan)),
        )
    if fit is not None and fit.status is not FitStatus.FAILED:
        model = sersic_image(fit, band)
        maps = replace(maps, model=model, residual=image - model - fit.sky_offset)
    return maps
