"""Bulges, discs and nuclei, fitted to the image through its PSF."""
