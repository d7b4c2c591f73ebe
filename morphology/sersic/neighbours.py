"""The masked neighbours that are bright and near enough for their light to reach past the mask onto the galaxy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Axes, Ellipse, ellipse_of, row_span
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
        offsets, weights = points - points.sum(axis=1, keepdims=True) / order.size, np.abs(self.light[order])
        (xx, xy), (_, yy) = (offsets @ offsets.T / order.size).tolist()
        x_pix, y_pix = (points @ weights / weights.sum(dtype=np.float64)).tolist()
        ellipse = Ellipse.from_moments(x_pix, y_pix, xx + 1 / 12, xy, yy + 1 / 12)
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
    excess = band.observed[window] - band.pixels[window]
    if not np.vdot(excess, masked) > least:
        return []
    touching = ellipse.moved_to(band.x_pix - left, band.y_pix - top).axes, float(_TOUCHING_RP * band.rp_pix)
    unseen, queue, found = masked.copy(), np.empty((masked.size, 2), np.int16), []
    while count := _next_patch(unseen, excess, *touching, float(least), queue):
        rows, columns = queue[:count].T.astype(np.intp)
        light = excess[rows, columns]
        is_star = bool(light.max() > _STAR_PEAK * band.psf.max() * light.sum())
        found.append(Neighbour(rows=rows + top, columns=columns + left, light=light, is_star=is_star))
    return sorted(found, key=lambda neighbour: -neighbour.light.sum())


@kernel(nogil=True, error_model="numpy")
def _next_patch(
    unseen: NDArray[np.bool_],
    light: NDArray[np.float32],
    axes: Axes,
    radius: float,
    least: float,
    queue: NDArray[np.int16],
) -> int:
    """List the rows and columns of a patch that comes within a radius and has over the least light, and count them.

    It is cleared from ``unseen``, as are the fainter ones that were met first.
    """
    height, width = unseen.shape
    for row in range(height):
        left, right = row_span(axes, radius, row, width)
        for column in range(left, right):
            if not unseen[row, column]:
                continue
            queue[0, 0], queue[0, 1], unseen[row, column] = row, column, False
            head, tail, flux = 0, 1, 0.0
            while head < tail:
                y, x = np.intp(queue[head, 0]), np.intp(queue[head, 1])
                head, flux = head + 1, flux + light[y, x]
                for i, j in ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)):
                    if 0 <= i < height and 0 <= j < width and unseen[i, j]:
                        queue[tail, 0], queue[tail, 1], unseen[i, j] = i, j, False
                        tail += 1
            if flux > least:
                return tail
    return 0
