"""Morphometry of one band against statmorph and galmex. Our times include the sky and masks; theirs do not."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import efigi
from benchmarks.galaxies import SIZES, real_stamps, sersic_galaxies
from benchmarks.morphometry_peers import PeerInput, peer_input, run_galmex, run_statmorph
from benchmarks.real_sets import other_surveys, spirals
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.images import BandImage
from morphology.morphometry.measure import measure_morphometry
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.psf import remembered

MEDIAN_TARGET, WORST_TARGET, GALMEX_TARGET = 60.0, 25.0, 20.0
_LARGEST_SIDE_PIX = 310  # statmorph takes minutes over the larger images of other surveys


def _measure(band: BandImage, fit_sersic: bool) -> None:
    remembered.cache_clear()  # each galaxy pays for its own PSF
    settings = MorphometrySettings(fit_sersic=fit_sersic)
    measure_morphometry(
        band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma, mask=band.mask, settings=settings
    )


def _times_ms(bands: list[BandImage], run_peer: Callable[[PeerInput], object], fit_sersic: bool) -> np.ndarray:
    """Ours and the peer's for each band, from the lowest ratio up. Turn by turn, so both meet the same load."""
    run_peer(peer_input(bands[0]))
    times = []
    for band in bands:
        given, ours_ms = peer_input(band), cpu_ms(partial(_measure, fit_sersic=fit_sersic), [band] * 3)
        start = time.process_time()
        run_peer(given)
        times.append((ours_ms, 1e3 * (time.process_time() - start)))
    return np.array(sorted(times, key=lambda pair: pair[1] / pair[0]))


def against_statmorph(inputs: str, bands: list[BandImage], target: float) -> tuple[Comparison, Comparison]:
    """The galaxy with the median ratio, and the one with the worst."""
    times = _times_ms(bands, run_statmorph, fit_sersic=True)
    ours_ms, peer_ms = times[(len(times) - 1) // 2]
    work = "All morphometry of one band"
    median = Comparison(work=work, inputs=inputs, peer="statmorph", ours_ms=ours_ms, peer_ms=peer_ms, target=target)
    return median, replace(median, ours_ms=times[0, 0], peer_ms=times[0, 1], target=WORST_TARGET)


def comparisons() -> Iterator[Comparison]:
    stamps = [stamp.band for stamp in real_stamps()[::3]]
    for title, bands in (
        ("real stamps", stamps),
        ("EFIGI galaxies", [efigi.observe(name) for name in efigi.attributes()["PGCname"][5::40]]),
        ("spirals", spirals()[1][1::5]),
        ("from other surveys", [band for band in other_surveys() if max(band.image.shape) <= _LARGEST_SIDE_PIX]),
    ):
        median, worst = against_statmorph(title, bands, MEDIAN_TARGET)
        yield replace(median, inputs=f"median of {len(bands)} {title}")
        yield replace(worst, inputs="the worst of those")
    for side_pix in SIZES:
        bands = [galaxy.band for galaxy in sersic_galaxies(side_pix, 1536 // side_pix, seed=8)]
        yield against_statmorph(f"simulated, {side_pix} pixels", bands, WORST_TARGET)[0]
    ours_ms, peer_ms = _times_ms(stamps, run_galmex, fit_sersic=False)[(len(stamps) - 1) // 2]
    work, inputs = "The non-parametric set", f"median of {len(stamps)} real stamps"
    yield Comparison(work=work, inputs=inputs, peer="galmex", ours_ms=ours_ms, peer_ms=peer_ms, target=GALMEX_TARGET)


if __name__ == "__main__":
    print_comparisons(comparisons())
