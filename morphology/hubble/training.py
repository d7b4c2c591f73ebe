"""Teaching the Hubble model a user's own stages."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression, RidgeCV

from morphology.errors import InvalidInputError
from morphology.hubble.model import EARLIEST, LATE_ABOVE, LATEST, HubbleModel, error_terms, shipped_model

FEWEST_GALAXIES = 50
_ONE_SIGMA = 0.683
_LOGISTIC_SLOPE = 1.67  # the log-odds of lying below one sigma


def fit_hubble(
    features: ArrayLike, flags: ArrayLike, t_types: ArrayLike, seed: int = 0, *, base: HubbleModel | None = None
) -> HubbleModel:
    """The shipped model, or ``base``, with its stage and error learnt again from one image of each labelled galaxy.

    One survey's images cannot show a network which of their features are depth and seeing, so the network is kept, and
    the new stage is a ridge regression on all that it says of a galaxy. Errors are scaled to the misses on galaxies
    that were left out. Galaxies with no stage, or to which no type is given, are passed over.
    """
    base = base or shipped_model()
    features, truth = np.asarray(features, np.float32), np.asarray(t_types, np.float64)
    usable = np.isfinite(base.predict(features, flags).t)
    if truth.shape != usable.shape:
        raise InvalidInputError(f"There are {truth.size} stages for {usable.size} galaxies; give one each, or NaN.")
    usable &= (truth >= EARLIEST - 0.5) & (truth <= LATEST + 0.5)
    features, truth = features[usable], truth[usable]
    if truth.size < FEWEST_GALAXIES:
        raise InvalidInputError(
            f"Only {truth.size} galaxies have both a stage from {EARLIEST:g} to {LATEST:g} and an image that can be "
            f"typed; at least {FEWEST_GALAXIES} are needed. The shipped model needs no labels."
        )
    if np.ptp(truth) < 1:
        raise InvalidInputError(f"Every galaxy has a stage near {truth[0]:g}; a fit needs at least two stages.")
    outputs, strangeness, *_ = base.read(features)
    folds, unseen = np.random.default_rng(seed).permutation(truth.size) % 5, np.empty(truth.size)
    for fold in range(5):
        out = folds == fold
        unseen[out] = outputs[out] @ _stage_weights(outputs[~out], truth[~out])
    terms = error_terms(outputs[:, 0], features, strangeness)
    numbers = calibrated(np.clip(unseen, EARLIEST, LATEST), truth, terms, base.parameters["error"])
    numbers["stage"] = _stage_weights(outputs, truth)
    return HubbleModel({**base.parameters, **{name: np.asarray(each, np.float32) for name, each in numbers.items()}})


def calibrated(
    t: NDArray[Any], truth: NDArray[Any], terms: NDArray[np.float64], error: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """``error`` scaled so that 68% of these misses lie within it, and the slope that fits ``prob_late`` to them."""
    error = error.astype(np.float64)
    error[-1] += np.log(np.quantile((np.abs(t - truth) + 1e-3) / np.exp(terms @ error), _ONE_SIGMA))
    late, slope = truth > LATE_ABOVE, _LOGISTIC_SLOPE
    if min(late.sum(), (~late).sum()) >= FEWEST_GALAXIES:
        sigmas = (t - LATE_ABOVE) / np.exp(terms @ error)
        slope = max(LogisticRegression(fit_intercept=False).fit(sigmas[:, None], late).coef_[0, 0], 0.1)
    return {"error": error, "late_slope": np.array([slope])}


def _stage_weights(outputs: NDArray[np.float32], truth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The network's own stage, the first output, is all but free of the penalty, so few labels only rescale it."""
    gains = np.append(30.0, np.ones(outputs.shape[1] - 2)) / (outputs[:, :-1].std(axis=0) + 1e-6)
    ridge = RidgeCV(alphas=np.logspace(0, 3.5, 8)).fit(outputs[:, :-1] * gains, truth)
    return np.append(ridge.coef_ * gains, ridge.intercept_)
