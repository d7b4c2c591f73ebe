"""Print the tables of docs/validation/shapelets.md. An argument names an image file for the reconstructions."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.galaxies import nanomaggies
from benchmarks.scratch import scratch_catalog
from benchmarks.tables import print_table
from benchmarks.validation import shapelet_field as field
from benchmarks.validation import shapelet_invariance as invariance
from benchmarks.validation.shapelet_galaxies import FAR, MAG, MODELS, NEAR, observe
from benchmarks.validation.shapelet_integrals import CHECKS
from catalog import Catalog
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.settings import ROUTES

NOISE_DRAWS = 40
STAR_ANGLES_DEG = tuple(range(0, 360, 45))
RANDOM_GALAXIES = 60
COLOUR_RADII_KPC = np.array([0, 1.5, 3, 6, 9])

Rows = Iterator[Sequence[str]]  # the first is the header


def integrals() -> Rows:
    yield "Quantity", "Largest error, orders 0 to 15"
    for check in CHECKS:
        yield check.__name__.capitalize(), f"{max(map(check, range(16))):.0e}"


def distance_and_noise() -> Rows:
    yield "Galaxy", *(f"{what}, `{route}`" for what in ("Near to far", "Noise, near / far") for route in ROUTES), "Held"
    for name, build in MODELS.items():
        near, far = (observe(build(), view) for view in (NEAR, FAR))
        moved = (f"{invariance.near_to_far(near, far, route):.2%}" for route in ROUTES)
        noisy = (
            " / ".join(
                f"{np.median(invariance.noise_distances(band, view, NOISE_DRAWS, route)):.1%}"
                for band, view in ((near, NEAR), (far, FAR))
            )
            for route in ROUTES
        )
        yield name, *moved, *noisy, f"{invariance.shapelets_of(near, NEAR).normalisation / nanomaggies(MAG):.0%}"


def random_galaxies() -> Rows:
    yield f"{RANDOM_GALAXIES} random bulges in discs", "Median", "Largest"
    pairs = [
        (observe(model, NEAR), observe(model, FAR)) for model in invariance.random_bulges_and_discs(RANDOM_GALAXIES)
    ]
    for route in ROUTES:
        moved = [invariance.near_to_far(*pair, route) for pair in pairs]
        yield f"Near to far, `{route}`", f"{np.median(moved):.2%}", f"{max(moved):.2%}"


def shapes() -> Rows:
    yield "Change", *(f"`{route}`" for route in ROUTES)
    for change in invariance.SHAPE_CHANGES:
        yield change, *(f"{invariance.shape_distance(change, route):.1%}" for route in ROUTES)


def stars() -> Rows:
    yield "Galaxy", "Near", "Near, with noise", "Far", "Far, with noise"
    for name, build in MODELS.items():
        changes = (
            invariance.star_distances(build(), view, STAR_ANGLES_DEG, noisy)
            for view in (NEAR, FAR)
            for noisy in (False, True)
        )
        yield name, *(f"{np.median(change):.1%} / {max(change):.1%}" for change in changes)


def colour_gradient() -> Rows:
    yield "g - r at", *(f"{radius:g} kpc" for radius in COLOUR_RADII_KPC)
    for name, colours in zip(("Put in", "Recovered"), invariance.colour_profile(COLOUR_RADII_KPC), strict=True):
        yield name, *(f"{colour:.3f}" for colour in colours)


def real_colours(catalog: Catalog) -> Rows:
    yield "Route", "Colour", "Galaxies", "Median", "16th to 84th percentile", "`FAINT_BAND`", "No positive flux"
    for route in reversed(ROUTES):
        field.measure_field(catalog, route)
        galaxies = field.stored_rows(catalog)
        for blue, red in ("gr", "ri", "ur"):
            offsets = field.colour_offsets(galaxies, blue, red)
            low, median, high = np.percentile(offsets, [16, 50, 84])
            faint = sum(bool(rows[blue]["flags"] & ShapeletFlag.FAINT_BAND) for rows in galaxies.values())
            figures = offsets.size, f"{median:+.3f}", f"{low:+.2f} to {high:+.2f}", faint, np.isinf(offsets).sum()
            yield f"`{route}`", f"{blue} - {red}", *map(str, figures)


def show(study: Rows) -> None:
    print_table(next(study), study)


def main() -> None:
    for study in (integrals, distance_and_noise, random_galaxies, shapes, stars, colour_gradient):
        show(study())
    with scratch_catalog() as catalog:
        show(real_colours(catalog))
        for path in sys.argv[1:]:
            field.save_contact_sheet(catalog, Path(path))


if __name__ == "__main__":
    main()
