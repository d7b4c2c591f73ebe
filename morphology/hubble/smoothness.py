"""Whether a galaxy is too featureless to type.

Experts read the later stages from arms and knots. Where an image shows none, all that is left is the profile, and a
shallow one may be a dwarf spheroidal's or a late disc's. The stage would then follow the noise.
"""

from math import log
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from morphology.hubble.flags import HubbleFlag
from morphology.hubble.result import NOISE, RESOLUTION

SCREEN = "screen_"  # begins the names of a model's arrays that make the network which judges this

# The limits were set on EFIGI's galaxies, so that about 90% of the Sdm to Im keep a type far.
_MOST_LOG_ODDS = np.array([1.2, -0.5])  # of being a smooth dwarf, and of a stage that hangs on the depth
_GOOD_DEPTH, _STRICTER = 4.0, 1.5  # noise mimics knots, so in a shallower image the limit falls this fast
_SMALL_RESOLUTIONS, _LATE_STAGE, _MOST_IF_SMALL = (4.5, 10.5), 3.5, 1.6
_MOST_DRIFT_IF_SMALL = -2.0


class Smoothness(NamedTuple):
    """For each galaxy. ``score`` and ``limit`` run from 0 to 1."""

    score: NDArray[np.float64]
    limit: NDArray[np.float64]
    flags: NDArray[np.int64]

    @classmethod
    def of(cls, log_odds: NDArray[np.float32], stage: NDArray[np.float32], features: NDArray[np.float32]) -> Self:
        """From the screen's two outputs, and the stage on EFIGI's scale.

        Irregulars that are both small and faint show no knots either. To withhold them would take the late end off
        every distant sample, so all but the smoothest keep a type, with a flag.
        """
        excess = np.maximum(*(log_odds - _MOST_LOG_ODDS).T)
        shallowness = np.maximum(features[:, NOISE] + log(_GOOD_DEPTH), 0, dtype=np.float64)
        low, high = np.log(_SMALL_RESOLUTIONS)
        spared = (shallowness > 0) & (features[:, RESOLUTION] > low) & (features[:, RESOLUTION] < high)
        spared &= (stage > _LATE_STAGE) & (log_odds[:, 1] < _MOST_DRIFT_IF_SMALL)
        usual = -_STRICTER * shallowness
        limit = np.where(spared, _MOST_IF_SMALL, usual)
        flags = np.select(
            [excess > limit, excess > usual], [HubbleFlag.TYPE_FEATURELESS.value, HubbleFlag.TYPE_MAYBE_DWARF.value]
        )
        return cls(expit(excess), expit(limit), flags.astype(np.int64))
