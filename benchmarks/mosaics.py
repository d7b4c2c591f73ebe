"""Mosaics whose galaxies are known, for `--detect`."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks import efigi
from morphology import observing

_CELL_PIX, _STARS_PER_CELL, _STAR_MAGS = 200, 1, (15, 21)
R25_PIX = 42.5  # each template was scaled to this
_R25_LEVEL = 0.1 * efigi.PIXEL_SCALE_ARCSEC**2


def header(x_pix: float = 0, y_pix: float = 0) -> fits.Header:
    """For a tile in r whose first pixel is this one of the whole mosaic."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = ("RA---TAN", "DEC--TAN"), (150, 2), (1 - x_pix, 1 - y_pix)
    wcs.wcs.cdelt = np.array([-1, 1]) * efigi.PIXEL_SCALE_ARCSEC / 3600
    return wcs.to_header() + fits.Header({"FILTER": "r", "BUNIT": "nanomaggy"})


def write_repeated(path: Path, part: NDArray[np.float32], side_pix: int, corner_pix: tuple[int, int] = (0, 0)) -> None:
    """A square tile of this part over and over, written a strip at a time."""
    cards = fits.Header({"SIMPLE": True, "BITPIX": -32, "NAXIS": 2, "NAXIS1": side_pix, "NAXIS2": side_pix})
    strip = np.tile(part, math.ceil(side_pix / part.shape[1]))[:, :side_pix]
    with fits.StreamingHDU(path, cards + header(*corner_pix)) as stream:
        for top in range(0, side_pix, len(strip)):
            stream.write(strip[: side_pix - top])


@dataclass(frozen=True, slots=True)
class EfigiMosaic:
    pixels: NDArray[np.float32]
    centres: NDArray[np.float64]  # (x, y) of each galaxy
    shapes: NDArray[np.float64]  # the matrix of each one's R25 ellipse

    def radii(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each galaxy and place, the elliptical radius in units of R25."""
        offsets = places - self.centres[:, None]
        return np.sqrt(np.einsum("gpi,gij,gpj->gp", offsets, self.shapes, offsets))


def efigi_mosaic(names: list[str], condition: efigi.Condition, seed: int) -> EfigiMosaic:
    """The galaxies on a loose grid, with the neighbours that they came with, under stars that may fall anywhere."""
    rng, step = np.random.default_rng(seed), condition.binning
    columns, cell = math.ceil(math.sqrt(len(names))), _CELL_PIX // step
    light = np.zeros((math.ceil(len(names) / columns) * cell, columns * cell), np.float32)
    centres, shapes = [], []
    for index, name in enumerate(names):
        own = efigi.template(name)[1]
        own = own.reshape(side := len(own) // step, step, side, step).mean(axis=(1, 3))
        top, left = np.multiply(divmod(index, columns), cell) + rng.integers(0, cell - side, 2)
        light[top : top + side, left : left + side] = own
        centres.append(np.add((left, top), (side - 1) / 2))
        shapes.append(_isophote(efigi.template(name)[1]) * step**2)
    count = _STARS_PER_CELL * light.size // _CELL_PIX**2
    light.flat[rng.choice(light.size, count)] += 10 ** (0.4 * (efigi.ZEROPOINT_MAG - rng.uniform(*_STAR_MAGS, count)))
    seen = observing.convolved(light, efigi.moffat(1.3 / efigi.PIXEL_SCALE_ARCSEC), 0)
    pixels, _ = observing.exposed(seen, condition.sky_sigma, rng, efigi.SKY_LEVEL)
    return EfigiMosaic(pixels, np.array(centres), np.array(shapes))


def _isophote(template: NDArray[np.float32]) -> NDArray[np.float64]:
    """The ellipse of the light above 25 mag/arcsec2 that has a twin across the centre, as a neighbour's has not."""
    smooth = ndimage.gaussian_filter(template, 2)
    offsets = np.indices(smooth.shape)[::-1].reshape(2, -1) - (len(smooth) - 1) / 2
    patches, _ = ndimage.label(np.minimum(smooth, smooth[::-1, ::-1]) > _R25_LEVEL)
    own = patches[len(smooth) // 2, len(smooth) // 2]
    if not own:
        return np.eye(2) / R25_PIX**2
    return np.linalg.inv(4 * np.cov(offsets[:, patches.ravel() == own]) + np.eye(2))
