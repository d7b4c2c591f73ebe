"""Isophotes against photutils, over the same radii. It is handed the sky, the masks and a first guess."""

from collections.abc import Iterator

from benchmarks import efigi, photutils_peer
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.images import GalaxyImages
from morphology.isophotes.measure import fit_isophotes, measure_bands
from morphology.isophotes.settings import IsophoteSettings
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

TARGET = 100.0


def comparisons() -> Iterator[Comparison]:
    bands = [efigi.observe(name) for name in efigi.attributes()["PGCname"][::52]]

    def prepared(band):
        return prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings())

    def whole(band, derive=True):
        return fit_isophotes(band.image, band.psf, pixel_scale=1.0, sigma=band.sigma, zeropoint=22.5, derive=derive)

    galaxies = [(prepared(band), whole(band).sma_arcsec) for band in bands]

    def peer_ms(step_of):
        return cpu_ms(
            lambda each: photutils_peer.fit_isophotes(each[0].reference, each[1][-1], step_of(each[1])), galaxies
        )

    peers = {
        "its own steps of 10%": peer_ms(lambda radii: 0.1),
        "as many ellipses as ours": peer_ms(lambda radii: radii[-1] ** (1 / radii.size) - 1),
    }
    times = {
        "Isophotes": cpu_ms(lambda each: measure_bands(each[0], IsophoteSettings()), galaxies * 10),
        "Isophotes, with sky and masks": cpu_ms(lambda band: whole(band, derive=False), bands * 10),
        "The same, and the derived values": cpu_ms(whole, bands * 10),
    }
    for peer, theirs in peers.items():
        for work, ours in times.items():
            yield Comparison(
                work=work, inputs="EFIGI, near", peer=f"photutils, {peer}", ours_ms=ours, peer_ms=theirs, target=TARGET
            )


if __name__ == "__main__":
    print_comparisons(comparisons())
