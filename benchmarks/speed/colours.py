"""Five bands' colours against photutils: a matching kernel, a convolution and three apertures for each band.

The peer is handed our sky, filled masks and ellipse, and bands on one grid. It has no Sersic fit to make.
"""

from collections.abc import Iterator

import numpy as np
from photutils.aperture import EllipticalAperture, aperture_photometry
from photutils.psf_matching import make_wiener_kernel
from scipy.signal import fftconvolve

from benchmarks.colour_scenes import SDSS, bulge_and_disc
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.colours.bands import match_bands
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import Groundwork

TARGET = 3.0


def with_photutils(galaxy: PreparedGalaxy) -> None:
    worst = max(galaxy.bands, key=lambda band: band.psf_fwhm_pix)
    for band in galaxy.bands:
        pixels, variance = band.pixels, band.source.sigma**2
        if band is not worst:
            kernel = make_wiener_kernel(np.pad(band.psf, (len(worst.psf) - len(band.psf)) // 2), worst.psf)
            pixels = fftconvolve(pixels, kernel, "same")
        radii = band.rp_pix * np.array([0.35, 1.0, 1.6])
        centre = band.x_pix, band.y_pix
        apertures = [EllipticalAperture(centre, a, a * band.q, theta=band.angle_rad) for a in radii]
        aperture_photometry(pixels, apertures, error=np.sqrt(variance))


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for re_arcsec, mag in ((3.0, 16.5), (10.0, 14.0)):
        drawn = [bulge_and_disc(rng, mag, re_arcsec).observe(SDSS, rng) for _ in range(8)]
        galaxies = [prepare_galaxy(galaxy, PreparationSettings()) for galaxy in drawn] * 5
        fits = {galaxy: Groundwork(galaxy).leader.parameters[0] for galaxy in galaxies}
        yield Comparison(
            work="Colours of five bands",
            inputs=f"simulated, {len(drawn[0].bands[0].image)} pixels",
            peer="photutils",
            ours_ms=cpu_ms(lambda galaxy, fits=fits: match_bands(galaxy, fits[galaxy]), galaxies),
            peer_ms=cpu_ms(with_photutils, galaxies),
            target=TARGET,
        )


if __name__ == "__main__":
    print_comparisons(comparisons())
