"""Neighbours whose light reaches past their masks onto the galaxy, and so must be fitted with it."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import ellipse_of
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import first_guess, galaxy_part
from morphology.sersic.scene import Part, Scene, SceneFit

_MOST = 3
_LEAST_SHARE = 0.25  # of the galaxy's light within 2 Rp; for a fainter neighbour a mask does as well
_TOUCHING_RP = 2.0  # a neighbour overlaps if its mask comes this near to the centre
_SEARCH_RP = 5.0
_STAR_PEAK = 0.6  # a source whose brightest pixel has this share of a star's is one, and a mask serves it better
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

    def fit(self) -> SceneFit | None:
        """One Sersic profile for the galaxy and one for each neighbour; None if any comes out with no light."""
        scene = self.scene(self.band)
        parts = [
            Part.near(first_guess(scene, ellipse, radius_pix), radius_pix, max(radius_pix, self.band.psf_fwhm_pix))
            for ellipse, radius_pix in zip(self.ellipses, self.radii_pix, strict=True)
        ]
        fit = scene.fit([galaxy_part(scene), *parts], tolerance=0.05)
        return fit if fit is not None and fit.fluxes.min() > 0 else None


def find_blend(band: PreparedBand) -> Blend | None:
    """The brightest extended neighbours whose masks touch the galaxy, or None if there are none."""
    if band.neighbours is None or band.observed is None or band.profile is None:
        return None
    ellipse, least = ellipse_of(band), _LEAST_SHARE * abs(band.profile.light(2 * band.rp_pix))
    top, bottom, left, right = Ellipse(band.x_pix, band.y_pix).box(_SEARCH_RP * band.rp_pix, band.mask.shape)
    window = np.s_[top:bottom, left:right]
    masked = band.neighbours[window]
    light = band.observed[window][masked] - band.pixels[window][masked]
    if not light.sum() > least:
        return None
    numbers, (rows, columns) = ndimage.label(masked)[0][masked], masked.nonzero()
    rows, columns, fluxes = rows + top, columns + left, np.bincount(numbers, light)
    touching = np.unique(numbers[ellipse.radius_at(columns, rows) < _TOUCHING_RP * band.rp_pix])
    pixels, radii = np.zeros(band.mask.shape, np.bool_), []
    ellipses: list[Ellipse] = []
    for number in sorted(touching[fluxes[touching] > least], key=lambda each: -fluxes[each]):
        own = numbers == number
        if len(ellipses) < _MOST and light[own].max() < _STAR_PEAK * band.psf.max() * fluxes[number]:
            pixels[rows[own], columns[own]] = True
            shape, radius_pix = _half_light_ellipse(columns[own], rows[own], light[own])
            ellipses.append(shape)
            radii.append(radius_pix)
    return Blend(band=band, pixels=pixels, ellipses=tuple(ellipses), radii_pix=tuple(radii)) if ellipses else None


def _half_light_ellipse(x: NDArray[np.intp], y: NDArray[np.intp], light: NDArray[np.float32]) -> tuple[Ellipse, float]:
    """The shape and semi-major axis of the brightest pixels that hold half of the light."""
    order = np.argsort(-light)
    order = order[: max(int(np.argmax(light[order].cumsum() > light.sum() / 2)) + 1, min(order.size, 5))]
    points, weights = np.array([x[order], y[order]]), np.abs(light[order])
    (xx, xy), (_, yy) = np.cov(points, bias=True) + np.eye(2) / 12
    x_pix, y_pix = np.average(points, axis=1, weights=weights).tolist()
    ellipse = Ellipse.from_moments(x_pix, y_pix, xx, xy, yy)
    return ellipse, sqrt(order.size / (np.pi * ellipse.q))
