"""Morphometry against statmorph on images that the kernels were not tuned to."""

from collections.abc import Iterator

from benchmarks.awkward_galaxies import SCENES, awkward_galaxies
from benchmarks.speed.morphometry import WORST_TARGET, against_statmorph
from benchmarks.timing import Comparison


def comparisons() -> Iterator[Comparison]:
    for scene in SCENES:
        yield against_statmorph(scene, [galaxy.band for galaxy in awkward_galaxies(scene)], WORST_TARGET)[0]
