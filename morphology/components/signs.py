"""What the reference band's isophotes and Fourier modes show of a disc, before any model is fitted."""

from dataclasses import dataclass
from math import nan, radians, sqrt, tan
from typing import Self

import numpy as np

from morphology.isophotes.result import Profile
from morphology.morphometry.disc import RADII_RP, Disc
from morphology.morphometry.fourier import BAR_SPAN, Bar, arms, deprojected, find_bar
from morphology.morphometry.region import Region
from morphology.preparation.result import PreparedBand

_PER_LUMPS = 0.5  # the share of the odd modes that could pass for a bar's strength
_PER_ARMS, _USUAL_PITCH_DEG = 0.4, 20.0  # that of the arms, times tan² of their pitch: only open ones hold their phase


@dataclass(frozen=True, slots=True, kw_only=True)
class Signs:
    """Each is zero where it cannot be measured."""

    disciness: float  # less twice its error
    arm_strength: float = 0.0
    bar_strength: float = 0.0  # less what lumps and arms could mimic
    bar: Bar | None = None

    @classmethod
    def of(cls, band: PreparedBand, isophotes: Profile) -> Self:
        disciness = float(np.nan_to_num(isophotes.disciness - 2 * isophotes.disciness_err))
        if band.profile is None or (disc := deprojected(Region.of(band, band.profile, nan))) is None:
            return cls(disciness=disciness)
        bar = find_bar(disc)
        armed, pitch_deg = np.nan_to_num(arms(disc, bar.length_rp if bar.strength else 0.0)).tolist()
        from_arms = _PER_ARMS * armed * tan(radians(pitch_deg or _USUAL_PITCH_DEG)) ** 2
        strength = bar.strength - _PER_LUMPS * _lumpiness(disc, bar.length_rp) - from_arms
        return cls(disciness=disciness, arm_strength=armed, bar_strength=strength, bar=bar)


def _lumpiness(disc: Disc, length_rp: float) -> float:
    """The rms of the first and third modes over the light, along a bar. The bar itself has neither."""
    weights = ((length_rp > RADII_RP) & (length_rp < BAR_SPAN * RADII_RP)) / RADII_RP
    light = np.maximum(disc.modes[0].real, 3 * np.sqrt(disc.variances))
    return sqrt(weights @ (abs(disc.modes[1::2] / light) ** 2).sum(axis=0) / max(weights.sum(), 1e-9))
