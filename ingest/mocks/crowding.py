"""Whether a mock fell on a real source. The pixels decide it, so that no error of a measurement can hide in the cut."""

from math import pi
from typing import Any

import numpy as np

from morphology.images import BandImage
from morphology.injecting import Sky
from morphology.preparation.inputs import usable_pixels
from morphology.preparation.psf import once_per_psf, prepared_psf

_REACH = 2.0  # half-light radii, as the PSF widens them
_SURE_SIGMAS = 5.0  # less light may be noise, whose lift of faint mocks is a true bias


def crowding(sky: Sky, with_mock: BandImage, truth: dict[str, Any]) -> dict[str, Any]:
    """The columns of mock_truth that set the real light in the mock's ellipse against its own."""
    if not sky.is_real:
        return {"real_light_ratio": 0.0, "outshone": False}
    pixels, missing, _ = usable_pixels(sky.band)
    inside = _ellipse(sky.band, truth) & ~missing
    if not inside.any():
        return {"real_light_ratio": np.nan, "outshone": False}
    real = float(np.sum(pixels[inside] - np.median(pixels[~missing])))
    own = float(np.sum(with_mock.image[inside] - sky.band.image[inside]))
    noise = sky.sky_sigma * sky.broad_noise * float(inside.sum()) ** 0.5
    return {"real_light_ratio": real / own if own > 0 else np.nan, "outshone": real > max(own, _SURE_SIGMAS * noise)}


def _ellipse(band: BandImage, truth: dict[str, Any]) -> np.ndarray:
    """A moved galaxy whose shape was not measured counts as a point."""
    re_arcsec, q, angle_deg = np.nan_to_num([truth[f"true_{each}"] for each in ("re_arcsec", "q", "angle_deg")])
    seeing_pix = max(once_per_psf(prepared_psf, band.psf)[1] / 2, 1.0)
    major, minor = _REACH * np.hypot(np.array([1, q or 1]) * re_arcsec / band.pixel_scale_arcsec, seeing_pix)
    (x_pix, y_pix), (height, width) = band.position_pix, band.image.shape
    rows, columns = np.ogrid[:height, :width]
    offsets = (columns - x_pix + 1j * (rows - y_pix)) * np.exp(-1j * angle_deg * pi / 180)
    return (offsets.real / major) ** 2 + (offsets.imag / minor) ** 2 <= 1
