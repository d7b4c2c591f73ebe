"""PSFEx's models: images on a finer grid, weighted by a polynomial in the position on the frame."""

from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from ingest.files.headers import Header
from ingest.files.planes import reading
from morphology.errors import InvalidInputError

_MOST_BEYOND = 0.25  # of the stars' span: an image that differs more from it is not the frame that they were on


def is_model(hdu: Any) -> bool:
    return isinstance(hdu, fits.BinTableHDU) and "PSF_MASK" in hdu.columns.names


def model_at(hdu: Any, title: str, pixel: tuple[float, float], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The PSF at a 0-based (x, y) of the frame; for a stamp cut from that, the PSF at the frame's middle."""
    with reading(title):
        header, terms = Header(hdu.header), np.array(hdu.data["PSF_MASK"][0], np.float64, ndmin=3)
    axes = [header.text(f"POLNAME{axis}")[:1] for axis in range(1, int(header.number("POLNAXIS") or 0) + 1)]
    spans = [header.positive(f"POLSCAL{axis}") or np.inf for axis in (1, 2)]
    is_frame = all(abs(side / span - 1) < _MOST_BEYOND for side, span in zip(shape[::-1], spans, strict=True))
    if axes != ["X", "Y"] or header.number("POLNGRP") != 1 or not is_frame:
        return terms[0]
    x, y = ((pixel[axis] + 1 - (header.number(f"POLZERO{axis + 1}") or 0)) / spans[axis] for axis in (0, 1))
    degree = int(header.number("POLDEG1") or 0)
    weights = [x**i * y**j for j in range(degree + 1) for i in range(degree + 1 - j)]
    if len(weights) != len(terms):
        raise InvalidInputError(f"The PSF model {title} has {len(terms)} images, which do not fit degree {degree}.")
    return np.tensordot(weights, terms, 1)
