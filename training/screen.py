"""The recipe of the network that tells featureless galaxies, to which the Hubble model gives no type."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.model import withheld
from morphology.hubble.network import Network
from training.learning import Recipe, learn
from training.measured import Copies, Lessons

_SCREEN = Recipe(steps=8000, decay=1.0, jitter=0.25, hidden=(48, 32), odds=2)
_MOST_DRIFT = 0.7  # of a featureless galaxy's stage, either way from the one that it has when well seen


def learn_screen(lessons: Lessons, stages: Network, rng: np.random.Generator) -> Network:
    """It gives the log-odds of a smooth dwarf, and of a steeper profile whose stage the depth has moved.

    Each is against the real galaxies, which are neither. NaN keeps the two kinds from being set against each other.
    """
    drawn, is_dwarf = lessons.drawn, lessons.is_dwarf[:, None]
    t = drawn.each(lambda features, _: stages(features)[:, 0])
    has_drifted = ~(np.abs(t - lessons.when_well_seen(t)[:, None]) < _MOST_DRIFT)
    parts = [
        _answered(lessons.real, 0, 0),
        _answered(lessons.flattened, 1, nan),
        _answered(drawn, np.where(is_dwarf, 1, nan), np.where(is_dwarf, nan, has_drifted)),
    ]
    features, targets = map(np.vstack, zip(*parts, strict=True))
    return learn(features, targets, np.ones(2, np.float32), np.arange(len(features)), _SCREEN, rng)


def _answered(copies: Copies, *answers: float | NDArray[np.float64]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The features of the copies that could be typed, and their targets."""
    kept = copies.each(withheld) == 0
    targets = [np.broadcast_to(answer, kept.shape)[kept] for answer in answers]
    return copies.features[kept], np.array(targets, np.float32).T
