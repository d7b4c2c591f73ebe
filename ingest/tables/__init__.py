"""The one reader of users' tables."""

from ingest.tables.identifiers import SdssIds, names, sdss_ids
from ingest.tables.positions import positions
from ingest.tables.reading import TableSource, read_table
from ingest.tables.table import UserTable

__all__ = ["SdssIds", "TableSource", "UserTable", "names", "positions", "read_table", "sdss_ids"]
