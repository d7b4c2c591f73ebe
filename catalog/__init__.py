"""The database and the cutouts. ``catalog.connect()`` opens them."""

import lazy_loader

# Loaded on first use, so that the command line's help need not import SQLAlchemy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
