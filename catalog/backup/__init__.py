"""A backup is a folder: PostgreSQL's dump, the cutouts that it refers to, and a manifest written last."""

from catalog.backup.restoring import restore
from catalog.backup.saving import backup

__all__ = ["backup", "restore"]
