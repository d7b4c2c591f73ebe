"""Closing a catalog's files to other accounts."""

import os
from contextlib import suppress
from pathlib import Path

FOLDERS = ("cutouts", "reports")
_FILES = ("database.log", "starting.lock", "running.lock")
_MARK = ".made-private"


def make_private(*paths: Path) -> None:
    """Take away the group's and others' rights. What is missing, another's, or on a disk without modes is passed by."""
    for path in paths:
        with suppress(OSError):
            path.chmod(path.stat().st_mode & ~0o077)


def close_home(home: Path) -> None:
    """Make a catalog's folder private, once, so that an owner who then shares it is not overruled.

    A folder that was there already may hold other things, so only morphcat's own parts of it are closed.
    """
    with suppress(OSError):  # a reader of a shared server needs no folder, and may have nowhere to make one
        if not (home / _MARK).exists():
            make_private(*(home / name for name in (*FOLDERS, *_FILES)))
            for folder in (home, *(home / name for name in FOLDERS)):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / _MARK).touch()


def private_opener(path: str, flags: int) -> int:
    """For ``open``, so that a new file is its owner's alone."""
    return os.open(path, flags, 0o600)
