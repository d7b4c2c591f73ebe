"""The user's repairs to a mask. Each is stored with the band it was drawn on, and holds for every band."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import cos, isfinite, radians
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphology.errors import InvalidInputError
from morphology.images import BandImage

_PLANES = ("hide", "keep")
_SAME_POSITION_PIX = 1.0


def circles(shape: tuple[int, ...], places: Iterable[Sequence[float]]) -> NDArray[np.bool_]:
    """The pixels whose centres lie in any of these circles, each given as (x, y, radius) in pixels from 0."""
    inside = np.zeros(shape, np.bool_)
    for x, y, radius in places:
        if not (isfinite(x + y + radius) and radius >= 0):
            raise InvalidInputError(f"({x}, {y}, {radius}) is no circle; give x, y and a radius of 0 or more pixels.")
        part = tuple(slice(max(int(at - radius), 0), max(int(at + radius) + 2, 0)) for at in (y, x))
        rows, columns = (np.arange(size)[span] for size, span in zip(shape, part, strict=True))
        inside[part] |= np.hypot(columns - x, rows[:, None] - y) <= radius
    return inside


def repaired(
    bands: Sequence[BandImage],
    band: str,
    *,
    hide: ArrayLike | None = None,
    keep: ArrayLike | None = None,
    reset: bool = False,
) -> tuple[BandImage, ...]:
    """The bands with a repair added, on the grid of the one named. It overrules the earlier ones where they differ.

    ``hide`` is non-zero on pixels that are not the galaxy's, and ``keep`` on those that are. ``reset`` first drops
    every earlier repair.
    """
    drawn_on = next((each for each in bands if each.band == band), None)
    if drawn_on is None:
        raise InvalidInputError(f"The galaxy has no band {band!r}. Its bands are {', '.join(b.band for b in bands)}.")
    hidden, kept = checked_marks("hide", hide, drawn_on), checked_marks("keep", keep, drawn_on)
    if both := np.count_nonzero(hidden & kept):
        raise InvalidInputError(f"{both} pixels are both to be hidden and to be kept; give each to one of the two.")

    def changed(each: BandImage) -> BandImage:
        planes: dict[str, Any] = {}
        for name, added, overruled in (("hide", hidden, kept), ("keep", kept, hidden)):
            plane = marked(None if reset else getattr(each, name), each.image.shape)
            if plane.any():
                plane &= ~_carried(overruled, drawn_on, each)
            if each is drawn_on:
                plane |= added
            planes[name] = plane if plane.any() else None
        return replace(each, **planes)

    return tuple(map(changed, bands))


def with_shared_repairs(bands: Sequence[BandImage]) -> Sequence[BandImage]:
    """Each band with the others' repairs too. Those do not overrule its own ``mask``, which may be of bad pixels."""
    drawn = [band for band in bands if band.hide is not None or band.keep is not None]

    def shared(band: BandImage) -> BandImage:
        shape = band.image.shape
        hidden, kept, flawed = marked(band.hide, shape), marked(band.keep, shape), marked(band.mask, shape)
        for other in drawn:
            if other is not band:
                hidden |= _carried(marked(other.hide, other.image.shape), other, band)
                kept |= _carried(marked(other.keep, other.image.shape), other, band) & ~flawed
        return replace(band, hide=hidden, keep=kept)

    return [shared(band) for band in bands] if drawn else bands


def without_band(bands: Sequence[BandImage], name: str) -> Sequence[BandImage]:
    """The other bands, which take over any repair that was drawn on this one."""
    gone = [band for band in bands if band.band == name]
    return [repaired(with_shared_repairs([band, *gone])[:1], band.band)[0] for band in bands if band.band != name]


def with_repair_of(old: BandImage, new: BandImage) -> BandImage:
    """A band that replaces a stored one, with the stored one's repair on the same parts of the sky."""
    planes = {name: getattr(old, name) for name in _PLANES if getattr(old, name) is not None}
    if not planes or new.hide is not None or new.keep is not None:
        return new
    if np.array_equal(old.image, new.image, equal_nan=True):
        return replace(new, **planes)
    if old.radec_deg and new.radec_deg and old.to_sky is not None and new.to_sky is not None:
        (ra, dec), (new_ra, new_dec) = old.radec_deg, new.radec_deg
        moved_deg = ((new_ra - ra + 180) % 360 - 180) * cos(radians(dec)), new_dec - dec
        x_pix, y_pix = old.position_pix + np.linalg.solve(old.to_sky, np.multiply(moved_deg, 3600))
        origin = replace(old, x_pix=x_pix, y_pix=y_pix)
        carried: dict[str, Any] = {name: _carried(plane != 0, origin, new) for name, plane in planes.items()}
        return replace(new, **carried)
    moved_pix = np.hypot(*np.subtract(old.position_pix, new.position_pix))
    if old.image.shape == new.image.shape and moved_pix <= _SAME_POSITION_PIX:
        return replace(new, **planes)
    raise InvalidInputError(
        f"The mask of its {old.band} band was repaired, and with no WCS the repair cannot be carried to an image of "
        "another size or position. Drop it with `morphcat mask NAME --reset`, and ingest the galaxy again."
    )


def marked(plane: NDArray[Any] | None, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A new array that is true where a plane is not zero."""
    return np.zeros(shape, np.bool_) if plane is None else np.ma.filled(plane, 1) != 0


def checked_marks(name: str, given: ArrayLike | None, band: BandImage) -> NDArray[np.bool_]:
    """Where an array that a user gave is neither zero nor NaN."""
    shape = band.image.shape
    plane = np.zeros(shape, np.bool_) if given is None else np.ma.filled(np.asanyarray(given), 0)
    if plane.shape != shape or plane.dtype.kind not in "fiub":
        raise InvalidInputError(
            f"{name} has shape {plane.shape} and holds {plane.dtype}; give numbers in the shape of the {band.band} "
            f"cutout, {shape}. `morphcat mask NAME --export FILE` writes that cutout."
        )
    return np.nan_to_num(plane) != 0


def _carried(plane: NDArray[np.bool_], origin: BandImage, target: BandImage) -> NDArray[np.bool_]:
    if origin is target:
        return plane
    from morphology.preparation.registration import PixelMap  # loads numba, which ingest seldom needs

    return PixelMap.between(origin, target).mask(plane, target.image.shape)
