"""Sersic fits: to a radial profile, and to the image through its PSF."""
