"""Galaxies from the Sloan Digital Sky Survey: catalog rows from SkyServer, and pixels from the file archive."""
