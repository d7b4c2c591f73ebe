"""The version of the colours' algorithm. It has no choices of its own."""

ALGORITHM_VERSION = 1
