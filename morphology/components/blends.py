"""Neighbours whose light reaches past their masks onto the galaxy, and so must be fitted with it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import first_guess, galaxy_part, joined
from morphology.sersic.neighbours import overlapping_neighbours
from morphology.sersic.parts import Part
from morphology.sersic.scene import Scene
from morphology.sersic.stage import Stage
from morphology.sersic.stage_fit import StageFit

_MOST = 3
_MODEL_ERROR = 0.05  # of a neighbour's light in each pixel, since it need not be a Sersic profile


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Blend:
    """The neighbours to fit, on the reference band's grid."""

    band: PreparedBand
    pixels: NDArray[np.bool_]  # the masked pixels that are theirs
    ellipses: tuple[Ellipse, ...]
    radii_pix: tuple[float, ...]  # of half their light, roughly

    def scene(self, band: PreparedBand) -> Scene:
        """Any band of the galaxy, with these neighbours unmasked."""
        if band.neighbours is None or band.observed is None:
            return Scene(band)
        to_band = PixelMap.between(self.band.source, band.source)
        shown = to_band.mask(self.pixels, band.mask.shape) & band.neighbours
        sigma = np.empty(shown.shape, np.float32)
        sigma[:] = band.sky_sigma if band.source.sigma is None else band.source.sigma
        sigma[shown] = np.hypot(sigma[shown], _MODEL_ERROR * (band.observed[shown] - band.pixels[shown]))
        unmasked = replace(
            band, pixels=band.observed, mask=band.mask & ~shown, source=replace(band.source, sigma=sigma)
        )
        return Scene(unmasked, [to_band.ellipse(ellipse)[0] for ellipse in self.ellipses])

    def fit(self, bands: Iterable[PreparedBand]) -> StageFit | None:
        """One Sersic profile for the galaxy and one for each neighbour; None if any comes out with no light."""
        scene = self.scene(self.band)
        parts = [
            Part.near(first_guess(scene, ellipse, radius_pix), radius_pix, max(radius_pix, self.band.psf_fwhm_pix))
            for ellipse, radius_pix in zip(self.ellipses, self.radii_pix, strict=True)
        ]
        fit = Stage(scene).fit([galaxy_part(scene), *parts], tolerance=0.05)
        if fit is None or not fit.fluxes.all():
            return None
        return joined(fit, (self.scene(band) for band in bands if band is not self.band and band.profile is not None))


def find_blend(band: PreparedBand) -> Blend | None:
    """The brightest extended neighbours that overlap the galaxy, or None if there are none."""
    neighbours = [neighbour for neighbour in overlapping_neighbours(band) if not neighbour.is_star][:_MOST]
    if not neighbours:
        return None
    pixels = np.zeros(band.mask.shape, np.bool_)
    for neighbour in neighbours:
        pixels[neighbour.rows, neighbour.columns] = True
    ellipses, radii_pix = zip(*(neighbour.core() for neighbour in neighbours), strict=True)
    return Blend(band=band, pixels=pixels, ellipses=ellipses, radii_pix=radii_pix)
