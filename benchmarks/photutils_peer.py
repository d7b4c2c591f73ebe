"""photutils' ellipse fits, handed what our preparation found: the sky, the masked pixels' filling and a first guess."""

import warnings

import numpy as np
from photutils.isophote import Ellipse, EllipseGeometry

from morphology.preparation.result import PreparedBand


def fit_isophotes(band: PreparedBand, reach_pix: float, step: float = 0.1):
    """Its list of isophotes from 1 pixel out to this radius, which is empty if it gave up."""
    guess = EllipseGeometry(band.x_pix, band.y_pix, 0.4 * band.rp_pix, max(1 - band.q, 0.05), band.angle_rad)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return Ellipse(band.pixels.astype(np.float64), guess).fit_image(minsma=1.0, maxsma=reach_pix, step=step)
