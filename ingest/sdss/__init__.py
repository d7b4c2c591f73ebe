"""Galaxies from the Sloan Digital Sky Survey: catalog rows from SkyServer, and pixels from the file archive."""

from ingest.sdss.request import SdssRequest, ingest_sdss

__all__ = ["SdssRequest", "ingest_sdss"]
