import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.wcs import WCS
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.cutting import Placement, locate, stamp_around
from morphology.errors import InvalidInputError


def tangent_wcs(centre, matrix_arcsec, axes=("RA---TAN", "DEC--TAN")):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = axes, centre, (51, 31)
    wcs.wcs.cd = np.array(matrix_arcsec) / 3600
    return wcs


@settings(derandomize=True, deadline=None, max_examples=40)
@given(ra=st.floats(0, 359.999), dec=st.floats(-89.99, 89.99), angle=st.floats(0, 6.28), mirrored=st.booleans())
def test_at_the_tangent_point_to_sky_is_the_cd_matrix(ra, dec, angle, mirrored):
    matrix = 0.4 * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix[:, 0] *= -1 if mirrored else 1
    placement = locate(tangent_wcs((ra, dec), matrix), ra, dec)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((50, 30), abs=1e-5)
    assert placement.to_sky == pytest.approx(matrix, abs=1e-6)
    assert placement.pixel_scale_arcsec == pytest.approx(0.4)


def test_declination_may_be_the_first_axis():
    placement = locate(tangent_wcs((20, 150), [[0.4, 0], [0, 0.4]], ("DEC--TAN", "RA---TAN")), 150, 20 + 4 / 3600)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((60, 30), abs=1e-5)
    assert placement.to_sky == pytest.approx(np.array([[0, 0.4], [0.4, 0]]), abs=1e-6)


def test_a_galactic_wcs_places_an_equatorial_position():
    centre = SkyCoord(l=120, b=40, unit="deg", frame="galactic").icrs
    wcs = tangent_wcs((120, 40), [[-0.4, 0], [0, 0.4]], ("GLON-TAN", "GLAT-TAN"))
    placement = locate(wcs, centre.ra.deg, centre.dec.deg)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((50, 30), abs=1e-5)


@pytest.mark.parametrize(("x", "y", "shape"), [(20.3, 10.6, (11, 11)), (1.2, 29.4, (6, 7))])
def test_a_stamp_keeps_the_point_on_its_pixel(x, y, shape):
    frame = np.arange(30 * 40).reshape(30, 40)
    stamp = stamp_around(frame.shape, Placement(x_pix=x, y_pix=y, to_sky=np.eye(2)), 5)
    pixels = stamp.cut(frame)
    assert pixels.shape == shape
    assert pixels[round(stamp.placement.y_pix), round(stamp.placement.x_pix)] == frame[round(y), round(x)]


def test_a_position_off_the_frame_is_refused():
    with pytest.raises(InvalidInputError, match=r"pixel \(40.0, 3.0\), off the 40 x 30 image"):
        stamp_around((30, 40), Placement(x_pix=40.0, y_pix=3.0, to_sky=np.eye(2)), 5)
