"""The one reader of users' tables."""

from ingest.tables.identifiers import names, object_ids
from ingest.tables.positions import positions
from ingest.tables.reading import TableSource, read_table
from ingest.tables.table import UserTable

__all__ = ["TableSource", "UserTable", "names", "object_ids", "positions", "read_table"]
