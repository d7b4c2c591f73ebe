"""The features that the Hubble model reads. None depends on size, brightness, orientation or handedness."""

from math import exp, log

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.frame import Features, Frame
from morphology.hubble.isophotes import isophote_features
from morphology.hubble.result import NOISE, RESOLUTION, Appearance
from morphology.hubble.rings import (
    ANGLES,
    RADII,
    bar_features,
    less_profile,
    mode_features,
    profile_features,
    spread_features,
)
from morphology.hubble.texture import smoothings, texture_features
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand, PreparedGalaxy


def measure_bands(galaxy: PreparedGalaxy, settings: object) -> tuple[Appearance, ...]:
    """One result for each band, in order, all scaled by the reference band's Petrosian radius."""
    return tuple(appearance_of(band) for band in galaxy.bands)


def appearance_of(band: PreparedBand) -> Appearance:
    features = band_features(band)
    if features is None:
        # A band can lack the light that the reference band has.
        explained = band.flags & (MorphFlag.NO_SOURCE | MorphFlag.NO_PETROSIAN)
        return Appearance(band=band.source.band, flags=int(band.flags) | (0 if explained else MorphFlag.LOW_SNR.value))
    return Appearance(
        band=band.source.band,
        flags=int(band.flags),
        resolution=exp(features[RESOLUTION]),
        depth=exp(-features[NOISE]),
        features=features,
    )


def band_features(band: PreparedBand) -> NDArray[np.float32] | None:
    """None if the band has no light or no Petrosian radius."""
    if band.profile is None or band.flags & MorphFlag.NO_PETROSIAN.value or (frame := Frame.of(band)) is None:
        return None
    halo = float(band.profile.light(2 * band.rp_pix) / band.profile.light(band.rp_pix))
    plain, stretched = (np.concatenate([*named.values()], axis=None) for named in named_features(frame, halo))
    features = np.concatenate([plain, np.arcsinh(stretched)], dtype=np.float32)
    return features if np.isfinite(features).all() else None


def named_features(frame: Frame, halo: float) -> tuple[Features, Features]:
    """Those that are stored as they are, and those stored as their asinh. ``halo`` is the light in 2 Rp over Rp's."""
    radii = frame.ellipse.radii(frame.light.shape)
    polar = frame.ellipse.sample(frame.light, RADII, ANGLES)
    profile = np.add.reduce(polar, axis=1, dtype=np.float64) / ANGLES
    lights = smoothings(frame.light)
    texture, hidden = texture_features(frame, lights, less_profile(frame.light, radii, profile), radii)
    plain = {
        "log_resolution": log(frame.resolution),
        "log_noise": log(frame.noise),
        "log_noise_blur": log(frame.noise_blur),
        "hidden": hidden,
        "axis_ratio": frame.ellipse.q,
        "halo": min(max(halo, 0.7), 2.0),
    }
    # Each of these is in a unit that makes it about 1 where it starts to matter, and is logarithmic beyond.
    return plain, {
        **profile_features(profile, lights),
        **spread_features(frame, lights),
        **mode_features(polar, profile),
        **bar_features(frame),
        **isophote_features(frame, lights[1], radii),
        **texture,
    }
