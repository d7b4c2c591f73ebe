"""A seeded, simulated SDSS-like sky whose galaxies' true types are known."""

from ingest.simulated.sky import SimulatedGalaxy, simulate_galaxy
from ingest.simulated.storing import ingest_simulated

__all__ = ["SimulatedGalaxy", "ingest_simulated", "simulate_galaxy"]
