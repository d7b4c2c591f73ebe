"""A calibrated frame: its pixels, its sky level, and where a position falls on it."""

from dataclasses import dataclass
from math import atan2, cos, degrees, hypot, radians, sin
from typing import Any

import numpy as np
from astropy.wcs import WCS
from numpy.typing import NDArray

from ingest.cutting import Placement, place_pixel
from ingest.fetching.downloads import CorruptFileError
from ingest.sdss.survey import FRAME_SHAPE, Field
from ingest.sdss.unpacking import read_units, strictly

ASTROMETRIC_COLOURS = {"u": "ug", "g": "gr", "r": "ri", "i": "ri", "z": "ri"}
"""The colour by which each band's astrometry corrects for refraction."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Frame:
    image: NDArray[np.float32]  # nanomaggies, sky removed
    nanomaggies_per_count: NDArray[np.float32]  # by column
    sky_counts: NDArray[np.float32]  # on a coarse grid
    sky_x: NDArray[np.float32]  # each column's place on that grid
    sky_y: NDArray[np.float32]
    astrometry: dict[str, Any]
    wcs: WCS

    def locate(self, ra_deg: float, dec_deg: float, colour_mag: float = 0) -> Placement:
        """Place a position by the survey's full solution; the header's WCS omits up to 0.4 pixel of distortion."""
        fit = self.astrometry
        along, dec, tilt = radians(ra_deg - fit["node"]), radians(dec_deg), radians(fit["incl"])
        x, y, z = cos(along) * cos(dec), sin(along) * cos(dec), sin(dec)
        y, z = y * cos(tilt) + z * sin(tilt), z * cos(tilt) - y * sin(tilt)
        mu = (fit["node"] + degrees(atan2(y, x)) - fit["a"] + 180) % 360 - 180  # along the scan's great circle
        nu = degrees(atan2(z, hypot(x, y))) - fit["d"]

        def refraction(axis: str) -> float:
            return fit[f"cs{axis}"] * colour_mag if colour_mag < fit["ricut"] else fit[f"cc{axis}"]

        def distortion(axis: str, column: float) -> float:
            return sum(fit[f"d{axis}{power}"] * column**power for power in range(4))

        determinant = fit["b"] * fit["f"] - fit["c"] * fit["e"]
        row = (fit["f"] * mu - fit["c"] * nu) / determinant - refraction("row")
        column = (fit["b"] * nu - fit["e"] * mu) / determinant - refraction("col")
        column -= distortion("col", column)
        row -= distortion("row", column)
        return place_pixel(self.wcs, column - 0.5, row - 0.5)  # the survey centres pixels on halves

    def sky(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """The sky that was taken from a box, in counts."""
        return _between_rows(_between_rows(self.sky_counts, self.sky_y[rows]).T, self.sky_x[columns]).T


def read_frame(content: bytes, field: Field, band: str) -> Frame:
    with strictly():
        pixels, calibration, sky_unit, solution = read_units(content, 4)
        (sky,), (fit,) = sky_unit.table(), solution.table()
        if (fit["run"], fit["camcol"], fit["field"], fit["filter"].decode()) != (*field, band):
            raise CorruptFileError("it is the frame of another field or band")
        sky_width = int(sky_unit.header["TDIM1"].strip("( )").split(",")[0])
        return Frame(
            image=pixels.image().reshape(FRAME_SHAPE),
            nanomaggies_per_count=calibration.image().astype(np.float32),
            sky_counts=sky["allsky"].reshape(-1, sky_width).astype(np.float32),
            sky_x=sky["xinterp"].astype(np.float32),
            sky_y=sky["yinterp"].astype(np.float32),
            astrometry={name: fit[name].tolist() for name in fit.dtype.names},
            wcs=_tangent_plane(pixels.header),
        )


def _tangent_plane(header: dict[str, Any]) -> WCS:
    # Built from the numbers, since astropy warns about the survey's dates and old keywords when given the header.
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.radesys = ["RA---TAN", "DEC--TAN"], "ICRS"
    wcs.wcs.crpix, wcs.wcs.crval = [header["CRPIX1"], header["CRPIX2"]], [header["CRVAL1"], header["CRVAL2"]]
    wcs.wcs.cd = [[header["CD1_1"], header["CD1_2"]], [header["CD2_1"], header["CD2_2"]]]
    return wcs


def _between_rows(grid: NDArray[np.float32], places: NDArray[np.float32]) -> NDArray[np.float32]:
    """Linear interpolation between a grid's rows, held constant past the first and last."""
    places = np.minimum(np.maximum(places, 0), len(grid) - 1)
    below = np.minimum(places.astype(int), len(grid) - 2)
    share = (places - below).astype(np.float32)[:, None]
    return grid[below] * (1 - share) + grid[below + 1] * share
