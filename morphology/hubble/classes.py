"""The probabilities of six classes, as five choices between two.

A galaxy is a dwarf spheroidal or lies on the sequence. There it is early or late; if early, E or S0; if late, beyond Sb
or not; and if beyond Sb, beyond Scd or not.
"""

from collections.abc import Mapping
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from morphology.hubble.network import Network
from morphology.hubble.result import NOISE, RESOLUTION

OF_CLASSES = "class_"  # begins the name of each of a model's arrays that serves only the classes
DWARF_NETWORK = f"{OF_CLASSES}dwarf_"
_MOST_LOG_ODDS, _GOOD_DEPTH, _STRICTER = 1.0, 4.0, 1.7


def class_scores(features: NDArray[np.float32], numbers: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """What the stage cannot tell: how like a dwarf spheroidal each galaxy is, and how like an E beside an S0.

    A third column has the log-odds that it is a smooth galaxy whose stage is the noise's doing.
    """
    dwarf, unsettled = Network.among(numbers, DWARF_NETWORK)(features).T
    held = np.minimum(np.maximum(features, numbers["low"]), numbers["high"])
    weights = numbers[f"{OF_CLASSES}elliptical"]
    return np.column_stack([dwarf, held @ weights[:-1] + weights[-1], unsettled])


def is_unsettled(log_odds: NDArray[np.float32], features: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether to withhold a stage. Noise mimics knots, so the limit falls in a shallow image."""
    return log_odds > _MOST_LOG_ODDS - _STRICTER * np.maximum(features[:, NOISE] + log(_GOOD_DEPTH), 0)


def condition_terms(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """A constant, the resolution and the shallowness. The weight of every piece of evidence is linear in them."""
    resolution, noise = features[:, RESOLUTION], features[:, NOISE]
    return np.column_stack([np.ones_like(noise), resolution - 2.2, np.logaddexp(0, noise + 1)])


def class_probabilities(evidence: NDArray[Any], features: NDArray[np.float32], odds: NDArray[Any]) -> NDArray[Any]:
    """As [galaxy, class]. ``odds`` is [evidence, condition term, choice], and gives each choice's log-odds."""
    by_term = (evidence @ odds.reshape(len(odds), -1)).reshape(-1, *odds.shape[1:])
    log_odds = np.einsum("gt,gtc->cg", condition_terms(features), by_term)
    dwarf, late, elliptical, beyond_sb, beyond_scd = expit(log_odds.astype(np.float64))
    early, late = (1 - dwarf) * (1 - late), (1 - dwarf) * late
    spirals = late * (1 - beyond_sb), late * beyond_sb * (1 - beyond_scd), late * beyond_sb * beyond_scd
    return np.column_stack([early * elliptical, early * (1 - elliptical), *spirals, dwarf])
