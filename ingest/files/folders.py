"""The images in a folder, and the files that go with each."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from catalog import mocks
from ingest.files.fits_files import FileRef
from ingest.files.names import FITS_SUFFIX, NOISES, parse_name
from ingest.files.rows import ImageRow


def fits_files_in(folder: Path, avoiding: Path) -> Iterator[Path]:
    """Every FITS file below a folder in a fixed order, less hidden ones and the catalog's own, mocks included."""
    ours = avoiding, avoiding.with_name(mocks.FOLDER)
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() not in ours)
        yield from _fits_files(Path(parent), files)


def rows_of_files(paths: Collection[Path], folder: Path) -> tuple[list[ImageRow], list[Path]]:
    """A row for each image with the PSF, noise and mask named after it, and the files that are none of these."""
    companions = _Companions(paths)
    rows = []
    for path in paths:
        if not parse_name(path).role:
            own = companions.own(path)
            named: dict[str, Any] = {role: own.pop(role, None) for role in ("psf", "sigma", "mask")}
            nearby = (*own.values(), *companions.shared_psfs(path))
            rows.append(ImageRow(where=str(path.relative_to(folder)), image=FileRef(path), nearby=nearby, **named))
    used = {file.path for row in rows for file in row.files}
    return rows, [path for path in paths if path not in used]


def with_nearby_files(row: ImageRow) -> ImageRow:
    """The row of an image that was named alone, with the PSF and noise beside it to fall back on."""
    path = row.image.path
    companions = _Companions(_fits_files(path.parent, next(os.walk(path.parent), ("", [], []))[2]))
    own = [file for role, file in companions.own(path).items() if role != "mask" and file.path != path]
    return replace(row, nearby=(*own, *companions.shared_psfs(path)))


def _fits_files(folder: Path, names: list[str]) -> list[Path]:
    return [folder / name for name in sorted(names) if name[0] != "." and FITS_SUFFIX.search(name)]


class _Companions:
    def __init__(self, paths: Collection[Path]) -> None:
        names = {path: parse_name(path) for path in paths}
        self._files = {(path.parent, name.key, name.role): FileRef(path) for path, name in names.items()}
        self._spare_psfs: dict[tuple[Path, str], list[FileRef]] = defaultdict(list)  # by one word of their names
        for path, name in names.items():
            if name.role == "psf" and (path.parent, name.key, None) not in self._files:
                self._spare_psfs[path.parent, max(_words(path), default="")].append(FileRef(path))

    def own(self, image: Path) -> dict[str, FileRef]:
        """The files with the image's own name, by what they hold: its PSF, its mask and the best form of noise."""
        name = parse_name(image)
        found = {role: self._files.get((image.parent, name.key, role)) for role in ("psf", "mask", *NOISES)}
        # One map of flags may serve all of a field's bands.
        found["mask"] = found["mask"] or self._files.get((image.parent, _IMAGE_AT_THE_END.sub("", name.galaxy), "mask"))
        noise = next((role for role in NOISES if found[role]), "")
        return {role: file for role, file in found.items() if file and role in ("psf", "mask", noise)}

    def shared_psfs(self, image: Path) -> tuple[FileRef, ...]:
        """Such as ``psf_F115W.fits``: those of no one image that name only what this image does, most exact first."""
        words = _words(image)
        spare = (file for word in ("", *sorted(words)) for file in self._spare_psfs.get((image.parent, word), ()))
        fitting = [file for file in spare if _words(file.path) <= words]
        return tuple(sorted(fitting, key=lambda file: (-len(_words(file.path)), not parse_name(file.path).band)))


_IMAGE_AT_THE_END = re.compile(r"[_.-]image$")


def _words(path: Path) -> set[str]:
    """Those of a file's name that say neither its band nor what it holds. A number keeps its sign and point."""
    name = parse_name(path)
    return set(re.split(r"_|[.-](?!\d)", name.key)) - {name.band, ""}
