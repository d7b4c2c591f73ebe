"""Writing a release's folder whole or not at all, and never over anything of the user's."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path

from catalog.backup.folder import turn_at
from catalog.cutouts import sync
from morphology.errors import InvalidInputError, MorphcatError

PROVENANCE, CHECKSUMS = "provenance.json", "SHA256SUMS"
_AFTER_PROVENANCE = {PROVENANCE, CHECKSUMS, "index.html", "site"}
_SYNCS_AT_ONCE = 16  # they then share the wait for the disk, which is milliseconds for each picture


def release_folder(given: str | Path) -> Path:
    """Where the folder really is, if a release may be written there."""
    if not str(given).strip():
        raise InvalidInputError("Name the folder for the release.")
    folder = Path(os.path.realpath(Path(given).expanduser()))
    if os.path.lexists(folder) and not folder.is_dir():
        raise InvalidInputError(f"Cannot publish to {folder}, which is not a folder.")
    if folder.is_mount():
        raise InvalidInputError(f"Cannot publish to {folder}, which is the top of a disk. Name a folder inside it.")
    if folder.exists() and (kept := _users_own(folder)):
        raise InvalidInputError(
            f"Cannot publish to {folder}: it holds files other than those of one release as it was written; see "
            f"{kept!r}. Name a new or empty folder."
        )
    return folder


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file in a folder and below it."""
    found = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / CHECKSUMS:
            with path.open("rb") as file:
                found[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def _listing(folder: Path) -> bytes:
    """As sha256sum writes it."""
    return os.fsencode("".join(f"{digest}  {name}\n" for name, digest in checksums(folder).items()))


def _users_own(folder: Path) -> str | None:
    """The name of something there that is not as one release wrote it, or of one of its files that is gone."""
    try:
        listed = os.fsdecode((folder / CHECKSUMS).read_bytes()).splitlines()
        own = {*json.loads((folder / PROVENANCE).read_bytes())["sha256"], *_AFTER_PROVENANCE}
    except (OSError, ValueError, LookupError, TypeError):
        listed, own = [], set()
    if strangers := [path.name for path in folder.iterdir() if path.name not in own]:
        return min(strangers)
    for path in folder.rglob("*"):
        if path.is_symlink() or not (path.is_file() or any(path.glob("*"))):  # neither has a checksum
            return path.relative_to(folder).as_posix()
    altered = set(listed) ^ set(os.fsdecode(_listing(folder)).splitlines())
    return min((line.partition("  ")[2] or CHECKSUMS for line in altered), default=None)


def require_room(folder: Path, least_bytes: float) -> None:
    """An earlier release there makes no room, since it stays until the new one is whole."""
    if (free := shutil.disk_usage(next(each for each in folder.parents if each.exists())).free) < least_bytes:
        raise InvalidInputError(
            f"Writing this release needs at least {least_bytes / 1e6:,.0f} MB, and the disk of {folder} has "
            f"{free / 1e6:,.0f} MB free. Name a folder on another disk, or select fewer galaxies with --where."
        )


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty folder beside ``folder``, which takes its place once the block has ended well."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    work = folder.with_name(f".{folder.name[:50]}.publishing")
    with turn_at(folder.parent, writing=True):
        shutil.rmtree(work, ignore_errors=True)  # left by a job that was killed
        try:
            (new := work / "new").mkdir(parents=True)
            yield new
            (new / CHECKSUMS).write_bytes(_listing(new))
            with ThreadPool(_SYNCS_AT_ONCE) as threads:
                threads.map(sync, [*new.rglob("*"), new])
            _rename_all(_moves(new, release_folder(folder), work / "old"))
        except OSError as error:
            raise MorphcatError(
                f"Could not write the release, perhaps for want of room on the disk: {error}. {folder} is as it was."
            ) from error
        finally:
            shutil.rmtree(work, ignore_errors=True)
        sync(folder.parent)


def _moves(new: Path, folder: Path, old: Path) -> list[tuple[Path, Path]]:
    if not folder.exists():
        return [(new, folder)]
    if not folder.samefile("."):
        shutil.copymode(folder, new)
        return [(folder, old), (new, folder)]
    old.mkdir()  # the folder itself must stay, or the user's shell would be left in one that is gone
    return [(path, to / path.name) for source, to in ((folder, old), (new, folder)) for path in source.iterdir()]


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise
