"""A bright disc that the tests disturb in many ways, and what counts as the same result."""

from functools import cache

import numpy as np
import pytest

from benchmarks.validation.morphometry_scenes import PSF, blurred, noisy, sersic_light
from morphology import MorphFlag, measure_morphometry
from morphology.columns import described_fields
from morphology.morphometry.result import Morphometry

SIDE, MIDDLE, FLUX, N, RE_PIX, Q = 181, 90, 1000.0, 1.5, 12.0, 0.6
LIGHT = FLUX * blurred(sersic_light(SIDE, N, RE_PIX, Q, 0.5))
IMAGE = noisy(LIGHT, 0)
NUMBERS = {name: each for name, each in described_fields(Morphometry).items() if name not in ("band", "flag_notes")}
Y, X = np.indices(IMAGE.shape)


def measure(image, psf=PSF, **options):
    return measure_morphometry(image, psf, **{"pixel_scale": 1.0, "raw": True} | options)


@cache
def clean():
    return measure(IMAGE)


def changed(where, value, image=IMAGE):
    return np.where(where, value, image)


def flags(result):
    return MorphFlag(result.flags)


def ruled_out(result):
    return bool(result.flags & MorphFlag.ruling_out())


def assert_like_clean(result, slack=1.0):
    """The disturbance moved nothing by more than the noise of another exposure would, times ``slack``."""
    for name in ("rp_arcsec", "r50_arcsec", "sersic_n", "sersic_re_arcsec"):
        assert getattr(result, name) == pytest.approx(getattr(clean(), name), rel=0.02 * slack), name
    for name in ("c1", "a1", "a3", "s3", "entropy", "sigma_psi", "gini", "m20", "lotz_gini", "cas_a"):
        assert getattr(result, name) == pytest.approx(getattr(clean(), name), abs=0.02 * slack), name
