"""Ferrari et al.'s linear discriminant between early and late types, and its morphometric index M_i."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.mic import maximal_information
from morphology.models.scores import stratified_folds, subsample, type_scores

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
class Validation:
    """The arrays are the first pass of cross-validation: what each galaxy was given by the model that never saw it."""

    fold: NDArray[np.intp]
    m_index: NDArray[np.float64]
    probability_late: NDArray[np.float64]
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
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        kept = np.arange(features.shape[1])
        if self.select is not None:
            kept = np.argsort(-rank_features(features, is_late, self.seed), kind="stable")[: self.select]
        # A feature can be constant within one fold; the default solver then gives it no weight.
        analysis = LinearDiscriminantAnalysis(priors=[0.5, 0.5] if self.equal_priors else None, tol=1e-6)
        weights = np.zeros(features.shape[1])
        weights[kept] = analysis.fit(features[:, kept], is_late).coef_[0]
        return Discriminant(weights=weights, intercept=float(analysis.intercept_[0]))

    def validate(
        self, features: NDArray[np.float64], is_late: NDArray[np.bool_], folds: int, splits: int
    ) -> Validation:
        """Stratified cross-validation, repeated over seeded splits."""
        m_index, probability, scores = np.empty(len(is_late)), np.empty(len(is_late)), []
        for number in reversed(range(splits)):  # which leaves the first in the arrays
            fold = stratified_folds(is_late, folds, np.random.default_rng([self.seed, number]))
            for held in fold == np.unique(fold)[:, None]:
                model, unseen = self.fit(features[~held], is_late[~held]), features[held]
                m_index[held], probability[held] = model.m_index(unseen), model.probability_late(unseen)
            scores.append(type_scores(is_late, probability > 0.5))
        table = {name: [row[name] for row in scores] for name in scores[0]}
        means, spreads = ({name: float(over(table[name])) for name in table} for over in (np.mean, np.std))
        return Validation(fold=fold, m_index=m_index, probability_late=probability, means=means, spreads=spreads)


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
    # About each type's own mean, as the pooled covariance is.
    residuals = np.concatenate([group - group.mean(axis=0) for group in (features[~is_late], features[is_late])])
    spread = residuals.std(axis=0)
    if flat := list(compress(names, spread <= 1e-9 * abs(features).max(axis=0))):
        raise InvalidInputError(
            f"Constant among the training galaxies of each type: {', '.join(flat)}. Leave that out of the features."
        )
    variances, directions = np.linalg.eigh(np.atleast_2d(np.corrcoef(residuals.T)))
    if variances[0] < 1e-10:
        tied = compress(names, abs(directions[:, 0]) > 1e-3)
        raise InvalidInputError(f"The features {', '.join(tied)} follow exactly from one another. Leave one out.")
