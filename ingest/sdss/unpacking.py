"""Turning an archive file's bytes into FITS units, strictly and without copying.

The survey's few layouts are fixed, and a field has a hundred headers and some ragged tables. Reading them with astropy
would add a quarter to the time of `ingest sdss`, and fitsio more, so this reader is kept.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple

import indexed_bzip2
import numpy as np
from numpy.typing import NDArray

from ingest.fetching.downloads import CorruptFileError

_BLOCK = 2880
_LARGEST_UNPACKED_BYTES = 13_000_000  # a frame has 12,447,360
_CARD = re.compile(r"(.{8})= +(?:'([^']*)'|([-+]?\d+)(?![.\dE])|([-+]?[.\d]+(?:E[-+]?\d+)?))", re.IGNORECASE)
_FORMATS = {"J": ">i4", "E": ">f4", "D": ">f8", "A": "S1", "P": "(2,)>i4"}


class Unit(NamedTuple):
    """A FITS header and the bytes that follow it."""

    header: dict[str, Any]
    data: NDArray[np.uint8]

    def image(self) -> NDArray[np.float32]:
        shape = [self.header[f"NAXIS{axis}"] for axis in range(self.header["NAXIS"], 0, -1)]
        return self.data.view(">f4").reshape(shape)

    def table(self) -> NDArray[Any]:
        """Columns have lower-case names. A variable-length one holds each row's length and offset into ``heap``."""
        columns = []
        for index in range(1, self.header["TFIELDS"] + 1):
            form = self.header[f"TFORM{index}"]
            code = form.lstrip("0123456789")
            count = int(form.removesuffix(code) or 1)
            columns.append((self.header[f"TTYPE{index}"].lower(), _FORMATS[code[0]], (count,) if count > 1 else ()))
        return self.data[: self.header["NAXIS1"] * self.header["NAXIS2"]].view(columns)

    def heap(self) -> NDArray[np.uint8]:
        return self.data[self.header.get("THEAP", self.header["NAXIS1"] * self.header["NAXIS2"]) :]


@contextmanager
def strictly() -> Iterator[None]:
    """Report whatever a decompressor or parser makes of bad bytes as CorruptFileError."""
    try:
        yield
    except (ValueError, TypeError, LookupError, RuntimeError, OSError, EOFError, zlib.error) as error:
        raise CorruptFileError(" ".join(str(error).split())[:100]) from error


def read_units(content: bytes, count: int) -> list[Unit]:
    """The first units of a FITS file, which may be packed with bzip2 or gzip."""
    data = _unpacked(content)
    if data[:6].tobytes() != b"SIMPLE" or data.size % _BLOCK:
        raise CorruptFileError("it is not a whole FITS file")
    units, start = [], 0
    for _ in range(count):
        end = start + _BLOCK
        while b"END     " not in data[end - _BLOCK : end].reshape(-1, 80)[:, :8].tobytes():
            end += _BLOCK
            if end > data.size:
                raise CorruptFileError("it ends too soon")
        header = _header(data[start:end].tobytes().decode("latin-1"))
        sides = [header[f"NAXIS{axis + 1}"] for axis in range(header["NAXIS"])]
        size = abs(header["BITPIX"]) // 8 * prod(sides or [0]) + header.get("PCOUNT", 0)
        if end + size > data.size:
            raise CorruptFileError("it ends too soon")
        units.append(Unit(header, data[end : end + size]))
        start = end + size + -size % _BLOCK
    return units


def _header(text: str) -> dict[str, Any]:
    header: dict[str, Any] = {}
    for start in range(0, len(text), 80):
        if card := _CARD.match(text, start, start + 80):
            key, words, whole, real = card.groups()
            header[key.rstrip()] = int(whole) if whole else float(real) if real else words.rstrip()
    return header


def _unpacked(content: bytes) -> NDArray[np.uint8]:
    if content.startswith(b"BZh"):
        buffer = np.empty(_LARGEST_UNPACKED_BYTES, np.uint8)
        with indexed_bzip2.open(io.BytesIO(content), parallelization=1) as file:
            return buffer[: file.readinto(buffer)]
    if content.startswith(b"\x1f\x8b"):  # unless a web server called it an encoding, and it is unpacked already
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_LARGEST_UNPACKED_BYTES)
    return np.frombuffer(content, np.uint8)
