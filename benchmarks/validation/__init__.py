"""Each module prints the tables of one page under docs/validation."""
