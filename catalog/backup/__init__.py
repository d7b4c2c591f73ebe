"""A backup is a folder: PostgreSQL's dump, the cutouts that it refers to, and a manifest written last."""
