"""The catalog in a browser: galleries, plots, a page for each galaxy, labelling and mask repair."""

from jobs.exploring.server import Explorer, explore

__all__ = ["Explorer", "explore"]
