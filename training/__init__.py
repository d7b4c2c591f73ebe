"""The recipe of the shipped Hubble networks, and its cross-validation. None of this is installed with morphcat."""
