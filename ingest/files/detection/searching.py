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
        stamp = Stamp(rows=rows, columns=columns, placement=image.placement)
        try:
            pixels = stamp.cut(image.plane)
            if (blank := blank_pixels(pixels)).all():
                continue
            sigma, psf = image.companions.sigma(stamp, pixels), image.psf()[0]
            middle = replace(image.placement, x_pix=(pixels.shape[1] - 1) / 2, y_pix=(pixels.shape[0] - 1) / 2)
            blank = with_flagged(blank, sigma, image.companions.mask(replace(stamp, placement=middle), pixels))
        except InvalidInputError as error:
            faults[f"x = {left} to {right}, y = {top} to {bottom}"] = error
            continue
        if blank.all():
            continue
        unit = unit or float(np.abs(pixels[~blank]).mean(dtype=float)) or 1.0  # sep works in single precision
        pixels = np.where(blank, np.nan, pixels / unit).astype(np.float32, copy=False)
        sigma = None if sigma is None else np.where(blank, np.nan, sigma / unit).astype(np.float32, copy=False)
        _fill_bright_holes(pixels, sigma)
        own = pixels[top - rows.start : bottom - rows.start, left - columns.start : right - columns.start]
        overview[top // step : bottom // step, left // step : right // step] = binned(own, step)
        sources = find_sources(pixels, sigma, psf, least_snr)
        sources["at"] += complex(columns.start, rows.start)
        offsets = sources["at"] - complex(*image.pixel)
        beyond = np.maximum(abs(offsets.real) - (right - left) / 2, abs(offsets.imag) - (bottom - top) / 2)
        found.append(sources[beyond < _SHARED_PIX])
    if not found:
        raise next(iter(faults.values()), InvalidInputError(f"{image.plane.title} is all NaN, masked or of one value."))
    for where, fault in faults.items():
        log.warning("%s was not searched at %s. %s", image.plane.title, where, fault)
    return whole_sources(np.concatenate(found), overview, step, least_snr)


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
