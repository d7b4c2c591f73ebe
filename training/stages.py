"""The recipe of the Hubble model: its network, errors and probabilities, from copies of labelled galaxies."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import GammaRegressor, LogisticRegression

from morphology.hubble import settings
from morphology.hubble.model import EARLIEST, LATE_ABOVE, LATEST, HubbleModel, error_terms, instructive, strangeness_of
from morphology.hubble.network import Network
from morphology.hubble.training import calibrated
from morphology.preparation import settings as preparation
from training.learning import Recipe, learn

# EFIGI's attributes, each from 0 to 1. Learning them beside the stage steadies it.
ATTRIBUTES = (
    *("Bulge_to_Total", "Arm_Strength", "Arm_Curvature", "Bar_Length", "Inner_Ring", "Outer_Ring", "Pseudo_Ring"),
    *("Perturbation", "Visible_Dust", "Dust_Dispersion", "Flocculence", "Hot_Spots", "Inclination"),
)
_TRAITS = {"Bar_Length": 0.5, "Perturbation": 0.5, "Inclination": 1.0}  # barred, disturbed, edge-on: from here up
_DIVIDES = (LATE_ABOVE, -3.5, 2.5, 4.5, 6.5, 8.5)
_OUTPUTS = ("T", *_DIVIDES, *ATTRIBUTES, *_TRAITS.items())
_WEIGHTS = np.array([{"T": 2.0, LATE_ABOVE: 0.5}.get(output, 0.15) for output in _OUTPUTS], np.float32)
# The difference in each output that counts as a distance of 1.
_LIKENESS = {
    **{"T": 2.0, "Inclination": 0.25, "Bulge_to_Total": 0.4, "Arm_Strength": 0.3, "Bar_Length": 0.25},
    **{"Perturbation": 0.25, "Flocculence": 0.35, "Inner_Ring": 0.25},
}
_TEACHERS = 8
_TEACHER = Recipe(steps=800, decay=3.0, jitter=0.15, agreement=0.4, largest_error=1.0)
_PUPIL = Recipe(steps=2500, decay=0.05, jitter=0.05, hidden=(96, 64))
_AXES = 32
_FAMILIAR_SHARE = 0.994


def train(
    features: NDArray[np.float32],
    flags: NDArray[np.int64],
    galaxies: NDArray[np.intp],
    labels: Mapping[str, NDArray[Any]],
    seed: int = 0,
) -> HubbleModel:
    """A whole model, from many copies of each galaxy. ``galaxies`` is sorted, and gives each copy's row of ``labels``.

    ``labels`` has ``T`` and the ``ATTRIBUTES``, with NaN where one was not judged. Several networks each learn without
    some of the galaxies, and what they make of those calibrates errors and probabilities. One network then learns
    their mean, which is better than any of them, and is all that is kept.
    """
    rng = np.random.default_rng(seed)
    typed = instructive(features, flags)
    features, galaxies = features[typed], galaxies[typed]
    targets = _targets(labels)[galaxies]
    folds = (rng.permutation(galaxies.max() + 1) % _TEACHERS)[galaxies]
    # Blends of two galaxies show the pupil what the teachers make of shapes that lie between the trained ones.
    shares = rng.uniform(0.0, 0.5, (len(features), 1)).astype(np.float32)
    lessons = np.vstack([features, features + shares * (rng.permutation(features) - features)])
    answers, unseen = np.zeros((len(lessons), len(_OUTPUTS)), np.float32), np.empty_like(targets)
    for fold in range(_TEACHERS):
        out = folds == fold
        answer = learn(features[~out], targets[~out], _WEIGHTS, galaxies[~out], _TEACHER, rng)(lessons)
        answers += answer / _TEACHERS
        unseen[out] = answer[: len(features)][out]
    pupil = learn(lessons, answers, _WEIGHTS, np.arange(len(lessons)), _PUPIL, rng)

    numbers = asdict(pupil) | _principal_components(features, pupil)
    strangeness = strangeness_of(features, numbers)
    t, truth = np.clip(unseen[:, 0], EARLIEST, LATEST), targets[:, 0]
    terms = error_terms(t, features, strangeness)
    error = np.append(GammaRegressor(alpha=1e-3).fit(terms[:, :-1], np.abs(t - truth) + 0.05).coef_, 0.0)
    picks = np.eye(len(_OUTPUTS) + 1)
    numbers |= calibrated(t, truth, terms, error) | {
        "stage": picks[0],
        "odds": np.array([_log_odds(unseen, targets, trait) for trait in _TRAITS.items()]).T,
        "likeness": picks[:, [_OUTPUTS.index(name) for name in _LIKENESS]] / list(_LIKENESS.values()),
        "strangest": np.quantile(strangeness, [_FAMILIAR_SHARE]),
        "versions": [preparation.ALGORITHM_VERSION, settings.ALGORITHM_VERSION],
    }
    return HubbleModel({name: np.asarray(values, np.float32) for name, values in numbers.items()})


def _targets(labels: Mapping[str, NDArray[Any]]) -> NDArray[np.float32]:
    """As [galaxy, output]."""
    columns = [labels["T"], *(labels["T"] > divide for divide in _DIVIDES), *(labels[name] for name in ATTRIBUTES)]
    columns += [np.where(np.isnan(labels[name]), np.nan, labels[name] >= level) for name, level in _TRAITS.items()]
    return np.array(columns, np.float32).T


def _principal_components(features: NDArray[np.float32], network: Network) -> dict[str, NDArray[Any]]:
    scaled = (features - network.mean) / network.spread
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    return {
        "axes": axes[:, -_AXES:].astype(np.float16),
        "variances": np.append(variances[-_AXES:], variances[:-_AXES].mean()),
    }


def _log_odds(outputs: NDArray[np.float32], targets: NDArray[np.float32], trait: tuple[str, float]) -> NDArray[Any]:
    """Weights on the two outputs that speak of a trait, and on a constant."""
    columns = [_OUTPUTS.index(trait[0]), _OUTPUTS.index(trait)]
    judged = np.isfinite(answer := targets[:, columns[1]])
    regression = LogisticRegression().fit(outputs[judged][:, columns], answer[judged])
    weights = np.zeros(len(_OUTPUTS) + 1)
    weights[[*columns, -1]] = *regression.coef_[0], regression.intercept_[0]
    return weights
