"""What the shipped model says of galaxies with no arms or knots: drawn profiles at many depths, and real dwarfs."""

from itertools import chain, product

import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from benchmarks import efigi
from benchmarks.hubble.features import appearances
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from benchmarks.validation.dwarfs import diffuse_galaxies
from benchmarks.validation.morphometry_scenes import sersic_light
from morphology.hubble.model import shipped_model
from morphology.images import BandImage

INDICES = (0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)
SHAPES = tuple(product((5.0, 10.0, 24.0), (0.9, 0.6, 0.35)))  # Re in pixels, and the axis ratio
DEPTHS = (100, 30, 10, 5, 3, 2, 1, 0.5, 0.25)  # the S/N of a pixel at Re


def at_each_depth(n: float, re_pix: float, q: float, seed: int = 0) -> list[BandImage]:
    """A Sersic profile in 1.3 arcsec seeing, with new noise at each of the ``DEPTHS``."""
    side, psf = 2 * round(max(5 * re_pix, 40)) + 1, efigi.moffat(1.3 / efigi.PIXEL_SCALE_ARCSEC)
    light = sersic_light(side, n, re_pix, q, 0.0)
    light = fftconvolve(light / light[side // 2, side // 2 + round(re_pix)], psf, mode="same")
    noises = np.random.default_rng([seed, round(10 * n), side, round(100 * q)]).normal(size=(len(DEPTHS), side, side))
    return [
        BandImage(image=depth * light + noise, psf=psf, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC)
        for depth, noise in zip(DEPTHS, noises, strict=True)
    ]


def dwarf_spheroidals() -> list[str]:
    """Those of EFIGI, which are left out of training."""
    return sorted({path.stem for path in (DATA / "efigi").glob("*.fits")} - set(efigi.attributes()["PGCname"]))


def stages_by_depth(n: float) -> NDArray[np.float64]:
    """Of a profile with this index, as [shape, depth], with NaN where it has no type."""
    return np.array([shipped_model().predict(*appearances(at_each_depth(n, *shape))).t for shape in SHAPES])


def spans(stages: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far each shape's stage moves, over the depths at which it has one."""
    return np.nan_to_num(np.fmax.reduce(stages, axis=1) - np.fmin.reduce(stages, axis=1))


def print_smooth() -> None:
    rows = []
    for n in INDICES:
        moves, typed = spans(stages := stages_by_depth(n)), np.isfinite(stages)
        rows.append([n, f"{typed[:, :2].mean():.0%}", f"{typed.mean():.0%}", (moves > 1.5).sum(), f"{moves.max():.1f}"])
    print_table(["n", "Typed at a S/N of 30 or more", "At any depth", "Of 9, move by over 1.5", "Largest move"], rows)
    real = {
        f"EFIGI's dwarf spheroidals, {each.name}": [efigi.observe(name, each) for name in dwarf_spheroidals()]
        for each in efigi.CONDITIONS
    } | {"Ultra-diffuse galaxies, each band": [*chain(*diffuse_galaxies().values())]}
    rows = []
    for title, images in real.items():
        late = shipped_model().predict(*appearances(images)).prob_late
        rows.append(
            [title, late.size, np.isnan(late).sum(), (late <= 0.5).sum(), (late > 0.5).sum(), (late > 0.9).sum()]
        )
    print_table(["", "Images", "No type", "Early", "Late", "`prob_late` over 0.9"], rows)
