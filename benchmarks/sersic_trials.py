"""What the Sersic fit's tests and benchmarks share: prepared bands, an exact image, and how a trial is scored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from benchmarks.galaxies import SimulatedGalaxy
from morphology.images import BandImage, GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.result import SersicFit


def prepared(band: BandImage) -> PreparedBand:
    return prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()).reference


def exact_round_galaxy(n: float, re_pix: float, psf_sigma_pix: float, radii_pix: np.ndarray) -> np.ndarray:
    """A round Sersic galaxy of unit flux in a Gaussian PSF, by quadrature. It serves where GalSim has no such index."""
    edges = np.concatenate([[0.0], np.geomspace(1e-4, 1.0, 200)[:-1], np.arange(1.0, radii_pix.max() + 20, 0.05)])
    rings = np.diff(special.gammainc(2 * n, special.gammaincinv(2 * n, 0.5) * (edges / re_pix) ** (1 / n)))
    middles, variance = (edges[1:] + edges[:-1]) / 2, psf_sigma_pix**2
    grid = np.sinh(np.linspace(0, np.arcsinh(radii_pix.max()), 600))
    profile = []
    for radius in grid:
        near = slice(*middles.searchsorted([radius - 8 * psf_sigma_pix, radius + 8 * psf_sigma_pix]))
        blur = np.exp(-0.5 * (radius - middles[near]) ** 2 / variance) * special.i0e(radius * middles[near] / variance)
        profile.append(rings[near] @ blur / (2 * np.pi * variance))
    return np.interp(radii_pix, grid, profile)


def percent_errors(galaxies: Sequence[SimulatedGalaxy], n_and_re: ArrayLike) -> np.ndarray:
    """Rows of (n, Re) as percentages off the truth."""
    return 100 * (np.asarray(n_and_re) / [(galaxy.n, galaxy.re_pix) for galaxy in galaxies] - 1)


def pulls(galaxies: Sequence[SimulatedGalaxy], fits: Sequence[SersicFit]) -> dict[str, np.ndarray]:
    """(fit - truth) / error for each parameter."""
    rows = [
        {
            "n": (fit.n - galaxy.n) / fit.n_err,
            "Re": (fit.re_pix - galaxy.re_pix) / fit.re_err_pix,
            "flux": (fit.flux - galaxy.flux) / fit.flux_err,
            "q": (fit.q - galaxy.q) / fit.q_err,
            "angle": ((fit.angle_rad - galaxy.angle_rad + np.pi / 2) % np.pi - np.pi / 2) / fit.angle_err_rad,
            "x": (fit.x_pix - galaxy.x_pix) / fit.x_err_pix,
            "y": (fit.y_pix - galaxy.y_pix) / fit.y_err_pix,
        }
        for galaxy, fit in zip(galaxies, fits, strict=True)
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def robust_spread(values: ArrayLike) -> float:
    """Half the range that holds the middle 68% of the finite values."""
    return float(np.diff(np.nanpercentile(values, [15.87, 84.13]))[0] / 2)
