"""A seeded, simulated SDSS-like sky whose galaxies' true types are known."""

from ingest.simulated.sky import SimulatedGalaxy, simulate_galaxy

__all__ = ["SimulatedGalaxy", "simulate_galaxy"]
