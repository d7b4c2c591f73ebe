"""Whether a band that has no WCS is turned or mirrored from the reference band, whose axes it was taken to share."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand

_RADII_RP, _ANGLES = np.linspace(0.2, 2.0, 16), 72
_SOFTENING_SIGMA = 5.0  # light counts by its logarithm above this, so that no one star decides
_ALIKE, _BETTER = 0.4, 0.1  # the correlation that the best turn must reach, and its least gain over no turn
_SURE = 0.25  # the further gain that is asked for, as a share of what the best turn leaves unlike


def held_against_turns(bands: list[PreparedBand], reference: PreparedBand) -> list[PreparedBand]:
    """The bands, with OFF_CENTRE on any whose light, neighbours and all, matches far better at another angle."""
    unplaced = [band for band in bands if band.source.to_sky is None or reference.source.to_sky is None]
    if not (tried := [band for band in unplaced if band is not reference and band.observed is not None]):
        return bands
    modes = np.fft.rfft(_round_the_centres([reference, *tried]))
    products = np.einsum("brm,hrm->bhm", modes[1:], np.array([modes[0].conj(), modes[0]]))  # unmirrored, then mirrored
    alike, turned = np.fft.irfft(products).reshape(len(tried), -1), {}
    for band, best, as_given in zip(tried, alike.max(axis=1).tolist(), alike[:, 0].tolist(), strict=True):
        if best > _ALIKE and best - as_given > _BETTER + _SURE * (1 - best):
            flags = MorphFlag.OFF_CENTRE.because(
                f"The light matches band {reference.source.band}'s far better if it is turned or mirrored (a "
                f"correlation of {best:.2f}, not {as_given:.2f}). Give each band a WCS, or align them."
            )
            turned[band] = replace(band, flags=band.flags | flags)
    return [turned.get(band, band) for band in bands]


def _round_the_centres(bands: list[PreparedBand]) -> NDArray[np.float32]:
    """As [band, radius, angle], less each circle's mean and with a unit sum of squares; zero off the image."""
    polar = np.empty((len(bands), _RADII_RP.size, _ANGLES), np.float32)
    for own, band in zip(polar, bands, strict=True):
        pixels = band.pixels if band.observed is None else band.observed
        own[:] = Ellipse(band.x_pix, band.y_pix).sample(pixels, _RADII_RP * band.rp_pix, _ANGLES)
        own /= _SOFTENING_SIGMA * band.sky_sigma or 1.0
    seen = polar == polar
    polar = np.arcsinh(np.where(seen, polar, 0))
    polar -= seen * polar.sum(axis=2, keepdims=True) / seen.sum(axis=2, keepdims=True, dtype=np.float32).clip(1)
    polar /= np.sqrt(np.einsum("bra,bra->b", polar, polar)).clip(1e-30)[:, None, None]
    return polar
