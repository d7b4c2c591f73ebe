"""Where a report or figure is written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from catalog import Catalog
from catalog.cutouts import replacing, sync
from catalog.export.files import writable
from morphology.errors import MorphcatError

FIGURE_ENDINGS = (".png", ".pdf", ".svg")


def output_path(catalog: Catalog, output: str | Path | None, stem: str, endings: Sequence[str]) -> Path:
    """The file asked for, or else one in the catalog's reports with the first of the endings."""
    if output is None:
        folder = catalog.home / "reports"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder / f"{stem}{endings[0]}"
    return writable(output, endings)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of ``path`` only once it is whole."""
    try:
        with replacing(path.resolve()) as partial:
            partial.touch(path.stat().st_mode & 0o777 if path.exists() else 0o666)
            yield partial
            sync(partial)  # some file systems report a full disk only now
    except OSError as error:
        raise MorphcatError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged."
        ) from error


def file_word(name: str, number: int) -> str:
    """A name as part of a file's. One that had to be changed also gets its number, which keeps it apart from others."""
    word = re.sub(r"[^A-Za-z0-9.+-]+", "_", name)[:60].lstrip(".-")
    return word if word == name else f"{word}_{number}"
