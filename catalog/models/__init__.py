"""Reading the galaxies that a model needs, and storing and loading models."""

from catalog.models.stored import StoredDiscriminant, StoredMixture, load_model

__all__ = ["StoredDiscriminant", "StoredMixture", "load_model"]
