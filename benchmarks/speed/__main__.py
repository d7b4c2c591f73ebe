"""`make bench`: every step beside its peer. Name some of the steps to time only those."""

import sys
from importlib import import_module

from benchmarks.timing import print_comparisons

STEPS = (
    *("morphometry", "awkward", "sersic", "multiband", "components", "isophotes", "colours"),
    *("shapelets", "models", "sdss", "your_data", "apart"),
)

print_comparisons(
    comparison
    for step in sys.argv[1:] or STEPS
    for comparison in import_module(f"benchmarks.speed.{step}").comparisons()
)
