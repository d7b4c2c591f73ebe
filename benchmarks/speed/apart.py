"""Isophotes against AutoProf, and a five-band Sersic fit against AstroPhot. The first run installs both."""

import sys
from collections.abc import Iterator
from operator import attrgetter
from statistics import mean

import numpy as np

from benchmarks import efigi
from benchmarks.apart import run_apart
from benchmarks.graded_galaxies import SIDE_PIX, sample
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from morphology.bands import wavelength_um
from morphology.isophotes.measure import fit_isophotes
from morphology.multiband.measure import fit_multiband
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.psf import prepared_psf
from morphology.preparation.settings import PreparationSettings


def comparisons() -> Iterator[Comparison]:
    yield _isophotes()
    yield _five_bands()


def _isophotes() -> Comparison:
    """Both find their own sky and centre. Only the galaxies that AutoProf finishes count."""
    bands = [efigi.observe(name) for name in efigi.attributes()["PGCname"][::208]]
    scale, fwhm_pix = bands[0].pixel_scale_arcsec, prepared_psf(bands[0].psf)[1]
    seconds = run_apart("autoprof", images=[band.image for band in bands], scale=scale, fwhm_pix=fwhm_pix)
    done = [band for band, each in zip(bands, seconds, strict=True) if each]
    return Comparison(
        work="Isophotes, with sky, masks and the derived values",
        inputs=f"{len(done)} of {len(bands)} EFIGI galaxies",
        peer="AutoProf",
        ours_ms=cpu_ms(lambda band: fit_isophotes(band.image, band.psf, pixel_scale=scale, zeropoint=22.5), done * 10),
        peer_ms=1e3 * mean(filter(None, seconds)),
        target=2,
    )


def _five_bands() -> Comparison:
    """AstroPhot is handed the images less our sky."""
    truths, galaxies = zip(*sample(3, seed=8), strict=True)
    prepared = [prepare_galaxy(galaxy, PreparationSettings()).bands for galaxy in galaxies]
    arrays = {
        name: np.array([list(map(attrgetter(plane), bands)) for bands in prepared], float)
        for name, plane in {"images": "pixels", "sigmas": "source.sigma", "psfs": "psf"}.items()
    }
    seconds, found = zip(*run_apart("astrophot", scale=galaxies[0].bands[0].pixel_scale_arcsec, **arrays), strict=True)
    true = [[truth.at(wavelength_um(band.band)) for band in galaxies[0].bands] for truth in truths]
    re_error, n_error = np.median(np.abs(np.divide(found, true) - 1), axis=(0, 1))
    print(f"AstroPhot's median errors are {re_error:.1%} in Re and {n_error:.1%} in n.", file=sys.stderr)
    return Comparison(
        work="Five-band Sérsic fit",
        inputs=f"simulated, {SIDE_PIX} pixels",
        peer="AstroPhot",
        ours_ms=cpu_ms(fit_multiband, galaxies * 10),
        peer_ms=1e3 * mean(seconds),
        target=2,
    )


if __name__ == "__main__":
    print_comparisons(comparisons())
