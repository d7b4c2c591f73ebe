"""The user's own images, labels and spectra."""

import lazy_loader

# Loaded on first use, so that a table of labels does not wait for astropy's FITS and WCS.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
