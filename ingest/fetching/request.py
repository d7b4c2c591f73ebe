"""What a user can ask of an archive. The command line reads this, so nothing heavy is imported here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    from catalog import Catalog
    from ingest.fetching.job import Outcome


def option(default: Any, metavar: str | None, meaning: str, *, flag: str = "", in_build: bool = True) -> Any:
    """A field that is also an option of the archive's command, under its own name unless ``flag`` gives another."""
    return field(default=default, metadata={"metavar": metavar, "help": meaning, "flag": flag, "in_build": in_build})


@dataclass(frozen=True, kw_only=True)
class Request(ABC):
    """An archive is a subclass, whose docstring is the help of `morphcat ingest NAME` and whose fields are options."""

    name: ClassVar[str]  # also of its cache and settings: NAME-cache, MORPHCAT_NAME_TIMEOUT_S
    origin: ClassVar[str]  # as failures and cutouts record it
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    mirror_holds: ClassVar[str] = ""  # a folder by which to know a copy on disk, if there can be one
    has_unique_file_names: ClassVar[bool] = False  # then the cache keeps a FITS file under its own name

    refresh: bool = option(False, None, "Fetch and cut again the galaxies that are already stored.", in_build=False)
    dry_run: bool = option(False, None, "Count the galaxies and the download, and store nothing.")

    @abstractmethod
    def ingest(self, catalog: Catalog) -> Outcome:
        """Store the galaxies asked for. Run again, it does only what is lacking."""

    @classmethod
    def for_build(cls, **options: Any) -> Self:
        """What `morphcat build` asks for, given these options or none."""
        return cls(**options)
