"""Training a network by AdamW (Loshchilov & Hutter 2019), with JAX and Optax.

scikit-learn's perceptron cannot leave out a missing target, weight its targets, or pair two copies of a galaxy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from morphology.hubble.network import Network
from morphology.hubble.result import CONDITION_COUNT

_BATCH, _RATE, _WARM_STEPS = 256, 4e-3, 30
_CONDITION_GAIN = 3.5  # the conditions say how to read every other feature, so they are given more weight

Layers = list[tuple[Any, Any]]  # the weights and the biases of each


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    steps: int
    decay: float  # of the weights
    jitter: float = 0.0  # noise added to each feature but the conditions, in its own spread
    agreement: float = 0.0  # weight of the difference between two copies of a galaxy, beside that of their errors
    largest_error: float = 100.0  # in the target's spread; a worse one pulls no harder (Huber)
    margin: float = 0.0  # how far a feature may go beyond its trained range before it is held, in its own spread
    hidden: tuple[int, int] = (128, 64)
    odds: int = 0  # so many of the first targets are chances, and the network gives their log-odds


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
    centre[: recipe.odds], scale[: recipe.odds] = 0.0, 1.0
    wanted, pulls = np.nan_to_num((targets - centre) / scale), np.isfinite(targets) * weights
    jitters = recipe.jitter * rng.standard_normal((16 * _BATCH, inputs.shape[1]), np.float32)
    jitters[:, :CONDITION_COUNT] = 0.0
    starts, ends = galaxies.searchsorted(galaxies), galaxies.searchsorted(galaxies, "right")

    sizes = (inputs.shape[1], *recipe.hidden, targets.shape[1])
    drawn = [0.7 * a**-0.5 * rng.standard_normal((a + 1, b), np.float32) for a, b in pairwise(sizes)]
    layers = [(each[:-1], each[-1]) for each in drawn]
    optimiser, step = _descent(recipe)
    state = optimiser.init(layers)
    for _ in range(recipe.steps):
        rows = rng.integers(len(inputs), size=_BATCH // 2)
        rows = np.concatenate([rows, rng.integers(starts[rows], ends[rows])])
        jittered = inputs[rows] + jitters[(at := rng.integers(15 * _BATCH)) : at + _BATCH]
        layers, state = step(layers, state, jittered, wanted[rows], pulls[rows])

    # Half precision loses nothing that matters, and halves the shipped file.
    first, second, last = (np.vstack(layer).astype(np.float16).astype(np.float32) for layer in layers)
    last *= scale
    last[-1] += centre
    return Network(low=low, high=high, mean=mean, spread=spread, first=first, second=second, last=last)


@cache
def _descent(recipe: Recipe) -> tuple[optax.GradientTransformation, Callable[..., tuple[Layers, Any]]]:
    """The optimiser, and its compiled step on a batch whose second half holds other copies of the first's galaxies."""

    def loss(layers: Layers, values: jax.Array, wanted: jax.Array, pulls: jax.Array) -> jax.Array:
        for weights, biases in layers[:-1]:
            values = jax.nn.relu(values @ weights + biases)
        out = values @ layers[-1][0] + layers[-1][1]
        misses = jnp.where(
            jnp.arange(out.shape[1]) < recipe.odds,
            optax.sigmoid_binary_cross_entropy(out, wanted),
            optax.huber_loss(out, wanted, delta=recipe.largest_error),
        )
        disagreements = (out - jnp.roll(out, _BATCH // 2, axis=0)) ** 2 / 4  # each pair is met twice
        return (pulls * (misses + recipe.agreement * disagreements)).sum() / _BATCH

    def rate(done: jax.Array) -> jax.Array:
        return _RATE * jnp.minimum((done + 1) / _WARM_STEPS, 1.0) * (1 - done / recipe.steps)

    decaying = [(True, False)] * (len(recipe.hidden) + 1)
    optimiser = optax.adamw(rate, b2=0.99, weight_decay=recipe.decay, mask=decaying)

    @jax.jit
    def step(layers: Layers, state: Any, *batch: jax.Array) -> tuple[Layers, Any]:
        changes, state = optimiser.update(jax.grad(loss)(layers, *batch), state, layers)
        return optax.apply_updates(layers, changes), state

    return optimiser, step
