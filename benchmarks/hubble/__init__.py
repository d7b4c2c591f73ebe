"""The training and the scores of the shipped Hubble model."""
