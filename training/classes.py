"""The recipe of the six classes: two scores beside the stage's outputs, their odds, and the table of confusion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from morphology.hubble.classes import DWARF_NETWORK, OF_CLASSES, class_probabilities, class_scores, condition_terms
from morphology.hubble.model import LATE_ABOVE, HubbleModel, instructive
from morphology.hubble.network import Network
from morphology.hubble.result import DWARF, NOISE, RESOLUTION
from morphology.hubble.shares import DEPTHS, RESOLUTIONS, Confusion
from training.learning import Recipe, learn
from training.measured import Copies, Lessons

DWARF_SHARE = 0.05  # of the mix that the probabilities assume; EFIGI has a third of that, and a cluster far more
_LAST_STAGES = (-4, 0, 3, 6, 10)  # of each class on the sequence
_DWARF = Recipe(steps=4000, decay=1.0, jitter=0.3, hidden=(48, 32), odds=2)
_MOST_DRIFT = 1.0  # of a smooth galaxy's stage, either way from the one that it has when well seen
_REAL_DWARF_REPEATS = 2
_ELLIPTICAL_PENALTY = 0.07  # for each copy. With 77 ellipticals, no network did better than a straight line
_FOLDS = 8
_SLIGHT = 1e-12  # a probability that stands in for none
# For each choice after the dwarf's: the classes that answer no, those that answer yes, and the outputs that it reads.
_CHOICES = (
    ((0, 1), (2, 3, 4), ("T", 0.5)),
    ((1,), (0,), ("elliptical", "T")),
    ((2,), (3, 4), ("T", 2.5, 4.5, "Bulge_to_Total")),
    ((3,), (4,), ("T", 4.5, 6.5, 8.5)),
)
_BANDWIDTHS = (0.35, 0.7)  # over which the confusion is smoothed, in the logs of the resolution and of the depth

Panel = Callable[[NDArray[np.bool_]], Callable[[NDArray[np.float32]], NDArray[np.float32]]]


def class_of(stages: NDArray[Any]) -> NDArray[np.intp]:
    """The place in ``CLASSES`` of each of EFIGI's stages."""
    return np.searchsorted(_LAST_STAGES, stages)


def learn_classes(
    lessons: Lessons, stages: NDArray[Any], network: Network, outputs: Sequence[Any], panel: Panel
) -> dict[str, NDArray[Any]]:
    """A model's arrays for the classes.

    ``network`` is the stage's, and ``outputs`` names what it gives. The odds and the confusion are those of galaxies
    that are left out, so ``panel`` must learn the like of that network from any chosen real galaxies.
    """
    rng, classes = np.random.default_rng(1), class_of(stages)
    (real, owners), (dwarfs, dwarf_owners) = map(_instructive, (lessons.real, lessons.dwarfs))
    features, galaxies = np.vstack([real, dwarfs]), np.append(owners, len(classes) + dwarf_owners)
    classes = np.append(classes, np.full(len(lessons.dwarfs.flags), DWARF))
    folds = np.empty(len(classes), int)
    folds[np.lexsort([rng.random(len(classes)), classes])] = np.arange(len(classes)) % _FOLDS

    def scorers(kept: NDArray[np.bool_]) -> dict[str, NDArray[Any]]:
        early = (kept & (classes <= 1))[galaxies]
        dwarf = learn_dwarfs(lessons.of(*np.split(kept, [len(stages)])), network, rng)
        return {DWARF_NETWORK + name: values for name, values in asdict(dwarf).items()} | {
            f"{OF_CLASSES}elliptical": _elliptical_weights(features[early], classes[galaxies][early] == 0, network)
        }

    evidence = np.ones((len(features), len(outputs) + 3))
    for fold in range(_FOLDS):
        out, kept = folds[galaxies] == fold, folds != fold
        evidence[out, :2] = class_scores(features[out], asdict(network) | scorers(kept))[:, :2]
        evidence[out, 2:-1] = panel(kept[: len(stages)])(features[out])
    odds = _odds(evidence, ["dwarf", "elliptical", *outputs], features, classes[galaxies])
    confusion = _confusion(class_probabilities(evidence, features, odds), features, galaxies, classes[galaxies])
    return scorers(folds >= 0) | {f"{OF_CLASSES}odds": odds} | confusion


def learn_dwarfs(lessons: Lessons, stages: Network, rng: np.random.Generator) -> Network:
    """It scores a dwarf spheroidal, and a smooth galaxy whose stage has drifted or is late for want of a bulge.

    Dwarfs and the others are each both real and drawn, so there is little to gain by telling real from drawn.
    """
    t, flattened_t = (copies.each(lambda rows, _: stages(rows)[:, 0]) for copies in (lessons.drawn, lessons.flattened))
    is_dwarf, has_drifted = lessons.is_dwarf[:, None], ~(np.abs(t - lessons.when_well_seen(t)[:, None]) < _MOST_DRIFT)
    parts = [
        _answered(lessons.real, 0, 0),
        _answered(lessons.knotted, 0, 0),
        *[_answered(lessons.dwarfs, 1, nan)] * _REAL_DWARF_REPEATS,
        _answered(lessons.flattened, 1, np.where(flattened_t > LATE_ABOVE, 1, nan)),
        _answered(lessons.drawn, is_dwarf, has_drifted | is_dwarf & (t > LATE_ABOVE)),
    ]
    features, targets = map(np.vstack, zip(*parts, strict=True))
    return learn(features, targets, np.ones(2, np.float32), np.arange(len(features)), _DWARF, rng)


def _answered(copies: Copies, *answers: Any) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The features of the copies that are fit to learn from, and their targets."""
    kept = copies.each(instructive)
    return copies.features[kept], np.array([np.broadcast_to(each, kept.shape)[kept] for each in answers], np.float32).T


def _instructive(copies: Copies) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """The features of the copies that are fit to learn from, and the galaxy of each."""
    kept = copies.each(instructive)
    return copies.features[kept], kept.nonzero()[0]


def _elliptical_weights(features: NDArray[np.float32], is_e: NDArray[np.bool_], network: Network) -> NDArray[Any]:
    """On each feature and a constant, from the copies of early types."""
    held = np.clip(features, network.low, network.high)
    mean, spread = held.mean(axis=0), held.std(axis=0) + 1e-6
    fit = LogisticRegression(C=1 / (_ELLIPTICAL_PENALTY * len(held)), max_iter=300).fit((held - mean) / spread, is_e)
    return np.append(fit.coef_[0] / spread, fit.intercept_ - fit.coef_[0] @ (mean / spread))


def _odds(evidence: NDArray[Any], names: list[Any], features: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """As ``class_probabilities`` takes them. The last evidence is a constant."""
    terms, is_dwarf = condition_terms(features), classes == DWARF
    weights = np.where(is_dwarf, DWARF_SHARE / is_dwarf.mean(), 1 - DWARF_SHARE)
    choices = (tuple(range(DWARF)), (DWARF,), ("dwarf",)), *_CHOICES
    odds = np.zeros((evidence.shape[1], terms.shape[1], len(choices)))
    for place, (no, yes, read) in enumerate(choices):
        rows, columns = np.isin(classes, no + yes), [*map(names.index, read), -1]
        inputs = (evidence[rows][:, columns, None] * terms[rows, None]).reshape(rows.sum(), -1)
        fit = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        fit.fit(inputs, np.isin(classes[rows], yes), weights[rows])
        odds[columns, :, place] = fit.coef_.reshape(len(columns), -1)
    return odds


def _confusion(
    probabilities: NDArray[Any], features: NDArray[Any], galaxies: NDArray[Any], classes: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """In each tabulated condition, a plane is fitted through the probabilities of each class's copies round it."""
    conditions = np.column_stack([features[:, RESOLUTION], -features[:, NOISE]])
    found = []
    for node, kind in product(product(np.log(RESOLUTIONS), np.log(DEPTHS)), range(classes.max() + 1)):
        own = classes == kind
        offsets = (conditions[own] - node) / _BANDWIDTHS
        weights = np.exp(-0.5 * (offsets**2).sum(axis=1))
        weights /= weights.sum()
        inputs = np.column_stack([np.ones(len(offsets)), offsets])
        plane = np.linalg.solve(
            (inputs.T * weights) @ inputs + np.diag([0, 0.02, 0.02]), (inputs.T * weights) @ probabilities[own]
        )
        misses, mean = probabilities[own] - inputs @ plane, np.maximum(plane[0], 0)
        found.append(
            (mean / mean.sum(), (misses.T * weights) @ misses, 1 / (np.bincount(galaxies[own], weights) ** 2).sum())
        )
    tables = (np.reshape(each, (-1, classes.max() + 1, *np.shape(each[0]))) for each in zip(*found, strict=True))
    return dict(zip(Confusion.ARRAYS, tables, strict=True))


def matched_means(numbers: Mapping[str, NDArray[Any]], real: Copies, stages: NDArray[Any]) -> NDArray[np.float32]:
    """The confusion's means, scaled in each condition so that over all classes they agree with the finished model's.

    They were measured with panels of teachers. The pupil leans a little differently, which the correction would
    magnify. That lean shows on galaxies that it has seen, though its confusion does not.
    """
    features, galaxies = _instructive(real)
    own = HubbleModel(numbers).read(features)[2]
    means, _, counts = (numbers[name].astype(np.float64) for name in Confusion.ARRAYS)
    seen = _confusion(own, features, galaxies, class_of(stages)[galaxies])[Confusion.ARRAYS[0]]
    wanted, had = (np.einsum("gc,gcp->gp", counts[:, :DWARF], each[:, :DWARF, :DWARF]) for each in (seen, means))
    sequence = means[..., :DWARF] * (wanted / (had + _SLIGHT))[:, None] + _SLIGHT
    means[..., :DWARF] = sequence * (1 - means[..., DWARF:]) / sequence.sum(axis=2, keepdims=True)
    return means.astype(np.float32)
