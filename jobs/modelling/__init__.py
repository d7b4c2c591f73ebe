"""Fitting, applying, comparing and carrying models."""
