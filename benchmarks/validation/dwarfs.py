"""Sizes of ultra-diffuse galaxies beside GALFIT's. Usage: python -m benchmarks.validation.dwarfs"""

import csv

import numpy as np

from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from ingest.files.psfs import psf_of_width
from morphology.images import BandImage, GalaxyImages
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.voiding import voided

_OVERFULL = ("UDG1225265", "UDG1245277", "UDG1302413")


def _rows(name: str) -> list[dict[str, str]]:
    with (DATA / "dwarfs" / name).open() as file:
        return list(csv.DictReader(file))


def diffuse_galaxies() -> dict[str, list[BandImage]]:
    """The bands of each that fits its stamp, in the typical seeing."""
    found: dict[str, list[BandImage]] = {}
    for row in _rows("images.csv"):
        if row["name"].startswith(("DF", "PU", "UDG")) and row["name"] not in _OVERFULL:
            scale = float(row["pixel_scale"])
            band = BandImage(
                band=row["band"],
                image=read_pixels(DATA / "dwarfs" / row["image"]),
                psf=psf_of_width(float(row["psf_fwhm"]), scale, None),
                psf_assumed=True,
                pixel_scale_arcsec=scale,
            )
            found.setdefault(row["name"], []).append(band)
    return found


def shown_re_arcsec(bands: list[BandImage]) -> tuple[str, float]:
    """The leading band, and the size that is shown for it."""
    galaxy = prepare_galaxy(GalaxyImages(bands=tuple(bands)), PreparationSettings())
    result = Measurer(galaxy).results(Recipe.of("morphometry", {}))[galaxy.bands.index(galaxy.reference)]
    return result.band, voided(result).sersic_re_arcsec


def compared(each_band_alone: bool) -> tuple[np.ndarray, np.ndarray]:
    """Our sizes and GALFIT's, with NaN for those that are lacking."""
    theirs = {(row["name"], row["band"]): float(row["re_arcsec"]) for row in _rows("galfit.csv")}
    pairs = []
    for name, bands in diffuse_galaxies().items():
        for band, ours in map(shown_re_arcsec, [[each] for each in bands] if each_band_alone else [bands]):
            pairs.append((ours, theirs.get((name, band), np.nan)))
    return tuple(np.transpose(pairs))


def main() -> None:
    rows = []
    for title, each_band_alone in (("Galaxies", False), ("Single images", True)):
        ours, theirs = compared(each_band_alone)
        low, middle, high = np.nanquantile(ours / theirs, (0, 0.5, 1))
        shown = f"{np.isfinite(ours).sum()} of {ours.size}"
        rows.append([title, shown, np.isfinite(ours / theirs).sum(), f"{middle:.2f}", f"{low:.2f} to {high:.2f}"])
    print_table(("", "With a size", "With GALFIT's too", "Median ratio", "Range"), rows)


if __name__ == "__main__":
    main()
