"""Random structure that is not the galaxy's, so that the model learns to look past it, or to say that it cannot.

No real fault is imitated. One random field, bent in a few ways, gives clouds, waves, streaks, steps, arcs and spots.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import median_abs_deviation

from morphology.images import BandImage
from training.copies import log_uniform

_WAVES = 10


def cluttered(band: BandImage, rng: np.random.Generator) -> BandImage:
    """The band with a random pattern added to it, or less often with its light scaled by one."""
    image = band.image
    pattern = _pattern(image.shape, rng)
    if rng.random() < 0.12:
        return replace(band, image=image * (1 - rng.uniform(0.2, 1.0) * np.abs(pattern).clip(max=1)))
    noise = median_abs_deviation(np.diff(image[::4]), axis=None, scale="normal", nan_policy="omit") / 2**0.5
    # The less of the frame it covers, the brighter a fault can be before anyone throws the image out.
    height = noise * log_uniform(rng, 0.4, 3.0) / np.sqrt(np.mean(pattern**2) + 1e-3)
    return replace(band, image=image + np.float32(height * rng.choice([-1, 1], p=[0.15, 0.85])) * pattern)


def _pattern(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float32]:
    """Of a height near 1."""
    side, form = max(shape), rng.choice(["cloud", "ripple", "patch", "ridge", "spots"], p=[0.15, 0.25, 0.15, 0.3, 0.15])
    if form == "cloud":
        return _field(shape, side * log_uniform(rng, 0.4, 4.0), rng)
    if form == "ripple":
        return _field(shape, side * log_uniform(rng, 0.04, 0.5), rng)
    if form == "spots":
        field = _field(shape, side * log_uniform(rng, 0.06, 0.4), rng)
        return np.maximum(field / np.abs(field).max(), 0) ** 8
    field = _field(shape, side * log_uniform(rng, 0.7, 5.0), rng)
    # The distance from a contour that passes through the middle half of the frame.
    field -= field[tuple(rng.integers(size // 4, 3 * size // 4) for size in shape)]
    distance_pix = field / (np.hypot(*np.gradient(field)) + 1e-6)
    if form == "patch":
        return (distance_pix > 0).astype(np.float32)
    ridge = np.exp(-((distance_pix / log_uniform(rng, 0.6, 0.06 * side)).clip(-5, 5) ** 2))
    return ridge * (_field(shape, side, rng) > rng.uniform(-2, 0.5))


def _field(shape: tuple[int, ...], wavelength_pix: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """A sum of plane waves, of unit variance. They may agree in direction, in length, in both or in neither."""
    heading = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)], p=[0.2, 0.2, 0.6])
    angles = rng.normal(heading, log_uniform(rng, 0.02, 6.0), _WAVES)
    numbers = 2 * np.pi / wavelength_pix * np.exp(rng.normal(0.0, rng.uniform(0.0, 0.6), _WAVES))
    down = np.exp(1j * (np.outer(np.arange(shape[0]), numbers * np.sin(angles)) + rng.uniform(0, 2 * np.pi, _WAVES)))
    across = np.exp(1j * np.outer(numbers * np.cos(angles), np.arange(shape[1])))
    return ((down @ across).real * (2 / _WAVES) ** 0.5).astype(np.float32)
