"""One Sersic profile through five bands, against pysersic. Our time includes the sky, the masks and the errors."""

from collections.abc import Iterator

from benchmarks import pysersic_peer
from benchmarks.graded_galaxies import SIDE_PIX, sample
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.multiband.measure import fit_multiband

TARGET = 300.0


def comparisons() -> Iterator[Comparison]:
    galaxies = [galaxy for _, galaxy in sample(3, seed=8)]
    yield Comparison(
        work="Five-band Sérsic fit",
        inputs=f"simulated, {SIDE_PIX} pixels",
        peer="pysersic",
        ours_ms=cpu_ms(fit_multiband, galaxies * 10),
        peer_ms=cpu_ms(pysersic_peer.sizes_and_indices, galaxies),
        target=TARGET,
    )


if __name__ == "__main__":
    print_comparisons(comparisons())
