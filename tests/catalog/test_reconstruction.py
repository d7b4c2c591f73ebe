import shutil

import numpy as np
import pytest

from catalog.galaxies import GalaxyRecord
from ingest.store import NewGalaxy, store_galaxies
from jobs.measuring.driver import measure
from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA, BandImage

SHAPE, CENTRE, SCALE = (80, 96), (50.3, 37.6), 0.4
GALAXY, SEEING = np.array([[20.0, 7.0], [7.0, 11.0]]), 1.5**2 * np.eye(2)  # covariances in pixels
FLUXES = {"g": 2e4, "r": 5e4}


def gaussian(covariance, shape=SHAPE, centre=CENTRE):
    offsets = np.moveaxis(np.indices(shape)[::-1], 0, -1) - centre
    squared = np.einsum("...i,ij,...j", offsets, np.linalg.inv(covariance), offsets)
    return np.exp(-squared / 2) / (2 * np.pi * np.sqrt(np.linalg.det(covariance)))


@pytest.fixture
def stocked(catalog):
    noise = np.random.default_rng(0).normal(100, 0.2, SHAPE)
    facts = {"psf": gaussian(SEEING, (21, 21), (10, 10)), "pixel_scale_arcsec": SCALE, "zeropoint_mag": 26.0}
    bands = tuple(
        BandImage(image=flux * gaussian(GALAXY + SEEING) + noise, band=band, x_pix=50, y_pix=38, **facts)
        for band, flux in FLUXES.items()
    )
    store_galaxies(catalog, [NewGalaxy(record=GalaxyRecord(name="one"), bands=bands)], "test")
    return catalog


def test_a_gaussian_comes_back_in_place_at_the_target_resolution_without_its_file(stocked):
    measure(stocked, only="shapelets", settings={"shapelets.resolution": "2.4arcsec"}, workers=1)
    shutil.rmtree(stocked.cutouts.folder)
    # Covariances add under convolution. The tolerance is far above the noise, and far below the difference from the
    # unsmoothed image.
    unit = gaussian(GALAXY + (2.4 / SCALE / FWHM_PER_SIGMA) ** 2 * np.eye(2))
    for band, flux in ((None, FLUXES["r"]), ("g", FLUXES["g"])):
        np.testing.assert_allclose(stocked.reconstruction("one", band), flux * unit, atol=0.01 * flux * unit.max())


def test_each_refusal_names_its_cause(stocked):
    with pytest.raises(InvalidInputError, match=r"no shapelets yet. Run `morphcat measure`"):
        stocked.reconstruction("one")
    with pytest.raises(InvalidInputError, match=r"no image in band 'z'. Its bands are g, r"):
        stocked.reconstruction("one", "z")
    with pytest.raises(InvalidInputError, match="No galaxy has the name"):
        stocked.reconstruction("two")
    measure(stocked, only="shapelets", workers=1)
    with pytest.raises(InvalidInputError, match="no positive redshift"):
        stocked.reconstruction("one")
