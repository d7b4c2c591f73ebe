"""Reading an archive's files, from the web through a cache or from a mirror in place."""

import contextlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import requests

from catalog.cutouts import replacing
from ingest.fetching.request import Request
from ingest.fetching.service import FEW_ATTEMPTS, PassingError, Service, UnavailableError, require_success
from morphology.errors import InvalidInputError, MorphcatError

T = TypeVar("T")


class CorruptFileError(Exception):
    """The bytes are not the file that was asked for, whole. A ``parse`` raises this."""


class UnusableFileError(MorphcatError):
    """One file cannot be had, though the archive is in order."""


class MissingFileError(UnusableFileError):
    """The archive does not have the file."""


class Mirror:
    """A folder laid out like the archive."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, path: str, parse: Callable[[bytes], T]) -> T:
        file = self._root / path
        try:
            return parse(file.read_bytes())
        except FileNotFoundError:
            raise MissingFileError(f"The mirror has no {file}.") from None
        except OSError as error:
            raise UnusableFileError(f"{file} cannot be read: {error.strerror}.") from error
        except CorruptFileError as error:
            raise UnusableFileError(f"{file} is damaged: {error}. Copy it from the archive again.") from error


class WebArchive:
    """Safe to share between threads. Only a file that has been read without fault enters the cache."""

    def __init__(self, service: Service, cache: "FileCache", request: Request) -> None:
        self._service, self._cache, self._request = service, cache, request
        self._sessions = threading.local()
        self._lock = threading.Lock()
        self._file_locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def read(self, path: str, parse: Callable[[bytes], T]) -> T:
        shown = path.rpartition("/")[2] if self._request.has_unique_file_names else path
        name = shown if self._request.has_unique_file_names else f"{sha256(path.encode()).hexdigest()}.fits"
        with self._lock:
            file_lock = self._file_locks.setdefault(name, threading.Semaphore())
        with file_lock:  # a second thread that wants the file waits, and finds it in the cache
            if cached := self._cache.get(name):
                with contextlib.suppress(CorruptFileError):
                    return parse(cached)
            what = f"{shown} from {self._service.shown_url}"
            try:
                content, parsed = self._service.retry(what, lambda: self._download(path, parse))
            except UnavailableError as error:
                if isinstance(cause := error.__cause__ and error.__cause__.__cause__, UnusableFileError):
                    raise cause from None
                if isinstance(cause, CorruptFileError):
                    raise UnusableFileError(str(error)) from None
                raise
            self._cache.put(name, content)
            return parsed

    def _download(self, path: str, parse: Callable[[bytes], T]) -> tuple[bytes, T]:
        if not hasattr(self._sessions, "session"):
            self._sessions.session = requests.Session()
        content = self._service.unless_abandoned(partial(self._get, self._sessions.session, path))
        if content.lstrip()[:1] == b"<":
            raise PassingError("a web page came in place of the file")
        try:
            return content, parse(content)
        except CorruptFileError as error:
            raise PassingError(f"the file is damaged ({error})", attempts=FEW_ATTEMPTS) from error

    def _get(self, session: requests.Session, path: str) -> bytes:
        with session.get(f"{self._service.url}/{path}", timeout=self._service.timeout_s, stream=True) as response:
            if response.status_code in (404, 410):
                raise MissingFileError(f"The archive has no {self._service.shown_url}/{path}.")
            if meaning := self._request.status_meanings.get(response.status_code):
                problem = f"HTTP status {response.status_code}, {meaning}"
                raise PassingError(problem, attempts=2) from UnusableFileError(f"The archive answered {problem}.")
            require_success(response)
            content = bytearray()
            for chunk in response.iter_content(1 << 18):
                content += chunk
                if len(content) > self._request.largest_file_bytes:
                    raise PassingError("the reply is far longer than any file of the survey", attempts=FEW_ATTEMPTS)
            return bytes(content)


class FileCache:
    """Downloaded files, of which the least recently used go once they pass a total size."""

    def __init__(self, folder: Path, most_bytes: int, setting: str) -> None:
        self._folder, self._most_bytes, self._setting = folder, most_bytes, setting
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
                    f"{self._setting}, and run the command again; it carries on where it stopped."
                ) from error
            self._total += len(content) - self._sizes.pop(name, 0)
            self._sizes[name] = len(content)

    def trim(self, most_bytes: int) -> None:
        with self._lock:
            while self._total > most_bytes:
                name, size = self._sizes.popitem(last=False)
                (self._folder / name).unlink(missing_ok=True)
                self._total -= size


Files = Mirror | WebArchive


def open_files(request: Request, service: Service, home: Path) -> Files:
    if service.is_on_web:
        most_bytes = int(service.setting("CACHE_GB", 2, least=0) * 1e9)
        cache = FileCache(home / f"{request.name}-cache", most_bytes, f"{service.prefix}CACHE_GB")
        if request.refresh:
            cache.trim(0)
        return WebArchive(service, cache, request)
    root = Path(service.url.removeprefix("file://")).expanduser()
    if not (request.mirror_holds and (root / request.mirror_holds).is_dir()):
        folder = f" or a folder that holds {request.mirror_holds}/" if request.mirror_holds else ""
        raise InvalidInputError(f"{request.url_variable} is {service.shown_url}, which is not an http(s) URL{folder}.")
    return Mirror(root)
