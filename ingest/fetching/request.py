"""What a user can ask of an archive. The command line reads this, so nothing heavy is imported here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from catalog import Catalog
    from ingest.fetching.job import Outcome
    from ingest.store import NewGalaxy

COLUMNS = (None, "NAME=HEADING", "Read a column of the table under your own heading, as in ra=ALPHA.")


def option(
    default: Any,
    metavar: str | None,
    meaning: str,
    *,
    flag: str = "",
    in_build: bool = True,
    kind: Any = None,
    is_argument: bool = False,
) -> Any:
    """A field that is also an option of the archive's command, under its own name unless ``flag`` gives another.

    ``kind`` is its type on the command line, where Python takes more.
    """
    words = {"metavar": metavar, "help": meaning, "flag": flag}
    return field(default=default, metadata=words | {"in_build": in_build, "kind": kind, "is_argument": is_argument})


def checked_bands(given: str, known: str, whose: str) -> str:
    """The letters, in the survey's order."""
    letters = set(given.lower()) - set(", ")
    if not letters or not letters <= set(known):
        raise InvalidInputError(f"{whose} bands are {known}, so {given!r} cannot be fetched.")
    return "".join(band for band in known if band in letters)


@dataclass(frozen=True, kw_only=True)
class Request(ABC):
    """An archive is a subclass, whose docstring is the help of `morphcat ingest NAME` and whose fields are options."""

    name: ClassVar[str]  # also of its cache and settings: NAME-cache, MORPHCAT_NAME_TIMEOUT_S
    origin: ClassVar[str]  # as failures and cutouts record it
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    mirror_holds: ClassVar[str] = ""  # a folder by which to know a copy on disk, if there can be one
    has_unique_file_names: ClassVar[bool] = False  # then the cache keeps a FITS file under its own name
    largest_file_bytes: ClassVar[int] = 50_000_000
    status_meanings: ClassVar[Mapping[int, str]] = {}  # statuses by which it says that one file cannot be had

    refresh: bool = option(False, None, "Fetch and cut again the galaxies that are already stored.", in_build=False)
    dry_run: bool = option(False, None, "Count the galaxies and the download, and store nothing.")

    @abstractmethod
    def ingest(self, catalog: Catalog) -> Outcome:
        """Store the galaxies asked for. Run again, it does only what is lacking."""

    @classmethod
    def for_build(cls, **options: Any) -> Self:
        """What `morphcat build` asks for, given these options or none."""
        return cls(**options)

    @classmethod
    def for_targets(cls, targets: Any, **options: Any) -> Self:
        """A request for a table, or for names and positions. An archive that takes these has a field ``targets``."""
        asked = {"targets": targets, **options}
        if strangers := asked.keys() - {each.name for each in fields(cls)}:
            raise InvalidInputError(
                f"--survey {cls.name} takes no {min(strangers)}; see `morphcat ingest {cls.name} --help`."
            )
        return cls(**asked)

    def fetch_one(self, scratch: Path) -> NewGalaxy:
        """The galaxy of its one target, with no catalog. Downloads go to the folder ``scratch``."""
        raise InvalidInputError(f"{self.origin} cannot be asked for a single galaxy.")
