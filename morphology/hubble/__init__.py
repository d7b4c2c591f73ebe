"""Hubble types from shape: what is measured of each band, and the model that reads it."""
