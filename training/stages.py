"""The recipe of the Hubble model: its network, errors and probabilities, from copies of labelled galaxies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import GammaRegressor, LogisticRegression

from morphology.hubble import settings
from morphology.hubble.model import EARLIEST, LATE_ABOVE, LATEST, HubbleModel, error_terms, instructive, strangeness_of
from morphology.hubble.network import Network
from morphology.hubble.shares import Confusion
from morphology.hubble.training import calibrated
from morphology.preparation import settings as preparation
from training.classes import learn_classes, matched_means
from training.learning import Recipe, learn
from training.measured import Lessons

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
_TEACHERS, _PANEL = 8, 3
_TEACHER = Recipe(steps=800, decay=3.0, jitter=0.15, agreement=0.4, largest_error=1.0)
_PUPIL = Recipe(steps=10_000, decay=0.05, jitter=0.05, hidden=(96, 64))
_AXES = 32
_FAMILIAR_SHARE = 0.994


def train(lessons: Lessons, labels: Mapping[str, NDArray[Any]], seed: int = 0) -> HubbleModel:
    """A whole model. ``labels`` has each real galaxy's ``T`` and ``ATTRIBUTES``, with NaN where one was not judged.

    Several networks each learn without some of the galaxies, and what they make of those calibrates errors and
    probabilities. One network then learns their mean, which is better than any of them, and is all that is kept.
    """
    rng = np.random.default_rng(seed)
    typed = lessons.real.each(instructive)
    features, galaxies = lessons.real.features[typed], typed.nonzero()[0]
    targets = _targets(labels)[galaxies]
    folds = (rng.permutation(len(typed)) % _TEACHERS)[galaxies]
    teachers, unseen = [], np.empty_like(targets)
    for out in folds == np.arange(_TEACHERS)[:, None]:
        teachers.append(learn(features[~out], targets[~out], _WEIGHTS, galaxies[~out], _TEACHER, rng))
        unseen[out] = teachers[-1](features[out])

    taught = _mean_of(teachers)
    questions, answers = map(np.vstack, zip(*_exercises(lessons, taught, rng), strict=True))
    pupil = learn(questions, answers, _WEIGHTS, np.arange(len(questions)), _PUPIL, rng)
    unseen += pupil(features) - taught(features)  # so that the errors cover where the pupil departs from its teachers

    numbers = asdict(pupil) | _principal_components(features, pupil)
    numbers |= learn_classes(lessons, labels["T"], pupil, _OUTPUTS, partial(_panel, features, targets, galaxies))
    strangeness = strangeness_of(features, numbers)
    numbers["strangest"] = np.quantile(strangeness, [_FAMILIAR_SHARE])
    t, truth = np.clip(unseen[:, 0], EARLIEST, LATEST), targets[:, 0]
    terms = error_terms(t, features, strangeness)
    error = np.append(GammaRegressor(alpha=1e-3).fit(terms[:, :-1], np.abs(t - truth) + 0.05).coef_, 0.0)
    picks = np.eye(len(_OUTPUTS) + 1)
    numbers |= calibrated(t, truth, terms, error) | {
        "stage": picks[0],
        "odds": np.array([_log_odds(unseen, targets, trait) for trait in _TRAITS.items()]).T,
        "likeness": picks[:, [_OUTPUTS.index(name) for name in _LIKENESS]] / list(_LIKENESS.values()),
        "versions": [preparation.ALGORITHM_VERSION, settings.ALGORITHM_VERSION],
    }
    numbers = {name: np.asarray(values, np.float32) for name, values in numbers.items()}
    return HubbleModel(numbers | {Confusion.ARRAYS[0]: matched_means(numbers, lessons.real, labels["T"])})


def _mean_of(networks: list[Network]) -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    return lambda features: np.mean([network(features) for network in networks], axis=0)


def _panel(
    features: NDArray[np.float32], targets: NDArray[np.float32], galaxies: NDArray[np.intp], kept: NDArray[np.bool_]
) -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    """A few teachers together. One alone confuses the classes more than the pupil does, and would overcorrect them."""
    rng, rows = np.random.default_rng(kept.argmin()), kept[galaxies]
    return _mean_of(
        [learn(features[rows], targets[rows], _WEIGHTS, galaxies[rows], _TEACHER, rng) for _ in range(_PANEL)]
    )


def _exercises(
    lessons: Lessons, taught: Callable[[NDArray[np.float32]], NDArray[np.float32]], rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Features for the pupil, and what it is to make of them."""
    real, cluttered, _, drawn, is_dwarf, *_ = lessons
    features = real.features[real.each(instructive)]
    yield features, taught(features)
    # Blends of two galaxies show what the teachers make of shapes that lie between the trained ones.
    blends = features + rng.uniform(0.0, 0.5, (len(features), 1)).astype(np.float32) * (
        rng.permutation(features) - features
    )
    yield blends, taught(blends)
    # Neither clutter nor depth may move the answer.
    clean = real.of(np.s_[:, : cluttered.flags.shape[1]])
    both = clean.each(instructive) & cluttered.each(instructive)
    yield cluttered.features[both], taught(clean.features[both])
    answers = lessons.when_well_seen(drawn.each(lambda features, _: taught(features)))
    kept = drawn.each(instructive) & (answers[:, 0] < np.where(is_dwarf, LATE_ABOVE, np.inf))[:, None]
    yield drawn.features[kept], answers[kept.nonzero()[0]]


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
