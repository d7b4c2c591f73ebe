"""One band of a field, with the fields before and after it along the scan joined on where a galaxy needs them."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row

from ingest.fetching.downloads import Files, MissingFileError
from ingest.sdss.frames import Frame, read_frame
from ingest.sdss.masks import read_bad_pixels
from ingest.sdss.noise import NoiseModel
from ingest.sdss.survey import FIELD_STEP_ROWS, FRAME_SHAPE, Field

_HEIGHT = FRAME_SHAPE[0]
_ALL_GOOD = np.broadcast_to(False, FRAME_SHAPE)


class _Piece(NamedTuple):
    frame: Frame
    bad_pixels: NDArray[np.bool_] | None
    noise: NoiseModel | None
    sky_step: float = 0  # added to its pixels, to meet the central frame's sky level


class Scan:
    """Rows count from the central field's first, so those of the field before are negative."""

    def __init__(self, files: Files, field: Field, band: str, calibration: Row[Any]) -> None:
        self._files, self._field, self._band, self._calibration = files, field, band, calibration
        self._centre = self._read(field)
        self.frame = self._centre.frame
        self._neighbours: dict[int, _Piece | None] = {}

    def reaches(self, step: int) -> bool:
        """Fetch the field before (-1) or after (+1), and say whether it continues this one."""
        if step not in self._neighbours:
            self._neighbours[step] = None
            with suppress(MissingFileError):  # the scan ends here, or a mirror does
                self._neighbours[step] = self._joined(self._read(self._field.along_scan(step)), step)
        return self._neighbours[step] is not None

    def cut(self, rows: slice, columns: slice) -> tuple[NDArray[Any], NDArray[Any] | None, NDArray[Any] | None]:
        """A box's image, mask and sigma. The central frame supplies every row that it has."""
        parts = [(self._centre, np.s_[max(rows.start, 0) : min(rows.stop, _HEIGHT), columns])]
        if rows.start < 0 and (before := self._neighbours[-1]):
            parts.insert(0, (before, np.s_[rows.start + FIELD_STEP_ROWS : FIELD_STEP_ROWS, columns]))
        if rows.stop > _HEIGHT and (after := self._neighbours[1]):
            parts.append((after, np.s_[_HEIGHT - FIELD_STEP_ROWS : rows.stop - FIELD_STEP_ROWS, columns]))
        image = np.concatenate([piece.frame.image[box] + np.float32(piece.sky_step) for piece, box in parts])
        masks = [(_ALL_GOOD if piece.bad_pixels is None else piece.bad_pixels)[box] for piece, box in parts]
        sigmas = [piece.noise.sigma(*box) for piece, box in parts if piece.noise]
        mask = None if self._centre.bad_pixels is None else np.concatenate(masks)
        return image, mask, np.concatenate(sigmas) if sigmas else None

    def _read(self, field: Field) -> _Piece:
        frame = self._files.read(field.frame_path(self._band), partial(read_frame, field=field, band=self._band))
        try:
            bad_pixels = self._files.read(field.mask_path(self._band), partial(read_bad_pixels, field=field))
        except MissingFileError:
            bad_pixels = None
        gain, dark_variance = self._calibration.gain, self._calibration.dark_variance  # the CCD's, all along the scan
        is_known = gain is not None and dark_variance is not None
        return _Piece(frame, bad_pixels, NoiseModel(frame, bad_pixels, gain, dark_variance) if is_known else None)

    def _joined(self, other: _Piece, step: int) -> _Piece | None:
        """The shared rows are one exposure in two files, so even their noise must agree if the join is right."""
        early, late = slice(None, _HEIGHT - FIELD_STEP_ROWS), slice(FIELD_STEP_ROWS, None)
        ours, theirs = (late, early) if step > 0 else (early, late)
        difference = self.frame.image[ours] - other.frame.image[theirs]
        noise = np.nanmedian(np.abs(np.diff(self.frame.image[ours], axis=0)))
        sky_step = float(np.nanmedian(difference))
        agrees = np.nanmedian(np.abs(np.diff(difference, axis=0))) < 0.5 * noise
        return other._replace(sky_step=sky_step) if agrees else None
