"""Training both networks on chosen galaxies, and writing the shipped ones."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi
from morphology.hubble import settings as appearance
from morphology.hubble.model import HubbleModel, instructive
from morphology.hubble.network import Network
from morphology.hubble.result import FEATURE_COUNT
from morphology.hubble.stored import FITTED, fitted
from morphology.morphometry import settings as morphometry
from morphology.preparation import settings as preparation
from training.learning import Recipe, learn
from training.sample import COPIES, Sample, labels
from training.stages import train

# An index may be carried a little past the trained range, as a stage may not.
_STANDARD = Recipe(steps=2500, decay=1.5, jitter=0.1, largest_error=0.4, margin=1.0)


def fit_types(sample: Sample, rows: NDArray[np.intp]) -> HubbleModel:
    """On these of EFIGI's galaxies."""
    features, flags = sample.features[rows].reshape(-1, FEATURE_COUNT), sample.flags[rows].ravel()
    return train(features, flags, rows.repeat(COPIES), labels())


def fit_standard(sample: Sample, rows: NDArray[np.intp]) -> Network:
    """On these of EFIGI's galaxies, and all the smooth ones."""
    rows = np.append(rows, np.arange(len(sample.test_flags), len(sample.flags)))
    features, galaxies = sample.features[rows].reshape(-1, FEATURE_COUNT), rows.repeat(COPIES)
    kept = instructive(features, sample.flags[rows].ravel())
    targets, rng = sample.reference[galaxies[kept]], np.random.default_rng(0)
    return learn(features[kept], targets, np.ones(targets.shape[1], np.float32), galaxies[kept], _STANDARD, rng)


def ship(sample: Sample) -> None:
    """Train on every galaxy, and replace the package's files."""
    rows = np.arange(len(sample.test_flags))
    versions = [each.ALGORITHM_VERSION for each in (preparation, appearance, morphometry)]
    pgc_numbers = [int(name.removeprefix("PGC")) for name in efigi.attributes()["PGCname"]]
    contents = {
        "types": {**fit_types(sample, rows).parameters, "trained_on": pgc_numbers},
        "standard": {**asdict(fit_standard(sample, rows)), "versions": versions},
    }
    for name, arrays in contents.items():
        np.savez_compressed(str(FITTED / f"{name}.npz"), **arrays)
    fitted.cache_clear()
