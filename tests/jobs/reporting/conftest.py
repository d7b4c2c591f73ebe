"""Catalogs that these tests share and never change, since measuring and drawing are what cost."""

from dataclasses import replace

import pytest

from catalog.observations import store_labels
from ingest.simulated.storing import ingest_simulated
from ingest.store import store_galaxies
from jobs.api import classify, fit_gmm, fit_lda, write_report
from jobs.measuring.driver import measure
from tests.galaxies import new_galaxy
from tests.jobs.reporting.pages import FORMULA, MARKUP
from tests.support import rows

ODD_BAND = f"_{FORMULA}<b>"


@pytest.fixture(scope="session")
def sky(new_catalog):
    """The start of the demo's sky. Most galaxies, a run and a source of labels have markup in their names."""
    with new_catalog() as catalog:
        ingest_simulated(catalog, 120, 0)
        rows(catalog, "UPDATE galaxy SET name = name || %s WHERE name <> 'sim-0-00046'", MARKUP)
        with catalog.engine.begin() as connection:
            store_labels(connection, f"source {MARKUP}", [{"galaxy_id": 1, "label": f"label {MARKUP}{FORMULA}"}])
        measure(catalog, workers=1)
        fit_gmm(catalog)
        fit_gmm(catalog, preset="kelly")
        fit_gmm(catalog, name=f"run {MARKUP}{FORMULA}", bands="r", dimensions=1, components=1, classes=2)
        fit_lda(catalog)
        classify(catalog, "hubble")
        yield catalog


@pytest.fixture(scope="session")
def sky_report(sky):
    return write_report(sky)


@pytest.fixture(scope="session")
def blobs(new_catalog):
    """Measured discs in one oddly named band, with no zero point, WCS, colour, spectrum or label."""
    with new_catalog() as catalog:
        galaxies = (new_galaxy(seed, [ODD_BAND], name=f"{FORMULA}/星 {seed}") for seed in range(24))
        store_galaxies(
            catalog, (replace(g, bands=(replace(g.bands[0], zeropoint_mag=None),)) for g in galaxies), "test"
        )
        measure(catalog, settings={"morphometry.entropy_bins": 50}, workers=1)
        measure(catalog, settings={"morphometry.entropy_bins": 100, "shapelets.resolution": "3kpc"}, workers=1)
        yield catalog
