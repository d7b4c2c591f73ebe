"""Galaxies drawn isophote by isophote, so that their twist, disciness, radii and breaks are known exactly."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import signal, special

from benchmarks.efigi import moffat
from benchmarks.galaxies import (
    ELECTRONS_PER_UNIT,
    PIXEL_SCALE_ARCSEC,
    SEEING_ARCSEC,
    SKY_SIGMA,
    ZEROPOINT_MAG,
    nanomaggies,
)
from morphology.images import BandImage

_RADII_RE = np.geomspace(1e-4, 300, 3000)
_CORE_PIX, _CORE_PARTS = 4, 15


@dataclass(frozen=True, kw_only=True)
class Drawn:
    """Lengths are semi-major axes in arcseconds. Every isophote has the same axis ratio."""

    mag: float = 15.5
    size: float = 5.0  # Re of the Sersic law, before any break or bulge
    n: float = 1.0
    q: float = 0.6
    angle_deg: float = 30.0  # at ``size``
    twist_deg: float = 0.0  # for each doubling of the radius, from an eighth of ``size`` to eight times it
    disciness: float = 0.0
    bulge_share: float = 0.0  # of a bulge with n = 2 and a fifth of the size
    break_size: float = np.inf  # in units of ``size``
    steepening: float = 1.0  # the inner scale length over the outer
    arms: float = 0.0  # the amplitude of two

    def angle_at(self, sma):
        return self.angle_deg + self.twist_deg * np.clip(np.log2(sma / self.size), -3, 3)

    @cached_property
    def _curves(self):
        """At each of a ladder of radii: the light of a square arcsecond, and the light inside."""
        radii = _RADII_RE * self.size
        areas = np.pi * self.q * radii**2
        beyond = np.maximum(_RADII_RE - self.break_size, 0) * (self.steepening - 1)
        parts = [
            np.exp(-special.gammaincinv(2 * n, 0.5) * scaled ** (1 / n))
            for n, scaled in ((self.n, _RADII_RE + beyond), (2.0, 5 * _RADII_RE))
        ]
        shares = 1 - self.bulge_share, self.bulge_share
        light = sum(share * part / np.trapezoid(part, areas) for share, part in zip(shares, parts, strict=True))
        growth = np.append(0, np.cumsum(np.diff(areas) * (light[1:] + light[:-1]) / 2))
        return radii, np.log(nanomaggies(self.mag) * light + 1e-300), growth

    def mu_at(self, sma):
        radii, logs, _ = self._curves
        return ZEROPOINT_MAG - 2.5 / np.log(10) * np.interp(sma, radii, logs)

    @property
    def re_arcsec(self):
        radii, _, growth = self._curves
        return float(np.interp(0.5, growth, radii))

    @property
    def r25_arcsec(self):
        radii = self._curves[0]
        return float(np.interp(25.0, self.mu_at(radii), radii))

    @property
    def zones_twist_deg(self):
        """The twist between 0.25 to 0.5 and 0.7 to 1.2 Petrosian radii, which are evenly weighted in ln a."""
        return abs(self.twist_deg) * np.log2(np.sqrt(0.7 * 1.2 / (0.25 * 0.5)))

    def _light(self, place):
        """At these offsets in arcseconds, given as x + iy."""
        sma = np.abs(place) + 1e-9
        for _ in range(30 if self.twist_deg else 1):
            turned = place * np.exp(-1j * np.radians(self.angle_at(sma)))
            round_place = turned.real + 1j * turned.imag / self.q
            found = np.abs(round_place) / (1 + self.disciness * np.cos(4 * np.angle(round_place))) + 1e-9
            sma = np.sqrt(sma * found) if self.twist_deg else found
        arms = self.arms * np.clip(3 * sma / self.size - 1, 0, 1) * np.cos(2 * np.angle(round_place) - 6 * np.log(sma))
        return nanomaggies(self.mu_at(sma)) * (1 + arms)

    def pixels(self, side, scale=PIXEL_SCALE_ARCSEC, turn_deg=0.0, offset=0.2 - 0.3j):
        """With no seeing, on an odd number of pixels a side, whose axes are turned so far from the galaxy's frame."""
        steps, turn = np.arange(side) - side // 2, scale * np.exp(1j * np.radians(turn_deg))
        image = self._light((steps + 1j * steps[:, None] - offset) * turn)
        width, core = 2 * _CORE_PIX + 1, slice(side // 2 - _CORE_PIX, side // 2 + _CORE_PIX + 1)
        fine = (np.arange(width * _CORE_PARTS) + 0.5) / _CORE_PARTS - width / 2
        parts = self._light((fine + 1j * fine[:, None] - offset) * turn)
        image[core, core] = parts.reshape(width, _CORE_PARTS, width, _CORE_PARTS).mean(axis=(1, 3))
        return image * scale**2

    def observed(self, rng, *, seeing=SEEING_ARCSEC, depth=1.0, side=0, psf=None, **grid):
        """By default as SDSS's r band would show it, on 16 half-light radii and with an unknown sky."""
        scale = grid.get("scale", PIXEL_SCALE_ARCSEC)
        psf = moffat(seeing / scale) if psf is None else psf
        side = side or max(round(16 * self.size / scale), 96) | 1
        light = signal.fftconvolve(self.pixels(side, **grid), psf, mode="same")
        sigma = np.sqrt(SKY_SIGMA**2 + light.clip(0) / ELECTRONS_PER_UNIT) / depth
        image = light + SKY_SIGMA * rng.uniform(-2, 2) + sigma * rng.standard_normal(light.shape)
        return BandImage(
            image=image.astype(np.float32),
            psf=psf,
            sigma=sigma.astype(np.float32),
            pixel_scale_arcsec=scale,
            zeropoint_mag=ZEROPOINT_MAG,
        )


def random_galaxy(rng, mag, **fixed):
    """A Sersic galaxy of the size usual at this magnitude, within a factor of 1.4, at any angle."""
    size = 5.5 * 10 ** (-0.16 * (mag - 15.5)) * 1.4 ** rng.uniform(-1, 1)
    drawn = Drawn(mag=mag, size=size, n=rng.uniform(0.8, 4), q=rng.uniform(0.3, 0.9), angle_deg=rng.uniform(0, 180))
    return replace(drawn, **fixed)
