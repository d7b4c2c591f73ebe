"""Figures for people to look at: the catalog's report, and one galaxy's measurements."""
