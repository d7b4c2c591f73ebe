"""One galaxy from the user's own files, with no catalog."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from catalog.galaxies import GalaxyRecord
from catalog.messages import log
from ingest.files.bands import Reading
from ingest.files.fits_files import FileRef
from ingest.files.folders import with_nearby_files
from ingest.files.headers import without_remarks
from ingest.files.images import mosaic_rows, read_galaxy
from ingest.files.names import FITS_SUFFIX, galaxy_name, parse_name
from ingest.files.rows import FILES, NUMBERS, ImageRow
from ingest.store import NewGalaxy
from morphology.errors import InvalidInputError


def is_image_path(target: str | os.PathLike[str]) -> bool:
    """Or was meant for one, so that a mistyped path is never sent to a service as a name."""
    if not isinstance(target, str) or target.startswith(("/", "./", "../", "~")):
        return True
    path = FileRef.parse(target, Path()).path
    with suppress(OSError):  # a name too long for a file
        return bool(FITS_SUFFIX.search(path.name)) or path.exists() or ("/" in target and path.parent.is_dir())
    return False


def galaxy_of_files(targets: Sequence[str | os.PathLike[str]], image: Any, options: Mapping[str, Any]) -> NewGalaxy:
    """That of a FITS file for each band, or the one that a name or position gives on the mosaics in ``image``."""
    if strangers := options.keys() - {*FILES, *NUMBERS, "band", "centred"}:
        raise InvalidInputError(f"There is no option {min(strangers)}.")
    with TemporaryDirectory(prefix="morphcat-") as folder:
        rows = list(map(_row_of_file, targets)) if image is None else _rows_on_mosaics(targets[0], image, Path(folder))
        if (band := options.get("band")) and len(rows) > 1:
            raise InvalidInputError("--band cannot name several images. Each needs it in its header or its name.")
        rows = [row.with_blanks({"band": band if isinstance(band, str | None) else ",".join(band)}) for row in rows]
        job = Reading.of(options, Path(folder))
        with without_remarks():
            new, refused = read_galaxy(rows, job)
    job.say_notes("image")
    for where, reason in refused.items():
        log.warning("Left out, %s: %s", where, reason)
    return new


def _row_of_file(target: str | os.PathLike[str]) -> ImageRow:
    file = FileRef.parse(os.fspath(target), Path.cwd())
    if not file.path.is_file():
        folder = " It is a folder: give one image, or use `morphcat build`." * file.path.is_dir()
        raise InvalidInputError(f"There is no file {file.path}.{folder}")
    if (role := parse_name(file.path).role) and file.hdu is None:
        held = "no image" if role == "other" else f"the {role}"
        raise InvalidInputError(
            f"By its name, {file.path.name} holds {held}. Give the galaxy's image, or if this is it, "
            f"name its HDU, as in {file.path.name}[0]."
        )
    record = GalaxyRecord(name=galaxy_name(file.path, None))
    return with_nearby_files(ImageRow(where=file.path.name, record=record, image=file))


def _rows_on_mosaics(target: str | os.PathLike[str], image: Any, scratch: Path) -> list[ImageRow]:
    from ingest.fetching.targets import read_targets

    if is_image_path(target):
        raise InvalidInputError(f'--image needs a name or a position, such as "150.1 +2.2", and {target} is a file.')
    mosaics, targets = mosaic_rows(image), read_targets([target])
    targets.locate(scratch)
    return [replace(row, record=targets.only().record, on_mosaic=True) for row in mosaics]
