import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from morphology.cosmology import distance_modulus, kpc_per_arcsec

ASTROPY = FlatLambdaCDM(H0=70, Om0=0.3)
REDSHIFTS = np.geomspace(1e-4, 20, 40)


def test_distances_agree_with_astropy():
    expected = ASTROPY.kpc_proper_per_arcmin(REDSHIFTS).value / 60
    assert kpc_per_arcsec(REDSHIFTS) == pytest.approx(expected, rel=1e-8)
    assert distance_modulus(REDSHIFTS) == pytest.approx(ASTROPY.distmod(REDSHIFTS).value, abs=1e-7)


@pytest.mark.parametrize("function", [kpc_per_arcsec, distance_modulus])
def test_a_number_gives_a_number_and_an_array_keeps_its_shape(function):
    assert type(function(0.07)) is float
    assert function(np.full((2, 3), 0.07)).tolist() == [[function(0.07)] * 3] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", [kpc_per_arcsec, distance_modulus])
def test_a_redshift_that_gives_no_distance_gives_nan(function):
    assert np.isnan(function(np.array([0.0, -0.001, -2.0, np.nan, np.inf]))).all()
