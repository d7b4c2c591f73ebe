"""Score the Hubble model and the standardised indices, after training the shipped ones again if asked."""

import argparse
from pathlib import Path

from benchmarks.hubble.fitting import ship
from benchmarks.hubble.held_out import held_out_types, print_stages, print_standard, print_traits
from benchmarks.hubble.sample import Sample
from benchmarks.hubble.speed import print_speed
from benchmarks.hubble.transfer import print_transfer

parser = argparse.ArgumentParser(prog="python -m benchmarks.hubble", description=__doc__)
parser.add_argument("--retrain", action="store_true", help="replace the files in morphology/hubble/fitted")
parser.add_argument("--no-folds", action="store_true", help="leave out the cross-validation")
parser.add_argument("--cache", type=Path, help="keep the measured copies in this file; delete it when a kernel changes")
options = parser.parse_args()

sample = Sample.measured(options.cache)
if options.retrain:
    ship(sample)
print_transfer()
print_speed(sample)
if not options.no_folds:
    types = held_out_types(sample)
    print_stages(types)
    print_traits(types)
    print_standard(sample)
