"""Choosing a file's format, and replacing the file only once it is whole."""

from collections.abc import Callable, Sequence
from pathlib import Path

from catalog.cutouts import replacing
from catalog.export.text import TEXT_WRITERS
from catalog.queries import Result
from morphology.errors import InvalidInputError

FORMATS = (*TEXT_WRITERS, "fits", "parquet")
"""Those that keep every digit, and take any result."""
_ALL_FORMATS = (*FORMATS, "mrt", "latex")
_OTHER_ENDINGS = {"fit": "fits", "vot": "votable", "xml": "votable", "pq": "parquet", "parq": "parquet", "tex": "latex"}
ENDINGS = tuple(f".{name}" for name in (*_ALL_FORMATS, *_OTHER_ENDINGS))


def writable(output: str | Path, endings: Sequence[str] = ()) -> Path:
    """The whole path of a file that may be written, with one of these endings if any are given."""
    path = Path(output).expanduser().absolute()
    if endings and path.suffix.lower() not in endings:
        raise InvalidInputError(f"Cannot write {path}: give a file whose name ends in {' or '.join(endings)}.")
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InvalidInputError(f"Cannot write {path}: it must be a file in a folder that exists.")
    return path


def writer_for(path: Path, kind: str | None = None) -> Callable[[Result], None]:
    """A function that writes a result to ``path``. What can be refused is, before the query runs."""
    named = (kind or path.suffix[1:]).lower()
    if (named := _OTHER_ENDINGS.get(named, named)) not in _ALL_FORMATS:
        raise InvalidInputError(
            f"Cannot tell what to write to {path}. End it in, or give --format, {', '.join(_ALL_FORMATS)}."
        )
    writable(path)

    def write(result: Result) -> None:
        with replacing(path) as partial:
            if named in TEXT_WRITERS:
                with partial.open("w", encoding="utf-8", newline="") as file:
                    TEXT_WRITERS[named](result, file)
            elif named in ("mrt", "latex"):
                from catalog.export.latex import write_latex
                from catalog.export.mrt import write_mrt

                with partial.open("w", encoding="ascii", newline="") as file:
                    (write_mrt if named == "mrt" else write_latex)(result, file, path)
            elif named == "fits":
                from catalog.export.fits import write_fits

                write_fits(result, partial)
            else:
                from catalog.export.parquet import write_parquet

                write_parquet(result, partial)

    return write
