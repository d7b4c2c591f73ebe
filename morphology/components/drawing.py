"""Stored components as images."""

from math import isfinite, radians

import numpy as np
from numpy.typing import NDArray

from morphology.components.result import Components
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import sersic_image
from morphology.sersic.result import FitStatus, SersicFit


def component_images(stored: Components, band: PreparedBand) -> dict[str, NDArray[np.float32]]:
    """The bulge, disc, bar and nucleus that the model has, each through the band's PSF and on its pixels.

    Any neighbours that were fitted with them are one more image. The whole model is the sum and ``stored.sky_offset``.
    """
    images = {}
    for name in ("bulge", "disc", "bar", "nucleus"):
        if not isfinite(flux := getattr(stored, f"{name}_flux")):
            continue
        profile = SersicFit(  # the defaults are a point source's
            status=FitStatus.OK,
            flux=flux,
            n=getattr(stored, f"{name}_n", 1.0),
            re_pix=getattr(stored, f"{name}_re_arcsec", 0.0) / band.source.pixel_scale_arcsec,
            q=getattr(stored, f"{name}_q", 1.0),
            angle_rad=radians(getattr(stored, f"{name}_angle_deg", 0.0)),
            x_pix=stored.x_pix,
            y_pix=stored.y_pix,
        )
        images[name] = sersic_image(profile, band)
    if stored.neighbours:
        images["neighbours"] = np.sum([sersic_image(each, band) for each in stored.neighbours], axis=0)
    return images
