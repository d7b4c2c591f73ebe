"""Ellipses fitted to a galaxy's isophotes, the light along them in each band, and what that profile tells."""
