"""The scores of the shipped Hubble model."""
