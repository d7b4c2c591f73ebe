"""Drawn galaxies with no arms, knots or dust, and with the cusps and halos that EFIGI's pictures lack."""

import numpy as np
from numpy.typing import NDArray

from training.copies import log_uniform, rebinned

_SIDE, _FINE = 176, 3
_SINGLE_SHARE = 0.75  # the rest have a bulge and a disc


def featureless_galaxy(rng: np.random.Generator) -> NDArray[np.float32]:
    """A Sersic profile, or a bulge and a disc, as a cube. Half of them are as untidy as real dwarfs' images."""
    angle, q, re_pix = rng.uniform(0, np.pi), rng.uniform(0.15, 1.0) ** 0.7, rng.uniform(11, 20)
    y, x = (np.indices((_SIDE * _FINE,) * 2, np.float32) - np.float32(_SIDE * _FINE / 2 - 0.5)) / _FINE
    along, across = x * float(np.cos(angle)) + y * float(np.sin(angle)), y * float(np.cos(angle)) - x * float(np.sin(angle))

    def sersic(n: float, re_pix: float, q: float) -> NDArray[np.float32]:
        light = np.exp(-(2 * n - 1 / 3) * (np.hypot(along, across / q) / re_pix) ** (1 / n))
        return light / light.sum()

    if rng.random() < _SINGLE_SHARE:
        n = log_uniform(rng, 0.45, 7.0)
        light = sersic(n, re_pix, max(q, min(0.1 * n, 0.4)))
    else:
        share = rng.uniform(0.03, 0.7)
        bulge = sersic(rng.uniform(1, 4), rng.uniform(0.1, 0.35) * re_pix, max(q, 0.6))
        light = share * bulge + (1 - share) * sersic(1.0, re_pix, q)
    light = rebinned(light, _FINE, _FINE) * _FINE**2
    if rng.random() < 0.5:
        _add_points(light, rng)
    return np.broadcast_to(light * np.float32(log_uniform(rng, 80, 1500)), (3, _SIDE, _SIDE))


def _add_points(light: NDArray[np.float32], rng: np.random.Generator) -> None:
    """To a galaxy of unit flux: the stars and distant galaxies of any field, and for half of them a nucleus."""
    rows, columns = rng.integers(_SIDE, size=(2, rng.integers(10, 80)))
    light[rows, columns] += np.minimum(4e-4 / rng.random(rows.size), 0.05)
    if rng.random() < 0.5:
        light[_SIDE // 2, _SIDE // 2] += log_uniform(rng, 0.002, 0.03)
