"""Drawn galaxies with no arms, knots or dust. Some have the cusps and halos that EFIGI's pictures lack."""

from dataclasses import dataclass
from math import cos, pi, sin
from typing import Self

import numpy as np
from numpy.typing import NDArray

from training.copies import log_uniform, rebinned

_SIDE, _FINE = 176, 3
_TEMPLATE_SIDE, _TEMPLATE_NOISE = 128, 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class Featureless:
    """A Sersic profile, which may hold a bulge."""

    n: float
    re_pix: float
    q: float
    bulge_share: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        re_pix, q = rng.uniform(11, 22), rng.uniform(0.06, 1.0) ** 0.7
        if rng.random() < 0.15:
            return cls(n=1.0, re_pix=re_pix, q=q, bulge_share=rng.uniform(0.03, 0.7))
        n = log_uniform(rng, 0.45, 7.0)
        return cls(n=n, re_pix=re_pix, q=max(q, min(0.1 * n, 0.3)), bulge_share=0.0)

    @property
    def is_dwarf(self) -> bool:
        """Whether it has the shape of a dwarf spheroidal: a shallow profile, no bulge, and no thin disc."""
        return self.n < 2.0 and self.bulge_share < 0.1 and self.q > 0.3

    def cube(self, rng: np.random.Generator) -> NDArray[np.float32]:
        """The same in g, r and i. Half are perfect, and half as untidy as the images of real galaxies."""
        angle, is_untidy = rng.uniform(0, pi), rng.random() < 0.5
        y, x = (np.indices((_SIDE * _FINE,) * 2, np.float32) - np.float32(_SIDE * _FINE / 2 - 0.5)) / _FINE
        along, across = x * cos(angle) + y * sin(angle), y * cos(angle) - x * sin(angle)
        if is_untidy:  # the isophotes twist, flatten and shift a little with radius
            outward = np.tanh(np.hypot(x, y) / (2 * self.re_pix))
            twist, flattening, *shifts = rng.normal(0.0, (0.12, 0.1, 0.04 * self.re_pix, 0.04 * self.re_pix)).tolist()
            along, across = (
                along + outward * (shifts[0] + twist * self.q * across),
                across + outward * (self.q * (shifts[1] - twist * along) + flattening * across),
            )

        def sersic(n: float, re_pix: float, q: float) -> NDArray[np.float32]:
            light = np.exp(-(2 * n - 1 / 3) * (np.hypot(along, across / q) / re_pix) ** (1 / n))
            return light / light.sum()

        light = (1 - self.bulge_share) * sersic(self.n, self.re_pix, self.q)
        if self.bulge_share:
            light += self.bulge_share * sersic(rng.uniform(1, 4), rng.uniform(0.1, 0.35) * self.re_pix, max(self.q, 0.6))
        flux = log_uniform(rng, 50, 1500)
        light = rebinned(light, _FINE, _FINE) * np.float32(_FINE**2 * flux)
        if is_untidy:
            _add_points(light, flux, rng)
            if rng.random() < 0.6:
                light = _as_a_template(light, rng)
        return np.broadcast_to(light, (3, *light.shape))


def _add_points(light: NDArray[np.float32], flux: float, rng: np.random.Generator) -> None:
    """The stars and distant galaxies of any field, and for half of the galaxies a nucleus."""
    rows, columns = rng.integers(_SIDE, size=(2, rng.integers(10, 80)))
    light[rows, columns] += np.minimum(0.1 / rng.random(rows.size), 0.05 * flux)
    if rng.random() < 0.5:
        light[_SIDE // 2 - 1 : _SIDE // 2 + 1, _SIDE // 2 - 1 : _SIDE // 2 + 1] += flux * log_uniform(rng, 0.002, 0.03) / 4


def _as_a_template(light: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """With the frame and the noise of EFIGI's pictures, lest those be what tells a real galaxy from a drawn one."""
    cut = (_SIDE - _TEMPLATE_SIDE) // 2
    light = light[cut:-cut, cut:-cut]
    noise = rng.uniform(0.7, 2.0) * _TEMPLATE_NOISE * rng.standard_normal(light.shape, np.float32)
    return light - np.median(light[:8, :8]) + noise
