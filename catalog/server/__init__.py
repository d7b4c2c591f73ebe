"""Where the database runs: a private cluster in the catalog's folder, or the user's own server."""
