"""SDSS field 94-1-12, through ingest, measurement and SQL, and NGC 5332."""

import numpy as np
import pytest

from benchmarks.validation import shapelet_field as field
from morphology import decompose, reconstruct
from tests.shared_data import needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def measured(new_catalog):
    with new_catalog() as catalog:
        field.measure_field(catalog)
        yield catalog, field.stored_rows(catalog)


@pytest.mark.parametrize("colour", ["gr", "ri"])
def test_colours_from_the_coefficients_are_sdss_model_colours(measured, colour):
    offsets = field.colour_offsets(measured[1], *colour)
    assert offsets.size == 18
    assert abs(np.median(offsets)) < 0.03


def test_fluxes_in_janskys_are_sdss_model_magnitudes(measured):
    # SDSS extrapolates a de Vaucouleurs profile to about 0.15 mag more light than a finite aperture holds.
    offsets = [-2.5 * np.log10(rows["r"]["flux_jy"] / 3631) - rows["r"]["sdss_mag"] for rows in measured[1].values()]
    assert abs(np.median(offsets)) < 0.15


def test_a_stored_row_draws_what_the_arrays_give(measured):
    catalog, galaxies = measured
    name, stored = next(iter(galaxies.items()))
    images = catalog.images(name)
    direct = decompose(images, resolution="2arcsec")
    from_table = catalog.query("SELECT * FROM current_shapelets WHERE name = %s AND band = 'g'", [name])[0]
    shape = next(band.image.shape for band in images.bands if band.band == "g")
    expected = reconstruct(direct["g"], shape)
    for row in (stored["g"], from_table):
        assert reconstruct(row, shape) == pytest.approx(expected, abs=1e-4 * expected.max())


def test_ngc_5332_is_drawn_with_its_own_light():
    images, rows = field.ngc_5332()
    y, x = np.indices(images["r"].shape)
    for band, row in rows.items():
        inner = np.hypot(x - row.x_pix, y - row.y_pix) < 35  # well outside both PSFs, and well inside the basis
        assert reconstruct(row, inner.shape)[inner].sum() == pytest.approx(images[band][inner].sum(), rel=0.05)
        assert row.flags == 0
