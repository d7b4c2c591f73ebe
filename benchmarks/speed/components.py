"""Bulge and disc against pyimfit. We try every model with no hint; it fits one, starting near the truth."""

from collections.abc import Iterator

from benchmarks import imfit_peer
from benchmarks.bulges_and_discs import sample
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.components.measure import fit_components
from morphology.components.settings import ComponentsSettings
from morphology.images import GalaxyImages
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

TARGET = 50.0


def comparisons() -> Iterator[Comparison]:
    galaxies = sample(16, seed=8)
    bands = [band for _, band in galaxies] * 3
    peer_ms = cpu_ms(lambda galaxy: imfit_peer.bulge_to_total(*galaxy), galaxies)
    prepared = [prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()) for band in bands]
    times = {
        "Bulge and disc": cpu_ms(lambda galaxy: measure_kind(galaxy, "components", ComponentsSettings()), prepared),
        "Bulge and disc, with sky and masks": cpu_ms(
            lambda band: fit_components(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma),
            bands,
        ),
    }
    for work, ours_ms in times.items():
        yield Comparison(
            work=work, inputs="simulated, 161 pixels", peer="pyimfit", ours_ms=ours_ms, peer_ms=peer_ms, target=TARGET
        )


if __name__ == "__main__":
    print_comparisons(comparisons())
