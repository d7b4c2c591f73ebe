"""The default route: bring the PSF to the target, take the moments of that image, then project it.

The basis then depends on the galaxy and the target alone, and not on the seeing or the distance.
"""

from morphology.shapelets.bands import BandFit, MatchedImage, SkyBand
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.frames import Frame
from morphology.shapelets.moments import adaptive_frame

_HEADROOM = 1.25  # on the first guess, so that the window seldom has to be matched again


def fit_matched(bands: list[SkyBand], reference: SkyBand, n_max: int) -> list[BandFit]:
    """Every band on the reference band's basis, which keeps colour gradients in the coefficients."""
    frame, reference_image, flags = _reference_frame(reference, n_max)
    fits = []
    for band in bands:
        image = reference_image if band is reference else band.matched(frame, n_max)
        fits.append(BandFit(band=band, frame=frame, vector=image.plane.project(frame, n_max), image=image, flags=flags))
    return fits


def _reference_frame(band: SkyBand, n_max: int) -> tuple[Frame, MatchedImage, int]:
    sigma = band.sigma_arcsec
    guess = band.first_guess(sigma)
    image = band.matched(guess.times(_HEADROOM), n_max)
    frame = adaptive_frame(image.plane, guess, sigma, band.largest_scale(sigma))
    if frame is None:
        return guess, image, ShapeletFlag.POOR_FIT
    needed = band.window(frame, n_max)
    if any(need.start < held.start or need.stop > held.stop for need, held in zip(needed, image.window, strict=True)):
        image = band.matched(frame, n_max)
    return frame, image, 0
