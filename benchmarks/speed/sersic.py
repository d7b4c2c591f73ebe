"""The 2D Sersic fit alone, against the faster of Source Extractor's and statmorph's on the same prepared pixels."""

from collections.abc import Iterator

import numpy as np

from benchmarks.galaxies import SIZES, real_stamps, sersic_galaxies
from benchmarks.sersic_peers import PEERS
from benchmarks.sersic_trials import prepared
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.images import BandImage
from morphology.sersic.fit import fit_sersic

TARGET = 4.0


def _compare(inputs: str, images: list[BandImage]) -> Comparison:
    bands = [prepared(image) for image in images]
    times = {name: float(np.mean([fit(band).cpu_ms for band in bands])) for name, fit in PEERS.items()}
    peer = min(times, key=times.__getitem__)
    ours_ms = cpu_ms(fit_sersic, bands * 3)
    return Comparison(
        work="2D Sérsic fit", inputs=inputs, peer=peer, ours_ms=ours_ms, peer_ms=times[peer], target=TARGET
    )


def comparisons() -> Iterator[Comparison]:
    for side_pix in SIZES:
        galaxies = sersic_galaxies(side_pix, 3072 // side_pix, seed=8)
        yield _compare(f"simulated, {side_pix} pixels", [galaxy.band for galaxy in galaxies])
    yield _compare("real stamps", [stamp.band for stamp in real_stamps()[::6]])


if __name__ == "__main__":
    print_comparisons(comparisons())
