"""Morphometry of one band against statmorph and galmex. Our times include the sky and masks; theirs do not."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.galaxies import SIZES, real_stamps, sersic_galaxies
from benchmarks.morphometry_peers import peer_input, run_galmex, run_statmorph
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.images import BandImage
from morphology.morphometry.measure import measure_morphometry
from morphology.morphometry.settings import MorphometrySettings


def _measure(band: BandImage, fit_sersic: bool) -> None:
    settings = MorphometrySettings(fit_sersic=fit_sersic)
    measure_morphometry(
        band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma, mask=band.mask, settings=settings
    )


def compare(inputs: str, bands: list[BandImage], statmorph_target: float) -> Iterator[Comparison]:
    """Against statmorph, and then against galmex."""
    given = [peer_input(band) for band in bands]
    for work, peer, run_peer, fit_sersic, target in (
        ("All morphometry of one band", "statmorph", run_statmorph, True, statmorph_target),
        ("The non-parametric set", "galmex", run_galmex, False, 20.0),
    ):
        ours = partial(_measure, fit_sersic=fit_sersic)
        # Turn by turn, so that both meet the same load on the machine.
        run_peer(given[0])
        ours_ms = peer_ms = 0.0
        for band, each in zip(bands, given, strict=True):
            ours_ms += cpu_ms(ours, [band] * 3) / len(bands)
            start = time.process_time()
            run_peer(each)
            peer_ms += 1e3 * (time.process_time() - start) / len(bands)
        yield Comparison(work=work, inputs=inputs, peer=peer, ours_ms=ours_ms, peer_ms=peer_ms, target=target)


def comparisons() -> Iterator[Comparison]:
    for side_pix in SIZES:
        galaxies = sersic_galaxies(side_pix, 2048 // side_pix, seed=8)
        yield from compare(f"simulated, {side_pix} pixels", [galaxy.band for galaxy in galaxies], 20.0)
    yield from compare("real stamps", [stamp.band for stamp in real_stamps()[::3]], 30.0)


if __name__ == "__main__":
    print_comparisons(comparisons())
