"""A sky whose pixels pile up at the lowest value: that of a few photons, or one whose negative pixels were cut off."""

from dataclasses import dataclass
from math import log, pi, sqrt
from statistics import NormalDist
from typing import Self

import numpy as np
import scipy  # which loads its parts on first use: most images need none of them
from numpy.typing import NDArray

from morphology.preparation.filtering import blurred
from morphology.preparation.flags import MorphFlag
from morphology.preparation.inputs import even_sample

_LEAST_SHARE = 0.06  # of the pixels; a cut that takes fewer moves the sky by under 0.03 sigma
_SCATTERED = 0.15  # changes along a row, for each pixel on the floor or off it; padding and models have far fewer
_PATCHES = 4  # along a side
_GAP, _FEW_PHOTONS = 0.5, 0.3  # counts have no values just above the floor, and need care where this share is empty
_PHOTON_STEPS = 1.4  # whole numbers whose photon would be larger than this many steps were cut
_CHANCE = 16.0  # a square of floor is padding if chance would make it only once in e to this power
_LOCAL_PIX, _ROUNDS = 2.5, 3  # the mean about a pixel is then known to a tenth of the noise


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Floor:
    where: NDArray[np.bool_]
    blank: NDArray[np.bool_]  # areas of it that are too large to be sky
    level: float
    share: float  # of the sky's pixels
    noise: float  # of the sky, before any cut
    photon: float  # the value of one, or zero for an image that was cut

    @classmethod
    def of(cls, pixels: NDArray[np.float32], missing: NDArray[np.bool_]) -> Self | None:
        sample = even_sample(pixels, 16)[~even_sample(missing, 16)]
        if np.count_nonzero(sample == (level := sample.min(initial=np.inf))) <= _LEAST_SHARE * sample.size:
            return None
        where, heights = (pixels == level) & ~missing, pixels - level
        above = heights[(heights > 0) & ~missing]
        changes = np.count_nonzero(where[:, 1:] != where[:, :-1])
        if not changes > _SCATTERED * min(np.count_nonzero(where), above.size) > 0:
            return None
        side = int(sqrt(_CHANCE / -log(_sky_of(heights, ~missing)[0]))) + 1
        blank = scipy.ndimage.grey_opening(where, side)
        share, mean = _sky_of(heights, ~(missing | blank))
        gap, usual = np.quantile(above, (0.01, 0.25))
        photon = mean / -log(share)  # Poisson's law leaves exp(-mean) of the pixels empty
        if gap > max(_GAP * usual, photon / _PHOTON_STEPS):
            if share < _FEW_PHOTONS:
                return None
            noise = sqrt(mean * photon)
        else:
            half_step = float(above.min()) / 2  # whole numbers were rounded down to the floor from this far up
            level, mean = level + half_step, mean - half_step * (1 - share)
            cut = NormalDist().inv_cdf(max(share, _LEAST_SHARE))
            photon, noise = 0.0, mean / (NormalDist().pdf(cut) - cut * (1 - share))
        return cls(where=where & ~blank, blank=blank, level=float(level), share=share, noise=noise, photon=photon)

    @property
    def flags(self) -> int:
        if self.photon:
            return MorphFlag.ODD_NOISE.because(f"The sky has only {-log(self.share):.2g} photons a pixel.")
        return MorphFlag.ODD_NOISE.because(
            f"{self.share:.0%} of the sky's pixels were raised to one value, and were given their expected values back."
        )

    def uncut(self, pixels: NDArray[np.float32], bad: NDArray[np.bool_]) -> None:
        """Give each cut pixel the mean of the Gaussian tail that it came from, which depends on the light round it."""
        weight = blurred((~bad).astype(np.float32), _LOCAL_PIX)[where := self.where & ~bad]
        pixels[where] = self.level - sqrt(2 / pi) * self.noise
        for _ in range(_ROUNDS):
            local = blurred(np.where(bad, np.float32(0), pixels), _LOCAL_PIX)[where] / weight
            tail = sqrt(2 / pi) / scipy.special.erfcx((local - self.level) / (sqrt(2) * self.noise))
            pixels[where] = local - self.noise * tail


def _sky_of(heights: NDArray[np.float32], good: NDArray[np.bool_]) -> tuple[float, float]:
    """The share of pixels on the floor, and their mean height above it, in the median of the patches with any light."""
    patches = [
        patch[use]
        for strip, uses in zip(*(np.array_split(each, _PATCHES) for each in (heights, good)), strict=True)
        for patch, use in zip(*(np.array_split(each, _PATCHES, 1) for each in (strip, uses)), strict=True)
    ]
    found = [(np.mean(patch <= 0), patch.clip(0).mean()) for patch in patches if (patch > 0).any()]
    share, mean = np.median(found, axis=0).tolist()
    return max(share, _LEAST_SHARE), mean
