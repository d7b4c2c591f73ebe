"""Morphometry against statmorph on images that the kernels were not tuned to."""

from collections.abc import Iterator

from benchmarks.awkward_galaxies import SCENES, awkward_galaxies
from benchmarks.speed.morphometry import compare
from benchmarks.timing import Comparison


def comparisons() -> Iterator[Comparison]:
    for scene in SCENES:
        yield next(compare(scene, [galaxy.band for galaxy in awkward_galaxies(scene)], 20.0))
