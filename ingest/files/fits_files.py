"""Opening users' FITS files, and choosing the HDU that a path means."""

import gzip
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

from astropy.io import fits

from ingest.files.bricks import with_pieces_joined
from ingest.files.headers import Header
from ingest.files.names import NOISES
from ingest.files.planes import Plane, reading, scratch_file
from morphology.errors import InvalidInputError

MAX_UNPACKED_BYTES = 20_000_000_000
MAX_LAYERS = 100

_KEPT_FILES = 60  # each takes up to three descriptors, of which macOS allows 256
_BLOCK_BYTES = 2880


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


NO_FILE = FileRef(Path(os.devnull))
"""What the user gives to do without a file's own noise or mask."""


class FitsFile:
    """A file that is whole. A compressed one is unpacked into the folder ``scratch``."""

    def __init__(self, path: Path, scratch: Path) -> None:
        if not path.is_file():
            raise InvalidInputError(f"There is no file {path}. Paths in a table start from the table's folder.")
        self.path = path
        self.planes: list[Plane] = []
        with reading(str(path)), ExitStack() as opened:
            stream = opened.enter_context(_unpacked(path, scratch))
            # Without uint, BLANK becomes NaN in unsigned images too.
            self.hdus = opened.enter_context(fits.open(stream, uint=False, ignore_missing_simple=True))
            primary = Header(self.hdus[0].header, hdus=self.hdus, written=_header_text(stream, self.hdus[0]))
            for index, hdu in enumerate(self.hdus):
                if hdu.is_image and len(hdu.shape) >= 2:
                    header = Header(hdu.header, primary, written=_header_text(stream, hdu)) if index else primary
                    title, depth = f"{path}[{index}]" if index else str(path), prod(hdu.shape[:-2])
                    # A longer cube is no set of bands, and one plane is enough to refuse it by.
                    for layer in range(depth if 1 < depth <= MAX_LAYERS else 1):
                        within = f" plane {layer + 1}" if depth > 1 else ""
                        self.planes.append(Plane(hdu, header, title + within, path, scratch, layer))
            self._check_is_whole(stream, hdu)
            self._as_stored, self.planes = self.planes, with_pieces_joined(self.planes)
            self._opened = opened.pop_all()

    def _check_is_whole(self, stream: BinaryIO, last: Any) -> None:
        place, size = last.fileinfo(), os.fstat(stream.fileno()).st_size
        end = place["datLoc"] + place["datSpan"]
        needed = end
        if size < end:  # some programs leave out the padding of the last block
            needed = end - _BLOCK_BYTES + 1 if isinstance(last, fits.CompImageHDU) else place["datLoc"] + last.size
        beyond = os.pread(stream.fileno(), 8, end)
        if size < needed or (beyond and b"XTENSION".startswith(beyond)):
            raise InvalidInputError(f"{self.path} is cut short, after {size:,} bytes. Download or copy it again.")

    def hdu(self, written: str) -> Any:
        """The HDU that ``1``, ``SCI`` or ``SCI,2`` names, if there is one."""
        name, _, version = written.partition(",")
        try:
            return self.hdus[int(name) if name.isdecimal() else (name.strip(), int(version)) if version else name]
        except (KeyError, IndexError):
            return None

    def candidates(self, hdu: str | None, role: str) -> list[Plane]:
        """The HDU named, or else those whose names fit the role, or else those whose names say nothing."""
        if hdu is not None:
            wanted = self.hdu(hdu)
            found = [plane for plane in self._as_stored if plane.hdu is wanted]
        elif role == "image" and self.planes and self.planes[0].hdu is self.hdus[0] and not self.planes[0].role:
            found = self.named(None)  # an image in the primary HDU outranks one in an extension of any name
        else:
            found = next(filter(None, map(self.named, (role, *(NOISES if role in NOISES else ()), None))), [])
            if not found and role != "image" and len(self.planes) == len(self.named("image")):
                found = self.planes  # a file of its own, written with the image's header
        if not found:
            held = ", ".join(f"[{index}] {each.name}".strip() for index, each in enumerate(self.hdus[:12]))
            what = f"2-D image in HDU {hdu}" if hdu else f"HDU that holds the {role}" if self.planes else "2-D image"
            raise InvalidInputError(f"{self.path} has no {what}. Its HDUs are {held}; name one as FILE[1].")
        return found

    def named(self, role: str | None) -> list[Plane]:
        return [plane for plane in self.planes if plane.role == role]

    def close(self) -> None:
        for plane in self._as_stored:
            plane.close()
        self._opened.close()


class OpenFiles:
    """Files stay open until they are released, so that a frame with many galaxies on it is unpacked once."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files: dict[Path, FitsFile | str] = {}  # or why it cannot be read; the most recently used last

    def open(self, path: Path) -> FitsFile:
        try:
            file = self._files.pop(path, None) or FitsFile(path, self._scratch)
        except InvalidInputError as error:
            file = str(error)
        self._files[path] = file
        if isinstance(file, str):
            raise InvalidInputError(file)
        return file

    def release(self, paths: Iterable[Path]) -> None:
        """Close these, and the oldest if there are too many. Call this only when none of their planes is in use."""
        for path in paths:
            if isinstance(file := self._files.pop(path, None), FitsFile):
                file.close()
        if len(self._files) > _KEPT_FILES:
            self.release(list(self._files)[:-_KEPT_FILES])

    def close(self) -> None:
        self.release(list(self._files))


def _header_text(stream: BinaryIO, hdu: Any) -> str:
    """Nothing for a tile-compressed image, whose header is written as a table's."""
    if isinstance(hdu, fits.CompImageHDU):
        return ""
    place = hdu.fileinfo()
    return os.pread(stream.fileno(), place["datLoc"] - place["hdrLoc"], place["hdrLoc"]).decode("latin-1")


def _unpacked(path: Path, scratch: Path) -> BinaryIO:
    """The file, or a compressed one's content. astropy would unpack that again for each seek backwards."""
    with path.open("rb") as file:
        opening = file.read(8)
    if opening.startswith(b"SIMPLE"):
        return path.open("rb")
    if opening.startswith(b"BZh"):
        from indexed_bzip2 import open as open_packed
    elif opening.startswith(b"\x1f\x8b"):
        open_packed = gzip.open
    else:
        raise InvalidInputError(f"{path} is not a FITS file." if opening else f"{path} is empty.")
    with open_packed(str(path)) as packed, scratch_file(scratch) as content:
        while content.write(piece := packed.read(1 << 22)):
            if content.tell() == len(piece) and not piece.startswith(b"SIMPLE"):
                raise InvalidInputError(f"{path} is not a FITS file.")
            if content.tell() > MAX_UNPACKED_BYTES:
                raise InvalidInputError(f"{path} unpacks to over the limit of 20 GB. Unpack it first.")
        content.seek(0)
        return os.fdopen(os.dup(content.fileno()), "rb")
