"""Every copy of every galaxy, measured: what the model is trained and scored on."""

from dataclasses import dataclass, replace
from math import log10, nan
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.hubble.distant import DISTANT, seen_by
from benchmarks.hubble.features import appearances
from benchmarks.hubble.smooth import dwarf_spheroidals
from benchmarks.sersic_trials import prepared
from jobs.memory import keep_freed_arrays
from morphology.hubble.standard import STANDARDISED
from morphology.images import BandImage
from morphology.morphometry.indices import measure_indices
from morphology.morphometry.literature import circular_rp_and_concentration
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.flags import MorphFlag
from training.clutter import cluttered
from training.copies import TEMPLATE_SEEING_PIX, Original
from training.featureless import Featureless, flattened, knotted
from training.measured import Copies, Lessons
from training.stages import ATTRIBUTES

COPIES, CLUTTERED = 36, 14  # of each of EFIGI's galaxies; the first copies are measured again with clutter
DWARF_COPIES = 144  # of each of its dwarf spheroidals
DRAWN_GALAXIES, KNOTTED_GALAXIES = 5000, 1500
_FLATTENINGS, _COPIES_OF_EACH = 12, 4  # of each of EFIGI's ellipticals and lenticulars
_DRAWN_SNRS = np.geomspace(100, 0.35, 8)  # of a pixel inside Rp, each give or take a half step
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
    lessons: Lessons  # whose real galaxies are EFIGI's, in the order of ``efigi.attributes()``
    scored: Copies  # ``scored_images`` of those and then of the dwarf spheroidals, which are never trained on
    reference: NDArray[np.float32]  # [galaxy, index], measured in the reference conditions
    drawn_reference: NDArray[np.float32]

    @classmethod
    def measured(cls, cache: Path | None = None) -> Self:
        """Read from ``cache`` if that file exists, and otherwise measured and saved there."""
        if cache is not None and cache.exists():
            return joblib.load(cache)
        names = list(efigi.attributes()["PGCname"])
        with Parallel(n_jobs=-1) as on_every_core:
            of_real = on_every_core(delayed(_real)(*each) for each in enumerate(names))
            of_drawn = on_every_core(delayed(_drawn)(len(names) + seed) for seed in range(DRAWN_GALAXIES))
            flat = on_every_core(delayed(_flattened)(row, names[row]) for row in spheroids())
            lumpy = on_every_core(delayed(_knotted)(seed) for seed in range(KNOTTED_GALAXIES))
            dwarfs = on_every_core(delayed(_dwarf)(*each) for each in enumerate(dwarf_spheroidals()))
            scored = on_every_core(delayed(_scored)(name) for name in (*names, *dwarf_spheroidals()))
        real, with_clutter, reference = zip(*of_real, strict=True)
        drawn, is_dwarf, drawn_reference = zip(*of_drawn, strict=True)
        sample = cls(
            lessons=Lessons(
                real=Copies.stacked(real),
                cluttered=Copies.stacked(with_clutter),
                flattened=Copies.stacked(flat),
                drawn=Copies.stacked(drawn),
                is_dwarf=np.array(is_dwarf),
                knotted=Copies.stacked(lumpy),
                dwarfs=Copies.stacked(dwarfs),
                flattened_from=spheroids(),
            ),
            scored=Copies.stacked(scored),
            reference=np.array(reference, np.float32),
            drawn_reference=np.array(drawn_reference, np.float32),
        )
        if cache is not None:
            joblib.dump(sample, cache)
        return sample


def _real(seed: int, name: str) -> tuple[Any, ...]:
    """The appearances of a galaxy's random and cluttered copies, and its indices."""
    keep_freed_arrays()
    rng = np.random.default_rng(seed)
    original = Original.of(efigi.template(name), TEMPLATE_SEEING_PIX, rng)
    clean = [original.random_copy(rng) for _ in range(COPIES)]
    images = clean, [cluttered(each, rng) for each in clean[:CLUTTERED]]
    return *map(appearances, images), raw_indices(original.reference_copy(rng))


def _scored(name: str) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    keep_freed_arrays()
    return appearances(scored_images(name))


def _dwarf(seed: int, name: str) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    rng = np.random.default_rng([seed, 2])
    original = Original.of(efigi.template(name), TEMPLATE_SEEING_PIX, rng)
    return appearances([original.random_copy(rng) for _ in range(DWARF_COPIES)])


def _knotted(seed: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    keep_freed_arrays()
    rng = np.random.default_rng([seed, 3])
    while not (galaxy := Featureless.random(rng)).is_dwarf:
        pass
    return _at_each_depth(Original.of(knotted(galaxy.cube(rng), rng), TEMPLATE_SEEING_PIX * galaxy.is_untidy, rng), rng)


def _flattened(seed: int, name: str) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    keep_freed_arrays()
    rng = np.random.default_rng([seed, 1])
    original = Original.of(efigi.template(name), TEMPLATE_SEEING_PIX, rng)
    dwarfs = [Original.of(flattened(original, rng), TEMPLATE_SEEING_PIX, rng) for _ in range(_FLATTENINGS)]
    return appearances([dwarf.random_copy(rng) for dwarf in dwarfs for _ in range(_COPIES_OF_EACH)])


def _drawn(seed: int) -> tuple[Any, ...]:
    """The appearance of a featureless galaxy at each depth, whether it is a dwarf, and its indices."""
    keep_freed_arrays()
    rng = np.random.default_rng(seed)
    galaxy = Featureless.random(rng)
    original = Original.of(galaxy.cube(rng), TEMPLATE_SEEING_PIX * galaxy.is_untidy, rng)
    return _at_each_depth(original, rng), galaxy.is_dwarf, raw_indices(original.reference_copy(rng))


def _at_each_depth(original: Original, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    snrs = _DRAWN_SNRS * (_DRAWN_SNRS[0] / _DRAWN_SNRS[1]) ** rng.uniform(-0.5, 0.5, _DRAWN_SNRS.size)
    return appearances(original.copies_at(original.brightness / snrs, rng))


def scored_images(name: str) -> list[BandImage]:
    """The galaxy near, far and deep, then near in each of the ``VARIANTS``, then ``DISTANT``."""
    images = [efigi.observe(name, condition) for condition in efigi.CONDITIONS]
    guessed = [replace(images[0], psf=efigi.moffat(each * 1.3 / efigi.PIXEL_SCALE_ARCSEC)) for each in (0.8, 1.2)]
    cut = images[0].image.copy()
    cut[len(cut) // 2 + round(5 / efigi.PIXEL_SCALE_ARCSEC) :] = nan
    bands = [efigi.observe(name, band=band) for band in "gi"]
    distant = [seen_by(telescope, name) for telescope in DISTANT.values()]
    return [*images, *bands, *guessed, efigi.observe(name, _NOISY), replace(images[0], image=cut), *distant]


def spheroids() -> NDArray[np.intp]:
    """The rows of EFIGI's ellipticals and lenticulars."""
    return np.flatnonzero(labels()["T"] < 0)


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
