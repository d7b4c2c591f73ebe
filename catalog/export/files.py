"""Choosing a file's format, and replacing the file only once it is whole."""

from collections.abc import Callable, Sequence
from pathlib import Path

from catalog.cutouts import replacing
from catalog.export.text import TEXT_WRITERS
from catalog.queries import Result
from morphology.errors import InvalidInputError

FORMATS = (*TEXT_WRITERS, "fits", "parquet")
_OTHER_ENDINGS = {"fit": "fits", "vot": "votable", "xml": "votable", "pq": "parquet", "parq": "parquet"}
ENDINGS = tuple(f".{name}" for name in (*FORMATS, *_OTHER_ENDINGS))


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
    if (named := _OTHER_ENDINGS.get(named, named)) not in FORMATS:
        raise InvalidInputError(
            f"Cannot tell what to write to {path}. End it in, or give --format, {', '.join(FORMATS)}."
        )
    writable(path)

    def write(result: Result) -> None:
        with replacing(path) as partial:
            if named in TEXT_WRITERS:
                with partial.open("w", encoding="utf-8", newline="") as file:
                    TEXT_WRITERS[named](result, file)
            elif named == "fits":
                from catalog.export.tables import write_fits

                write_fits(result, partial)
            else:
                from catalog.export.parquet import write_parquet

                write_parquet(result, partial)

    return write
