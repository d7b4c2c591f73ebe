"""Train the networks that ship in morphology/hubble/fitted, and score their recipe on galaxies that it leaves out."""

import argparse
from pathlib import Path

from training.fitting import ship
from training.held_out import print_standard, print_types
from training.sample import Sample

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("steps", nargs="+", choices=["ship", "score"], help="replace the files; cross-validate")
parser.add_argument("--cache", type=Path, help="keep the measured copies in this file; delete it when a kernel changes")
options = parser.parse_args()

sample = Sample.measured(options.cache)
if "ship" in options.steps:
    ship(sample)
if "score" in options.steps:
    print_types(sample)
    print_standard(sample)
