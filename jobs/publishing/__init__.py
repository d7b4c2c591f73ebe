"""A data release: its tables, its ReadMe and its site."""
