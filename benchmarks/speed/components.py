"""Bulge, disc and bar against pyimfit. We try every model with no hint; it fits one, starting near the truth."""

from collections.abc import Iterator

from benchmarks import bulges_and_discs, imfit_peer
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from benchmarks.validation import barred_scenes
from morphology.components.measure import fit_components
from morphology.images import BandImage

TARGETS = {"Bulge and disc": 50.0, "Bulge, bar and disc": 100.0}


def _ours(band: BandImage) -> None:
    """It finds the sky and the masks too."""
    fit_components(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma)


def comparisons() -> Iterator[Comparison]:
    barred = [each for armed in (False, True) for each in barred_scenes.sample(8, seed=8, barred=True, armed=armed)]
    cases = {
        "Bulge and disc": [(band, truth, None) for truth, band in bulges_and_discs.sample(16, seed=8)],
        "Bulge, bar and disc": [(band, *truth.on_the_sky()) for truth, band in barred],
    }
    for work, galaxies in cases.items():
        yield Comparison(
            work=work,
            inputs="simulated, 161 pixels",
            peer="pyimfit",
            ours_ms=cpu_ms(_ours, [band for band, _, _ in galaxies] * 3),
            peer_ms=cpu_ms(lambda galaxy: imfit_peer.shares(*galaxy), galaxies),
            target=TARGETS[work],
        )


if __name__ == "__main__":
    print_comparisons(comparisons())
