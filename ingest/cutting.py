"""Finding a point of the sky on a frame, and cutting a stamp round it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from astropy.wcs import WCS

ARCSEC_PER_RADIAN = 180 * 3600 / math.pi


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Placement:
    """Where a point of the sky falls on an image; the fields are those of ``BandImage``."""

    x_pix: float
    y_pix: float
    to_sky: NDArray[np.float64]

    @property
    def pixel_scale_arcsec(self) -> float:
        """The side of a square with one pixel's area."""
        (a, b), (c, d) = self.to_sky
        return math.sqrt(abs(a * d - b * c))

    @property
    def pixel(self) -> tuple[int, int]:
        """The row and column of the pixel that the point lies in."""
        return math.floor(self.y_pix + 0.5), math.floor(self.x_pix + 0.5)

    def is_on(self, shape: tuple[int, ...]) -> bool:
        """Whether the point lies on an image of this (height, width)."""
        return -0.5 <= self.x_pix < shape[1] - 0.5 and -0.5 <= self.y_pix < shape[0] - 0.5


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Stamp:
    """A box of a frame, and the point it was cut round, in the box's own pixels."""

    rows: slice
    columns: slice
    placement: Placement

    def cut(self, frame: Any) -> NDArray[Any]:
        """A copy of the box from an array, or from anything sliced like one."""
        return np.array(frame[self.rows, self.columns])

    def cut_from_other_grid(self, wcs: WCS, other: Any, other_wcs: WCS) -> NDArray[Any]:
        """For each pixel of the box, on a frame with this ``wcs``, the nearest of another frame, or 0 off that."""
        rows, columns = np.mgrid[self.rows, self.columns]
        return nearest_pixels(other, other_wcs, wcs.pixel_to_world(columns, rows), 0.0)


def nearest_pixels(frame: Any, wcs: WCS, places: Any, beyond: float) -> NDArray[Any]:
    """The frame's value at each of a SkyCoord's places, or ``beyond`` where that is off it."""
    x, y = np.rint(wcs.world_to_pixel(places))
    is_on = (x >= 0) & (x < frame.shape[1]) & (y >= 0) & (y < frame.shape[0])
    values = np.full(x.shape, beyond)
    if is_on.any():
        x, y = x[is_on].astype(np.intp), y[is_on].astype(np.intp)
        values[is_on] = frame[y.min() : y.max() + 1, x.min() : x.max() + 1][y - y.min(), x - x.min()]
    return values


def sky_position(wcs: WCS, x_pix: Any, y_pix: Any) -> tuple[Any, Any]:
    """The ICRS (ra, dec) in degrees of pixels, whatever frame and axis order the WCS has."""
    if _is_icrs(wcs):
        world = wcs.all_pix2world(x_pix, y_pix, 0)
        return world[wcs.wcs.lng], world[wcs.wcs.lat]
    icrs = wcs.pixel_to_world(x_pix, y_pix).icrs
    return icrs.ra.deg, icrs.dec.deg


def pixel_position(wcs: WCS, ra_deg: Any, dec_deg: Any, *, quiet: bool = False) -> tuple[Any, Any]:
    """The (x, y) of ICRS positions. Unless ``quiet``, this raises where a distortion cannot be undone."""
    if _is_icrs(wcs):
        world = (ra_deg, dec_deg) if wcs.wcs.lng == 0 else (dec_deg, ra_deg)
        return wcs.all_world2pix(*world, 0, quiet=quiet)
    from astropy.coordinates import SkyCoord

    return wcs.world_to_pixel(SkyCoord(ra_deg, dec_deg, unit="deg"))


def locate(wcs: WCS, ra_deg: float, dec_deg: float) -> Placement:
    """Place an ICRS position with a two-axis WCS. The pixel is NaN where the projection does not reach."""
    return place_pixel(wcs, *map(float, pixel_position(wcs, ra_deg, dec_deg)))


def place_pixel(wcs: WCS, x_pix: float, y_pix: float) -> Placement:
    """The placement of a pixel, from central differences on the plane tangent to the sky there."""
    xs, ys = x_pix + np.array([0, 0.5, -0.5, 0, 0]), y_pix + np.array([0, 0, 0, 0.5, -0.5])
    ra, dec = np.radians(sky_position(wcs, xs, ys))
    east = np.cos(dec) * np.sin(ra - ra[0])
    north = np.sin(dec) * np.cos(dec[0]) - np.cos(dec) * np.sin(dec[0]) * np.cos(ra - ra[0])
    offsets = ARCSEC_PER_RADIAN * np.array([east, north])
    return Placement(x_pix=x_pix, y_pix=y_pix, to_sky=offsets[:, [1, 3]] - offsets[:, [2, 4]])


def stamp_around(shape: tuple[int, ...], placement: Placement, half_width_pix: int) -> Stamp:
    """The square of side ``2 * half_width_pix + 1`` round the placement's pixel, less what lies off the frame."""
    height, width = shape
    if not placement.is_on(shape):
        where = f"pixel ({placement.x_pix:.1f}, {placement.y_pix:.1f})"
        if not math.isfinite(placement.x_pix + placement.y_pix):
            where = "the far side of the sky"
        raise InvalidInputError(f"The position falls at {where}, off the {width} x {height} image.")
    row, column = placement.pixel
    columns = slice(max(column - half_width_pix, 0), min(column + half_width_pix + 1, width))
    rows = slice(max(row - half_width_pix, 0), min(row + half_width_pix + 1, height))
    return Stamp(
        rows=rows,
        columns=columns,
        placement=replace(placement, x_pix=placement.x_pix - columns.start, y_pix=placement.y_pix - rows.start),
    )


def _is_icrs(wcs: WCS) -> bool:
    # FK5 at J2000 is within 0.03 arcsec of the ICRS, and skipping the conversion saves milliseconds a galaxy.
    wcs.wcs.set()
    system = wcs.wcs.radesys
    return wcs.wcs.lngtyp == "RA" and (system == "ICRS" or (system == "FK5" and wcs.wcs.equinox == 2000))
