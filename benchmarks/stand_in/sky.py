"""The sky that the Legacy stand-in serves: the survey's bricks, with noise, one real galaxy and any number put there.

Real: the layout of the bricks, and 256 pixels a side round REAL_GALAXY with their weights and PSFs, from DR9.
Made up: every other pixel and PSF, and the footprint, which here follows Galactic latitude.
"""

import math
import zlib
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from astropy.io import fits
from scipy import ndimage, signal

from benchmarks import efigi
from benchmarks.shared_data import DATA

REAL_GALAXY = (59.1067, -30.4848)
REAL_SUBIMAGE, REAL_PSFS = (DATA / "surveys/legacy" / f"{kind}_59.1067_-30.4848.fits" for kind in ("cutout", "copsf"))

PIXEL_ARCSEC, BASS_PIXEL_ARCSEC, BRICK_PIX = 0.262, 0.454, 3600
SEEING_ARCSEC = 1.3
SKY_SIGMAS = {"g": 0.002, "r": 0.003, "i": 0.005, "z": 0.008}  # nanomaggies
_NOISE_PIX = 1024


class Galaxy(NamedTuple):
    ra: float
    dec: float
    reach_arcsec: float
    light: Callable  # nanomaggies per square arcsec as observed, given the band and the arcsec east and north


class Brick(NamedTuple):
    ra: float
    dec: float

    @property
    def name(self):
        return f"{int(self.ra * 10):04d}{'m' if self.dec < 0 else 'p'}{int(abs(self.dec) * 10):03d}"

    def pixel(self, ra, dec):
        """The 0-based (x, y) on its tangent plane."""
        turn, dec, own = math.radians(ra - self.ra), math.radians(dec), math.radians(self.dec)
        depth = math.sin(dec) * math.sin(own) + math.cos(dec) * math.cos(own) * math.cos(turn)
        east = math.cos(dec) * math.sin(turn)
        north = math.sin(dec) * math.cos(own) - math.cos(dec) * math.sin(own) * math.cos(turn)
        return (BRICK_PIX - 1) / 2 + np.degrees([-east, north]) / depth * 3600 / PIXEL_ARCSEC


def bricks_near(ra, dec):
    """The brick that holds a position, and those round it. Rows are a quarter of a degree, with an even number each."""
    for row in range(round(dec * 4) - 1, round(dec * 4) + 2):
        count = 2 * math.ceil(720 * math.cos(math.radians(max(abs(row / 4) - 0.125, 0))))
        own = math.floor(ra / 360 * count)
        yield from (Brick((column % count + 0.5) * 360 / count, row / 4) for column in (own - 1, own, own + 1))


def pixels(brick, band, rows, columns, galaxies):
    """The image and inverse variance of a box of a brick. A pixel is the same in every box that holds it."""
    y, x = np.ogrid[rows, columns]
    shift = zlib.crc32(f"{brick.name}{band}".encode())
    image = SKY_SIGMAS[band] * _noise()[(y + shift) % _NOISE_PIX, (x + (shift >> 10)) % _NOISE_PIX]
    weight = np.full(image.shape, SKY_SIGMAS[band] ** -2, np.float32)
    for galaxy in galaxies:
        if abs(galaxy.dec - brick.dec) < 0.5 and math.cos(math.radians(galaxy.ra - brick.ra)) > 0.99:
            x0, y0 = brick.pixel(galaxy.ra, galaxy.dec)
            east, north = (x0 - x[0]) * PIXEL_ARCSEC, (y[:, 0] - y0) * PIXEL_ARCSEC
            across, up = abs(east) < galaxy.reach_arcsec, abs(north) < galaxy.reach_arcsec
            if across.any() and up.any():
                image[np.ix_(up, across)] += PIXEL_ARCSEC**2 * galaxy.light(band, *np.meshgrid(east[across], north[up]))
    for header, real in _real_planes():
        if (header["BRICK"], header["BAND"]) == (brick.name, band):
            own_y, own_x = y[:, 0] - header["BRICK_Y0"], x[0] - header["BRICK_X0"]
            up, across = (own_y >= 0) & (own_y < real.shape[0]), (own_x >= 0) & (own_x < real.shape[1])
            plane = image if header["IMAGETYP"] == "image" else weight
            plane[np.ix_(up, across)] = real[np.ix_(own_y[up], own_x[across])]
    return image, weight


def psf(band, is_north):
    """On its camera's pixels, as the viewer gives it."""
    half, scale = (15, BASS_PIXEL_ARCSEC) if is_north and band in "gr" else (31, PIXEL_ARCSEC)
    y, x = np.ogrid[-half : half + 1, -half : half + 1]
    profile = (1 + 4 * (2 ** (1 / 3) - 1) * (x**2 + y**2) * (scale / SEEING_ARCSEC) ** 2) ** -3.0
    return (profile / profile.sum()).astype(np.float32)


def gaussian(ra, dec, sigma_arcsec=2.0, flux=300.0):
    """A round source of this observed width, and this many nanomaggies in each band."""

    def light(_, east, north):
        return flux / (2 * np.pi * sigma_arcsec**2) * np.exp(-0.5 * (east**2 + north**2) / sigma_arcsec**2)

    return Galaxy(ra, dec, 6 * sigma_arcsec, light)


def efigi_galaxy(ra, dec, name):
    """One of EFIGI's templates in the stand-in's seeing. Its i band serves for z too."""

    def light(band, east, north):
        seen = _seen(name, "gri".index(band.replace("z", "i")))
        places = np.array([north, -east]) / efigi.PIXEL_SCALE_ARCSEC + (len(seen) - 1) / 2
        return ndimage.map_coordinates(seen, places, order=2, prefilter=False) / efigi.PIXEL_SCALE_ARCSEC**2

    return Galaxy(ra, dec, (efigi.template(name).shape[1] / 2 + 16) * efigi.PIXEL_SCALE_ARCSEC, light)


@lru_cache(maxsize=32)
def _seen(name, layer):
    blurred = signal.fftconvolve(efigi.template(name)[layer], efigi.moffat(SEEING_ARCSEC / efigi.PIXEL_SCALE_ARCSEC))
    return ndimage.spline_filter(blurred, order=2)


@cache
def _noise():
    return np.random.default_rng(0).standard_normal((_NOISE_PIX, _NOISE_PIX), np.float32)


@cache
def _real_planes():
    with fits.open(REAL_SUBIMAGE, memmap=False) as hdus:
        return [(dict(hdu.header), hdu.data) for hdu in hdus[1:]]
