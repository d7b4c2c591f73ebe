"""The private PostgreSQL cluster in a catalog's folder, started on demand.

It listens on no TCP port. Its socket is in a folder that only its own account can enter, and that is its one guard.
"""

import fcntl
import os
import pwd
import shutil
import signal
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psycopg

from catalog.messages import log
from catalog.privacy import private_opener
from catalog.server.address import SCHEMA, SESSION_SETTINGS, Address
from catalog.server.programs import server_folder
from morphology.errors import MorphcatError

PATIENCE_S = 30
_SOCKET = ".s.PGSQL.5432"
_LEAST_FREE_BYTES = 32 << 20  # two files of the write-ahead log
_MARK = "made-by-morphcat"  # tells our cluster from one that merely has the same folder name
_ENVIRONMENT = {
    "PATH": os.defpath,
    "LC_ALL": "C",
    # Otherwise glibc hands back what each large query frees, and the next pays for every page again. See mallopt(3).
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_SETTINGS = """
listen_addresses = ''
port = 5432
unix_socket_permissions = 0700
shared_buffers = 512MB
work_mem = 64MB
maintenance_work_mem = 256MB
max_wal_size = 4GB
random_page_cost = 1.1
dynamic_shared_memory_type = mmap  # a container's /dev/shm is too small for parallel joins
log_checkpoints = off
timezone = 'UTC'
"""


class PrivateServer:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "database"
        self.log = home / "database.log"

    @property
    def address(self) -> Address:
        return Address({"host": str(self._socket_folder), "port": "5432", "user": SCHEMA, "dbname": "postgres"})

    def connect(self) -> psycopg.Connection:
        """Connect, first making and starting the cluster if need be."""
        with suppress(FileNotFoundError, psycopg.OperationalError):
            return self._connect()
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._one_at_a_time():
            deadline = time.monotonic() + PATIENCE_S
            while True:
                if self._has_lost_its_socket():
                    log.info("The database's socket was cleaned out of /tmp; restarting the server.")
                    self._shut_down()
                with self._unless_running() as lock:
                    if lock:
                        self._launch(lock)
                try:
                    return self._connect()
                except (FileNotFoundError, psycopg.OperationalError) as error:
                    self._require_room()
                    if time.monotonic() > deadline:
                        raise MorphcatError(self._why_silent(error)) from error
                time.sleep(0.1)

    def stop(self) -> bool:
        """Shut the server down, and say whether it was running."""
        if not self.data.exists():
            return False
        with self._one_at_a_time():
            if was_running := self._is_running():
                self._shut_down()
            return was_running

    def _shut_down(self) -> None:
        with suppress(ProcessLookupError):
            if pid := self._postmaster_here():
                os.kill(pid, signal.SIGINT)
        deadline = time.monotonic() + 4 * PATIENCE_S
        while self._is_running():
            if time.monotonic() > deadline:
                raise MorphcatError(f"The database in {self.home} did not stop. Did another machine start it?")
            time.sleep(0.02)
        with suppress(OSError):
            self._socket_folder.rmdir()

    def _postmaster_here(self) -> int | None:
        """The server's process ID, if it runs on this machine."""
        import psutil

        with suppress(OSError, ValueError, IndexError, psutil.Error):
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
            if str(self._socket_folder) in " ".join(psutil.Process(pid).cmdline()):
                return pid
        return None

    def _has_lost_its_socket(self) -> bool:
        """No start is under way, since each holds the lock that this is called with until its socket is there."""
        return self._is_running() and bool(self._postmaster_here()) and not (self._socket_folder / _SOCKET).exists()

    def _require_room(self) -> None:
        if shutil.disk_usage(self.home).free < _LEAST_FREE_BYTES:
            raise MorphcatError(
                f"The disk that holds {self.home} is full, so its database cannot run. What was stored is safe. "
                "Make room, and run the command again."
            )

    def _why_silent(self, error: Exception) -> str:
        if self._postmaster_here():
            return f"The database in {self.home} does not answer: {error}\nTry `morphcat db stop`. {self._end_of_log()}"
        return (
            f"The database in {self.home} is running, but not on this machine. Work on the one that started it, or "
            "share a server through MORPHCAT_DATABASE_URL."
        )

    def _end_of_log(self) -> str:
        return "\n".join([f"The end of {self.log} says:", *self.log.read_text(errors="replace").splitlines()[-6:]])

    @property
    def _socket_folder(self) -> Path:
        # A socket's path must fit in about 100 bytes. The inode follows a moved catalog and tells a copy from it.
        identity = self.data.stat()
        return Path(f"/tmp/morphcat-{identity.st_uid}-{identity.st_dev:x}-{identity.st_ino:x}")

    def _check_socket_folder(self) -> None:
        found = self._socket_folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != self.data.stat().st_uid or found.st_mode & 0o077:
            raise MorphcatError(
                f"{self._socket_folder} must be a folder that only the database's account can enter, and is not. "
                "Have its owner remove it."
            )

    def _connect(self) -> psycopg.Connection:
        self._check_socket_folder()
        return self.address.connect()

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        with open(self.home / "starting.lock", "a", opener=private_opener) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _unless_running(self) -> Iterator[IO[str] | None]:
        """Yield the lock that every process of the server inherits, or None while one of them lives.

        Unlike the PID file, the lock cannot go stale, and it holds across machines that share the folder.
        """
        with open(self.home / "running.lock", "a", opener=private_opener) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield None
            else:
                yield lock

    def _is_running(self) -> bool:
        with self._unless_running() as lock:
            return lock is None

    def _create(self, lock: IO[str]) -> None:
        initdb = server_folder() / "initdb"
        aside = self.home / "database.new"
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(mode=0o700)
        self._run(initdb, aside, lock, f"--username={SCHEMA}", "--auth=trust", "--encoding=UTF8", "--locale=C")
        with (aside / "postgresql.conf").open("a") as settings:
            settings.write(_SETTINGS + "".join(f"{name} = '{value}'\n" for name, value in SESSION_SETTINGS.items()))
            settings.flush()
            os.fsync(settings.fileno())
        (aside / _MARK).touch()
        aside.rename(self.data)

    def _launch(self, lock: IO[str]) -> None:
        if not self.data.exists():
            self._create(lock)
        if not (self.data / _MARK).exists():
            raise MorphcatError(f"{self.data} is not a morphcat database. Set MORPHCAT_HOME to another folder.")
        pg_ctl = server_folder(int((self.data / "PG_VERSION").read_text())) / "pg_ctl"
        account = _hand_over(self.data)
        with suppress(FileExistsError):
            self._socket_folder.mkdir(mode=0o700)
            os.chown(self._socket_folder, account.pw_uid if account else -1, -1)
        self._check_socket_folder()
        for stale in (self.data / "postmaster.pid", self._socket_folder / f"{_SOCKET}.lock"):
            stale.unlink(missing_ok=True)
        options = f"--options=-k {self._socket_folder} -h ''"
        self._run(pg_ctl, self.data, lock, "start", "--wait", "--timeout=900", options)

    def _run(self, program: Path, data: Path, lock: IO[str], *arguments: str) -> None:
        account = _hand_over(data)
        folder = os.open(data, os.O_RDONLY)
        # The server's account gets a handle on its own folder, so the folders above it can stay closed to it.
        by_handle = account is not None and Path("/proc/self/fd").is_dir()
        try:
            with open(self.log, "a", opener=private_opener) as output:
                status = subprocess.run(
                    [program, *arguments, f"--pgdata={f'/proc/self/fd/{folder}' if by_handle else data}"],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd="/",
                    env=_ENVIRONMENT,
                    pass_fds=(folder, lock.fileno()),
                    start_new_session=True,
                    user=account.pw_uid if account else None,
                    group=account.pw_gid if account else None,
                    extra_groups=[] if account else None,
                ).returncode
        finally:
            os.close(folder)
        if status:
            self._require_room()
            raise MorphcatError(f"PostgreSQL's {program.name} failed. {self._end_of_log()}")


def _hand_over(data: Path) -> pwd.struct_passwd | None:
    """PostgreSQL will not run as root. Under root, give the account to run as, which then owns ``data``."""
    if os.geteuid() != 0:
        return None
    if owner := data.stat().st_uid:
        return pwd.getpwuid(owner)
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        raise MorphcatError(
            "PostgreSQL will not run as root, and there is no `postgres` account to run it as. "
            "Add one with `useradd --system postgres`, or run morphcat as an ordinary user."
        ) from None
    for path in [*data.rglob("*"), data]:
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    return account
