"""A galaxy's image carried to another distance, PSF, pixel and depth, allowing for the PSF and noise that it has.

The work is done on the new image's Fourier grid. The old image is transformed straight onto that grid, so pixels of
any size are resampled without loss, and its PSF is exchanged for the new one by a ratio. The noise that comes along is
no longer white, and only what it lacks at each frequency is added.
"""

from dataclasses import dataclass
from math import ceil, pi, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX
from morphology.preparation.psf import once_per_psf, prepared_psf
from morphology.preparation.result import PreparedBand
from morphology.preparation.source_noise import slope_of_map

MAX_REDSHIFT = 30.0

_NARROWEST_PIX = 1.5  # the sharpest PSF that an image with none can be given, in its own pixels
_SHARPER_BY, _DEEPER_BY = 1.02, 1.05  # the doubt of a measured width and of a measured noise
_MOST_MISFIT = 0.1  # of the PSF that is reached from the one that is wanted, as a share of its rms
_STRONG = 0.2  # a frequency that the old PSF passes so well may be doubled; one that it has lost is never raised
_ON_REAL_SKY = 0.5  # of its noise; a source that brings so much raises it by 12%
_WHITE = 1.1  # less broad noise than this is chance
_LEAST_PAD_PIX, _PAD_FWHM = 16, 5
_MOST_GRID_PIX = 2 * MAX_SIDE_PIX
_REDSHIFTS = np.geomspace(1e-4, MAX_REDSHIFT, 1500)


class BeyondSourceError(InvalidInputError):
    """The image that is wanted is sharper or deeper than the source can give."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Source:
    """A galaxy's light, less the sky, and what its observation has done to it."""

    light: NDArray[Any]  # finite
    psf: NDArray[np.float64] | None  # centred; None if only the pixels blur the light
    fwhm_pix: float | None
    x_pix: float
    y_pix: float
    sky_sigma: float = 0.0
    broad_noise: float = 1.0  # the noise of a sum over many pixels, over what independent ones would give
    variance_per_light: float = 0.0
    filled: NDArray[np.bool_] | None = None  # pixels that hold a model, and so no noise

    @classmethod
    def of(cls, band: PreparedBand) -> Self:
        """The galaxy alone: its neighbours and bad pixels are filled from its profile."""
        part, gain = band.part or np.s_[0:, 0:], band.source.gain
        per_light = band.sky_sigma**2 / (band.doubling_light or np.inf)
        per_light = per_light or slope_of_map(band.source.sigma, band.pixels, band.mask, band.sky_sigma)
        return cls(
            light=band.pixels[part],
            psf=band.psf,
            fwhm_pix=band.psf_fwhm_pix,
            x_pix=band.x_pix - part[1].start,
            y_pix=band.y_pix - part[0].start,
            sky_sigma=band.sky_sigma,
            broad_noise=unless_chance(band.broad_noise),
            variance_per_light=1 / gain if gain else per_light,
            filled=band.mask[part],
        )


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Target:
    """The observation to be made, and how the source's pixels and values turn into its own."""

    psf: NDArray[Any]
    pixel_scale_arcsec: float
    redshift: float | None
    step: float  # the source's pixels along one of its own
    flux_ratio: float  # its total flux over the source's
    sky_sigma: float = 0.0
    broad_noise: float = 1.0
    variance_per_light: float = 0.0
    has_own_sky: bool = False  # the light will be added to real pixels, which bring the sky's noise
    shape: tuple[int, ...] | None = None  # by default the whole source, and a margin of sky
    position_pix: tuple[float, float] | None = None  # the galaxy's (x, y); by default the two middles agree


def flux_ratio(redshift: float, to_redshift: float) -> float:
    """How f_nu changes in a band that follows the galaxy's spectrum: surface brightness falls as (1 + z)^3."""
    return ((1 + redshift) / (1 + to_redshift)) ** 3 * (kpc_per_arcsec(redshift) / kpc_per_arcsec(to_redshift)) ** 2


def moved(source: Source, target: Target, rng: np.random.Generator) -> tuple[NDArray[np.float64], tuple[float, float]]:
    """The new image, with white noise of the target's depth, and the galaxy's (x, y) on it."""
    psf, fwhm_pix, _ = once_per_psf(prepared_psf, target.psf)
    old_shape, old_place = np.array(source.light.shape), np.array([source.y_pix, source.x_pix])
    pad = max(_LEAST_PAD_PIX, ceil(_PAD_FWHM * fwhm_pix))
    shape = np.array(target.shape or np.ceil(old_shape / target.step - 1e-6).astype(int) + 2 * pad)
    place = (shape - 1) / 2 + (old_place - (old_shape - 1) / 2) / target.step
    if target.position_pix is not None:
        place = np.array(target.position_pix[::-1])
    first = place - old_place / target.step  # where the source's first pixel falls
    # On a grid of this side, no light wraps round into the image.
    sides = np.maximum(shape - first, first + old_shape / target.step) + np.array(psf.shape) // 2
    if shape.max() > MAX_SIDE_PIX or sides.max() > _MOST_GRID_PIX:
        raise InvalidInputError(
            f"The new image would be {max(shape.max(), old_shape.max() / target.step):.0f} pixels wide, and the limit "
            f"is {MAX_SIDE_PIX}. Give a smaller image, or larger new pixels."
        )
    grid = _Grid(*(fft.next_fast_len(ceil(side), real=True) for side in np.maximum(sides, shape)))
    wanted = grid.transform(psf, -(np.array(psf.shape) // 2))
    exchange = _exchange(source, target.step, grid, wanted, fwhm_pix)
    if exchange is None:
        raise BeyondSourceError(_too_sharp(source, target, grid, wanted, fwhm_pix))

    spectrum = grid.transform(source.light, first, target.step) * exchange * target.flux_ratio
    passed, carried = np.abs(exchange) ** 2, np.zeros((1, 1))
    image = grid.image(spectrum)
    if target.variance_per_light:
        lacking = target.variance_per_light - source.variance_per_light * target.flux_ratio * passed
        image += np.sqrt(np.maximum(image, 0)) * grid.noise(lacking, rng)
    if source.sky_sigma:
        scaled = source.sky_sigma * target.step * target.flux_ratio
        carried = passed * grid.power(scaled, source.broad_noise, target.step)
        _refuse_deeper(sqrt(carried[0, 0]) / target.broad_noise, target)
    if not target.has_own_sky and target.sky_sigma:
        if source.sky_sigma:  # beyond its edges, and where it was filled, it brings no noise, so the like is made
            image += grid.noise(carried, rng, _share_unseen(source, grid, first, target.step))
        image += grid.noise(grid.power(target.sky_sigma, target.broad_noise) - carried, rng)
    return image[: shape[0], : shape[1]], (float(place[1]), float(place[0]))


def sky_noise(shape: tuple[int, ...], sigma: float, broad_noise: float, rng: np.random.Generator) -> NDArray[Any]:
    """An empty sky. With a ``broad_noise`` above 1, its pixels share their noise as a resampled image's do."""
    grid = _Grid(*(fft.next_fast_len(side, real=True) for side in shape))
    return grid.noise(grid.power(sigma, broad_noise), rng)[: shape[0], : shape[1]]


def unless_chance(broad_noise: float) -> float:
    return broad_noise if broad_noise > _WHITE else 1.0


def _refuse_deeper(carried: float, target: Target) -> None:
    least = carried / _ON_REAL_SKY if target.has_own_sky else carried
    if least > _DEEPER_BY * target.sky_sigma:
        raise BeyondSourceError(
            f"The new image cannot be deeper than its source, whose own noise becomes {carried:.3g} in a new pixel. "
            f"That allows a sky sigma of {least:.3g} or more, and not {target.sky_sigma:.3g}."
        )


class _Grid:
    """The frequencies of a real image, in radians a pixel."""

    def __init__(self, height: int, width: int) -> None:
        self.shape = (height, width)
        self.ky, self.kx = 2 * pi * fft.fftfreq(height), 2 * pi * fft.rfftfreq(width)

    def transform(self, pixels: NDArray[Any], first: NDArray[Any], step: float = 1.0) -> NDArray[np.complex128]:
        """Of pixels that lie ``step`` to one of the grid's, from the (y, x) of the ``first``."""
        down, across = (
            _waves(k, start, 1 / step, size)
            for k, start, size in zip((self.ky, self.kx), first, pixels.shape, strict=True)
        )
        return down.T @ (pixels @ across.view(np.float64)).view(np.complex128)

    def image(self, spectrum: NDArray[Any]) -> NDArray[np.float64]:
        return fft.irfft2(spectrum, self.shape)

    def power(self, sigma: float, broad_noise: float, step: float = 1.0) -> NDArray[np.float64]:
        """Of a sky's noise, on pixels that lie ``step`` to one of the grid's. If it is white, that is its variance."""
        if broad_noise == 1:
            return np.full((1, 1), sigma**2)
        shared = (broad_noise**2 - 1) / pi  # the power of cos(k / 2)^2 that leaves a pixel its own variance
        along = (np.cos(np.minimum(np.abs(k) / step, pi) / 2) ** (2 * shared) for k in (self.ky, self.kx))
        return np.outer(*along) * (sigma * broad_noise) ** 2

    def noise(self, power: NDArray[np.float64], rng: np.random.Generator, share: Any = 1.0) -> NDArray[np.float64]:
        """Noise with this power at each frequency, from white noise with a ``share`` of unit variance in each pixel."""
        white, gain = rng.standard_normal(self.shape) * np.sqrt(share), np.sqrt(np.maximum(power, 0))
        return white * gain if gain.size == 1 else self.image(fft.rfft2(white) * gain)


def _waves(k: NDArray[np.float64], start: float, spacing: float, count: int) -> NDArray[np.complex128]:
    """exp(-ikx) as ``[x, k]``, by repeated products, which are many times quicker than exponentials."""
    waves = np.empty((count, k.size), np.complex128)
    waves[0], waves[1:] = np.exp(-1j * k * start), np.exp(-1j * k * spacing)
    return np.cumprod(waves, axis=0, out=waves)


def _exchange(
    source: Source, step: float, grid: _Grid, wanted: NDArray[np.complex128], fwhm_pix: float
) -> NDArray[np.complex128] | None:
    """The filter that turns the source's PSF into the one wanted; None if that is too sharp."""
    if (source.fwhm_pix or _NARROWEST_PIX) > _SHARPER_BY * fwhm_pix * step:
        return None
    if source.psf is None:
        had = np.outer(np.sinc(grid.ky / (2 * pi * step)), np.sinc(grid.kx / (2 * pi * step)))
    else:
        had = grid.transform(source.psf, -(np.array(source.psf.shape) // 2) / step, step)
    strength = np.abs(had) + 1e-30
    most = 1 + np.minimum(strength / _STRONG, 1)
    exchange = wanted * had.conj() / (strength * np.maximum(strength, np.abs(wanted) / most))
    exchange *= np.outer(*(np.abs(k) <= pi * step * (1 + 1e-9) for k in (grid.ky, grid.kx)))
    return exchange if np.linalg.norm(exchange * had - wanted) < _MOST_MISFIT * np.linalg.norm(wanted) else None


def _too_sharp(source: Source, target: Target, grid: _Grid, wanted: NDArray[np.complex128], fwhm_pix: float) -> str:
    wider = max((source.fwhm_pix or _NARROWEST_PIX) / (fwhm_pix * target.step), 1.0)
    while wider < 100 and _exchange(source, target.step * wider, grid, wanted, fwhm_pix) is None:
        wider *= 1.05
    fwhm_arcsec = fwhm_pix * target.pixel_scale_arcsec
    message = (
        f'The new image cannot be sharper than its source. Its PSF is {fwhm_arcsec:.3g}" wide, and the source can give '
        f'{wider * fwhm_arcsec:.3g}" or more'
    )
    if target.redshift is None:
        return message + "."
    enough = _REDSHIFTS[kpc_per_arcsec(_REDSHIFTS) >= wider * kpc_per_arcsec(target.redshift)]
    further = f", or this PSF from a redshift of {enough[0]:.3g}" if enough.size else ""
    if enough.size and enough[-1] < target.redshift:  # beyond 1.6, galaxies look larger again
        further += f" to {enough[-1]:.3g}"
    return f"{message} at a redshift of {target.redshift:g}{further}."


def _share_unseen(source: Source, grid: _Grid, first: NDArray[np.float64], step: float) -> NDArray[np.float64]:
    """The part of each new pixel that no noisy pixel of the source covers."""
    down, across = (
        np.diff(np.clip(((np.arange(side + 1) - 0.5 - start) * step + 0.5)[:, None] - np.arange(size), 0, 1), axis=0)
        for side, start, size in zip(grid.shape, first, source.light.shape, strict=True)
    )
    seen = np.outer(down.sum(1), across.sum(1)) if source.filled is None else down @ ~source.filled @ across.T
    return np.maximum(1 - seen / step**2, 0)
