"""Masking other sources while leaving the galaxy's own knots, arms and tails alone.

Off the galaxy anything significant is a neighbour. On the light that hangs together with it, a neighbour must look like
a star, or be a compact peak that stands out from the galaxy's own structure, which is strong in a spiral and absent in
an elliptical.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.candidates import find_candidates
from morphology.preparation.detection import Detection
from morphology.preparation.outline import Outline
from morphology.preparation.own_structure import STAR_WIDTH, Evidence, choose_seeds
from morphology.preparation.ring_model import EDGE_SIGMA, RingModel
from morphology.preparation.spreading import spread_masks
from morphology.preparation.territory import territory
from morphology.preparation.trails import mask_trails

_HOPELESS = 0.2  # of the seed level; no rule makes a neighbour of a lower peak
_SEED_CONTRAST = 10  # at this contrast a seed must be as bright as the galaxy beneath it
_OUTGROWING_SIGMA = 300  # a masked source this bright may have wings beyond the mask that it came with


@dataclass(frozen=True, slots=True, eq=False)
class Neighbours:
    mask: NDArray[np.bool_]
    second_peak: bool = False  # one that rivals the galaxy's own, and is too blended with it to be masked


@dataclass(frozen=True, slots=True, eq=False)
class Leftover:
    """The smoothed image less the galaxy's model."""

    model: RingModel
    residual: NDArray[np.float32]
    edge_level: NDArray[np.float32]  # at which a neighbour ends
    contrast: float

    @classmethod
    def of(cls, detection: Detection, outline: Outline, detection_sigma: float, contrast: float) -> "Leftover":
        model = RingModel.of(detection, outline, detection_sigma, contrast)
        return cls(model, *model.taken_from(detection.smoothed), contrast)


def find_neighbours(
    detection: Detection,
    bands: Sequence[Detection],
    left: Leftover,
    detection_sigma: float,
    known: NDArray[np.bool_] | None = None,
) -> Neighbours:
    """``bands`` are all the galaxy's, or none, and give the colours of doubtful peaks. ``known`` is masked already."""
    smoothed, noise, share = detection.smoothed, detection.smoothed_noise, left.contrast / _SEED_CONTRAST
    model, outline, residual, edge_level = left.model, left.model.outline, left.residual, left.edge_level
    mask, second_peak = np.zeros(smoothed.shape, np.bool_), False
    mask_trails(mask, residual, outline, detection.fwhm_pix, EDGE_SIGMA * noise)
    peaks, widths = find_candidates(residual, detection, outline, detection_sigma * noise)
    places, heights = (peaks["y"], peaks["x"]), peaks["height"]
    light = smoothed[places]
    levels = np.maximum(model.seed_levels(peaks["radius_rp"]), share * (light - heights))
    open_question = heights > _HOPELESS * levels
    if known is not None:
        open_question &= ~known[places] | (heights > _OUTGROWING_SIGMA * noise)
    if detection.keep is not None:
        open_question &= ~detection.keep[places]
    if np.count_nonzero(open_question):
        owners = territory(detection, outline)
        evidence = Evidence(
            detection=detection,
            outline=outline,
            share=share,
            lumpy_light=model.lumpy_light,
            peaks=peaks,
            widths=widths,
            levels=levels,
            light=light,
            owners=owners[places],
        )
        seeds, second_peak = choose_seeds(evidence, bands)
        seeds &= open_question
        glaring = evidence.glaring[seeds]
        peaks["floor"][widths >= STAR_WIDTH] = 0.0  # what surrounds a resolved source may be its own light
        spread_masks(mask, residual, edge_level, owners, peaks[seeds], glaring, outline, detection, EDGE_SIGMA * noise)
    return Neighbours(mask if known is None else mask | known, second_peak)
