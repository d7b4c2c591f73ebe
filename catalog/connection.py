"""Opening a catalog: its folder, its database and its cutouts."""

import os
from pathlib import Path
from typing import Self

from sqlalchemy import create_engine

from catalog.cutouts import CutoutStore
from catalog.server.address import Address
from catalog.server.private import PrivateServer
from catalog.versions import require_current_schema


def default_home() -> Path:
    """MORPHCAT_HOME, or else the folder ``morphcat`` among the user's data."""
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(os.environ.get("MORPHCAT_HOME") or Path(data, "morphcat")).expanduser().resolve()


class Catalog:
    """A database and the folder that holds its cutouts. Without a URL the database is a private one in that folder.

    Nothing is started or checked until the first use; ``connect`` does both.
    """

    def __init__(self, home: str | Path, url: str | None = None) -> None:
        self.home = Path(home).expanduser().resolve()
        self.cutouts = CutoutStore(self.home / "cutouts")
        self.server: Address | PrivateServer = Address.parse(url) if url else PrivateServer(self.home)
        self.engine = create_engine("postgresql+psycopg://", creator=self.server.connect, pool_pre_ping=True)

    @classmethod
    def from_environment(cls) -> Self:
        return cls(default_home(), os.environ.get("MORPHCAT_DATABASE_URL"))

    @property
    def is_private(self) -> bool:
        return isinstance(self.server, PrivateServer)

    @property
    def address(self) -> Address:
        return self.server.address if isinstance(self.server, PrivateServer) else self.server

    def close(self) -> None:
        """Close the connections. A private server stays up for the next command."""
        self.engine.dispose()

    def stop(self) -> bool:
        """Close the connections and shut a private server down. Returns whether one was running."""
        self.close()
        return isinstance(self.server, PrivateServer) and self.server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Catalog({str(self.home)!r})"


def connect(home: str | Path | None = None, url: str | None = None) -> Catalog:
    """Open a catalog, making it if it is new.

    With no arguments this is the command line's catalog, from MORPHCAT_HOME and MORPHCAT_DATABASE_URL. A ``home``
    without a ``url`` is the private database in that folder.
    """
    opened = Catalog(home or default_home(), url) if home or url else Catalog.from_environment()
    require_current_schema(opened.engine, may_upgrade=opened.is_private)
    return opened
