"""Elliptical, multi-band shapelets (Kelly & McKay)."""
