"""How well the conditions of observation predict a class. A class that they predict may not be a morphology."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.models.gaussians import fit_qda
from morphology.models.scores import stratified_folds, subsample

PREDICTOR_SETS = (("redshift",), ("seeing",), ("snr",), ("redshift", "seeing"), ("redshift", "seeing", "snr"))
FOLDS = 5
FEWEST_MEMBERS = 10
MOST_GALAXIES = 50_000
WORRYING_AUC = 0.6


@dataclass(frozen=True, slots=True, kw_only=True)
class NullResult:
    predictors: str
    galaxies: int
    auc: float
    auc_error: float  # the standard deviation of the AUC of a predictor that knows nothing


def null_test(
    conditions: Mapping[str, NDArray[np.float64]], is_member: NDArray[np.bool_], seed: int
) -> Iterator[NullResult]:
    """The out-of-fold AUC of a quadratic discriminant on the conditions' ranks, for each set of predictors.

    Being quadratic, it also finds a class that favours middling values. A set is passed over if fewer than
    FEWEST_MEMBERS galaxies on either side have it (NaN is unknown), or if one of its conditions never varies.
    """
    from scipy.stats import rankdata
    from sklearn.metrics import roc_auc_score

    for names in PREDICTOR_SETS:
        values = np.column_stack([conditions[name] for name in names])
        rows = np.flatnonzero(np.isfinite(values).all(axis=1))
        rows = rows[subsample(len(rows), MOST_GALAXIES, seed)]
        values, member = values[rows], is_member[rows]
        inside, outside = int(member.sum()), int((~member).sum())
        if min(inside, outside) < FEWEST_MEMBERS or not np.ptp(values, axis=0).all():
            continue
        ranks, areas = rankdata(values, axis=0), []
        for held in stratified_folds(member, FOLDS, np.random.default_rng(seed)) == np.arange(FOLDS)[:, None]:
            log_densities = fit_qda(ranks[~held], member[~held]).log_densities(ranks[held])
            areas.append(roc_auc_score(member[held], log_densities[:, 1] - log_densities[:, 0]))
        yield NullResult(
            predictors="+".join(names),
            galaxies=len(rows),
            auc=float(np.mean(areas)),
            # Twice Mann and Whitney's variance, since each pair of folds meets twice: once in each role.
            auc_error=float(np.sqrt((len(rows) + FOLDS) / (6 * inside * outside))),
        )
