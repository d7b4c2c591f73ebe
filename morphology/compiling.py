"""Compiling kernels with numba, and where the machine code is kept between runs."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent


def kernel(**options: Any) -> Callable[[Function], Function]:
    """numba's ``njit`` with these options, cached if any folder can be written."""

    def compiled(function: Function) -> Function:
        folder, theirs = _cache_folder(), numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder or "")  # read only here, so the user's own functions are not moved
        try:
            return cast(Function, numba.njit(cache=folder is not None, **options)(function))
        finally:
            numba.config.CACHE_DIR = theirs

    return compiled


def announcing(tell: Callable[[], object]) -> AbstractContextManager[object]:
    """Call ``tell`` whenever a kernel is about to be compiled."""

    class Announcer(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell()

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())


@cache
def _cache_folder() -> Path | None:
    """Named by the kernels' sources and constants, since numba misses a change to any that lies in another file."""
    sources = b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    name = f"kernels-{sha256(sources).hexdigest()[:16]}"
    beside_the_code = _PACKAGE / "__pycache__" / name
    for parent in _places():
        with suppress(OSError):
            (folder := parent / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            if folder == beside_the_code:
                for outdated in set(parent.glob("kernels-*")) - {folder}:
                    shutil.rmtree(outdated, ignore_errors=True)
            elif beside_the_code.is_dir() and not any(folder.iterdir()):  # compiled as a read-only image was built
                with suppress(OSError):
                    shutil.copytree(beside_the_code, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
                    for copied in (folder, *folder.iterdir()):
                        copied.chmod(0o700)
            return folder
    return None


def _places() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR)
    yield _PACKAGE / "__pycache__"
    with suppress(RuntimeError):  # an account with no home
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "morphcat")
    with suppress(OSError):
        (shared := Path(tempfile.gettempdir(), f"morphcat-kernels-{os.getuid()}")).mkdir(mode=0o700, exist_ok=True)
        found = shared.lstat()
        if found.st_uid == os.getuid() and not found.st_mode & 0o077:  # what is cached there gets run
            yield shared
