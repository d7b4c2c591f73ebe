"""One band's shapelets, with PSF matching and moments, against lenstronomy's plain circular projection."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from lenstronomy.LightModel.Profiles.shapelets import ShapeletSet

from benchmarks.galaxies import SIZES, real_stamps, sersic_galaxies
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.images import BandImage, GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.shapelets.decomposition import decompose_prepared
from morphology.shapelets.settings import ShapeletSettings

REDSHIFT = 0.05  # 2 kpc is 2.04 arcseconds there
SETTINGS = ShapeletSettings()


def comparisons() -> Iterator[Comparison]:
    for side in SIZES:
        yield _compare(f"{side} pixels", [galaxy.band for galaxy in sersic_galaxies(side, 12)])
    yield _compare("real stamps", [stamp.band for stamp in real_stamps()])


def _compare(inputs: str, bands: list[BandImage]) -> Comparison:
    """Both sides start from pixels with the sky removed and neighbours filled; the peer is also given its basis."""
    galaxies = [prepare_galaxy(GalaxyImages(bands=(band,), redshift=REDSHIFT), PreparationSettings()) for band in bands]
    ours = partial(decompose_prepared, settings=SETTINGS)
    peer_arguments = []
    for galaxy in galaxies:
        (row,), band = ours(galaxy), galaxy.reference
        y, x = np.indices(band.pixels.shape, dtype=np.float64).reshape(2, -1)
        scale_pix = np.sqrt(row.scale1_arcsec * row.scale2_arcsec) / band.source.pixel_scale_arcsec
        pixels = band.pixels.astype(np.float64).ravel()
        peer_arguments.append((pixels, x, y, SETTINGS.n_max, scale_pix, 1.0, row.x_pix, row.y_pix))
    return Comparison(
        work="Shapelets of one band, with PSF matching and moments",
        inputs=inputs,
        peer="lenstronomy",
        ours_ms=cpu_ms(ours, galaxies * 5),
        peer_ms=cpu_ms(lambda arguments: ShapeletSet().decomposition(*arguments), peer_arguments),
        target=4,
    )


if __name__ == "__main__":
    print_comparisons(comparisons())
