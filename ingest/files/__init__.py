"""The user's own images, labels and spectra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ingest.files.images import ingest_files
    from ingest.files.labels import ingest_labels
    from ingest.files.spectra import ingest_spectra

__all__ = ["ingest_files", "ingest_labels", "ingest_spectra"]

_MODULES = {"ingest_files": "images", "ingest_labels": "labels", "ingest_spectra": "spectra"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a table of labels does not wait for astropy's FITS and WCS.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
