"""A sky that is not level: a tilt, a distant star's halo, a step between amplifiers, or stripes.

It is fitted where the galaxy is faint, beside the galaxy's wings, and continued under the galaxy. The simplest of three
models that explains it is taken: a plane, a smooth surface, or a plane with a level for each row or column.
"""

from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.detection import Detection
from morphology.preparation.inputs import SAMPLE_SIDE, even_indices
from morphology.preparation.outline import Outline

_FAINT_RP = 1.3  # beyond this, the galaxy is no more than wings
_WING_SCALES_RP = 0.2, 0.6  # two exponentials follow a disc's edge or an elliptical's wings
_HALO_SCALE_RP = 1.8  # a third follows the halo in a very deep image, which a model would take for a dome in the sky
_FEWEST_POINTS = 200
_UNEVEN = 1.4  # the scatter of the smoothed sky over its noise, from which a model is sought
_BETTER = 0.8  # of the scatter; a richer model must leave less than this
_FEWEST_SAMPLES, _FEWEST_ROWS = 4, 12  # in each half of a row; and of rows that have as many
_LEAST_LIKENESS = 0.5  # the correlation of the rows' two halves, which a neighbour or a tail does not light alike
_CLIP_SIGMA = 3.0
_REWEIGHTINGS, _ROUNDS = 8, 4  # of a fit; and of rows, columns and wings, which each hide the others
_FLAT, _PLANE, _SMOOTH = (len(_WING_SCALES_RP) + count for count in (1, 3, 10))  # the terms that each model takes
_PLANE_DOUBT, _SMOOTH_DOUBT, _LINES_DOUBT = 0.02, 0.25, 0.1  # under the galaxy, as shares of the rms taken off

Image = NDArray[np.float32]


def is_uneven(detection: Detection, residual: Image, outline: Outline) -> bool:
    """Whether the sky scatters by more than its noise. ``residual`` is the smoothed image less the galaxy."""
    rows, columns = (even_indices(side, SAMPLE_SIDE) for side in residual.shape)
    faint = outline.ellipse.radius_at(columns, rows[:, None]) > _FAINT_RP * outline.rp_pix
    return _UNEVEN * detection.smoothed_noise < _scatter(residual[rows].take(columns, 1)[faint]) < inf


def levelled(detection: Detection, outline: Outline) -> Detection:
    """The detection on a level sky; the same one if no model does much better than that."""
    radii_rp = outline.ellipse.radii(detection.bad.shape) / np.float32(outline.rp_pix)
    surface, doubt = _surface(detection, radii_rp)
    if surface is None:
        return detection
    size = float(surface.std())
    note = f"The sky varied by {size / detection.noise:.1f} times its noise across the image, and was levelled."
    return detection.less(surface, float(surface.flat[radii_rp.argmin()]), doubt * size, note)


def _surface(detection: Detection, radii_rp: Image) -> tuple[Image | None, float]:
    """The sky in every pixel, and its doubt as a share of its rms."""
    noise, grid = detection.smoothed_noise, np.ix_(*(even_indices(side, SAMPLE_SIDE) for side in radii_rp.shape))
    light = np.where(detection.bad | (radii_rp < _FAINT_RP), np.float32("nan"), detection.smoothed)
    if np.count_nonzero(np.isfinite(light[grid])) < _FEWEST_POINTS:
        return None, 0.0
    terms = _terms(radii_rp)
    sampled = np.stack([np.broadcast_to(term, light.shape)[grid] for term in terms], axis=-1)

    def fit(count: int, lines: Image | float = 0.0) -> tuple[Image, Image]:
        """The sky, and what is left without it and the wings."""
        sizes = _robust_fit(sampled[..., :count], (light - lines)[grid], noise)
        parts = [size * term for size, term in zip(sizes, terms, strict=False)]
        sky = np.broadcast_to(sum(parts[len(_WING_SCALES_RP) :]) + lines, light.shape)
        return sky, light - sky - sum(parts[: len(_WING_SCALES_RP)])

    level = np.dstack([sampled[..., :_FLAT], np.exp(-radii_rp[grid] / _HALO_SCALE_RP)])
    least = _scatter(light[grid] - level @ _robust_fit(level, light[grid], noise))
    best: tuple[Image | None, float] = None, 0.0
    plane, smooth = fit(_PLANE), fit(_SMOOTH)
    models = [(*plane, _PLANE_DOUBT)]
    if radii_rp.flat[smooth[0].argmin()] > _FAINT_RP:  # or else it is a bowl, which goes deeper under the galaxy
        models.append((*smooth, _SMOOTH_DOUBT))
    if any(_has_lines(turn(smooth[1]), noise) for turn in (np.asarray, np.transpose)):
        lines = np.zeros_like(light)
        for _ in range(_ROUNDS):
            left = plane[1]
            for turn in (np.asarray, np.transpose):
                if _has_lines(turn(left), noise):
                    change = turn(_row_levels(turn(left), _CLIP_SIGMA * noise)[:, None])
                    lines, left = lines + change, left - change
            plane = fit(_PLANE, lines)
        models.append((*plane, _LINES_DOUBT))
    for sky, left, doubt in models:
        if (scatter := _scatter(left[grid])) < _BETTER * least:
            best, least = (sky, doubt), scatter
    return best


def _terms(radii_rp: Image) -> list[Image]:
    """The galaxy's wings, and then the powers of x and y up to the third."""
    height, width = radii_rp.shape
    y, x = np.linspace(-1, 1, height, dtype=np.float32)[:, None], np.linspace(-1, 1, width, dtype=np.float32)
    wings = [np.exp((_FAINT_RP - radii_rp) / np.float32(scale)) for scale in _WING_SCALES_RP]
    return [*wings, *(x ** (order - k) * y**k for order in range(4) for k in range(order + 1))]


def _scatter(values: NDArray[np.floating]) -> float:
    """The standard deviation, judged from the fainter two thirds, since sources only add light."""
    ordered = np.sort(values[np.isfinite(values)])
    return float(ordered[2 * ordered.size // 3] - ordered[ordered.size // 10]) / 1.712 if ordered.size else inf


def _robust_fit(terms: NDArray[np.floating], values: NDArray[np.floating], noise: float) -> Image:
    """Least squares that forgets the points far from the fit."""
    terms, values = terms[np.isfinite(values)].astype(np.float64), values[np.isfinite(values)]
    left = values - np.median(values)
    for _ in range(_REWEIGHTINGS):
        weighted = terms.T / (1 + (left / (_CLIP_SIGMA * max(noise, _scatter(left)))) ** 4)
        sizes = np.linalg.lstsq(weighted @ terms, weighted @ values, rcond=1e-8)[0]
        left = values - terms @ sizes
    return sizes.astype(np.float32)


def _halves(image: Image) -> Image:
    """The median of each half of each row, as [half, row]; NaN where too little of it is seen."""
    half = max(image.shape[1] // 2, 1)
    ordered = np.sort([image[:, :half], image[:, -half:]])
    counts = np.isfinite(ordered).sum(axis=2, keepdims=True)
    return np.where(counts >= _FEWEST_SAMPLES, np.take_along_axis(ordered, counts // 2, 2), np.float32("nan"))[..., 0]


def _has_lines(image: Image, noise: float) -> bool:
    """Whether the two halves of the rows rise and fall together, by over half the noise."""
    halves = _halves(image)
    halves = halves[:, np.isfinite(halves).all(axis=0)]
    if halves.shape[1] < _FEWEST_ROWS:
        return False
    (left, shared), (_, right) = np.cov(halves).tolist()
    return bool(shared > max((noise / 2) ** 2, _LEAST_LIKENESS * sqrt(left * right)))


def _row_levels(image: Image, clip: float) -> Image:
    """Each row's level. Sources only add light, so it is the mean of the pixels that are near the fainter half's."""
    near = np.abs(image - np.fmin(*_halves(image))[:, None]) < clip
    (seen,) = near.any(axis=1).nonzero()
    return np.interp(np.arange(len(image)), seen, image[seen].mean(axis=1, where=near[seen])).astype(np.float32)
