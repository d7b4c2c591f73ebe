"""A seeded, simulated SDSS-like sky whose galaxies' true types are known."""

from ingest.simulated.sky import simulate_galaxy as simulate_galaxy
