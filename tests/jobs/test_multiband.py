"""The fits to all bands from `measure` to SQL, on real NIRCam galaxies."""

import pytest
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table

from ingest.files.images import ingest_files
from jobs.measuring.driver import measure
from morphology.components.measure import fit_components
from tests.shared_data import DATA, needs_data
from tests.support import rows, value

pytestmark = needs_data


@pytest.fixture(scope="module")
def jwst(new_catalog):
    with new_catalog() as catalog:
        for source in ("jwst_bands/images.csv", "surveys/jwst"):
            ingest_files(catalog, DATA / source)
        measure(catalog, workers=1)
        yield catalog


def test_sizes_bracket_those_of_galfits(jwst):
    query = """
        SELECT min(sersic_re_arcsec), max(sersic_re_arcsec), max(sersic_q),
            max(sersic_mag) FILTER (WHERE band = 'F356W')
        FROM current_multiband WHERE name = %s
    """
    published = Table.read(DATA / "jwst_bands" / "galfits.csv", converters={"name": str})
    for theirs in published[published["components"] == 1]:
        [(least, most, q, mag)] = rows(jwst, query, theirs["name"])
        assert 0.98 * least < theirs["re_arcsec"] < 1.02 * most
        assert (q, mag) == pytest.approx((theirs["q"], theirs["mag_F356W"]), abs=0.05)


def test_the_rest_frame_is_given_near_the_bands_and_explained_elsewhere(jwst):
    bluest = value(jwst, "SELECT sersic_re_arcsec FROM current_multiband WHERE (name, band) = ('10735', 'F200W')")
    kpc = FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(2.298).value / 60
    shown = dict(rows(jwst, "SELECT name, rest_re_kpc FROM galaxy_summary"))
    assert shown["10735"] == pytest.approx(bluest * kpc, rel=1e-3)
    assert shown["6414"] is None and "seen at 0.68" in value(jwst, "SELECT why_null('6414', 'rest_re_kpc')")


def test_a_red_band_does_not_hide_the_disc_of_a_blue_one(jwst):
    [band] = [each for each in jwst.images("8021").bands if each.band == "F200W"]
    alone = fit_components(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma)
    shown = value(jwst, "SELECT bulge_to_total FROM galaxy_summary WHERE name = '8021'")
    assert shown == pytest.approx(alone.bulge_to_total, abs=0.1) and shown < 0.25
