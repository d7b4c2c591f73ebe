"""The cutout store: one FITS file per version of a galaxy's images, named by its checksum."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from morphology.errors import MorphcatError

if TYPE_CHECKING:
    from morphology.images import BandImage

BACKUP_MANIFEST = "morphcat-backup.json"
_USER = ".used-by-"


class DamagedCutoutError(MorphcatError):
    """A cutout file is missing, or is not what was stored."""


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True, slots=True)
class CutoutStore:
    folder: Path

    def path(self, checksum: str) -> Path:
        return self.folder / checksum[:2] / f"{checksum}.fits"

    def write(self, checksum: str, content: bytes) -> None:
        """Put a file safely on the disk, mending a damaged copy. Only then may a row refer to it."""
        path = self.path(checksum)
        if path.exists() and path.read_bytes() == content:
            return
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as partial:
                partial.write_bytes(content)
                sync(partial)
            sync(path.parent)
        except OSError as error:
            raise MorphcatError(
                f"Cannot store a cutout in {self.folder}: {error.strerror}. "
                "Mend that and run the command again; it carries on where it stopped."
            ) from error

    def content(self, checksum: str) -> bytes:
        """A file's bytes, checked against its name."""
        path = self.path(checksum)
        try:
            content = path.read_bytes()
        except OSError as error:
            problem = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
        else:
            if checksum_of(content) == checksum:
                return content
            problem = "has been altered"
        raise DamagedCutoutError(f"The cutout {path} {problem}. Ingest the galaxy again, or copy it from a backup.")

    def read(self, checksum: str) -> "tuple[BandImage, ...]":
        from catalog.cutout_format import decode

        return decode(self.content(checksum))

    def note_user(self, database: str) -> None:
        """Leave word of a database that uses the folder, so that no other takes its files for unneeded."""
        with suppress(OSError):  # it is there already, or this account only reads
            self._note(database).touch(exist_ok=False)

    def users(self) -> set[str]:
        """The databases that use the folder. A private one, or a backup, is named by its path, and may have gone."""
        noted = {unquote(path.name.removeprefix(_USER)) for path in self.folder.glob(f"{_USER}*")}
        noted |= {"../database", f"../{BACKUP_MANIFEST}"}
        return {name for name in noted if not name.startswith("..") or (self.folder / name).exists()}

    def forget_users(self, databases: Iterable[str]) -> None:
        for database in databases:
            self._note(database).unlink(missing_ok=True)

    def _note(self, database: str) -> Path:
        return self.folder / (_USER + quote(database, safe=""))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of ``path`` only once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
