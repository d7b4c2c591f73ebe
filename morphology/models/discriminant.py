"""Ferrari et al.'s linear discriminant between early and late types, and its morphometric index M_i."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.mic import maximal_information
from morphology.models.scores import Confusion, stratified_folds, subsample

FEWEST_OF_A_TYPE = 5
MIC_GALAXIES = 1000  # MIC's cost grows faster than the sample, so it is taken on a seeded subsample


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Discriminant:
    """ln(P(late) / P(early)) = weights . x + intercept, in the features' own units."""

    weights: NDArray[np.float64]  # zero for a feature that selection left out
    intercept: float

    def m_index(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        """The distance to the plane between the types: negative for early types."""
        return (features @ self.weights + self.intercept) / np.linalg.norm(self.weights)

    def probability_late(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.exp(-np.logaddexp(0.0, -(features @ self.weights + self.intercept)))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Split:
    """One pass of cross-validation: what each galaxy was given by the model that never saw it."""

    fold: NDArray[np.intp]
    m_index: NDArray[np.float64]
    probability_late: NDArray[np.float64]
    confusion: Confusion


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Validation:
    first_split: Split
    means: dict[str, float]  # of each score, over the splits
    spreads: dict[str, float]  # the standard deviations


@dataclass(frozen=True, slots=True, kw_only=True)
class Training:
    """Everything that is learnt from the labels, so that each fold repeats all of it."""

    equal_priors: bool = False
    select: int | None = None  # keep this many features, those of highest MIC
    seed: int = 0

    def fit(self, features: NDArray[np.float64], is_late: NDArray[np.bool_]) -> Discriminant:
        """The discriminant with the pooled covariance, for (n, d) finite features."""
        kept = np.arange(features.shape[1])
        if self.select is not None:
            kept = np.sort(np.argsort(-rank_features(features, is_late, self.seed), kind="stable")[: self.select])
            chosen = features[:, kept]
        else:
            chosen = features
        means, covariance = _pooled(chosen, is_late)
        # A feature can be constant within one fold; the pseudo-inverse then gives it no weight.
        spread = np.sqrt(np.diag(covariance))
        spread[spread == 0] = 1.0
        correlation = covariance / np.outer(spread, spread)
        slope = np.linalg.pinv(correlation, rcond=1e-12, hermitian=True) @ ((means[1] - means[0]) / spread) / spread
        log_prior_odds = 0.0 if self.equal_priors else np.log(is_late.sum() / (~is_late).sum())
        weights = np.zeros(features.shape[1])
        weights[kept] = slope
        return Discriminant(weights=weights, intercept=float(log_prior_odds - slope @ means.mean(axis=0)))

    def validate(
        self, features: NDArray[np.float64], is_late: NDArray[np.bool_], folds: int, splits: int
    ) -> Validation:
        """Stratified cross-validation, repeated over seeded splits."""
        first = self._split(features, is_late, folds, 0)
        scores = [first.confusion.scores()]
        scores += [self._split(features, is_late, folds, number).confusion.scores() for number in range(1, splits)]
        table = {name: [row[name] for row in scores] for name in scores[0]}
        means, spreads = ({name: float(over(table[name])) for name in table} for over in (np.mean, np.std))
        return Validation(first_split=first, means=means, spreads=spreads)

    def _split(self, features: NDArray[np.float64], is_late: NDArray[np.bool_], folds: int, number: int) -> Split:
        fold = stratified_folds(is_late, folds, np.random.default_rng([self.seed, number]))
        m_index, probability = np.empty(len(fold)), np.empty(len(fold))
        for index in range(min(folds, len(fold))):
            held = fold == index
            model, unseen = self.fit(features.compress(~held, axis=0), is_late[~held]), features.compress(held, axis=0)
            m_index[held], probability[held] = model.m_index(unseen), model.probability_late(unseen)
        confusion = Confusion.of(is_late, probability > 0.5)
        return Split(fold=fold, m_index=m_index, probability_late=probability, confusion=confusion)


def rank_features(features: NDArray[np.float64], is_late: NDArray[np.bool_], seed: int) -> NDArray[np.float64]:
    """The MIC of each feature with the type."""
    rows = subsample(len(is_late), MIC_GALAXIES, seed)
    return np.array([maximal_information(values, is_late[rows]) for values in features[rows].T])


def check_training_set(features: NDArray[np.float64], is_late: NDArray[np.bool_], names: Sequence[str]) -> None:
    """Raise unless a discriminant on these features means something. Both types must occur."""
    if len(is_late) < 2 * (len(names) + 2):
        raise NotEnoughDataError(
            f"{len(names)} features need at least {2 * (len(names) + 2)} labelled galaxies, and {len(is_late)} are "
            "usable. Add labelled galaxies, or use fewer features."
        )
    _, covariance = _pooled(features, is_late)
    spread = np.sqrt(np.diag(covariance))
    if flat := [
        name for name, is_flat in zip(names, spread <= 1e-9 * abs(features).max(axis=0), strict=True) if is_flat
    ]:
        raise InvalidInputError(
            f"Constant among the training galaxies of each type: {', '.join(flat)}. Leave that out of the features."
        )
    variances, directions = np.linalg.eigh(covariance / np.outer(spread, spread))
    if variances[0] < 1e-10:
        tied = [name for name, share in zip(names, directions[:, 0], strict=True) if abs(share) > 1e-3]
        raise InvalidInputError(f"The features {', '.join(tied)} follow exactly from one another. Leave one out.")


def _pooled(features: NDArray[np.float64], is_late: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """The (early, late) means, and the covariance about them."""
    membership = np.array([~is_late, is_late], dtype=float)
    means = membership @ features / membership.sum(axis=1, keepdims=True)
    residuals = features - membership.T @ means
    return means, residuals.T @ residuals / (len(features) - 2)
