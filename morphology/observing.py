"""The steps that turn light into an image: other pixels, a PSF, and noise."""

from math import ceil, inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft


def rebinned(light: NDArray[Any], step_y: float, step_x: float) -> NDArray[np.float32]:
    """The mean of the light in pixels of another size, which need not be whole, about the same middle."""

    def shares(size: int, step: float) -> NDArray[np.float32]:
        count = ceil(size / step)
        edges = size / 2 + (np.arange(count + 1) - count / 2) * step
        return (np.diff(np.clip(edges[:, None] - np.arange(size), 0, 1), axis=0) / step).astype(np.float32)

    return shares(light.shape[0], step_y) @ light @ shares(light.shape[1], step_x).T


def convolved(light: NDArray[Any], psf: NDArray[Any], pad_pix: int = 0) -> NDArray[Any]:
    """The light, with this much empty sky on each side, seen through a centred PSF. It keeps its precision."""
    light = np.pad(light, pad_pix)
    grid = [fft.next_fast_len(side + reach - 1, real=True) for side, reach in zip(light.shape, psf.shape, strict=True)]
    whole = fft.irfft2(fft.rfft2(light, grid) * fft.rfft2(psf.astype(light.dtype), grid), grid)
    top, left = ((side - 1) // 2 for side in psf.shape)
    return whole[top : top + light.shape[0], left : left + light.shape[1]].copy()


def noise_of(light: NDArray[Any], sky_sigma: Any, doubling_light: ArrayLike = inf) -> NDArray[np.float32]:
    """The noise of pixels that hold this light. ``doubling_light`` is the gain times the sky's variance."""
    return (sky_sigma * np.sqrt(1 + np.maximum(light, 0) / doubling_light)).astype(np.float32)


def exposed(
    light: NDArray[Any], sky_sigma: Any, rng: np.random.Generator, doubling_light: ArrayLike = inf
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """An image of noiseless light, and the noise of each of its pixels."""
    sigma = noise_of(light, sky_sigma, doubling_light)
    return light + sigma * rng.standard_normal(light.shape, np.float32), sigma
