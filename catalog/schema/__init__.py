"""The tables. Importing this package declares all of them."""

from catalog.schema import galaxies, measurements, mocks, models, observations, runs, schedules, sdss
from catalog.schema.base import metadata

__all__ = ["galaxies", "measurements", "metadata", "mocks", "models", "observations", "runs", "schedules", "sdss"]
