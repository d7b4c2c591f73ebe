"""The images in a folder, and what their file names say."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ingest.files.fits_files import FileRef
from ingest.files.rows import ImageRow

FITS_SUFFIX = re.compile(r"\.(fits?|fts)(\.(gz|bz2|fz))?$|\.fz$", re.IGNORECASE)

_COMPANIONS = {"psf": "psf", "sigma": "sigma", "sig": "sigma", "rms": "sigma", "err": "sigma", "mask": "mask"}
_OTHER_PRODUCTS = (
    "weight",
    "wht",
    "wt",
    "ivar",
    "invvar",
    "var",
    "variance",
    "seg",
    "segmap",
    "segm",
    "model",
    "resid",
)
_ROLE = "|".join([*_COMPANIONS, *_OTHER_PRODUCTS])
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
    images, companions = [], {}
    for path in paths:
        if match := _ROLE_AT_AN_END.fullmatch(stem_of(path)):
            role = (match[2] or match[3]).lower()
            companions[path.parent, match[1] or match[4] or "", _COMPANIONS.get(role, role)] = path
        else:
            images.append(path)

    rows, used = [], set(images)
    for path in images:
        found = {}
        for role in ("psf", "sigma", "mask"):
            for stem in (_IMAGE_WORD.sub("", stem_of(path)), stem_of(path)):
                if companion := companions.get((path.parent, stem, role)):
                    found[role] = FileRef(companion)
                    used.add(companion)
        where = str(path.relative_to(folder))
        rows.append(
            ImageRow(
                where=where, image=FileRef(path), psf=found.get("psf"), sigma=found.get("sigma"), mask=found.get("mask")
            )
        )
    return rows, [path for path in paths if path not in used]
