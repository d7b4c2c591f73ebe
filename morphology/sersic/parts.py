"""The profiles that a fit is asked for, with the ranges of their parameters."""

from dataclasses import dataclass, field, replace
from math import log
from typing import Self

import numpy as np

from morphology.sersic.algebra import Vector
from morphology.sersic.parameters import LOG_N, LOG_SIZE, X, Y, pack
from morphology.sersic.settings import MAX_INDEX, MIN_INDEX, Indices

MIN_Q = 0.05
MIN_SIZE_PIX = 0.1  # of Rn sqrt(q)
MAX_SIZE_RP = 10.0


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Part:
    """One profile to be fitted: where its parameters start, and their ranges. Those with no range are held."""

    start: Vector
    lower: Vector
    upper: Vector
    min_q: float = MIN_Q
    attached: tuple[int, ...] = ()  # the parameters that are counted from the first part's
    index_chosen: bool = False  # the user set the range of its n, so to end on a limit is no fault
    is_ring: bool = False  # and not a Sersic profile
    varies: bool = False  # its ln n and ln size change smoothly with wavelength
    expected: dict[int, tuple[float, float]] = field(default_factory=dict)  # a prior's mean and sigma, by parameter

    @classmethod
    def near(cls, start: Vector, rp_pix: float, wander_pix: float) -> Self:
        """A Sersic profile with every parameter free."""
        x, y, shear = start[X], start[Y], -log(MIN_Q)  # the shear's limit is a circle well inside this square
        lower = [log(MIN_INDEX), log(MIN_SIZE_PIX), -shear, -shear, x - wander_pix, y - wander_pix]
        upper = [log(MAX_INDEX), log(MAX_SIZE_RP * max(rp_pix, 1.0)), shear, shear, x + wander_pix, y + wander_pix]
        return cls(start=start, lower=np.array(lower), upper=np.array(upper))

    @classmethod
    def inner(cls, start: Vector, indices: tuple[float, float], sizes: tuple[float, float], min_q: float) -> Self:
        """A profile on the first part's centre. ``start`` has no centre, and sizes are over the first part's."""
        shear = -log(min_q)
        lower, upper = ([log(indices[end]), log(sizes[end]), way, way, 0, 0] for end, way in enumerate((-shear, shear)))
        return cls(
            start=np.append(start, (0, 0)),
            lower=np.array(lower),
            upper=np.array(upper),
            min_q=min_q,
            attached=(LOG_SIZE, X, Y),
        )

    def holding(self, *parameters: int) -> Self:
        lower, upper, held = self.lower.copy(), self.upper.copy(), list(parameters)
        lower[held] = upper[held] = self.start[held]
        return replace(self, lower=lower, upper=upper)

    def with_index(self, chosen: Indices) -> Self:
        """With n in the user's range, if there is one, and held if that has no width."""
        if chosen is None:
            return self
        start, lower, upper = self.start.copy(), self.lower.copy(), self.upper.copy()
        lower[LOG_N], upper[LOG_N] = np.log(chosen)
        start[LOG_N] = min(max(start[LOG_N], lower[LOG_N]), upper[LOG_N])
        return replace(self, start=start, lower=lower, upper=upper, index_chosen=True)


_POINT = pack(1.0, 0.0, 1.0, 0.0, 0.0, 0.0)
NUCLEUS = Part(start=_POINT, lower=_POINT, upper=_POINT, attached=(X, Y))
