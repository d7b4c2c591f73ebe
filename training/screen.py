"""The recipe of the network that tells featureless galaxies, to which the Hubble model gives no type."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.model import LATE_ABOVE, withheld
from morphology.hubble.network import Network
from training.learning import Recipe, learn
from training.measured import Copies, Lessons

_SCREEN = Recipe(steps=8000, decay=1.0, jitter=0.25, hidden=(48, 32), odds=2)
_MOST_DRIFT = 0.7  # of a featureless galaxy's stage, either way from the one that it has when well seen


def learn_screen(lessons: Lessons, stages: Network, rng: np.random.Generator) -> Network:
    """It gives the log-odds of a smooth dwarf that would be called late, and of a stage that the depth has moved.

    Each is against the real galaxies, and the drawn ones whose stage is sound. NaN keeps the two kinds from being set
    against each other.
    """
    t, flattened_t = (copies.each(lambda rows, _: stages(rows)[:, 0]) for copies in (lessons.drawn, lessons.flattened))
    settled = lessons.when_well_seen(t)[:, None]
    has_drifted = ~(np.abs(t - settled) < _MOST_DRIFT)
    is_late_dwarf = lessons.is_dwarf[:, None] & ~(np.maximum(t, settled) < LATE_ABOVE)
    parts = [
        _answered(lessons.real, 0, 0),
        _answered(lessons.flattened, np.where(flattened_t > LATE_ABOVE, 1, nan), nan),
        _answered(
            lessons.drawn,
            np.select([is_late_dwarf, has_drifted], [1, nan], 0),
            np.where(is_late_dwarf, nan, has_drifted),
        ),
    ]
    features, targets = map(np.vstack, zip(*parts, strict=True))
    return learn(features, targets, np.ones(2, np.float32), np.arange(len(features)), _SCREEN, rng)


def _answered(copies: Copies, *answers: float | NDArray[np.float64]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The features of the copies that could be typed, and their targets."""
    kept = copies.each(withheld) == 0
    targets = [np.broadcast_to(answer, kept.shape)[kept] for answer in answers]
    return copies.features[kept], np.array(targets, np.float32).T
