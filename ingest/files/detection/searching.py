"""Searching one image of any size, a block at a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from catalog.messages import log
from ingest.cutting import Stamp
from ingest.files.bands import RowImage
from ingest.files.detection.parts import whole_sources
from ingest.files.detection.sources import Pixels, Sources, binned, find_sources
from ingest.files.psfs import TILE_PIX
from morphology.errors import InvalidInputError
from morphology.preparation.inputs import grown

_MARGIN_PIX, _SHARED_PIX = 128, 2  # a block sees so far past its own part, and keeps the sources so far past it
_LEAST_BIN_PIX, _MOST_BINS = 8, 3000  # of the image in which large sources are sought
_FLAT_PIX = 4  # equal pixels so far round are padding
_ON_A_SOURCE = 0.998  # a quantile of the pixels
_HOLE_PIX, _HOLE_SIGMAS = 12, 30


def search(image: RowImage, least_snr: float, advance: Callable[[int], None]) -> Sources:
    """The image's stars and galaxies. ``advance`` is told how many pixels have been searched."""
    step = max(_LEAST_BIN_PIX, math.ceil(max(image.shape) / _MOST_BINS))
    overview = np.full(np.floor_divide(image.shape, step), np.nan, np.float32)
    found, faults, unit = [], {}, 0.0
    for (top, bottom), (left, right) in product(*(_spans(side, step) for side in image.shape)):
        advance((bottom - top) * (right - left))
        image.pixel = (left + right - 1) / 2, (top + bottom - 1) / 2
        image.place(image.own_position())
        rows = slice(max(top - _MARGIN_PIX, 0), min(bottom + _MARGIN_PIX, image.shape[0]))
        columns = slice(max(left - _MARGIN_PIX, 0), min(right + _MARGIN_PIX, image.shape[1]))
        try:
            if (block := _read(image, rows, columns)) is None:
                continue
            unit = unit or float(np.nanmean(np.abs(block[0]), dtype=float)) or 1.0  # sep works in single precision
            pixels, sigma = (block[0] / unit).astype("f4"), None if block[1] is None else (block[1] / unit).astype("f4")
            _fill_bright_holes(pixels, sigma)
            sources = find_sources(pixels, sigma, image.psf()[0], least_snr)
        except InvalidInputError as error:
            faults[f"x = {left} to {right}, y = {top} to {bottom}"] = str(error)
            continue
        own = pixels[top - rows.start : bottom - rows.start, left - columns.start : right - columns.start]
        overview[top // step : bottom // step, left // step : right // step] = binned(own, step)
        sources["at"] += complex(columns.start, rows.start)
        offsets = sources["at"] - complex(*image.pixel)
        beyond = np.maximum(abs(offsets.real) - (right - left) / 2, abs(offsets.imag) - (bottom - top) / 2)
        found.append(sources[beyond < _SHARED_PIX])
    if not found:
        raise InvalidInputError(next(iter(faults.values()), "It is all NaN, masked or of one value."))
    for where, fault in faults.items():
        log.warning("%s was not searched at %s. %s", image.plane.title, where, fault)
    return whole_sources(np.concatenate(found), overview, step, least_snr)


def _read(image: RowImage, rows: slice, columns: slice) -> tuple[Any, Any] | None:
    """The pixels and their noise, NaN where there are no data; None if that is everywhere."""
    pixels = image.plane[rows, columns]
    if (blank := blank_pixels(pixels)).all():
        return None
    # A mask of unknown meaning is taken to mark sources if it covers the stamp's place, so put that on a source.
    sample = np.where(blank[::4, ::4], -np.inf, pixels[::4, ::4])
    rank = int(_ON_A_SOURCE * sample.size)
    y, x = divmod(int(np.argpartition(sample, rank, axis=None)[rank]), sample.shape[1])
    stamp = Stamp(rows=rows, columns=columns, placement=replace(image.placement, x_pix=4 * x, y_pix=4 * y))
    sigma = image.companions.sigma(stamp, pixels)
    if (blank := with_flagged(blank, sigma, image.companions.mask(stamp, pixels))).all():
        return None
    return np.where(blank, np.nan, pixels), None if sigma is None else np.where(blank, np.nan, sigma)


def _spans(side: int, step: int) -> list[tuple[int, int]]:
    """About those of the tiles that share a PSF, in whole bins."""
    width = math.ceil(side / math.ceil(side / TILE_PIX) / step) * step
    return list(pairwise([*range(0, side, width), side]))


def blank_pixels(pixels: NDArray[Any]) -> NDArray[np.bool_]:
    """Those that are not finite, or are part of an area of one value."""
    flat = np.ones(pixels.shape, bool)
    flat[1:] = pixels[1:] == pixels[:-1]
    flat[:, 1:] &= pixels[:, 1:] == pixels[:, :-1]
    for _ in range(_FLAT_PIX):
        flat = ~grown(~flat)
    for _ in range(_FLAT_PIX + 1 if flat.any() else 0):
        flat = grown(flat)
    return flat | ~np.isfinite(pixels)


def with_flagged(blank: NDArray[np.bool_], sigma: NDArray[Any] | None, mask: NDArray[np.bool_] | None) -> NDArray[Any]:
    blank = blank if sigma is None else blank | ~((sigma > 0) & (sigma < np.inf))
    return blank if mask is None else blank | mask


def _fill_bright_holes(pixels: Pixels, sigma: Pixels | None) -> None:
    """Carry bright light into the blanks beside it, or a star whose core is masked would be a ring of galaxies."""
    if not (blank := np.isnan(pixels)).any():
        return
    sample = pixels[~blank][:: max(pixels.size // 20_000, 1)]
    level = np.median(sample) + _HOLE_SIGMAS * scipy.stats.median_abs_deviation(sample, scale="normal")
    (rows, columns), last = np.nonzero(blank & grown(pixels > level)), np.reshape(pixels.shape, (2, 1, 1)) - 1
    for _ in range(_HOLE_PIX):
        around = np.clip(np.array([rows, columns])[:, None] + np.indices((3, 3)).reshape(2, 9, 1) - 1, 0, last)
        for each in (pixels,) if sigma is None else (pixels, sigma):
            each[rows, columns] = np.nanmean(each[*around], axis=0)
        rows, columns = np.unique(around[:, np.isnan(pixels[*around]) & (pixels[rows, columns] > level)], axis=1)
