"""Reading only the part of a large frame that a small galaxy needs. The rest is masked unread."""

from dataclasses import dataclass, replace
from math import ceil, floor, inf
from mmap import ACCESS_COPY, mmap
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.images import BandImage
from morphology.preparation.ellipse import ellipse_of, unit_circle
from morphology.preparation.flags import MorphFlag
from morphology.preparation.inputs import SIGMA_BELOW_MEDIAN, even_sample
from morphology.preparation.result import PreparedBand
from morphology.preparation.sky import sky_annulus_pix

_LEAST_REACH_PIX = 96  # holds the smallest sky annulus
_WORTHWHILE = 0.4  # of the frame's area; a larger window saves too little to risk a second attempt
_PROBE_PIX = np.geomspace(3, 2048, 48)
_PROBE_SIGMA, _PROBE_RINGS = 1.5, 3  # the galaxy has ended where so many rings in a row are no brighter than this
_REACH_PER_EXTENT = 3.5  # a galaxy's light is lost near 2 Rp, and its sky annulus ends at 6.4 Rp
_SPARE = 1.25  # for Rp to grow when the sky is taken from further out
_LOST = MorphFlag.NO_SOURCE | MorphFlag.NO_PETROSIAN | MorphFlag.OFF_CENTRE | MorphFlag.EDGE


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """A band cut down to a square round its position."""

    band: BandImage
    part: tuple[slice, slice] | None  # None for the whole image

    @classmethod
    def of(cls, band: BandImage, reach_arcsec: float) -> Self:
        (height, width), (x, y) = band.image.shape, band.position_pix
        reach_pix = max(reach_arcsec / band.pixel_scale_arcsec, _LEAST_REACH_PIX)
        if reach_pix > max(height, width) or not (0 <= x < width and 0 <= y < height):
            return cls(band, None)
        top, left = max(floor(y - reach_pix), 0), max(floor(x - reach_pix), 0)
        part = np.s_[top : ceil(y + reach_pix) + 1, left : ceil(x + reach_pix) + 1]
        planes = {name: getattr(band, name) for name in ("image", "sigma", "mask", "keep", "hide")}
        changes: dict[str, Any] = {name: plane[part] for name, plane in planes.items() if plane is not None}
        changes["x_pix"] = None if band.x_pix is None else x - left  # the middle stays the middle
        changes["y_pix"] = None if band.y_pix is None else y - top
        return cls(replace(band, **changes), part)

    def restore(self, prepared: PreparedBand, source: BandImage) -> PreparedBand:
        """The prepared window on the whole grid of the band that it came from."""
        if (part := self.part) is None:
            return prepared if prepared.source is source else replace(prepared, source=source)
        shape = source.image.shape
        mask = np.ones(shape, np.bool_)
        mask[part] = prepared.mask
        planes = {name: getattr(prepared, name) for name in ("pixels", "observed", "neighbours")}
        placed: dict[str, Any] = {name: _placed(each, part, shape) for name, each in planes.items() if each is not None}
        x_pix, y_pix = prepared.x_pix + part[1].start, prepared.y_pix + part[0].start
        return replace(prepared, source=source, part=part, mask=mask, x_pix=x_pix, y_pix=y_pix, **placed)


def copy_of(plane: NDArray[Any], band: PreparedBand) -> NDArray[Any]:
    """A copy of one of the band's images, at the cost of the window that was read."""
    return plane.copy() if band.part is None else _placed(plane[band.part], band.part, plane.shape)


def _placed(window: NDArray[Any], part: tuple[slice, slice], shape: tuple[int, ...]) -> NDArray[Any]:
    """The window among zeros. Mapped memory is cleared only where it is touched; NumPy's own is often cleared whole."""
    whole = np.ndarray(shape, window.dtype, mmap(-1, shape[0] * shape[1] * window.itemsize, access=ACCESS_COPY))
    whole[part] = window
    return whole


def first_reach_arcsec(band: BandImage) -> float:
    """How far to read, from where the light round the position sinks into the whole frame's sky."""
    image, (x, y) = np.ma.getdata(band.image), band.position_pix
    largest_pix = 0.5 * (_WORTHWHILE * image.size) ** 0.5
    if largest_pix < _LEAST_REACH_PIX:
        return inf
    sample = np.sort(even_sample(image, 24).astype(np.float64), axis=None)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return inf
    sky = sample[sample.size // 2]
    noise = sky - sample[int(SIGMA_BELOW_MEDIAN * sample.size)]
    cos, sin = unit_circle(16)[:, :, None] * _PROBE_PIX
    rays = image[
        tuple(np.rint(at).clip(0, n - 1).astype(np.intp) for at, n in zip((y + sin, x + cos), image.shape, strict=True))
    ]
    lit = (np.fmin(rays[:8], rays[8:]) > sky + _PROBE_SIGMA * noise).any(axis=0)  # a star lights only one side
    dark = np.convolve(lit, np.ones(_PROBE_RINGS), "valid") == 0
    if not (lit[0] and dark.any() and noise > 0):
        return inf
    reach_pix = max(_REACH_PER_EXTENT * float(_PROBE_PIX[dark.argmax()]), _LEAST_REACH_PIX)
    return reach_pix * band.pixel_scale_arcsec if reach_pix < largest_pix else inf


def wider_reach_arcsec(reference: PreparedBand, reach_arcsec: float) -> float | None:
    """How far to read instead, or None if the galaxy and its sky lay within this reach."""
    if reference.flags & _LOST.value:
        return inf
    ellipse = ellipse_of(reference)
    needed_pix = max(ellipse.half_sides(sky_annulus_pix(reference.rp_pix, reference.q)[1]))
    needed_arcsec = needed_pix * reference.source.pixel_scale_arcsec
    return _SPARE * needed_arcsec if needed_arcsec > _SPARE * reach_arcsec else None
