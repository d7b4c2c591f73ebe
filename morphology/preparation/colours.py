"""How much redder than the galaxy a compact source is. Knots are bluer than their host, and most stars are not.

Only ratios within each band are used, so no zero point is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from morphology.bands import wavelength_um
from morphology.preparation.candidates import RIM_FWHM, RIM_POINTS, star_sigma_pix
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import unit_circle
from morphology.preparation.outline import Outline
from morphology.preparation.registration import PixelMap

_HOST_RP = np.array([0.3, 0.5, 0.7])  # outside the bulge, and inside the noise
_HOST_SNR, _HOST_SNR_SHARE = 3.0, 0.35  # a band must show the galaxy, and not far worse than the best one does
_LEAST_SPAN = 0.2  # in ln(wavelength); g to r is 0.27
_SEEING_RATIO = 1.6  # between bands that differ more, a knot's size would pass for a colour
_FLUX_DOUBT = 0.05  # of a peak's height, from the PSF's shape and the pixel grid


@dataclass(frozen=True, slots=True, eq=False)
class _Band:
    detection: Detection
    to_band: PixelMap
    wavelength_um: float
    host: float  # the galaxy's brightness in the smoothed image

    def log_shares(self, x: NDArray[np.int64], y: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The logarithms of the sources' fluxes over the host's brightness, and their errors."""
        detection = self.detection
        height, width = detection.smoothed.shape
        rim = RIM_FWHM * max(detection.fwhm_pix, 2.0) * unit_circle(RIM_POINTS)
        places = (self.to_band.matrix @ (x, y) + self.to_band.offset[:, None])[:, :, None]
        columns, rows = np.rint(places + np.concatenate([np.zeros((2, 1)), rim], 1)[:, None]).astype(np.intp)
        light = detection.smoothed.take(rows * width + columns, mode="clip")
        rise = np.maximum(light[:, 0] - np.sort(light[:, 1:])[:, RIM_POINTS // 2], detection.smoothed_noise)
        rise[(columns[:, 0] < 0) | (columns[:, 0] >= width) | (rows[:, 0] < 0) | (rows[:, 0] >= height)] = np.nan
        area = (star_sigma_pix(detection) * detection.source.pixel_scale_arcsec) ** 2
        return np.log(rise * (area / self.host)), np.hypot(detection.smoothed_noise / rise, _FLUX_DOUBT)


def redness(
    x: NDArray[np.int64], y: NDArray[np.int64], reference: Detection, bands: Sequence[Detection], outline: Outline
) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """The slope of each source's spectrum less the galaxy's, as d ln(flux) / d ln(wavelength), and its error.

    It comes from the bluest and the reddest band that serve, and is None if no two do.
    """
    seeing = reference.fwhm_pix * reference.source.pixel_scale_arcsec
    shown = {}
    for each in bands:
        ratio = each.fwhm_pix * each.source.pixel_scale_arcsec / seeing
        if (um := wavelength_um(each.source.band)) and each.noise > 0 and 1 / _SEEING_RATIO < ratio < _SEEING_RATIO:
            to_band = PixelMap.between(reference.source, each.source)
            ellipse, growth = to_band.ellipse(outline.ellipse)
            samples = np.sort(ellipse.sample(each.smoothed, _HOST_RP * growth * outline.rp_pix, 16), axis=None)
            host = float(samples[np.count_nonzero(samples == samples) // 2])
            if host > _HOST_SNR * each.smoothed_noise:
                shown[_Band(each, to_band, um, host)] = host / each.smoothed_noise
    serving = [band for band, snr in shown.items() if snr >= _HOST_SNR_SHARE * max(shown.values())]
    serving.sort(key=lambda band: band.wavelength_um)
    if not serving or (span := log(serving[-1].wavelength_um / serving[0].wavelength_um)) < _LEAST_SPAN:
        return None
    (blue, blue_error), (red, red_error) = serving[0].log_shares(x, y), serving[-1].log_shares(x, y)
    return (red - blue) / span, np.hypot(blue_error, red_error) / span
