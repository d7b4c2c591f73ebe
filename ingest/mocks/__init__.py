"""Galaxies of known truth, in the skies of the user's own images."""
