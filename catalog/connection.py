"""Opening a catalog: its folder, its database and its cutouts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

import psycopg
from sqlalchemy import create_engine

from catalog.cutouts import CutoutStore
from catalog.privacy import close_home
from catalog.queries import Parameters, run_query
from catalog.server.address import Address
from catalog.server.private import PrivateServer
from catalog.versions import require_current_schema

if TYPE_CHECKING:
    import numpy as np
    from astropy.table import Table
    from numpy.typing import NDArray

    from catalog.models.base import Model
    from morphology.images import GalaxyImages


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
        self.database_name = ""  # as the cutouts' folder knows it, once connected
        self.engine = create_engine("postgresql+psycopg://", creator=self._connect, pool_pre_ping=True)

    def _connect(self) -> psycopg.Connection:
        close_home(self.home)
        connection = self.server.connect()
        if isinstance(self.server, PrivateServer):  # by a path that stays the same when the catalog is moved or copied
            self.database_name = os.path.relpath(self.server.data, self.cutouts.folder.resolve())
        else:
            self.database_name = f"{connection.info.host}:{connection.info.port}/{connection.info.dbname}"
        self.cutouts.note_user(self.database_name)
        return connection

    @classmethod
    def from_environment(cls) -> Self:
        return cls(default_home(), os.environ.get("MORPHCAT_DATABASE_URL"))

    @property
    def is_private(self) -> bool:
        return isinstance(self.server, PrivateServer)

    @property
    def address(self) -> Address:
        return self.server.address if isinstance(self.server, PrivateServer) else self.server

    def environment(self) -> dict[str, str]:
        """The environment in which a morphcat command uses this catalog."""
        url = "" if self.is_private else self.address.with_secrets
        return {**os.environ, "MORPHCAT_HOME": str(self.home), "MORPHCAT_DATABASE_URL": url}

    def query(self, sql: str, parameters: Parameters = None) -> "Table":
        """A read-only query's result, with units, descriptions and provenance. NULLs are masked.

        ``parameters`` fill ``%s`` or ``%(name)s`` in the query.
        """
        from catalog.export.tables import as_table

        with run_query(self.engine, sql, parameters) as result:
            return as_table(result)

    def export(self, sql: str, path: str | Path, parameters: Parameters = None, *, kind: str | None = None) -> int:
        """Write a query's result in the format that the file's ending or ``kind`` names. Returns the row count."""
        from catalog.export.files import writer_for

        write = writer_for(Path(path).expanduser(), kind)
        with run_query(self.engine, sql, parameters) as result:
            write(result)
            return result.rows_read

    def images(self, name: str | int) -> "GalaxyImages":
        """A galaxy's newest cutout, by its name or SDSS ID, exactly as the measurements read it."""
        from catalog.galaxies import newest_input
        from morphology.images import GalaxyImages

        with self.engine.connect() as connection:
            newest = newest_input(connection, name)
        return GalaxyImages(bands=self.cutouts.read(newest.checksum), redshift=newest.redshift)

    def reconstruction(self, name: str | int, band: str | None = None) -> "NDArray[np.float64]":
        """One band of a galaxy as its stored shapelets describe it, on the cutout's pixels."""
        from catalog.reconstruction import stored_reconstruction

        with self.engine.connect() as connection:
            return stored_reconstruction(connection, name, band)

    def model(self, run: str | int) -> "Model":
        """A model run's parameters, by its name or number."""
        from catalog.models import load_model

        with self.engine.connect() as connection:
            return load_model(connection, run)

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
