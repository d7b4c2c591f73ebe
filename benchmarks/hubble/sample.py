"""Every copy of every galaxy, measured: what the model is trained and scored on."""

from dataclasses import asdict, dataclass, replace
from math import log10, nan
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.hubble.copies import TEMPLATE_SEEING_PIX, Original, smooth_galaxy
from benchmarks.sersic_trials import prepared
from morphology.hubble.appearance import band_features
from morphology.hubble.result import FEATURE_COUNT
from morphology.hubble.standard import STANDARDISED
from morphology.hubble.training import ATTRIBUTES
from morphology.images import BandImage
from morphology.morphometry.indices import measure_indices
from morphology.morphometry.literature import circular_rp_and_concentration
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.flags import MorphFlag

COPIES = 28
SMOOTH_GALAXIES = 120  # unlabelled, so they train the standardised indices alone
VARIANTS = (
    "g band",
    "i band",
    "PSF given 20% too narrow",
    "PSF given 20% too wide",
    "Ten times the noise",
    "Cut 5 arcsec from the centre",
)
_NOISY = replace(efigi.NEAR, name="noisy", sky_sigma=10 * efigi.NEAR.sky_sigma)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Sample:
    """Each array's first axis is the galaxy: EFIGI's in the order of ``efigi.attributes()``, then any smooth ones."""

    features: NDArray[np.float32]  # [galaxy, random copy, feature]
    flags: NDArray[np.int64]
    reference: NDArray[np.float32]  # [galaxy, index], measured in the reference conditions
    test_features: NDArray[np.float32]  # [galaxy, one of ``scored_images``, feature]; never trained on
    test_flags: NDArray[np.int64]

    @classmethod
    def measured(cls, cache: Path | None = None) -> Self:
        """Read from ``cache`` if that file exists, and otherwise measured and saved there."""
        if cache is not None and cache.exists():
            return cls(**np.load(cache))
        names, copies, reference = efigi.attributes()["PGCname"], [], []
        for row in range(len(names) + SMOOTH_GALAXIES):
            rng = np.random.default_rng(row)
            if row < len(names):
                original = Original.of(efigi.template(names[row]), TEMPLATE_SEEING_PIX, rng)
            else:
                original = Original.of(smooth_galaxy(rng), 0.0, rng)
            copies.append(appearances([original.random_copy(rng) for _ in range(COPIES)]))
            reference.append(raw_indices(original.reference_copy(rng)))
        tests = [appearances(scored_images(name)) for name in names]
        features, flags, test_features, test_flags = map(
            np.array, (*zip(*copies, strict=True), *zip(*tests, strict=True))
        )
        sample = cls(
            features=features,
            flags=flags,
            reference=np.array(reference, np.float32),
            test_features=test_features,
            test_flags=test_flags,
        )
        if cache is not None:
            with cache.open("wb") as file:
                np.savez(file, **asdict(sample))
        return sample


def scored_images(name: str) -> list[BandImage]:
    """The galaxy near, far and deep, then near in each of the ``VARIANTS``."""
    images = [efigi.observe(name, condition) for condition in efigi.CONDITIONS]
    guessed = [replace(images[0], psf=efigi.moffat(each * 1.3 / efigi.PIXEL_SCALE_ARCSEC)) for each in (0.8, 1.2)]
    cut = images[0].image.copy()
    cut[len(cut) // 2 + round(5 / efigi.PIXEL_SCALE_ARCSEC) :] = nan
    bands = [efigi.observe(name, band=band) for band in "gi"]
    return [*images, *bands, *guessed, efigi.observe(name, _NOISY), replace(images[0], image=cut)]


def labels() -> dict[str, NDArray[Any]]:
    """EFIGI's stage and attributes, with NaN where one was not judged."""
    table = efigi.attributes()
    judged = {name: np.where(table[name] < 0, nan, table[name]) for name in ATTRIBUTES}
    return {"T": np.array(table["T"], float), **judged}


def appearances(images: list[BandImage]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The features and flags of each image, as ``HubbleModel.predict`` takes them."""
    features, flags = np.full((len(images), FEATURE_COUNT), nan, np.float32), np.zeros(len(images), np.int64)
    for row, band in enumerate(map(prepared, images)):
        flags[row] = band.flags
        if (measured := band_features(band)) is not None:
            features[row] = measured
    return features, flags


def raw_indices(image: BandImage) -> list[float]:
    """The five indices, or NaN. Whole morphometry would call the network that these are to train."""
    band = prepared(image)
    if (profile := band.profile) is None or band.flags & MorphFlag.ruling_out():
        return [nan] * len(STANDARDISED)
    region = Region.of(band, profile, circular_rp_and_concentration(band)[0])
    r20, r80 = (profile.radius_holding(share * profile.light(REGION_RP * band.rp_pix)) for share in (0.2, 0.8))
    values = measure_indices(region, MorphometrySettings()) | {"c1": log10(r80 / r20)}
    return [values[name] for name in STANDARDISED]
