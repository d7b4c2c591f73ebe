"""The masked neighbours that are bright and near enough for their light to reach past the mask onto the galaxy."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import ellipse_of
from morphology.preparation.result import PreparedBand

_LEAST_SHARE = 0.25  # of the galaxy's light within 2 Rp; for a fainter neighbour a mask is enough
_TOUCHING_RP = 2.0  # a neighbour overlaps if its mask comes this near to the centre
_SEARCH_RP = 5.0
_STAR_PEAK = 0.6  # a source whose brightest pixel has this share of a star's counts as one


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Neighbour:
    """The pixels of one patch of the mask, and their light above the galaxy's own."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    light: NDArray[np.float32]
    is_star: bool

    def core(self) -> tuple[Ellipse, float]:
        """The shape and semi-major axis of the brightest pixels that hold half of the light."""
        order = np.argsort(-self.light)
        count = int(np.argmax(self.light[order].cumsum() > self.light.sum() / 2)) + 1
        order = order[: max(count, 5)]
        points = np.array([self.columns[order], self.rows[order]])
        (xx, xy), (_, yy) = np.cov(points, bias=True) + np.eye(2) / 12
        x_pix, y_pix = np.average(points, axis=1, weights=np.abs(self.light[order])).tolist()
        ellipse = Ellipse.from_moments(x_pix, y_pix, xx, xy, yy)
        return ellipse, float(np.sqrt(order.size / (np.pi * ellipse.q)))


def overlapping_neighbours(band: PreparedBand) -> list[Neighbour]:
    """The brightest comes first."""
    if band.neighbours is None or band.observed is None or band.profile is None:
        return []
    ellipse, least = ellipse_of(band), _LEAST_SHARE * abs(band.profile.light(2 * band.rp_pix))
    top, bottom, left, right = ellipse.box(_TOUCHING_RP * band.rp_pix, band.mask.shape)
    if not band.neighbours[top:bottom, left:right].any():
        return []
    top, bottom, left, right = Ellipse(band.x_pix, band.y_pix).box(_SEARCH_RP * band.rp_pix, band.mask.shape)
    window = np.s_[top:bottom, left:right]
    masked = band.neighbours[window]
    light = band.observed[window][masked] - band.pixels[window][masked]
    if not light.sum() > least:
        return []
    numbers, (rows, columns) = ndimage.label(masked)[0][masked], masked.nonzero()
    rows, columns, fluxes, found = rows + top, columns + left, np.bincount(numbers, light), []
    for number in np.argsort(-fluxes)[: np.count_nonzero(fluxes > least)]:
        own = numbers == number
        if ellipse.radius_at(columns[own], rows[own]).min() < _TOUCHING_RP * band.rp_pix:
            is_star = bool(light[own].max() > _STAR_PEAK * band.psf.max() * fluxes[number])
            found.append(Neighbour(rows=rows[own], columns=columns[own], light=light[own], is_star=is_star))
    return found


def without_star_wings(band: PreparedBand) -> PreparedBand:
    """The band less the PSF of each overlapping star, scaled to the light under its mask."""
    stars = [neighbour for neighbour in overlapping_neighbours(band) if neighbour.is_star]
    if not stars or band.observed is None:
        return band
    pixels, observed = band.pixels.copy(), band.observed.copy()
    half_height, half_width = np.array(band.psf.shape) // 2
    for star in stars:
        centre = star.core()[0]
        top, bottom, left, right = Ellipse(centre.x_pix, centre.y_pix).box(max(half_height, half_width), pixels.shape)
        offset = top + half_height - centre.y_pix, left + half_width - centre.x_pix
        image = ndimage.affine_transform(band.psf, [1, 1], offset, (bottom - top, right - left), order=1)
        under = ndimage.map_coordinates(image, [star.rows - top, star.columns - left], order=0).sum()
        if under > 0.5:  # otherwise the mask holds too little of the star to give its flux
            wings = star.light.sum() / under * image
            pixels[top:bottom, left:right] -= wings
            observed[top:bottom, left:right] -= wings
    return replace(band, pixels=pixels, observed=observed)
