"""Fits by pyimfit (Erwin 2015), on one thread, with a free sky."""

from collections.abc import Mapping, Sequence
from math import degrees

import numpy as np
import pyimfit
from scipy.special import gamma, gammaincinv

from benchmarks.bulges_and_discs import Bar, Truth
from benchmarks.galaxies import nanomaggies
from morphology.images import BandImage

Function = tuple[str, Mapping[str, Sequence[float | str]]]
"""One of Imfit's functions: its name, and each parameter's start with its two limits or "fixed"."""


def fit(
    band: BandImage, sources: Sequence[tuple[float, float, Sequence[Function]]], mask: np.ndarray | None = None
) -> np.ndarray:
    """Fit sources, each an x, a y and concentric functions, and list every parameter. Imfit counts pixels from 1."""
    blocks = [
        {
            "X0": [x_pix + 1, x_pix - 4, x_pix + 6],
            "Y0": [y_pix + 1, y_pix - 4, y_pix + 6],
            "function_list": [
                {"name": name, "label": f"{name} {at}", "parameters": dict(values)}
                for at, (name, values) in enumerate(functions)
            ],
        }
        for x_pix, y_pix, functions in sources
    ]
    fitter = pyimfit.Imfit({"function_sets": blocks}, psf=np.asarray(band.psf, float), maxThreads=1)
    masking = {} if mask is None else {"mask": mask.astype(float)}
    fitter.fit(band.image.astype(float), error=np.asarray(band.sigma, float), **masking)
    return fitter.getRawParameters()


def _flux_per_intensity(n: float, re_pix: float, q: float) -> float:
    b = gammaincinv(2 * n, 0.5)
    return 2 * np.pi * n * np.exp(b) * gamma(2 * n) * q * re_pix**2 / b ** (2 * n)


def sersic(flux: float, n: float, re_pix: float, q: float, angle_rad: float) -> Function:
    intensity = flux / _flux_per_intensity(n, re_pix, q)
    return "Sersic", _ellipse(q, angle_rad) | {
        "n": [n, 0.3, 10.0],
        "I_e": [intensity, 0.0, 1e3 * intensity],
        "r_e": [re_pix, 0.1, 20 * re_pix],
    }


def flat_sky(band: BandImage) -> Function:
    level, noise = float(np.nanmedian(band.image)), float(np.nanmedian(band.sigma))
    return "FlatSky", {"I_sky": [level, level - 10 * noise, level + 10 * noise]}


def _ellipse(q: float, angle_rad: float) -> dict[str, Sequence[float | str]]:
    """Imfit counts angles from +y."""
    return {"PA": [degrees(angle_rad) - 90, -720.0, 720.0], "ell": [max(1 - q, 0.02), 0.0, 0.95]}


def shares(band: BandImage, truth: Truth, bar: Bar | None = None) -> tuple[float, float]:
    """B/T and the bar's share, from a Sersic bulge, an exponential disc and any bar, started 10% from the truth."""
    flux, scale, (x_pix, y_pix) = nanomaggies(truth.mag), band.pixel_scale_arcsec, band.position_pix
    bulge_flux, length_pix = 0.9 * truth.bulge_to_total * flux, 0.9 * truth.disc_re_arcsec / scale / 1.678
    bar_flux = 1.1 * bar.share * flux if bar else 0.0
    centre = (flux - bulge_flux - bar_flux) / (2 * np.pi * truth.disc_q * length_pix**2)
    disc = {"I_0": [centre, 0.0, 1e3 * centre], "h": [length_pix, 0.1, 20 * length_pix]}
    functions = [
        sersic(
            bulge_flux, 1.1 * truth.bulge_n, 1.1 * truth.bulge_re_arcsec / scale, truth.bulge_q, truth.bulge_angle_rad
        ),
        ("Exponential", _ellipse(truth.disc_q, truth.disc_angle_rad) | disc),
        flat_sky(band),
    ]
    if bar:
        name, values = sersic(bar_flux, 0.5, 0.45 * bar.length_pix, bar.q, bar.angle_rad)
        functions.append((name, {**values, "n": [0.5, 0.3, 1.0]}))
    found = fit(band, [(x_pix, y_pix, functions)])
    _, disc_ell, centre, length_pix = found[7:11]
    bulge_flux, bar_flux = _sersic_flux(*found[2:7]), _sersic_flux(*found[12:]) if bar else 0.0
    total = bulge_flux + bar_flux + 2 * np.pi * (1 - disc_ell) * centre * length_pix**2
    return float(bulge_flux / total), float(bar_flux / total)


def _sersic_flux(_: float, ellipticity: float, n: float, intensity: float, re_pix: float) -> float:
    return intensity * _flux_per_intensity(n, re_pix, 1 - ellipticity)
