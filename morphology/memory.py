"""Sparing the page faults of large arrays that come and go."""

import numpy as np


def keep_freed_arrays() -> None:
    """glibc hands freed arrays back to the system, and then pays for each page again: a quarter of the time on a large
    image. It keeps those that are smaller than the largest it has yet freed (M_MMAP_THRESHOLD in mallopt(3)).
    """
    np.empty(30 << 20, np.uint8)
