from .images import ingest_files as ingest_files
from .labels import ingest_labels as ingest_labels
from .spectra import ingest_spectra as ingest_spectra
