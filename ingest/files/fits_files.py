"""Opening users' FITS files, and choosing the HDU that a path means."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

from astropy.io import fits
from numpy.typing import NDArray

from ingest.files.headers import Header
from morphology.errors import InvalidInputError

MAX_UNPACKED_BYTES = 2_000_000_000

_WORDS = {
    "image": "sci image data flux",
    "psf": "psf",
    "sigma": "sigma sig err error rms uncert",
    "mask": "mask dq flags bpm",
    "other": "wht wt weight ivar invvar var variance ctx con seg segmap segm bkg sky model resid",
}
ROLE_OF = {word: role for role, words in _WORDS.items() for word in words.split()}
"""What an extension holds, or a file, by the word in its name."""
_READ_WHOLE_PIXELS = 20_000_000  # from larger images only the stamp's rows are read
_KEPT_FILES, _KEPT_BYTES = 40, 600_000_000


@dataclass(frozen=True, slots=True)
class FileRef:
    """A path, and the HDU if one was named: ``frame.fits[1]``, ``frame.fits[SCI]`` or ``frame.fits[SCI,2]``."""

    path: Path
    hdu: str | None = None

    @classmethod
    def parse(cls, written: str, folder: Path) -> "FileRef":
        named = re.fullmatch(r"(.+)\[\s*(\d+|[\w.-]+(?:\s*,\s*\d+)?)\s*\]", written)
        path, hdu = (named[1], named[2]) if named else (written, None)
        path = path.replace("\\", "/")
        return cls(Path(path).expanduser() if path.startswith("~/") else folder / path, hdu)

    def __str__(self) -> str:
        return f"{self.path}" + (f"[{self.hdu}]" if self.hdu else "")


@dataclass(eq=False)
class Plane:
    """One HDU's image, sliced like an array."""

    hdu: Any
    header: Header
    title: str
    axes: tuple[int, ...]

    @cached_property
    def role(self) -> str | None:
        """What its EXTNAME, such as SCI or R_PSF, says that it holds."""
        return ROLE_OF.get(re.sub(r"^[a-z]_", "", self.hdu.name.lower()))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        size = " x ".join(map(str, self.axes[::-1]))
        if 0 in self.axes:
            raise InvalidInputError(f"{self.title} has an axis of length zero ({size}).")
        if prod(self.axes[:-2]) > 1:
            raise InvalidInputError(f"{self.title} is a cube ({size}). Save the plane you want as a 2-D image.")
        return self.axes[-2:]

    def __getitem__(self, box: tuple[slice, slice]) -> NDArray[Any]:
        index = (0,) * (len(self.axes) - len(self.shape)) + box
        with _reading(self.title):
            pixels = (self.hdu.data if prod(self.axes) <= _READ_WHOLE_PIXELS else self.hdu.section)[index]
        return pixels.astype(pixels.dtype.newbyteorder("="))


class FitsFile:
    def __init__(self, path: Path) -> None:
        with _reading(str(path)):
            if not path.is_file():
                raise InvalidInputError(f"There is no file {path}. Paths in a table start from the table's folder.")
            unpacked = _unpacked(path)
            source = path if unpacked is None else io.BytesIO(unpacked)
            # Without uint, BLANK becomes NaN in unsigned images too.
            self.path, self.hdus = path, fits.open(source, memmap=False, uint=False, ignore_missing_simple=True)
            primary = Header(self.hdus[0].header)
            self.planes = [
                Plane(hdu, Header(hdu.header, primary), f"{path}[{index}]" if index else str(path), hdu.shape)
                for index, hdu in enumerate(self.hdus)
                if hdu.is_image and len(hdu.shape) >= 2
            ]
        # Roughly the memory that using it will take.
        self.size = len(unpacked or b"") + sum(4 * min(prod(each.axes), _READ_WHOLE_PIXELS) for each in self.planes[:3])

    def candidates(self, hdu: str | None, role: str) -> list[Plane]:
        """The HDU named, or else those whose names fit the role, or else those whose names say nothing."""
        if hdu is not None:
            name, _, version = hdu.partition(",")
            try:
                wanted = self.hdus[int(name) if name.isdecimal() else (name.strip(), int(version)) if version else name]
            except (KeyError, IndexError):
                wanted = None
            found = [plane for plane in self.planes if plane.hdu is wanted]
        elif role == "image" and self.planes and self.planes[0].hdu is self.hdus[0] and not self.planes[0].role:
            found = self.named(None)  # an image in the primary HDU outranks one in an extension of any name
        else:
            found = self.named(role) or self.named(None)
            if not found and role != "image" and len(self.planes) == len(self.named("image")):
                found = self.planes  # a file of its own, written with the image's header
        if not found:
            held = ", ".join(f"[{index}] {each.name}".strip() for index, each in enumerate(self.hdus[:12]))
            what = f"2-D image in HDU {hdu}" if hdu else f"HDU that holds the {role}" if self.planes else "2-D image"
            raise InvalidInputError(f"{self.path} has no {what}. Its HDUs are {held}; name one as FILE[1].")
        return found

    def named(self, role: str | None) -> list[Plane]:
        return [plane for plane in self.planes if plane.role == role]


class OpenFiles(dict[Path, FitsFile]):
    """The files used most recently, so that a frame with many galaxies on it is unpacked once."""

    def open(self, path: Path) -> FitsFile:
        return self.setdefault(path, self.pop(path, None) or FitsFile(path))

    def trim(self, keep: int = _KEPT_FILES) -> None:
        """Close the oldest files. Call this only between galaxies, when none of their planes is in use."""
        while len(self) > keep or (len(self) > 1 and sum(file.size for file in self.values()) > _KEPT_BYTES):
            self.pop(next(iter(self))).hdus.close()


def _unpacked(path: Path) -> bytes | None:
    """A compressed file's content. astropy would unpack it again for each seek backwards."""
    with path.open("rb") as file:
        opening = file.read(8)
    if opening.startswith(b"SIMPLE"):
        return None
    if opening.startswith(b"BZh"):
        from indexed_bzip2 import open as open_packed
    elif opening.startswith(b"\x1f\x8b"):
        open_packed = gzip.open
    else:
        raise InvalidInputError(f"{path} is not a FITS file." if opening else f"{path} is empty.")
    content = io.BytesIO()
    with open_packed(str(path)) as packed:
        while content.write(packed.read(1 << 22)):
            if content.tell() > MAX_UNPACKED_BYTES:
                raise InvalidInputError(f"{path} unpacks to over the limit of 2 GB. Unpack it first.")
    return content.getvalue()


@contextmanager
def _reading(title: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except PermissionError as error:
        raise InvalidInputError(f"Cannot read {title}: {error.strerror}.") from error
    except Exception as error:  # astropy and the decompressors raise a dozen unrelated types on a damaged file
        raise InvalidInputError(f"Cannot read {title}; it may be damaged or cut short ({error}).") from error
