"""Each band's light in the same apertures, with the same parts of the sky masked."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.colours.apertures import WHOLE, Apertures, Weights
from morphology.morphometry.photometry import pixel_sigma
from morphology.preparation.cores import with_core
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.filtering import blurred
from morphology.preparation.one_band import own_centre
from morphology.preparation.profile import radial_profile
from morphology.preparation.registration import PixelMap, inverse_of
from morphology.preparation.result import PreparedBand
from morphology.sersic.psf_mixture import WING_WIDTHS, doubt_sizes

_FILL_DOUBT = 0.1  # of the light that was painted into masks: how far a part's colour differs from its ring's
_SKY_CANCELS = 0.75  # of the variance that sources' wings give the sky; they differ in colour, or all of it would
_CENTRE_RP, _FAR_RP = 0.5, 2.5
_SPILL_PER_FWHM, _SPILT = 0.7, 0.05  # a wide mask grows by about the difference of the FWHMs
_STRONG_CORRELATION, _MOST_CORRELATION, _MEDIAN_SIGMAS = 0.5, 0.95, 0.6745
_PIXELS_PER_STRIP = 1 << 18

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True, eq=False)
class Light:
    fluxes: NDArray[np.float64]  # in each aperture
    covariance: NDArray[np.float64]

    def error(self, response: NDArray[np.float64]) -> float:
        """Of a quantity with this derivative by each flux."""
        return sqrt(response @ self.covariance @ response)


class Box:
    """The pixels of a band that the apertures reach. ``apertures`` are on the reference band's pixels."""

    def __init__(self, band: PreparedBand, reference: PreparedBand, apertures: Apertures) -> None:
        self.band, self.matrix = band, PixelMap.between(reference.source, band.source).matrix
        self.apertures = apertures.carried(self.matrix)
        ellipse = ellipse_of(band) if band is reference else _registered(band)
        self.crop = Crop.around(ellipse, *self.apertures.half_sides_pix)
        self.ellipse, self.seen = self.crop.inward(ellipse), ~self.crop.of(band.mask, True)

    def carry(self, area: Mask, target: "Box") -> Mask:
        matrix = target.matrix @ inverse_of(self.matrix)
        offset = target.ellipse.axes[:2] - matrix @ self.ellipse.axes[:2]
        return PixelMap(matrix, offset).mask(area, target.crop.shape)


def _registered(band: PreparedBand) -> Ellipse:
    """Astrometry may be off by a pixel. A centre that lies further away is the galaxy's own doing, as dust's is."""
    given, own = ellipse_of(band), own_centre(band)
    share = 1 / max(own.distance_to(given), 1.0)
    return own.moved_to(*(old + share * (new - old) for old, new in zip(given.axes[:2], own.axes, strict=False)))


def seen_by_all(boxes: Sequence[Box], frame: Box, blur_pix: float) -> Mask:
    """Which of the frame's pixels no band masks. A knot that only one band lacked would give a false colour.

    Far out only neighbours count, since a blurred band may have light where a sharp one's image has ended. Their masks
    were made in the frame's seeing, so off the galaxy's centre they grow to suit the worst.
    """
    seen, band = np.ones(frame.crop.shape, np.bool_), frame.band
    for box in boxes:
        seen &= box.seen if box is frame else box.carry(box.seen, frame)
    radii_rp = frame.ellipse.radii(seen.shape) / band.rp_pix
    seen |= radii_rp > _FAR_RP
    if band.neighbours is not None and (others := frame.crop.of(band.neighbours, False)).any():
        if (sigma_pix := min(_SPILL_PER_FWHM * (blur_pix - band.psf_fwhm_pix), min(seen.shape) / 8)) > 0:
            others |= (blurred(others.astype(np.float32), sigma_pix) > _SPILT) & (radii_rp > _CENTRE_RP)
        seen &= ~others
    return seen


def light_in(box: Box, hidden_elsewhere: Mask) -> Light:
    """Pixels that any band masks take the mean of the others on their ellipse."""
    band, mask = box.band, hidden_elsewhere | ~box.seen
    pixels = box.crop.of(band.pixels, 0.0)
    profile = radial_profile(pixels, mask, box.ellipse, max(pixels.shape))
    with_core(profile, band.psf_fwhm_pix).paint(pixels, mask, box.ellipse, band.rp_pix)
    sigma, weights = pixel_sigma(band, box.crop), Weights(box.apertures, box.crop.shape, box.ellipse)
    transfer, *doubted = _transfers(band, weights)

    sums, noise, changes = np.zeros((4, 3)), np.zeros((3, 3)), np.zeros((len(doubted), 3))
    step = max(_PIXELS_PER_STRIP // pixels.shape[1], 1)
    for rows in (slice(top, top + step) for top in range(0, len(pixels), step)):
        light, hidden, own = pixels[rows].ravel(), mask[rows].ravel(), weights.deconvolved(transfer, rows)
        sums += np.array([light, light * hidden, np.ones_like(light), hidden], np.float32) @ own.T
        scaled = own * (sigma[rows].ravel() / np.float32(band.sky_sigma))
        noise += scaled @ scaled.T
        for change, other in zip(changes, doubted, strict=True):
            change += (weights.deconvolved(other, rows) - own) @ light
    fluxes, painted, areas, hidden_areas = sums
    noise *= _variance_unit(band, sigma, pixels, mask) / max(1 - hidden_areas[WHOLE] / areas[WHOLE], 0.1)
    sky_error = sqrt(band.sky_error**2 - _SKY_CANCELS * band.shared_sky_error**2)
    doubts = np.array([sky_error * areas, *np.diag(_FILL_DOUBT * painted), *changes])
    return Light(fluxes, noise + doubts.T @ doubts)


def _transfers(band: PreparedBand, weights: Weights) -> list[NDArray[np.complex64]]:
    """The PSF's; and if it is assumed or doubtful, those of one that is a sigma wider, and has a sigma more wings."""
    transfer = weights.transfer(band.psf)
    if not (band.source.psf_assumed or band.psf_width_doubt):
        return [transfer]
    width, wings = doubt_sizes(band.psf_fwhm_pix * band.source.pixel_scale_arcsec, band.psf_width_doubt)
    winged = (1 - wings) * transfer + wings * weights.transfer(band.psf, WING_WIDTHS)
    return [transfer, weights.transfer(band.psf, 1 + width), winged]


def _variance_unit(band: PreparedBand, sigma: NDArray[np.float32], pixels: NDArray[np.float32], mask: Mask) -> float:
    """The sky's variance, enlarged where neighbouring pixels share their noise and the map does not allow for it."""
    if (growth := band.broad_noise) <= 1:
        return band.sky_sigma**2
    if band.noise_correlation >= _STRONG_CORRELATION and (steps := np.diff(pixels)[~(mask[:, 1:] | mask[:, :-1])]).size:
        # Preparation's measure stops here. This one is exact where a Gaussian kernel has spread the noise.
        correlation = 1 - (float(np.median(np.abs(steps))) / _MEDIAN_SIGMAS / band.sky_sigma) ** 2 / 2
        growth = max(growth, sqrt(-pi / log(min(max(correlation, 0.1), _MOST_CORRELATION))))
    return band.sky_sigma**2 * max(growth * band.sky_sigma / float(np.median(sigma[::4, ::4])), 1.0) ** 2
