"""Galaxies from the Sloan Digital Sky Survey: catalog rows from SkyServer, and pixels from the file archive."""

from ingest.sdss.pipeline import SdssOutcome, ingest_sdss
from ingest.sdss.request import SdssRequest

__all__ = ["SdssOutcome", "SdssRequest", "ingest_sdss"]
