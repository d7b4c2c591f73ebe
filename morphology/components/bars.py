"""Looking for a bar in what a disc and a bulge leave over."""

from dataclasses import replace
from math import log, pi

import numpy as np

from morphology.images import FWHM_PER_SIGMA
from morphology.sersic.algebra import Vector
from morphology.sersic.parameters import LOG_N, LOG_SIZE, X, Y, pack
from morphology.sersic.parts import Part
from morphology.sersic.stage_fit import StageFit

_N, _SIZE, _MIN_Q = (0.3, 1.0), (0.04, 1.0), 0.1  # the size is over the disc's, both as Re sqrt(q)
_PRIOR = {LOG_N: (log(0.5), 0.3)}
_TRIED_Q = 0.3
_TRIED_RE_RP, _TRIED_ANGLES = (each.ravel() for each in np.meshgrid([0.12, 0.2, 0.33, 0.5], np.arange(8) * pi / 8))


def likeliest_bar(split: StageFit) -> tuple[Part, float]:
    """Of a set of Gaussian bars, the one that would lower the first band's chi-squared most, and by how much."""
    scene, disc = split.scene, split.parameters[0]
    re_pix, blur = _TRIED_RE_RP * scene.band.rp_pix, (scene.band.psf_fwhm_pix / FWHM_PER_SIGMA) ** 2
    along, across = (1 / ((2 / FWHM_PER_SIGMA * axis) ** 2 + blur) for axis in (re_pix, _TRIED_Q * re_pix))
    c, s = np.cos(_TRIED_ANGLES), np.sin(_TRIED_ANGLES)
    forms = -0.5 * np.array(
        [along * c * c + across * s * s, 2 * (along - across) * c * s, along * s * s + across * c * c]
    )
    x, y = scene.cells.x - np.float32(disc[X]), scene.cells.y - np.float32(disc[Y])
    lights = np.exp(np.maximum(forms.T.astype(np.float32) @ np.array([x * x, x * y, y * y]), -30))
    pulls, precision, _ = split.solution.trying(
        [lights, *(np.empty((0, each.cells.x.size)) for each in split.stage.scenes[1:])]
    )
    gains: Vector = np.maximum(pulls, 0) ** 2 / np.maximum(precision.diagonal(), 1e-200)
    start = pack(0.5, re_pix[best := gains.argmax()], _TRIED_Q, _TRIED_ANGLES[best], 0.0, 0.0)[:X]
    start[LOG_SIZE] -= disc[LOG_SIZE]
    return replace(Part.inner(start, _N, _SIZE, _MIN_Q), expected=_PRIOR), float(gains[best])
