"""The noise of the galaxy's own light, where no map gives it."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.galaxies import ELECTRONS_PER_UNIT, SKY_SIGMA, read_pixels, sersic_galaxy
from benchmarks.shared_data import DATA
from catalog.cutout_format import decode, encode
from morphology.errors import InvalidInputError
from morphology.morphometry.measure import measure_morphometry
from tests.morphology.preparation.scene import prepare_bands


@pytest.fixture(scope="module")
def galaxy():
    return sersic_galaxy(np.random.default_rng(0), 128, n=1.0, re_arcsec=4.0, mag=15.0)


def sigma_used(band, **changes):
    return prepare_bands(replace(band, **changes)).reference.source.sigma


@pytest.mark.parametrize("flat_map", [None, np.full((128, 128), SKY_SIGMA)])
@pytest.mark.parametrize(("gain", "tolerance"), [(ELECTRONS_PER_UNIT, 0.03), (None, 0.2)])
def test_the_core_gets_its_photon_noise(galaxy, flat_map, gain, tolerance):
    used = sigma_used(galaxy.band, sigma=flat_map, gain=gain)
    assert used[60:68, 60:68].mean() == pytest.approx(galaxy.band.sigma[60:68, 60:68].mean(), rel=tolerance)


def test_noise_that_the_map_has_or_the_image_lacks_is_not_added(galaxy):
    assert sigma_used(galaxy.band, gain=ELECTRONS_PER_UNIT) is galaxy.band.sigma
    even = galaxy.noiseless + np.random.default_rng(1).normal(0, SKY_SIGMA, (128, 128))
    assert sigma_used(galaxy.band, image=even, sigma=None) is None


def test_a_bright_real_galaxy_has_one_size_with_its_map_and_without():
    image, sigma, psf = (read_pixels(DATA / f"jwst_bands/40_F115W_{kind}.fits.gz") for kind in ("sci", "sigma", "psf"))
    mapped, unmapped = (measure_morphometry(image, psf, pixel_scale=0.02, sigma=each) for each in (sigma, None))
    assert unmapped.sersic_re_arcsec == pytest.approx(mapped.sersic_re_arcsec, abs=2 * unmapped.sersic_re_arcsec_err)
    assert unmapped.sersic_re_arcsec_err < 0.15 * unmapped.sersic_re_arcsec


def test_a_gain_is_stored_and_must_be_positive(galaxy):
    assert decode(encode([replace(galaxy.band, gain=4.7)]))[0].gain == 4.7
    with pytest.raises(InvalidInputError, match="gain"):
        measure_morphometry(galaxy.band.image, galaxy.band.psf, pixel_scale=0.4, gain=0)
