"""Sparing the page faults of large arrays that come and go."""


def keep_freed_arrays() -> None:
    """glibc hands freed arrays back to the system, and then pays for each page again: a quarter of the time on a large
    image. It keeps those that are smaller than the largest it has yet freed (M_MMAP_THRESHOLD in mallopt(3)).

    This lasts as long as the process, so only our own commands and workers call it.
    """
    bytes(30 << 20)
