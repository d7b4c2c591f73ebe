"""The user's own images, labels and spectra."""

from typing import TYPE_CHECKING

from morphology.lazy import loader

if TYPE_CHECKING:
    from ingest.files.images import ingest_files
    from ingest.files.labels import ingest_labels
    from ingest.files.spectra import ingest_spectra

__all__ = ["ingest_files", "ingest_labels", "ingest_spectra"]

# Loaded on first use, so that a table of labels does not wait for astropy's FITS and WCS.
__getattr__ = loader(__name__, {"ingest_files": "images", "ingest_labels": "labels", "ingest_spectra": "spectra"})
