"""Galaxies from the DESI Legacy Imaging Surveys, by name or position."""
