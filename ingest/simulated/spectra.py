"""What a fibre spectrum of a simulated galaxy would give.

These follow the galaxy's stars, so a red disc has an old spectrum and a blue spheroid a young one.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ingest.simulated.population import Truth

SUN_R_MAG = 4.65

# The MPA-JHU catalog's BPT classes.
UNCLASSIFIED, STAR_FORMING, COMPOSITE, AGN, LINER = -1, 1, 3, 4, 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Spectrum:
    """The fields have the names and units of the catalog's spectrum table."""

    d4000: float
    h_alpha_ew: float  # negative in emission, as in SDSS's tables
    velocity_dispersion: float
    log_mass: float
    log_sfr: float
    age_gyr: float
    bpt_class: int


def draw_spectrum(truth: Truth, rng: Generator) -> Spectrum:
    """Scatter about the local scaling relations: colour to M/L, Faber-Jackson and the star-forming sequence."""
    rest_g_r = truth.g_r - 0.06
    log_mass = -0.4 * (truth.absolute_mag - SUN_R_MAG) + 1.1 * rest_g_r - 0.4 + rng.normal(0, 0.08)
    bulge_share = truth.spheroid.share
    log_dispersion = 2.22 + 0.28 * (log_mass - 10.8) + math.log10(0.5 + 0.5 * math.sqrt(bulge_share))

    if truth.star_forming:
        log_sfr = 0.76 * log_mass - 7.64 - 1.5 * (truth.g_r - 0.62) + rng.normal(0, 0.22)
        fibre_g_r = (truth.g_r + truth.spheroid.g_r) / 2
        d4000 = float(np.clip(1.3 + 1.1 * (fibre_g_r - 0.62) + rng.normal(0, 0.08), 1.0, 1.85))
        emission = 10 ** (1.35 - 1.7 * (d4000 - 1.3) + rng.normal(0, 0.15))
        active = float(np.interp(log_mass, (9.8, 11.0), (0.05, 0.6)))
        bpt_class = rng.choice((STAR_FORMING, COMPOSITE, AGN), p=(1 - active, 0.65 * active, 0.35 * active))
    else:
        log_sfr = log_mass - (11.9 if truth.early else 11.3) + rng.normal(0, 0.3)
        d4000 = (1.88 if truth.early else 1.78) + 0.12 * (log_mass - 10.6) + rng.normal(0, 0.08)
        emission = 10 ** rng.normal(-0.3 if truth.early else 0.2, 0.35)
        bpt_class = LINER if emission > 1 else UNCLASSIFIED

    log_age = float(np.interp(d4000, (1.0, 1.3, 1.6, 2.0), (-0.3, 0.25, 0.65, 1.0))) + rng.normal(0, 0.1)
    return Spectrum(
        d4000=d4000,
        h_alpha_ew=-emission,
        velocity_dispersion=10 ** (log_dispersion + rng.normal(0, 0.07)),
        log_mass=log_mass,
        log_sfr=log_sfr,
        age_gyr=min(10**log_age, 13.0),
        bpt_class=int(bpt_class),
    )
