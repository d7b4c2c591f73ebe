"""Reading the archive's files, from the web through a cache or from a mirror in place."""

import contextlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import requests

from catalog.cutouts import replacing
from ingest.sdss.retries import FEW_ATTEMPTS, PassingError, Retrier, UnavailableError, require_success
from ingest.sdss.services import Services, is_web_address, without_login
from ingest.sdss.survey import RELEASE
from ingest.sdss.unpacking import CorruptFileError
from morphology.errors import InvalidInputError, MorphcatError

T = TypeVar("T")

_LARGEST_FILE_BYTES = 50_000_000  # a frame is under 13 MB even unpacked


class UnusableFileError(Exception):
    """One file cannot be had, though the archive is in order."""


class MissingFileError(UnusableFileError):
    """The archive does not have the file."""


class Mirror:
    """A folder laid out like the archive."""

    def __init__(self, address: str) -> None:
        self._root = Path(address.removeprefix("file://")).expanduser()
        if not (self._root / f"dr{RELEASE}").is_dir():
            raise InvalidInputError(
                f"MORPHCAT_SAS_URL is {without_login(address)}, which is neither an http(s) URL nor a folder that "
                f"holds dr{RELEASE}/."
            )

    def read(self, path: str, parse: Callable[[bytes], T]) -> T:
        file = self._root / path
        try:
            return parse(file.read_bytes())
        except FileNotFoundError:
            raise MissingFileError(f"The mirror has no {file}.") from None
        except OSError as error:
            raise UnusableFileError(f"{file} cannot be read: {error.strerror}.") from error
        except CorruptFileError as error:
            raise UnusableFileError(f"{file} is damaged: {error}. Copy it from SDSS again.") from error

    def abandon(self) -> None:
        """Nothing here waits, so there is nothing to cut short."""


class WebArchive:
    """Safe to share between threads. Only a file that has been read without fault enters the cache."""

    def __init__(self, services: Services, cache_folder: Path, refresh: bool) -> None:
        self._url, self._timeout_s = services.sas_url, services.download_timeout_s
        self._cache = FileCache(cache_folder, int(services.cache_gb * 1e9))
        if refresh:
            self._cache.trim(0)
        self._retrier = Retrier(services.retry_wait_s)
        self._sessions = threading.local()
        self._lock = threading.Lock()
        self._file_locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def read(self, path: str, parse: Callable[[bytes], T]) -> T:
        name = path.rpartition("/")[2]
        with self._lock:
            file_lock = self._file_locks.setdefault(name, threading.Semaphore())
        with file_lock:  # a second thread that wants the file waits, and finds it in the cache
            if cached := self._cache.get(name):
                with contextlib.suppress(CorruptFileError):
                    return parse(cached)
            what = f"{name} from {without_login(self._url)}"
            try:
                content, parsed = self._retrier.run(what, lambda: self._download(path, parse))
            except UnavailableError as error:
                if error.__cause__ and isinstance(error.__cause__.__cause__, CorruptFileError):
                    raise UnusableFileError(str(error)) from None
                raise
            self._cache.put(name, content)
            return parsed

    def abandon(self) -> None:
        """Make the threads that are downloading, or waiting to try again, give up."""
        self._retrier.abandoned.set()

    def _download(self, path: str, parse: Callable[[bytes], T]) -> tuple[bytes, T]:
        if not hasattr(self._sessions, "session"):
            self._sessions.session = requests.Session()
        content = self._retrier.unless_abandoned(partial(self._get, self._sessions.session, path))
        if content.lstrip()[:1] == b"<":
            raise PassingError("a web page came in place of the file")
        try:
            return content, parse(content)
        except CorruptFileError as error:
            raise PassingError(f"the file is damaged ({error})", attempts=FEW_ATTEMPTS) from error

    def _get(self, session: requests.Session, path: str) -> bytes:
        with session.get(f"{self._url}/{path}", timeout=self._timeout_s, stream=True) as response:
            if response.status_code in (404, 410):
                raise MissingFileError(f"The archive has no {without_login(self._url)}/{path}.")
            require_success(response)
            content = bytearray()
            for chunk in response.iter_content(1 << 18):
                content += chunk
                if len(content) > _LARGEST_FILE_BYTES:
                    raise PassingError("the reply is far longer than any file of the survey", attempts=FEW_ATTEMPTS)
            return bytes(content)


class FileCache:
    """Downloaded files, of which the least recently used go once they pass a total size."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._lock = threading.RLock()
        files = sorted((file.stat().st_mtime, file.name, file.stat().st_size) for file in folder.glob("*.fit*"))
        self._sizes = OrderedDict((name, size) for _, name, size in files)
        self._total = sum(self._sizes.values())
        self.trim(most_bytes)

    def get(self, name: str) -> bytes | None:
        with self._lock, contextlib.suppress(KeyError, OSError):
            self._sizes.move_to_end(name)
            os.utime(self._folder / name)
            return (self._folder / name).read_bytes()
        return None

    def put(self, name: str, content: bytes) -> None:
        if len(content) > self._most_bytes:
            return
        with self._lock:
            self.trim(self._most_bytes - len(content))
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with replacing(self._folder / name) as unfinished:
                    unfinished.write_bytes(content)
            except OSError as error:
                raise MorphcatError(
                    f"Cannot keep a download in {self._folder}: {error.strerror}. Make room, or lower "
                    "MORPHCAT_SDSS_CACHE_GB, and run the command again; it carries on where it stopped."
                ) from error
            self._total += len(content) - self._sizes.pop(name, 0)
            self._sizes[name] = len(content)

    def trim(self, most_bytes: int) -> None:
        with self._lock:
            while self._total > most_bytes:
                name, size = self._sizes.popitem(last=False)
                (self._folder / name).unlink(missing_ok=True)
                self._total -= size


Archive = Mirror | WebArchive


def open_archive(services: Services, cache_folder: Path, *, refresh: bool = False) -> Archive:
    return WebArchive(services, cache_folder, refresh) if is_web_address(services.sas_url) else Mirror(services.sas_url)
