"""Score and time the shipped Hubble model on real images. `python -m training score` cross-validates its recipe."""

from benchmarks.hubble.smooth import print_smooth
from benchmarks.hubble.speed import print_speed
from benchmarks.hubble.transfer import print_transfer

print_transfer()
print_smooth()
print_speed()
