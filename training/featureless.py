"""Drawn galaxies with no arms, knots or dust. Some have the cusps and halos that EFIGI's pictures lack."""

from dataclasses import dataclass
from math import cos, pi, sin
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from morphology.observing import rebinned
from training.copies import Original, log_uniform

_SIDE, _FINE = 176, 3
_TEMPLATE_SIDE, _TEMPLATE_NOISE = 128, 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class Featureless:
    """A Sersic profile, which may hold a bulge."""

    n: float
    re_pix: float
    q: float
    bulge_share: float = 0.0
    is_untidy: bool = False  # as real dwarfs are: of two parts, not quite elliptical, and among stars

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        re_pix, q, kind = rng.uniform(11, 24), rng.uniform(0.08, 1.0) ** 0.8, rng.random()
        if kind < 0.45:
            return cls(n=log_uniform(rng, 0.55, 1.8), re_pix=re_pix, q=max(q, rng.uniform(0.3, 0.6)), is_untidy=True)
        if kind < 0.52:
            return cls(n=1.0, re_pix=re_pix, q=q, bulge_share=rng.uniform(0.03, 0.7))
        n = log_uniform(rng, 0.4, 7.0)
        return cls(n=n, re_pix=re_pix, q=max(q, min(0.1 * n, 0.3)))

    @property
    def is_dwarf(self) -> bool:
        """Whether it has the shape of a dwarf spheroidal: a shallow profile, no bulge, and no thin disc."""
        return self.n < 2.0 and self.bulge_share < 0.1 and self.q > 0.22

    def cube(self, rng: np.random.Generator) -> NDArray[np.float32]:
        """The same in g, r and i."""
        angle, flux = rng.uniform(0, pi), log_uniform(rng, 80, 1500)
        if self.is_untidy:
            light = _untidy(self, angle, flux, rng)
        else:
            light = flux * (1 - self.bulge_share) * _sersic(self.n, self.re_pix, self.q, angle)
        if self.bulge_share:
            bulge = _sersic(rng.uniform(1, 4), rng.uniform(0.1, 0.35) * self.re_pix, max(self.q, 0.6), angle)
            light += flux * self.bulge_share * bulge
        return np.broadcast_to(light, (3, *light.shape))


def _sersic(
    n: float,
    re_pix: float,
    q: float,
    angle: float,
    power: float = 2.0,
    shift: tuple[float, ...] = (0, 0),
    fine: int = _FINE,
) -> NDArray[np.float32]:
    """Of unit flux. A ``power`` above 2 makes it boxy, and one below discy."""
    offsets = (np.arange(_SIDE * fine, dtype=np.float32) - (_SIDE * fine / 2 - 0.5)) / fine
    x, y = offsets - shift[0], offsets[:, None] - shift[1]
    along, across = np.abs(x * cos(angle) + y * sin(angle)), np.abs(y * cos(angle) - x * sin(angle)) / q
    light = np.exp(-(2 * n - 1 / 3) * ((along**power + across**power) / re_pix**power) ** (1 / (n * power)))
    light = rebinned(light, fine, fine)
    return light / light.sum()


def _untidy(galaxy: Featureless, angle: float, flux: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """An inner and an outer part, which differ in shape, direction and centre, and for half a nucleus."""
    light, middle, inner = np.zeros((_SIDE, _SIDE), np.float32), _SIDE // 2, rng.uniform(0.0, 0.45)
    for share, size in ((inner, rng.uniform(0.3, 0.8)), (1 - inner, 1.15)):
        re_pix, q = size * galaxy.re_pix, min(galaxy.q * float(np.exp(rng.normal(0.0, 0.18))), 1.0)
        shift = tuple(rng.normal(0.0, 0.03 * re_pix, 2).tolist())
        turned = angle + rng.normal(0.0, 0.2 * galaxy.q)
        light += flux * share * _sersic(min(galaxy.n, 1.5), re_pix, q, turned, rng.normal(2.0, 0.15), shift, 1)
    mottling = gaussian_filter(rng.standard_normal(light.shape, np.float32), log_uniform(rng, 1.5, 10.0))
    light *= 1 + mottling * (rng.uniform(0.0, 0.035) / mottling.std())
    if rng.random() < 0.5:
        light[middle - 1 : middle + 1, middle - 1 : middle + 1] += flux * log_uniform(rng, 0.002, 0.03) / 4
    for blur_pix in (0.7, 1.8):  # the stars and the distant galaxies of any field
        points, count = np.zeros_like(light), rng.integers(5, 50)
        points[*rng.integers(_SIDE, size=(2, count))] = np.minimum(0.12 * rng.random(count) ** -1.5, 0.3 * flux)
        light += gaussian_filter(points, blur_pix)
    if rng.random() < 0.3:
        return light
    # The frame and the noise of EFIGI's pictures, lest those be what tells a real galaxy from a drawn one.
    cut = (_SIDE - _TEMPLATE_SIDE) // 2
    light = light[cut:-cut, cut:-cut]
    noise = rng.uniform(0.5, 2.0) * _TEMPLATE_NOISE * rng.standard_normal(light.shape, np.float32)
    return light - np.median(light[:8, :8]) + noise


def knotted(cube: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """A drawn dwarf with star-forming clumps, which is an irregular and no more real than it was."""
    own = np.maximum(gaussian_filter(np.minimum(cube[1], cube[1][::-1, ::-1]), 2.0), 0).astype(np.float64)
    chance = np.where(own > 0.03 * own.max(), own**0.7, 0).ravel()
    light = cube[1].copy()
    for blur_pix in (log_uniform(rng, 0.7, 1.5), log_uniform(rng, 1.5, 5.0)):
        knots, count = np.zeros(own.size, np.float32), rng.integers(3, 25)
        knots[rng.choice(own.size, count, p=chance / chance.sum())] = rng.lognormal(0.0, 0.7, count)
        share = blur_pix * log_uniform(rng, 0.02, 0.1)
        light += gaussian_filter(knots.reshape(own.shape), blur_pix) * np.float32(share * own.sum() / knots.sum())
    return np.broadcast_to(light, cube.shape)


def flattened(original: Original, rng: np.random.Generator) -> NDArray[np.float32]:
    """A real spheroid with its bright middle pressed down, which leaves a dwarf's profile on real isophotes."""
    light = gaussian_filter(original.cube[1], 1.0)
    own = np.maximum(np.minimum(light, light[::-1, ::-1]), 1e-6)  # a star has no twin on the other side
    over_knee = own / np.float32(original.brightness * log_uniform(rng, 0.3, 1.5))
    return original.cube * (1 + over_knee) ** -rng.uniform(0.45, 0.7) * np.float32(log_uniform(rng, 0.4, 1.5))
