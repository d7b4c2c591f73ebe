"""Scenes drawn from formulae, whose morphometry is known or whose every part is known."""

from math import ceil

import numpy as np
from scipy import ndimage, signal, special

from benchmarks.galaxies import SKY_SIGMA

FWHM_PIX = 3.3


def moffat(shape: tuple[int, int], x: float, y: float, fwhm_pix: float = FWHM_PIX) -> np.ndarray:
    """A star of unit flux, with beta = 3."""
    rows, columns = np.indices(shape)
    core_squared = fwhm_pix**2 / (4 * (2 ** (1 / 3) - 1))
    return 2 / (np.pi * core_squared) * (1 + ((columns - x) ** 2 + (rows - y) ** 2) / core_squared) ** -3


PSF = moffat((25, 25), 12, 12)


def sersic_light(
    side_pix: int,
    n: float,
    re_pix: float,
    q: float = 1.0,
    angle_rad: float = 0.0,
    offset: tuple[float, float] = (0.2, -0.3),
) -> np.ndarray:
    """An unblurred Sersic profile of unit total flux near the middle, integrated over the pixels of its core."""
    b = special.gammaincinv(2 * n, 0.5)
    central = b ** (2 * n) / (2 * np.pi * q * n * re_pix**2 * special.gamma(2 * n))
    x0, y0 = (side_pix - 1) / 2 + np.array(offset)

    def at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        c, s = np.cos(angle_rad), np.sin(angle_rad)
        radius = np.hypot((x - x0) * c + (y - y0) * s, ((y - y0) * c - (x - x0) * s) / q)
        return central * np.exp(-b * (radius / re_pix) ** (1 / n))

    image = at(np.arange(side_pix), np.arange(side_pix)[:, None])
    left, top, parts = max(round(x0) - 5, 0), max(round(y0) - 5, 0), 20
    height, width = image[top : top + 11, left : left + 11].shape
    fine = at(
        left - 0.5 + (np.arange(width * parts) + 0.5) / parts,
        top - 0.5 + (np.arange(height * parts)[:, None] + 0.5) / parts,
    )
    image[top : top + 11, left : left + 11] = fine.reshape(height, parts, width, parts).mean(axis=(1, 3))
    return image


def spiral_light(rng: np.random.Generator, side_pix: int, re_pix: float, q: float = 1.0) -> np.ndarray:
    """Unit flux: a bulge, a disc with two arms, and 30 point-like knots on the arms that hold 6% of the light."""
    y, x = np.indices((side_pix, side_pix)) - (side_pix - 1) / 2
    phase = 2 * (np.arctan2(y / q, x) - 2.5 * np.log(np.hypot(x, y / q) + 1)) + rng.uniform(0, 2 * np.pi)
    disc = sersic_light(side_pix, 1.0, re_pix, q) * (1 + 0.6 * np.cos(phase))
    chance = (disc * (1 + np.cos(phase)) ** 2).ravel()
    knots, brightness = np.zeros_like(disc), rng.lognormal(0.0, 0.6, 30)
    np.add.at(knots.ravel(), rng.choice(chance.size, 30, p=chance / chance.sum()), brightness / brightness.sum())
    return 0.84 * disc + 0.06 * ndimage.gaussian_filter(knots, 0.5) + 0.1 * sersic_light(side_pix, 2.0, re_pix / 6, 0.9)


def blurred(light: np.ndarray) -> np.ndarray:
    return signal.fftconvolve(light, PSF / PSF.sum(), mode="same")


def noisy(image: np.ndarray, rng: np.random.Generator | int) -> np.ndarray:
    """With the noise of an SDSS r-band sky, for an image in nanomaggies."""
    return image + np.random.default_rng(rng).normal(0.0, SKY_SIGMA, image.shape)


def exact_petrosian(n: float) -> dict[str, float]:
    """Rp / Re, C1, C2 and the share of the light within 2 Rp, from the incomplete gamma function."""
    b = special.gammaincinv(2 * n, 0.5)
    radii = np.linspace(0.5, 3.0, ceil(2.5 / 1e-4))
    depth = b * radii ** (1 / n)
    ratios = depth ** (2 * n) * np.exp(-depth) / (2 * n * special.gamma(2 * n) * special.gammainc(2 * n, depth))
    rp = float(np.interp(0.2, ratios[::-1], radii[::-1]))
    share = special.gammainc(2 * n, b * (2 * rp) ** (1 / n))
    r20, r50, r80, r90 = (special.gammaincinv(2 * n, share * np.array([0.2, 0.5, 0.8, 0.9])) / b) ** n
    return {"rp_arcsec": rp, "c1": np.log10(r80 / r20), "c2": np.log10(r90 / r50), "petro_flux": share}
