"""One two-dimensional image of a FITS file, read a box at a time in bounded memory."""

import mmap
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from ingest.conventions import first
from ingest.files.headers import Header
from ingest.files.names import NOISES, role_and_label
from ingest.surveys import SURVEYS
from morphology.bands import NUMBERED_FILTER, wavelength_um
from morphology.errors import InvalidInputError
from morphology.preparation.inputs import grown

_KIND_KEYWORDS = ("EXTTYPE", "IMAGETYP", "IMTYPE", "PRODTYPE", "DES_EXT", "BTYPE", "FILETYPE")
_DECODED_WHOLE_PIXELS = 1_000_000
_BLOCK_ROWS = 128
_HALF_STEP = 0.501  # with room for single precision
_MOST_MAPPED_BYTES = 16_000_000


@dataclass(eq=False)
class Plane:
    """An HDU's image or one layer of its cube, sliced like an array of linear values."""

    hdu: Any
    header: Header
    title: str
    path: Path
    scratch: Path  # the folder for a decoded copy
    layer: int = 0
    derived: dict[Any, Any] = field(default_factory=dict)  # what has been worked out from it, such as PSFs

    def __post_init__(self) -> None:
        self.axes: tuple[int, ...] = self.hdu.shape
        self.depth = prod(self.axes[:-2])
        self._index = tuple(map(int, np.unravel_index(self.layer, self.axes[:-2]))) if self.depth else ()
        self._pixels: Any = None
        self._undecoded: set[int] = set()  # blocks of rows
        self._mapped_bytes = 0

    @cached_property
    def role(self) -> str | None:
        """What its EXTNAME, such as SCI or R_PSF, or else a card, says that it holds."""
        stated = (role_and_label(self.header.own(keyword))[0] for keyword in _KIND_KEYWORDS)
        uncertainty = role_and_label(self.header.own("UTYPE"))[0]  # astropy's UNCERT may hold any form of noise
        known = ("image", "psf", "mask", *NOISES)
        return uncertainty or role_and_label(self.hdu.name)[0] or next((one for one in stated if one in known), None)

    @cached_property
    def label(self) -> str:
        """The rest of its EXTNAME."""
        return role_and_label(self.hdu.name)[1]

    @cached_property
    def band(self) -> str | None:
        label = self.label.lower() if re.fullmatch("[UGRIZY]+", self.label) else self.label
        if self.depth > 1:
            names = self.header.bands_of_layers(self.depth) or (label if label.islower() else "")
            return names[self.layer] if len(names) == self.depth else None
        # CH1 or AMP_B may as well be a chip as a band, and so yields to the primary header.
        is_plain = re.fullmatch(f"[ugrizy]|{NUMBERED_FILTER}", label.lower())
        named = label if wavelength_um(label) else None
        return self.header.own_band or (named if is_plain else self.header.band or named)

    @property
    def size(self) -> str:
        return " x ".join(map(str, self.axes[::-1]))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        if 0 in self.axes:
            raise InvalidInputError(f"{self.title} has an axis of length zero ({self.size}).")
        return self.axes[-2:]

    def __getitem__(self, box: tuple[slice, slice]) -> NDArray[Any]:
        pixels = self._stored(box)
        if self._dither_steps is not None:
            self._restore_zeros(pixels, box, self._dither_steps)
        return self.linearising(pixels) if self.linearising else pixels

    @cached_property
    def _dither_steps(self) -> NDArray[np.float64] | None:
        """For each tile of an image that compression has rounded, the step; zero for a tile that it kept exact."""
        if not isinstance(self.hdu, fits.CompImageHDU):
            return None
        with reading(self.title):
            tiles = self.hdu.compressed_data
            if "ZSCALE" not in tiles.names:
                return None
            return np.reshape(tiles["ZSCALE"], -(np.negative(self.axes) // self.hdu.tile_shape))

    def _restore_zeros(self, pixels: NDArray[Any], box: tuple[slice, slice], steps: NDArray[np.float64]) -> None:
        """Dithering scatters the zeros of a blank area by up to half a step, and would have it pass for sky."""
        places = (*self._index, *np.ix_(*(np.arange(side)[part] for side, part in zip(self.shape, box, strict=True))))
        tiles = tuple(place // side for place, side in zip(places, self.hdu.tile_shape, strict=True))
        near_zero = np.abs(pixels) <= _HALF_STEP * steps[tiles]
        pixels[grown(~grown(~near_zero))] = 0

    @cached_property
    def linearising(self) -> Callable[[NDArray[Any]], NDArray[Any]] | None:
        if self.role in ("mask", "psf", "segmentation"):
            return None
        middle = self.shape[0] // 2
        sample = partial(self._stored, np.s_[max(middle - 32, 0) : middle + 32, :])
        return first(survey.linearising(self.header, sample) for survey in SURVEYS)

    def _stored(self, box: tuple[slice, slice]) -> NDArray[Any]:
        start, stop, _ = box[0].indices(self.shape[0])
        with reading(self.title):
            if self._pixels is None:
                self._pixels = self._mapped()
            for block in self._undecoded.intersection(range(start // _BLOCK_ROWS, (stop - 1) // _BLOCK_ROWS + 1)):
                rows = slice(block * _BLOCK_ROWS, min((block + 1) * _BLOCK_ROWS, self.shape[0]))
                self._decode(rows)
                self._undecoded.remove(block)
        mapped = self._pixels[box]
        pixels = np.empty(mapped.shape, mapped.dtype.newbyteorder("="))
        for top in range(0, len(mapped), _BLOCK_ROWS):
            pixels[top : top + _BLOCK_ROWS] = strip = mapped[top : top + _BLOCK_ROWS]
            self._mapped_bytes += len(strip) * self._pixels.strides[0]  # the kernel may map whole rows
            if self._mapped_bytes > _MOST_MAPPED_BYTES:
                self._mapped_bytes = 0
                _release(self._pixels)
        return pixels

    def _mapped(self) -> NDArray[Any]:
        """The file's own pixels, or for a large tile-compressed or scaled image, a scratch file to decode them into."""
        is_scaled = self.header.own_number("BSCALE") not in (None, 1) or self.header.own_number("BZERO")
        is_coded = is_scaled or self.header.own("BLANK") or isinstance(self.hdu, fits.CompImageHDU)
        if not is_coded or prod(self.axes) <= _DECODED_WHOLE_PIXELS:
            return self.hdu.data[self._index]
        dtype = self.hdu.section[(*self._index, slice(0, 1))].dtype
        # A block without a blank may be decoded as integers, and the next as floats.
        dtype = np.result_type(dtype, np.float32) if self.header.own("BLANK") else dtype
        self._copy = scratch_file(self.scratch)
        self._undecoded = set(range((self.shape[0] - 1) // _BLOCK_ROWS + 1))
        return np.asarray(np.memmap(self._copy, dtype, "w+", shape=self.shape))

    def _decode(self, rows: slice) -> None:
        # Written to the file and not the map, so that a full disk is an error and not a crash.
        self._copy.seek(rows.start * self._pixels.strides[0])
        self._copy.write(self.hdu.section[(*self._index, rows)].astype(self._pixels.dtype).tobytes())
        self._copy.flush()
        if isinstance(self.hdu, fits.CompImageHDU):
            _release(self.hdu.compressed_data)

    def close(self) -> None:
        self._pixels = None
        self.derived.clear()
        if hasattr(self, "_copy"):
            self._copy.close()


def _release(base: Any) -> None:
    """Hand an array's mapped pages back, or a mosaic would come to count as this process's memory."""
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, mmap.mmap):
        base.madvise(mmap.MADV_DONTNEED)


def scratch_file(folder: Path) -> IO[bytes]:
    """A file without a name, which even a kill removes. The system's temporary folder is often small, or is memory."""
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=folder)


@contextmanager
def reading(title: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except Exception as error:  # astropy and the decompressors raise a dozen unrelated types on a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise InvalidInputError(f"Cannot read {title}: {error.strerror}.") from error
        raise InvalidInputError(f"Cannot read {title}; it may be damaged or cut short ({error}).") from error
