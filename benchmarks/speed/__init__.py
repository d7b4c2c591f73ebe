"""Each module times one step beside its peer, and its ``comparisons()`` yields the results."""
