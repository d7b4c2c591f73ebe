"""Bringing images onto the square pixels that every measurement assumes, and PSFs onto their image's pixels."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import scipy  # which loads its parts on first use: most images need none of them
from numpy.typing import NDArray

from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX, BandImage

_SQUARE_WITHIN = 0.005  # of the ratio of a pixel's sides; an axis ratio is never measured better
_MOST_OBLONG = 5.0
_SPLINE_ORDER = 5  # a cubic would widen a well-sampled PSF measurably, and lower the noise more


def on_square_pixels(band: BandImage) -> BandImage:
    """The band itself, or where ``to_sky`` says that its pixels are oblong or skewed, a copy on squares of their area.

    The new axes are as near the old as they can be, and flux is conserved.
    """
    if band.to_sky is None:
        return band
    (a, b), (c, d) = band.to_sky.tolist()
    # The sum and difference of the singular values, in either order.
    turning, mirroring = math.hypot(a + d, b - c), math.hypot(a - d, b + c)
    oblong = (turning + mirroring) / abs(turning - mirroring)
    if oblong < 1 + _SQUARE_WITHIN:
        return band
    _, sides, axes = np.linalg.svd(band.to_sky)
    to_old = axes.T @ np.diag(math.sqrt(sides.prod()) / sides) @ axes  # (dx, dy) on the new grid to the old
    grid = _Grid(band.image.shape, to_old)
    if oblong > _MOST_OBLONG or max(grid.shape) > MAX_SIDE_PIX:
        raise InvalidInputError(
            f"The {band.band} image's pixels are {oblong:.3g} times as long as wide, and on square ones it would be "
            f"{grid.shape[1]} x {grid.shape[0]}. The limits are {_MOST_OBLONG:g} times and {MAX_SIDE_PIX} a side."
        )
    missing = ~np.isfinite(band.image)
    if band.sigma is not None:
        missing |= ~((band.sigma > 0) & np.isfinite(band.sigma))
    bad = missing if band.mask is None else missing | (band.mask != 0)
    image = grid.smooth(band.image, missing)
    if bad.any() and band.mask is not None:  # or a hot pixel would ring beyond its mask
        image = np.where(grid.touching(bad), image, grid.smooth(band.image, bad))
    image[grid.touching(missing, beyond=True)] = np.nan
    x_pix, y_pix = grid.place(band.position_pix)
    return replace(
        band,
        image=image,
        # An assumed profile is round on the sky.
        psf=band.psf if band.psf_assumed else turned(band.psf, to_old),
        sigma=None if band.sigma is None else grid.smooth(band.sigma, missing, order=1),
        mask=None if band.mask is None else grid.touching(band.mask != 0),
        x_pix=x_pix,
        y_pix=y_pix,
        to_sky=band.to_sky @ to_old,
    )


def turned(psf: NDArray[Any], to_old: NDArray[np.float64]) -> NDArray[Any]:
    """A PSF on other axes about its middle. ``to_old`` takes a step (dx, dy) on those to one on its own."""
    return _Grid(psf.shape, to_old).smooth(psf, mode="grid-constant")


class _Grid:
    """New pixels that cover an image, with the same middle."""

    def __init__(self, shape: tuple[int, ...], to_old: NDArray[np.float64]) -> None:
        self.matrix = to_old[::-1, ::-1]  # in the order of the arrays' axes
        sides = np.abs(np.linalg.inv(self.matrix)) @ shape
        self.shape = tuple(int(side) for side in 2 * np.round((sides - shape) / 2) + shape)
        self.offset = (np.array(shape) - 1) / 2 - self.matrix @ (np.array(self.shape) - 1) / 2

    def place(self, position_pix: tuple[float, float]) -> list[float]:
        return np.linalg.solve(self.matrix, position_pix[::-1] - self.offset)[::-1].tolist()

    def smooth(
        self, values: NDArray[Any], holes: NDArray[np.bool_] | None = None, order: int = _SPLINE_ORDER, **edge: Any
    ) -> NDArray[Any]:
        """``holes`` take the nearest value first, as a spline would spread them far."""
        if holes is not None and holes.any():
            values = values[tuple(scipy.ndimage.distance_transform_edt(holes, None, False, True))]
        values = values.astype(np.result_type(values.dtype, np.float32))
        options = {"order": order, "mode": "nearest"} | edge
        return scipy.ndimage.affine_transform(values, self.matrix, self.offset, self.shape, **options)

    def touching(self, area: NDArray[np.bool_], beyond: bool = False) -> NDArray[np.bool_]:
        """The new pixels that draw a tenth or more on the area, or on what lies ``beyond`` the image."""
        return self.smooth(area, order=1, mode="grid-constant", cval=beyond) > 0.1


def psf_on_image_pixels(psf: NDArray[Any], oversampling: float, *, has_pixel_response: bool = False) -> NDArray[Any]:
    """A PSF drawn on pixels ``oversampling`` times finer, on the image's, with the same middle and an odd size.

    Its light is summed over each new pixel, unless it was fitted to stars and so is blurred by them already.
    """

    def rows(size: int) -> NDArray[np.float64]:
        reach = max(math.ceil(size / oversampling / 2 - 0.5), 1)
        centres = size / 2 + oversampling * np.arange(-reach, reach + 1)
        half = 0.5 if has_pixel_response else oversampling / 2
        # The light up to each edge of an old pixel is known exactly, and is smooth.
        upto = scipy.interpolate.make_interp_spline(np.arange(size + 1), np.tri(size + 1, size, -1), min(5, size))
        return upto(np.clip(centres + half, 0, size)) - upto(np.clip(centres - half, 0, size))

    return (rows(psf.shape[0]) @ psf.astype(np.float64) @ rows(psf.shape[1]).T).astype(np.result_type(psf, np.float32))
