"""The images in a folder, and what their file names say."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from ingest.files.fits_files import ROLE_OF, FileRef
from ingest.files.rows import ImageRow

FITS_SUFFIX = re.compile(r"\.(fits?|fts)(\.(gz|bz2|fz))?$|\.fz$", re.IGNORECASE)

# Those words of extensions that are never part of a galaxy's own name.
_ROLE = "|".join(word for word, role in ROLE_OF.items() if role != "image" and word not in ("con", "sky", "error"))
_ROLE_AT_AN_END = re.compile(rf"(?:(.*)[_.-])?({_ROLE})|({_ROLE})[_.-](.*)", re.IGNORECASE)
_IMAGE_WORD = re.compile(r"(?:^|[_.-])(image|img|sci|science|data|cutout|stamp|galaxy)$", re.IGNORECASE)
_BAND_AT_THE_END = re.compile(r"(?:(.*)[_.-])?([ugriz])")


def stem_of(path: Path) -> str:
    return FITS_SUFFIX.sub("", path.name)


def name_and_band(path: Path, band: str | None) -> tuple[str, str | None]:
    """``NGC5332_g.fits`` is NGC5332 in g, and ``NGC5332/image.fits`` and ``NGC5332/g.fits`` are NGC5332 too."""
    stem = stem_of(path)
    suffixed = _BAND_AT_THE_END.fullmatch(stem)
    if suffixed and band in (None, suffixed[2]):
        stem, band = suffixed[1] or "", suffixed[2]
    if not stem or _IMAGE_WORD.fullmatch(stem):
        stem = path.parent.name or stem_of(path)
    return stem, band


def fits_files_in(folder: Path, avoiding: Path) -> Iterator[Path]:
    """Every FITS file below a folder in a fixed order, less hidden ones and the catalog's own."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() != avoiding)
        yield from (Path(parent, name) for name in sorted(files) if name[0] != "." and FITS_SUFFIX.search(name))


def rows_of_files(paths: Collection[Path], folder: Path) -> tuple[list[ImageRow], list[Path]]:
    """A row for each image with the PSF, sigma and mask named after it, and the files that are none of these."""
    matches = {path: _ROLE_AT_AN_END.fullmatch(stem_of(path)) for path in paths}
    images = [path for path, match in matches.items() if not match]
    companions = {
        (path.parent, match[1] or match[4] or "", ROLE_OF[(match[2] or match[3]).lower()]): path
        for path, match in matches.items()
        if match
    }
    rows, used = [], set(images)
    for path in images:
        keys = product([path.parent], (_IMAGE_WORD.sub("", stem_of(path)), stem_of(path)), ("psf", "sigma", "mask"))
        found: dict[str, Any] = {key[2]: FileRef(companions[key]) for key in keys if key in companions}
        used.update(each.path for each in found.values())
        rows.append(ImageRow(where=str(path.relative_to(folder)), image=FileRef(path), **found))
    return rows, [path for path in paths if path not in used]
