"""Every copy of every galaxy, measured: what the model is trained and scored on."""

from dataclasses import asdict, dataclass, replace
from math import log10, nan
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.hubble.features import appearances
from benchmarks.sersic_trials import prepared
from jobs.memory import keep_freed_arrays
from morphology.hubble.standard import STANDARDISED
from morphology.images import BandImage
from morphology.morphometry.indices import measure_indices
from morphology.morphometry.literature import circular_rp_and_concentration
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.flags import MorphFlag
from training.copies import TEMPLATE_SEEING_PIX, Original
from training.stages import ATTRIBUTES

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
        names = list(efigi.attributes()["PGCname"])
        with Parallel(n_jobs=-1) as on_every_core:
            trained = on_every_core(delayed(_copies)(*each) for each in enumerate(names + [None] * SMOOTH_GALAXIES))
            scored = on_every_core(delayed(_scored)(name) for name in names)
        features, flags, reference = map(np.array, zip(*trained, strict=True))
        test_features, test_flags = map(np.array, zip(*scored, strict=True))
        sample = cls(
            features=features, flags=flags, reference=reference, test_features=test_features, test_flags=test_flags
        )
        if cache is not None:
            with cache.open("wb") as file:
                np.savez(file, **asdict(sample))
        return sample


def _copies(seed: int, name: str | None) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]:
    """The features and flags of a galaxy's random copies, and its indices. With no name, a smooth one is drawn."""
    keep_freed_arrays()
    rng = np.random.default_rng(seed)
    if name is None:
        original = Original.of(smooth_galaxy(rng), 0.0, rng)
    else:
        original = Original.of(efigi.template(name), TEMPLATE_SEEING_PIX, rng)
    features, flags = appearances([original.random_copy(rng) for _ in range(COPIES)])
    return features, flags, np.array(raw_indices(original.reference_copy(rng)), np.float32)


def _scored(name: str) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    return appearances(scored_images(name))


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


def raw_indices(image: BandImage) -> list[float]:
    """The five indices, or NaN. Whole morphometry would call the network that these are to train."""
    band = prepared(image)
    if (profile := band.profile) is None or band.flags & MorphFlag.ruling_out():
        return [nan] * len(STANDARDISED)
    region = Region.of(band, profile, circular_rp_and_concentration(band)[0])
    r20, r80 = (profile.radius_holding(share * profile.light(REGION_RP * band.rp_pix)) for share in (0.2, 0.8))
    values = measure_indices(region, MorphometrySettings()) | {"c1": log10(r80 / r20)}
    return [values[name] for name in STANDARDISED]
