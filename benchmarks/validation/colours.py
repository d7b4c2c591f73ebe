"""Colours and gradients against drawn truths, SDSS and GalfitS. Prints the tables of docs/validation/colours.md."""

import csv
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import colour_scenes as scenes
from benchmarks.colour_scenes import SDSS, SPACE, UNLIKE, Camera, Model, bulge_and_disc
from benchmarks.galaxies import read_pixels
from benchmarks.scratch import rows, scratch_catalog
from benchmarks.sersic_trials import robust_spread
from benchmarks.shared_data import DATA
from benchmarks.stand_in import FIELD_CONE, StandIn
from benchmarks.tables import print_table
from ingest.files.images import ingest_files
from ingest.sdss.request import SdssRequest, ingest_sdss
from jobs.api import measure
from morphology.colours.result import Colours
from morphology.images import BandImage, GalaxyImages
from morphology.kinds import NoSettings
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

COUNT, SEED = 100, 24
_RESAMPLED = tuple(replace(camera, shared_pix=0.8) for camera in UNLIKE)
_ALIKE = tuple(Camera(band, 1.0, 0.262, noise=0.01, beta=4.5) for band in "gri")
_SMALL = partial(bulge_and_disc, re_arcsec=3.0, mag=16.0)
_RED = partial(bulge_and_disc, redder=0.25)
_HEADER = ["Galaxies", "Values", "Given", "Bias", "Scatter", "Spread of pulls"]

# What is drawn, the cameras, and what is then done to the images.
DRAWN = {
    "One colour": (bulge_and_disc, UNLIKE, None),
    "A red bulge": (_RED, UNLIKE, None),
    "A gradient of −0.15": (scenes.graded, UNLIKE, None),
    "A red bulge, in SDSS": (_RED, SDSS, None),
    "One colour, r = 17.7, in SDSS": (partial(bulge_and_disc, re_arcsec=3.0, mag=17.7), SDSS, None),
    "Small, through Airy patterns": (_SMALL, SPACE, None),
    "Correlated noise": (bulge_and_disc, _RESAMPLED, None),
    "Astrometry off by 0.1″": (bulge_and_disc, UNLIKE, scenes.misaligned),
    "Small, with PSFs assumed": (_SMALL, SDSS[1:4], scenes.with_wrong_psfs),
    "EFIGI in one colour": (scenes.real, UNLIKE, None),
}


def colours_of(galaxy: GalaxyImages) -> tuple[Colours, ...]:
    return measure_kind(prepare_galaxy(galaxy, PreparationSettings()), "colours", NoSettings())


def _scores(title: str, found: Sequence[Colours], truths: Sequence[float], column: str) -> list[str]:
    misses = np.array([getattr(row, column) for row in found]) - truths
    pulls = misses / [getattr(row, f"{column}_err") for row in found]
    if not (given := np.isfinite(misses)).any():
        return []
    spreads = f"{robust_spread(misses[given]):.3f}", f"{robust_spread(pulls[given]):.2f}"
    return [title, str(len(found)), f"{given.mean():.0%}", f"{np.median(misses[given]):+.3f}", *spreads]


def drawn() -> None:
    """All of a galaxy's pairs are pooled."""
    tables: dict[str, list[list[str]]] = {name: [] for name in ("colour", "gradient", "bulge_colour", "disc_colour")}
    for title, (make, cameras, spoil) in DRAWN.items():
        rng, pairs = np.random.default_rng(SEED), []
        for _ in range(COUNT):
            galaxy = (model := make(rng)).observe(cameras, rng)
            pairs += [(model, row) for row in colours_of(spoil(galaxy, cameras, rng) if spoil else galaxy)]
        for column, table in tables.items():
            truths = [model.expected(column, row.blue_band, row.red_band) for model, row in pairs]
            scores = _scores(title, [row for _, row in pairs], truths, column)
            table += [[*scores, _worst_bias(pairs, truths, column)]] if scores else []
    for column, table in tables.items():
        print_table([f"`{column}`", *_HEADER[1:], "The worst pair's bias"], table)


def _worst_bias(pairs: Sequence[tuple[Model, Colours]], truths: Sequence[float], column: str) -> str:
    misses: dict[str, list[float]] = {}
    for (_, row), truth in zip(pairs, truths, strict=True):
        if np.isfinite(miss := getattr(row, column) - truth):
            misses.setdefault(f"{row.blue_band} − {row.red_band}", []).append(miss)
    pair = max(misses, key=lambda each: abs(np.median(misses[each])))
    return f"{np.median(misses[pair]):+.3f}, {pair}"


def own_colours() -> None:
    """Real colours have no known truth, so the same galaxies in deep, sharp and equal images stand in for it."""
    rng, found = np.random.default_rng(SEED), {"Unlike images": [], "And a gap in each band": [], "truth": []}
    for _ in range(COUNT):
        galaxy = (model := scenes.real(rng, grey=False)).observe(UNLIKE, rng)
        views = galaxy, scenes.with_holes(galaxy, UNLIKE, rng), model.observe(_ALIKE, rng)
        for own, view in zip(found.values(), views, strict=True):
            own += colours_of(view)
    truths = found.pop("truth")
    table = (
        _scores(f"{title}: `{column}`", own, [getattr(row, column) for row in truths], column)
        for column in ("colour", "gradient")
        for title, own in found.items()
    )
    print_table(_HEADER, table)


def sdss() -> None:
    query = """
        SELECT c.blue_mag - c.red_mag - (b.model_mag - r.model_mag), colour_err,
            sqrt(b.model_mag_err ^ 2 + r.model_mag_err ^ 2)
        FROM current_colours c JOIN galaxy_summary USING (galaxy_id)
        JOIN photometry b ON (b.galaxy_id, b.band) = (c.galaxy_id, blue_band)
        JOIN photometry r ON (r.galaxy_id, r.band) = (c.galaxy_id, red_band)
        WHERE blue_band = %s AND (r_mag < 18.5) = %s
    """
    with scratch_catalog() as catalog:
        with StandIn():
            ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE, max_r_mag=20))
        for kind in ("morphometry", "colours"):
            measure(catalog, only=kind, workers=1)
        table = []
        for is_bright, title in ((True, "Under 18.5"), (False, "18.5 to 20")):
            for blue, red in zip("ugri", "griz", strict=True):
                found = np.array(rows(catalog, query, blue, is_bright), float)
                misses, ours, theirs = found[np.isfinite(found[:, 0])].T
                table.append([title, f"{blue} − {red}", f"{misses.size} of {len(found)}", f"{np.median(misses):+.3f}"])
                table[-1] += [f"{each:.3f}" for each in (robust_spread(misses), np.median(ours), np.median(theirs))]
        print_table(["r", "Colour", "Given", "Ours less SDSS's", "Scatter", "Our error", "SDSS's"], table)
        both = "SELECT s.petro_mag - model_mag FROM galaxy_summary s JOIN photometry USING (galaxy_id, band)"
        misses = np.array(rows(catalog, f"{both} WHERE s.petro_mag IS NOT NULL")).ravel()
        print(f"petro_mag less SDSS's r: {np.median(misses):+.2f} ± {robust_spread(misses):.2f} ({misses.size})\n")


def jwst() -> None:
    with (DATA / "jwst_bands" / "galfits.csv").open() as file:
        fits = list(csv.DictReader(file))

    def galfits(name: str, parts: str, row: Colours) -> float:
        own = [fit for fit in fits if (fit["name"], fit["components"]) == (name, parts)]
        blue, red = (sum(10 ** (-0.4 * float(fit[f"mag_{b}"])) for fit in own) for b in (row.blue_band, row.red_band))
        return -2.5 * np.log10(blue / red)

    table = []
    with scratch_catalog() as catalog:
        for name in ingest_files(catalog, DATA / "jwst_bands").galaxy_ids:
            found = [row for row in colours_of(catalog.images(name)) if np.isfinite(row.colour)]
            misses = ([row.colour - galfits(name, parts, row) for row in found] for parts in "21")
            table.append([name, len(found), *(f"{min(each):+.2f} to {max(each):+.2f}" for each in misses)])
    print_table(["Galaxy", "Colours", "Ours less that of its two components", "Of its one"], table)


def two_surveys() -> None:
    """Both images are in r, so the true gradient is close to zero. But KiDS's PSFs have negative wings."""

    def band(name: str, survey: str, scale: float) -> BandImage:
        planes = {each: read_pixels(folder / f"{name}_{survey}_{each}.fits") for each in ("image", "psf", "sigma")}
        return BandImage(band=f"{survey}_r", pixel_scale_arcsec=scale, **planes)

    folder, table = DATA / "two_surveys", []
    for name in sorted({path.name.split("_")[0] for path in folder.glob("*.fits")}):
        (row,) = colours_of(GalaxyImages(bands=(band(name, "KiDS", 0.2), band(name, "SDSS", 0.339))))
        table.append([name, f"{row.gradient:+.3f} ± {row.gradient_err:.3f}", row.flag_notes])
    print_table(["Galaxy", "Gradient of KiDS less SDSS", "Flags"], table)


PARTS: dict[str, Callable[[], None]] = {each.__name__: each for each in (drawn, own_colours, sdss, jwst, two_surveys)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
