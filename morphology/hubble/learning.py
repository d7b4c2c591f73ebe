"""Training a network by AdamW (Loshchilov & Hutter 2019).

scikit-learn's perceptron cannot leave out a missing target, weight its targets, or pair two copies of a galaxy.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.network import Network, activations
from morphology.hubble.result import CONDITION_COUNT

_BATCH, _RATE, _WARM_STEPS = 256, 4e-3, 30
_CONDITION_GAIN = 3.5  # the conditions say how to read every other feature, so they are given more weight


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    steps: int
    decay: float  # of the weights
    jitter: float = 0.0  # noise added to each feature but the conditions, in its own spread
    agreement: float = 0.0  # weight of the difference between two copies of a galaxy, beside that of their errors
    largest_error: float = np.inf  # in the target's spread; a worse one pulls no harder (Huber)
    margin: float = 0.0  # how far a feature may go beyond its trained range before it is held, in its own spread
    hidden: tuple[int, int] = (128, 64)


def learn(
    features: NDArray[np.float32],
    targets: NDArray[np.float32],
    weights: NDArray[np.float32],
    galaxies: NDArray[np.intp],
    recipe: Recipe,
    rng: np.random.Generator,
) -> Network:
    """Fit [copy, target], where NaN is unknown, with a weight for each target. ``galaxies`` must be sorted."""
    sample = features[:: max(len(features) // 4000, 1)]
    low, high = np.percentile(sample, (0.2, 99.8), axis=0).astype(np.float32)
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-6)
    low, high = low - recipe.margin * spread, high + recipe.margin * spread
    spread[:CONDITION_COUNT] /= _CONDITION_GAIN
    inputs = (np.clip(features, low, high) - mean) / spread
    centre, scale = np.nanmean(targets, axis=0), np.nanstd(targets, axis=0) + np.float32(1e-6)
    wanted, pulls = np.nan_to_num((targets - centre) / scale), np.isfinite(targets) * weights / _BATCH
    jitters = recipe.jitter * rng.standard_normal((16 * _BATCH, inputs.shape[1]), np.float32)
    jitters[:, :CONDITION_COUNT] = 0.0
    starts, ends = galaxies.searchsorted(galaxies), galaxies.searchsorted(galaxies, "right")

    sizes = (inputs.shape[1], *recipe.hidden, targets.shape[1])
    layers = [0.7 * a**-0.5 * rng.standard_normal((a + 1, b), np.float32) for a, b in pairwise(sizes)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, recipe.steps + 1):
        rows = rng.integers(len(inputs), size=_BATCH // 2)
        rows = np.concatenate([rows, rng.integers(starts[rows], ends[rows])])
        values = activations(inputs[rows] + jitters[(at := rng.integers(15 * _BATCH)) : at + _BATCH], layers)
        out = values[-1]
        slope = np.clip(out - wanted[rows], -recipe.largest_error, recipe.largest_error)
        slope = (slope + recipe.agreement * (out - np.roll(out, _BATCH // 2, axis=0))) * pulls[rows]
        rate = _RATE * min(step / _WARM_STEPS, 1.0) * (1 - (step - 1) / recipe.steps)
        for k in reversed(range(len(layers))):
            gradient = np.vstack([values[k].T @ slope, slope.sum(axis=0)])
            if k:
                slope = (slope @ layers[k][:-1].T) * (values[k] > 0)
            # The small constants keep a dead unit's numbers from fading into denormal ones, which are slow.
            means[k] += 0.1 * (gradient - means[k]) + 1e-20
            squares[k] += 0.01 * (gradient * gradient - squares[k]) + 1e-18
            layers[k][:-1] *= 1 - rate * recipe.decay
            layers[k] -= rate * (1 - 0.99**step) ** 0.5 * means[k] / np.sqrt(squares[k])

    # Half precision loses nothing that matters, and halves the shipped file.
    first, second, last = (layer.astype(np.float16).astype(np.float32) for layer in layers)
    last *= scale
    last[-1] += centre
    return Network(low=low, high=high, mean=mean, spread=spread, first=first, second=second, last=last)
