"""The user's own images, labels and spectra."""
