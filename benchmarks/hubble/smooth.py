"""What the shipped model says of galaxies with no arms or knots: drawn profiles at many depths, and real dwarfs."""

from collections.abc import Iterable
from itertools import chain, product

import numpy as np

from benchmarks import efigi
from benchmarks.galaxies import read_pixels
from benchmarks.hubble.features import appearances
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from benchmarks.validation.dwarfs import diffuse_galaxies
from benchmarks.validation.morphometry_scenes import sersic_light, spiral_light
from ingest.files.psfs import psf_of_width
from morphology.hubble.model import shipped_model
from morphology.hubble.result import CLASSES, DWARF, HubbleTypes
from morphology.images import BandImage
from morphology.observing import convolved

INDICES = (0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)
SHAPES = tuple(product((5.0, 10.0, 24.0), (0.9, 0.6, 0.35)))  # Re in pixels, and the axis ratio
DEPTHS = (100, 30, 10, 5, 3, 2, 1, 0.5, 0.25)  # the S/N of a pixel at Re


def at_each_depth(n: float, re_pix: float, q: float, seed: int = 0, has_arms: bool = False) -> list[BandImage]:
    """A Sersic profile, or an exponential disc with arms and knots, in 1.3 arcsec seeing, at each of the ``DEPTHS``."""
    side, psf = 2 * round(max(5 * re_pix, 40)) + 1, efigi.moffat(1.3 / efigi.PIXEL_SCALE_ARCSEC)
    light = sersic_light(side, n, re_pix, q, 0.0)
    at_re = light[side // 2, side // 2 + round(re_pix)]
    light = convolved((spiral_light(np.random.default_rng(seed), side, re_pix, q) if has_arms else light) / at_re, psf)
    noises = np.random.default_rng([seed, round(10 * n), side, round(100 * q)]).normal(size=(len(DEPTHS), side, side))
    return [
        BandImage(image=depth * light + noise, psf=psf, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC)
        for depth, noise in zip(DEPTHS, noises, strict=True)
    ]


def dwarf_spheroidals() -> list[str]:
    """The names of EFIGI's, which ``efigi.attributes`` leaves out."""
    return sorted({path.stem for path in (DATA / "efigi").glob("*.fits")} - set(efigi.attributes()["PGCname"]))


def dwarf_ellipticals() -> list[BandImage]:
    """IC 3478 and VCC 1512, in SDSS's r band."""
    psfs = {"IC3478": read_pixels(DATA / "dwarfs" / "IC3478_r_psf.fits"), "VCC1512": psf_of_width(1.3, 0.396, None)}
    return [
        BandImage(image=read_pixels(DATA / "dwarfs" / f"{name}_r.fits"), psf=psf, pixel_scale_arcsec=0.396)
        for name, psf in psfs.items()
    ]


def _types(images: Iterable[list[BandImage]]) -> HubbleTypes:
    return shipped_model().predict(*appearances([*chain(*images)]))


def print_smooth() -> None:
    rows = []
    for n, has_arms in (*product(INDICES, [False]), (1.0, True)):
        types = _types(at_each_depth(n, *shape, has_arms=has_arms) for shape in SHAPES)
        names, stages, late = (each.reshape(len(SHAPES), -1) for each in (types.names, types.t, types.prob_late))
        typed = np.isfinite(types.classes[:, DWARF]).reshape(names.shape)
        moves = np.fmax.reduce(stages, 1) - np.fmin.reduce(stages, 1)
        dwarfs = [np.mean(names[:, part][typed[:, part]] == "dSph") for part in np.s_[:3, 3:6, 6:]]
        shares = (f"{each:.0%}" for each in (*dwarfs, np.mean(np.isfinite(stages[typed])), np.mean(late[typed] > 0.9)))
        rows.append(
            [f"n = {n:g}" + ", with arms and knots" * has_arms, *shares, f"{np.median(np.nan_to_num(moves)):.1f}"]
        )
    depths = ["dSph at a S/N of 100 to 10", "5 to 2", "1 to 0.25"]
    print_table(["Drawn", *depths, "Given a stage", "`prob_late` over 0.9", "Median range of T"], rows)
    rows = []
    for title, images in {
        "Ultra-diffuse galaxies, each band": diffuse_galaxies().values(),
        "Dwarf ellipticals": [dwarf_ellipticals()],
    }.items():
        types = _types(images)
        typed = np.isfinite(types.classes[:, DWARF])
        counts = np.bincount(types.classes[typed].argmax(axis=1), minlength=len(CLASSES))
        rows.append([title, typed.size, (~typed).sum(), *counts, (types.prob_late > 0.9).sum()])
    print_table(["Likeliest class", "Images", "No type", *CLASSES.values(), "`prob_late` over 0.9"], rows)
