"""The Hubble model's inputs, from images."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.sersic_trials import prepared
from morphology.hubble.appearance import band_features
from morphology.hubble.result import FEATURE_COUNT
from morphology.images import BandImage


def appearances(images: list[BandImage]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The features and flags of each image, as ``HubbleModel.predict`` takes them."""
    features, flags = np.full((len(images), FEATURE_COUNT), np.nan, np.float32), np.zeros(len(images), np.int64)
    for row, band in enumerate(map(prepared, images)):
        flags[row] = band.flags
        if (measured := band_features(band)) is not None:
            features[row] = measured
    return features, flags
