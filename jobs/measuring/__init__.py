"""Measuring what the catalog lacks. The driver reads and writes the database; workers see only cutouts."""
