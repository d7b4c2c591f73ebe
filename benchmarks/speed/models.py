"""The mixture, beside scikit-learn doing the same work."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.timing import Comparison, cpu_ms
from benchmarks.validation.models import gaussians
from morphology.models.mixture import TOLERANCE, choose_mixture

PEER_STARTS = 5  # ours are 24 or more


def _peer_mixture(points: NDArray[np.float64]) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        models = (
            GaussianMixture(k, tol=TOLERANCE, max_iter=600, n_init=PEER_STARTS, random_state=0) for k in range(1, 7)
        )
        return min(model.fit(points).bic(points) for model in models)


def comparisons() -> Iterator[Comparison]:
    for dimensions in (2, 19):
        samples = [gaussians(3, 1500, 0, dimensions)]
        yield Comparison(
            work="Mixtures of 1 to 6 classes",
            inputs=f"1,500 points in {dimensions} dimensions",
            peer=f"scikit-learn, {PEER_STARTS} starts",
            ours_ms=cpu_ms(lambda points: choose_mixture(points, range(1, 7), 0), samples),
            peer_ms=cpu_ms(_peer_mixture, samples),
            target=2,
        )
