"""Training both networks on chosen galaxies, and writing the shipped ones."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.hubble.smooth import dwarf_spheroidals
from morphology.hubble import settings as appearance
from morphology.hubble.model import HubbleModel, instructive
from morphology.hubble.network import Network
from morphology.hubble.stored import FITTED, fitted
from morphology.morphometry import settings as morphometry
from morphology.preparation import settings as preparation
from training.learning import Recipe, learn
from training.sample import Sample, labels
from training.stages import train

# An index may be carried a little past the trained range, as a stage may not.
_STANDARD = Recipe(steps=6000, decay=1.5, jitter=0.1, largest_error=0.4, margin=1.0)
_SOME_DRAWN = slice(2500)  # more would outweigh the real galaxies


def fit_types(sample: Sample, kept: NDArray[np.bool_]) -> HubbleModel:
    """On some of the scored galaxies, the dwarfs that were made from them, and all the drawn ones."""
    real, dwarfs = np.split(kept, [len(sample.reference)])
    return train(sample.lessons.of(real, dwarfs), {name: values[real] for name, values in labels().items()})


def fit_standard(sample: Sample, kept: NDArray[np.bool_]) -> Network:
    """On those of the same that are on the sequence, and some of the drawn ones."""
    rows = np.flatnonzero(kept[: len(sample.reference)])
    real, drawn = sample.lessons.real.of(rows), sample.lessons.drawn.of(_SOME_DRAWN)
    of_real, of_drawn = real.each(instructive), drawn.each(instructive)
    features = np.vstack([real.features[of_real], drawn.features[of_drawn]])
    galaxies = np.append(of_real.nonzero()[0], len(rows) + of_drawn.nonzero()[0])
    targets = np.vstack([sample.reference[rows], sample.drawn_reference[_SOME_DRAWN]])[galaxies]
    return learn(
        features, targets, np.ones(targets.shape[1], np.float32), galaxies, _STANDARD, np.random.default_rng(0)
    )


def ship(sample: Sample) -> None:
    """Train on every galaxy, and replace the package's files."""
    every = np.ones(len(sample.scored.flags), bool)
    versions = [each.ALGORITHM_VERSION for each in (preparation, appearance, morphometry)]
    pgc_numbers = [int(name.removeprefix("PGC")) for name in (*efigi.attributes()["PGCname"], *dwarf_spheroidals())]
    contents = {
        "types": {**fit_types(sample, every).parameters, "trained_on": pgc_numbers},
        "standard": {**asdict(fit_standard(sample, every)), "versions": versions},
    }
    for name, arrays in contents.items():
        np.savez_compressed(str(FITTED / f"{name}.npz"), **arrays)
    fitted.cache_clear()
