"""Masks on real galaxies. Prints the figures of docs/validation/spoilt.md; a folder as argument gets contact sheets.

Stars, and other EFIGI galaxies, are added to those that its experts found free of neighbours. The thresholds were
chosen on every second one of these, and the table is made from the rest.
"""

import sys
from dataclasses import replace
from math import log10, nan
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from scipy.signal import fftconvolve

from benchmarks import efigi
from benchmarks.tables import print_table
from morphology.images import GalaxyImages
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand
from morphology.preparation.settings import PreparationSettings

STAR_COLOURS = ((0.35, 0.12), (0.5, 0.2), (0.7, 0.27), (1.1, 0.45), (1.4, 0.8))  # g - r and r - i, from F to M
SKY_PIX = 24  # added round the template, to leave room for a companion


def prepared(galaxy: GalaxyImages, bands: str = "gri", **settings: bool) -> PreparedBand:
    chosen = tuple(band for band in galaxy.bands if band.band in bands)
    return prepare_galaxy(GalaxyImages(bands=chosen), PreparationSettings(**settings)).reference


def _widened(name: str, condition: efigi.Condition, rng: np.random.Generator) -> GalaxyImages:
    bands = []
    for band in efigi.observe_galaxy(name, condition, "gri").bands:
        image = rng.normal(0, condition.sky_sigma, np.add(band.image.shape, 2 * SKY_PIX))
        image[SKY_PIX:-SKY_PIX, SKY_PIX:-SKY_PIX] = band.image
        middle = (len(image) - 1) / 2
        bands.append(replace(band, image=image, sigma=None, x_pix=middle, y_pix=middle))
    return GalaxyImages(bands=tuple(bands))


def _place(alone: PreparedBand, radius_rp: float, rng: np.random.Generator) -> tuple[int, int]:
    """The row and column of a point at this radius, on an ellipse no flatter than 0.5."""
    turn = rng.uniform(0, 2 * np.pi)
    offset = radius_rp * alone.rp_pix * complex(np.cos(turn), max(alone.q, 0.5) * np.sin(turn))
    at = complex(alone.x_pix, alone.y_pix) + offset * np.exp(1j * alone.angle_rad)
    row, column = np.clip([at.imag, at.real], 0, len(alone.mask) - 1).astype(int)
    return row, column


def _with_source(galaxy: GalaxyImages, light: np.ndarray, at: tuple[int, int]) -> GalaxyImages:
    point = np.zeros(galaxy.bands[0].image.shape)
    point[at] = 1.0
    added = (fftconvolve(point, fftconvolve(plane, galaxy.bands[0].psf), "same") for plane in light)
    return GalaxyImages(
        bands=tuple(replace(b, image=b.image + more) for b, more in zip(galaxy.bands, added, strict=True))
    )


def _size_and_c1(band: PreparedBand) -> tuple[float, float]:
    if band.profile is None:
        return nan, nan
    r20, r80 = (band.profile.radius_holding(share * band.profile.light(2 * band.rp_pix)) for share in (0.2, 0.8))
    return band.rp_pix, log10(r80 / r20)


def print_scores() -> None:
    table, rng = efigi.attributes(), np.random.default_rng(0)
    names = table["PGCname"][(table["Contamination"] == 0) & (table["Multiplicity"] == 0)]
    outcomes: dict[tuple[str, str], list[tuple[bool, bool, bool]]] = {}
    for number, name in enumerate(names[1::2]):
        condition = (efigi.NEAR, efigi.FAR)[number % 2]
        galaxy = _widened(name, condition, rng)
        alone = {bands: prepared(galaxy, bands) for bands in ("r", "gri")}
        g_r, r_i = STAR_COLOURS[rng.integers(len(STAR_COLOURS))]
        star = galaxy.bands[1].image.sum() * 10 ** (rng.uniform(-1.7, -0.3) + 0.4 * np.array([-g_r, 0, r_i]))
        step = condition.binning * rng.choice([2, 4])
        companion = efigi.template(rng.choice(names)).reshape(3, 128 // step, step, -1, step).mean(axis=(2, 4))
        for kind, light, radii_rp in (("Star", star[:, None, None], (0.4, 1.5)), ("Galaxy", companion, (1.0, 2.5))):
            at = _place(alone["r"], rng.uniform(*radii_rp), rng)
            scene = _with_source(galaxy, light, at)
            for way, bands, masking in (("no masks", "r", False), ("r", "r", True), ("g, r, i", "gri", True)):
                band = prepared(scene, bands, mask_neighbours=masking)
                (rp, c1), (true_rp, true_c1) = _size_and_c1(band), _size_and_c1(alone[bands])
                kept = abs(rp / true_rp - 1) < 0.1 and abs(c1 - true_c1) < 0.05
                outcomes.setdefault((kind, way), []).append(
                    (band.mask[at], kept, bool(band.flags & MorphFlag.ruling_out()))
                )
    rows = [[*key, len(each), *(f"{share:.0%}" for share in np.mean(each, axis=0))] for key, each in outcomes.items()]
    print_table(
        ["Added", "Bands", "Galaxies", "Its peak is masked", "Rp within 10%, C1 within 0.05", "Ruled out"], rows
    )


def draw_sheet(attribute: str, path: Path) -> None:
    """The 50 galaxies that rank highest in an attribute, seen near, with their masks and Petrosian ellipses."""
    table = efigi.attributes()
    figure = Figure(figsize=(20, 10.6), layout="constrained")
    names = table["PGCname"][np.argsort(-table[attribute], kind="stable")[:50]]
    for axes, name in zip(figure.subplots(5, 10).flat, names, strict=True):
        band = prepared(efigi.observe_galaxy(name, bands="gri"))
        axes.imshow(np.arcsinh(band.source.image / band.sky_sigma), cmap="gray", vmin=-1, origin="lower")
        axes.contour(band.mask, [0.5], colors="orangered", linewidths=0.7)
        sides, angle = (2 * band.rp_pix, 2 * band.q * band.rp_pix), np.degrees(band.angle_rad)
        axes.add_artist(Ellipse((band.x_pix, band.y_pix), *sides, angle=angle, fill=False, color="cyan", lw=0.5))
        axes.set_title(name + (", ruled out" if band.flags & MorphFlag.ruling_out() else ""), fontsize=9)
        axes.set_axis_off()
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    print_scores()
    for folder in sys.argv[1:]:
        for attribute in ("Perturbation", "Contamination"):
            draw_sheet(attribute, Path(folder) / f"{attribute.lower()}.png")
