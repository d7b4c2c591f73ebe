import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord

from ingest.files.matching import nearest_places


@pytest.mark.parametrize("radius_arcsec", [0.1, 3, 600])
def test_a_row_just_within_the_radius_is_matched_anywhere_on_the_sky_and_one_just_beyond_is_not(radius_arcsec):
    rng = np.random.default_rng(0)
    dec = np.repeat([-89.9, -85.01, -84.2, -60, 0, 33, 80, 84.99, 90], [1, 8, 8, 8, 8, 8, 8, 8, 1])
    for turn in (0, 1e-5, -1e-5, *rng.uniform(0, 360, 20)):
        known = SkyCoord(45 * np.arange(len(dec)) + turn, dec, unit="deg")
        shares = rng.choice([0.999, 1.001], len(dec))
        rows = known.directional_offset_by(
            rng.uniform(0, 360, len(dec)) * units.deg, shares * radius_arcsec * units.arcsec
        )
        found = nearest_places(rows.ra.deg, rows.dec.deg, known.ra.deg, known.dec.deg, radius_arcsec)
        assert found.tolist() == np.where(shares < 1, np.arange(len(dec)), -1).tolist()
