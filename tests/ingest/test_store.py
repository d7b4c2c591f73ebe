import shutil
from dataclasses import fields, replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from catalog.cutout_format import decode, encode
from ingest.store import store_galaxies
from morphology.errors import MorphcatError
from morphology.images import BandImage, CatalogMoments
from tests.galaxies import blob, new_galaxy
from tests.support import rows, value

ON_SKY = {"to_sky": np.array([[0.0, 0.4], [0.4, 0.0]]), "radec_deg": (359.9999, 60.0), "x_pix": 30.25, "y_pix": 33.0}


def counts(catalog, *galaxies):
    stored = store_galaxies(catalog, galaxies, "test")
    return stored.added, stored.changed, stored.unchanged


@given(
    image=arrays(st.sampled_from(["<f4", ">f4", "<f8", ">i2", "<u2", "<i4"]), array_shapes(min_dims=2, max_dims=2)),
    number=st.floats(allow_nan=False, allow_infinity=False),
    name=st.sampled_from(["r", "F814W", "H_alpha", "g'", "END"]),
)
def test_the_cutout_format_loses_nothing(image, number, name):
    moments = CatalogMoments(size_pix2=number, e1=0.1, e2=-0.2)
    planes = {"image": image.T, "psf": image, "sigma": image.T, "mask": image.T != 0}
    band = BandImage(**planes, **ON_SKY, pixel_scale_arcsec=0.4, band=name, zeropoint_mag=number, moments=moments)
    again, _ = decode(encode([band, blob(0)]))
    for field in fields(band):
        np.testing.assert_equal(getattr(again, field.name), getattr(band, field.name))


def test_astropy_reads_a_cutout_and_its_wcs(catalog):
    band = blob(0, **ON_SKY)
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(band,))], "test")
    with fits.open(catalog.cutouts.path(value(catalog, "SELECT checksum FROM input"))) as hdus:
        hdus.verify("exception")
        np.testing.assert_array_equal(hdus["R_IMAGE"].data, band.image)
        wcs = WCS(hdus["R_IMAGE"].header)
    assert wcs.pixel_to_world_values(30.25, 33) == pytest.approx((359.9999, 60), abs=1e-9)
    assert wcs.pixel_to_world_values(39.25, 33)[1] == pytest.approx(60.001, abs=1e-8)  # 9 pixels north


def test_only_a_change_makes_a_new_version_and_an_old_one_is_used_again(catalog):
    first = new_galaxy(0)
    assert counts(catalog, first, new_galaxy(1)) == (2, 0, 0)
    assert counts(catalog, first) == (0, 0, 1)
    assert counts(catalog, replace(first, bands=(blob(5),))) == (0, 1, 0)
    assert counts(catalog, first) == (0, 1, 0)
    assert counts(catalog, new_galaxy(0, redshift=0.05)) == (0, 1, 0)
    assert counts(catalog, first) == (0, 1, 0)
    assert value(catalog, "SELECT count(*) FROM input") == 4
    assert catalog.images("galaxy 0").redshift == 0.04


def test_a_later_band_joins_the_others_at_the_same_point_of_the_sky(catalog):
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(blob(0, **ON_SKY),))], "test")
    two_pixels_east = ON_SKY | {"radec_deg": (359.9999 + 1.6 / 3600 - 360, 60.0)}
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(blob(0, "g", **two_pixels_east),))], "test")
    g, r = catalog.images("galaxy 0").bands
    assert (g.band, r.band, r.position_pix) == ("g", "r", (30.25, 33))
    assert g.position_pix == pytest.approx((30.25, 31))
    assert "cannot be aligned" in store_galaxies(catalog, [new_galaxy(0, "i")], "test").refused["galaxy 0"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sigma": np.ones((3, 4))}, "sigma has shape (3, 4) and its image (64, 64)"),
        ({"image": np.ones((2, 3, 4))}, "2-D image"),
        ({"image": np.ones((1, 5000))}, "4096 pixels a side"),
        ({"psf": np.zeros((3, 3))}, "positive sum"),
        ({"pixel_scale_arcsec": float("nan")}, "pixel scale"),
    ],
)
def test_a_bad_galaxy_is_recorded_until_it_is_mended(catalog, changes, reason):
    bad = replace(new_galaxy(0), bands=(replace(blob(0), **changes),))
    assert counts(catalog, bad, new_galaxy(1)) == (1, 0, 0)
    assert counts(catalog, bad) == (0, 0, 0)
    ((item, attempts, why),) = rows(catalog, "SELECT item, attempts, reason FROM ingest_failure")
    assert (item, attempts) == ("galaxy 0", 2)
    assert reason in why
    assert counts(catalog, new_galaxy(0)) == (1, 0, 0)
    assert not rows(catalog, "SELECT * FROM ingest_failure")


def test_no_row_refers_to_a_file_that_could_not_be_written(catalog):
    shutil.rmtree(catalog.cutouts.folder)
    catalog.cutouts.folder.write_text("in the way")
    with pytest.raises(MorphcatError, match="Cannot store a cutout"):
        counts(catalog, new_galaxy(0))
    assert not rows(catalog, "SELECT * FROM galaxy")
