"""How well two-class predictions agree with the truth, and the folds that keep that honest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, kw_only=True)
class Confusion:
    """Counts, named as truth and then prediction."""

    early_as_early: int
    early_as_late: int
    late_as_early: int
    late_as_late: int

    @classmethod
    def of(cls, is_late: NDArray[np.bool_], predicted_late: NDArray[np.bool_]) -> "Confusion":
        counts = np.bincount(2 * is_late + predicted_late, minlength=4).tolist()
        return cls(early_as_early=counts[0], early_as_late=counts[1], late_as_early=counts[2], late_as_late=counts[3])

    def scores(self) -> dict[str, float]:
        """Each score by name. Both types must occur; the precision of a type that is never predicted is zero."""
        early, late = self.early_as_early + self.early_as_late, self.late_as_late + self.late_as_early
        scores = {
            "balanced_accuracy": (self.early_as_early / early + self.late_as_late / late) / 2,
            "accuracy": (self.early_as_early + self.late_as_late) / (early + late),
            "majority_baseline": max(early, late) / (early + late),
        }
        for name, right, intruders, members in (
            ("early", self.early_as_early, self.late_as_early, early),
            ("late", self.late_as_late, self.early_as_late, late),
        ):
            scores[f"precision_{name}"] = right / max(right + intruders, 1)
            scores[f"recall_{name}"] = right / members
            scores[f"f1_{name}"] = 2 * right / (right + intruders + members)
        return scores


def stratified_folds(groups: NDArray[np.bool_], folds: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """A fold for each item, with each group dealt as evenly as it can be."""
    shuffled = rng.permutation(len(groups))
    fold = np.empty(len(groups), dtype=np.intp)
    fold[shuffled[np.argsort(groups[shuffled], kind="stable")]] = np.arange(len(groups)) % folds
    return fold


def subsample(count: int, limit: int, seed: int) -> NDArray[np.intp]:
    """Rising indices of all ``count`` items, or of a seeded ``limit`` of them."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, limit, replace=False))


def mean_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks from 1, with ties given their mean rank."""
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[position]


def area_under_roc(score: NDArray[np.float64], is_member: NDArray[np.bool_]) -> float:
    """The chance that a member outscores a non-member, ties counting a half."""
    members = int(is_member.sum())
    return float((mean_ranks(score)[is_member].mean() - (members + 1) / 2) / (len(score) - members))
