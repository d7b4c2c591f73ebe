"""The registration of the kinds in rings.py. Python loads this in every process that has its folder on PYTHONPATH."""

from rings import KINDS

from morphology.kinds import MEASUREMENT_KINDS

MEASUREMENT_KINDS.update(KINDS)
