"""Colours and colour gradients, matched in PSF and aperture."""
