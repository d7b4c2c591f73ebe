"""How well two-class predictions agree with the truth, and the folds that keep that honest."""

import numpy as np
from numpy.typing import NDArray


def type_scores(is_late: NDArray[np.bool_], predicted_late: NDArray[np.bool_]) -> dict[str, float]:
    """Each score by name. Both types must occur; the precision of a type that is never predicted is zero."""
    from sklearn.metrics import precision_recall_fscore_support

    precision, recall, f1, members = precision_recall_fscore_support(is_late, predicted_late, zero_division=0)
    scores = {
        "balanced_accuracy": recall.mean(),
        "accuracy": np.average(recall, weights=members),
        "majority_baseline": members.max() / members.sum(),
    }
    for name, (early, late) in {"precision": precision, "recall": recall, "f1": f1}.items():
        scores |= {f"{name}_early": early, f"{name}_late": late}
    return scores


def stage_scores(visual: NDArray[np.float64], t: NDArray[np.float64], t_err: NDArray[np.float64]) -> dict[str, float]:
    """How Hubble stages agree with visual ones, over the galaxies that have both. Early is a stage of 0 or less."""
    known = ~np.isnan(visual + t)
    if not known.any():
        return {}
    misses = (t - visual)[known]
    return {
        "galaxies": len(misses),
        "offset": misses.mean(),
        "scatter": np.sqrt(np.mean(misses**2)),
        "within_error": np.mean(abs(misses) <= t_err[known]),
        "accuracy": np.mean((t[known] > 0.5) == (visual[known] > 0.5)),
    }


def stratified_folds(groups: NDArray[np.bool_], folds: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """A fold for each item, with each group dealt as evenly as it can be, even among more folds than members."""
    shuffled = rng.permutation(len(groups))
    fold = np.empty(len(groups), dtype=np.intp)
    fold[shuffled[np.argsort(groups[shuffled], kind="stable")]] = np.arange(len(groups)) % folds
    return fold


def subsample(count: int, limit: int, seed: int) -> NDArray[np.intp]:
    """Rising indices of all ``count`` items, or of a seeded ``limit`` of them."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, limit, replace=False))
