"""Alembic revisions. A file's name starts with its revision, and revisions sort in the order they apply."""
