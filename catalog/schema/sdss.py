"""What SDSS ingest keeps beyond the shared tables."""
