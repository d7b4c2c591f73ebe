"""Finding PostgreSQL's programs on this machine."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from morphology.errors import MorphcatError

OLDEST_MAJOR = 14
_PACKAGED_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
)
_HOW_TO_INSTALL = (
    "Install it with `sudo apt-get install postgresql`, `conda install -c conda-forge postgresql` or "
    "`brew install postgresql@17`"
)


def installed(program: str) -> dict[int, Path]:
    """Each copy of one of PostgreSQL's programs, by major version."""
    folders = [Path(sys.prefix, "bin"), Path(sys.prefix, "postgresql", "bin")]  # conda's, and where `make` puts one
    folders += [folder for pattern in _PACKAGED_FOLDERS for folder in Path("/").glob(pattern)]
    folders += map(Path, os.get_exec_path())  # all of them, since an older copy may come first
    copies: dict[int, Path] = {}
    candidates = filter(None, (shutil.which(program, path=folder) for folder in folders))
    for path in dict.fromkeys(Path(candidate).resolve() for candidate in candidates):
        # Another name is Debian's wrapper, which picks among the copies already listed.
        if path.name == program and (major := major_of(path)) >= OLDEST_MAJOR:
            copies.setdefault(major, path)
    return copies


def major_of(program: Path) -> int:
    """0 for a program that is not PostgreSQL's."""
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, cwd="/").stdout
    return int(version[1]) if (version := re.search(r"\(PostgreSQL\) (\d+)", banner)) else 0


def server_folder(major: int | None = None) -> Path:
    """The folder that holds the server of a major version, or the newest one."""
    servers = installed("postgres")
    if major is None:
        if not servers:
            raise MorphcatError(
                f"No PostgreSQL server, {OLDEST_MAJOR} or later, is installed. {_HOW_TO_INSTALL}, "
                "or set MORPHCAT_DATABASE_URL to a server that you already have."
            )
        return servers[max(servers)].parent
    if major not in servers:
        raise MorphcatError(
            f"This catalog was made with PostgreSQL {major}, which is not installed. Install that version; "
            "`morphcat db backup` and `morphcat db restore` then move the catalog to a newer one."
        )
    return servers[major].parent


def client(program: str, server_major: int = OLDEST_MAJOR, *, newest: bool = False) -> Path:
    """The copy of psql, pg_dump or pg_restore nearest the server's version without being older, or the newest."""
    copies = installed(program)
    suitable = [major for major in copies if major >= server_major]
    if not suitable:
        raise MorphcatError(f"This needs {program} from PostgreSQL {server_major} or later. {_HOW_TO_INSTALL}.")
    return copies[max(suitable) if newest else min(suitable)]
