"""How often a spoilt image gives a wrong value in silence. Usage: python -m benchmarks.validation.spoilt [GALAXIES]

Each EFIGI galaxy is seen near, and then once more with one fault. The five values that galaxy_summary would show are
compared with the clean image's.
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.spoiling import BEYOND_MENDING, GROUPS, Spoil
from benchmarks.tables import print_table
from morphology.arrays import band_from_arrays
from morphology.errors import InvalidInputError
from morphology.hubble.model import shipped_model
from morphology.hubble.result import FEATURE_COUNT
from morphology.images import BandImage, GalaxyImages
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.voiding import voided

NAMES = ("Re", "Rp", "n", "B/T", "T")
_IS_RELATIVE = np.array([True, True, True, False, False])
_TOLERANCES = np.array([0.15, 0.15, 0.3, 0.2, 2.5])
_ERRORS_ALLOWED = np.array([3, 3, 3, 3, 1])


class Shown(NamedTuple):
    """In the order of NAMES, with NaN for what is withheld."""

    values: NDArray[np.float64]
    errors: NDArray[np.float64]
    flags: int = 0

    @property
    def units(self) -> NDArray[np.float64]:
        """What each value's tolerance is a share of."""
        return np.where(_IS_RELATIVE, self.values, 1.0)


def galaxies(development: bool = False) -> list[str]:
    """One half of EFIGI's galaxies, shuffled. The methods were worked out on the other half than they are scored on."""
    names = np.random.default_rng(0).permutation(sorted(efigi.attributes()["PGCname"])).tolist()
    return names[development::2]


def shown(band: BandImage) -> Shown:
    try:
        band = band_from_arrays(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma)
        measurer = Measurer(prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()))
    except InvalidInputError:
        return Shown(*np.full((2, len(NAMES)), np.nan))
    shape, parts, seen = (
        voided(measurer.results(Recipe.of(kind, {}))[0]) for kind in ("morphometry", "components", "appearance")
    )
    features = np.full(FEATURE_COUNT, np.nan) if seen.features is None else seen.features
    typed = shipped_model().predict([features], [seen.flags])[0]
    return Shown(
        np.array([shape.sersic_re_arcsec, shape.rp_arcsec, shape.sersic_n, parts.bulge_to_total, typed.t]),
        np.array(
            [shape.sersic_re_arcsec_err, shape.rp_arcsec_err, shape.sersic_n_err, parts.bulge_to_total_err, typed.t_err]
        ),
        shape.flags | parts.flags | typed.flags,
    )


def wrong(clean: Shown, spoilt: Shown) -> NDArray[np.bool_]:
    """Which values are shown, and have moved by more than both their errors and their tolerances allow."""
    moved = np.abs(spoilt.values - clean.values)
    return (moved > _ERRORS_ALLOWED * spoilt.errors) & (moved > _TOLERANCES * clean.units)


def kept(clean: Shown, spoilt: Shown) -> NDArray[np.bool_]:
    """Which values are shown, with an error that is within the tolerance or twice the clean image's."""
    return np.isfinite(spoilt.values) & (spoilt.errors <= np.fmax(_TOLERANCES * spoilt.units, 2 * clean.errors))


def rng_for(name: str, spoil: Spoil) -> np.random.Generator:
    return np.random.default_rng(list(f"{name}{spoil.__name__}".encode()))


def scores(names: list[str], clean: list[Shown], spoil: Spoil) -> tuple[float, float]:
    """The share of galaxies with any value wrong in silence, and the share of values that are kept."""
    spoilt = [shown(spoil(efigi.observe(name), rng_for(name, spoil))) for name in names]
    return np.any(list(map(wrong, clean, spoilt)), axis=1).mean(), np.mean(list(map(kept, clean, spoilt)))


def main(count: int) -> None:
    names = galaxies()[:count]
    clean = [shown(efigi.observe(name)) for name in names]
    shares = np.mean([np.isfinite(each.values) for each in clean], axis=0)
    errors = np.nanmedian([each.errors / each.units for each in clean], axis=0)
    print_table(
        (f"{count} clean images", *NAMES, "All"),
        [
            ["Shown", *(f"{share:.1%}" for share in (*shares, shares.mean()))],
            ["Median error", *(f"{e:.1%}" if r else f"{e:.3f}" for e, r in zip(errors, _IS_RELATIVE, strict=True)), ""],
        ],
    )
    for title, ways in GROUPS.items():
        found = {spoil: scores(names, clean, spoil) for spoil in ways.values()}
        rows = [[way, *(f"{share:.0%}" for share in found[spoil])] for way, spoil in ways.items()]
        all_wrong = np.mean([share for share, _ in found.values()])
        all_kept = np.mean([share for spoil, (_, share) in found.items() if spoil not in BEYOND_MENDING])
        print_table((title, "Wrong in silence", "Values kept"), [*rows, ["All", f"{all_wrong:.1%}", f"{all_kept:.1%}"]])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 120)
