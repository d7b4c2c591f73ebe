import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from ingest.cutting import locate
from ingest.files.headers import Header
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import wcs_cards

MATRIX = {"CD1_1": 2e-5, "CD1_2": 1e-4, "CD2_1": 1e-4, "CD2_2": -2e-5}


def header_of(cards):
    return Header(fits.Header(cards))


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"CROTA2": 33.0},
        MATRIX,
        {"PC1_1": 0.8, "PC1_2": 0.6, "PC2_1": -0.6, "PC2_2": 0.8},
        {"PC001001": 0.8, "PC001002": 0.6, "PC002001": -0.6, "PC002002": 0.8},
        {"CUNIT1": "arcsec", "CUNIT2": "arcsec", "CDELT1": -0.4, "CDELT2": 0.4},
        {"EQUINOX": 1950.0},
        {"RADECSYS": "FK4", "EPOCH": 1950.0},
        {"CTYPE1": "GLON-CAR", "CTYPE2": "GLAT-CAR", "CRVAL2": 0.0},
        {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP"},
        {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 2, "B_ORDER": 2, "A_2_0": 2e-5, "B_1_1": 1e-5},
        {"CTYPE1": "RA---TPV", "CTYPE2": "DEC--TPV", "PV1_1": 1.0, "PV2_1": 1.0, "PV1_4": 0.2} | MATRIX,
        {"PV1_1": 1.0, "PV2_1": 1.0, "PV1_5": 0.2, "PV2_5": 0.1} | MATRIX,
    ],
)
def test_a_position_lands_where_astropy_reading_the_whole_header_puts_it(changes):
    cards = wcs_cards() | changes
    sky = WCS(fits.Header(cards)).pixel_to_world(700, 300).icrs
    placement = locate(header_of(cards).wcs, sky.ra.deg, sky.dec.deg)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((700, 300), abs=1e-3)


@pytest.mark.parametrize("changes", [{"CRVAL1": "?"}, {"CDELT2": 1.0, "CDELT1": 1.0}, {"CTYPE2": "FREQ"}])
def test_a_broken_wcs_is_never_used(changes):
    with pytest.raises(InvalidInputError):
        header_of(wcs_cards() | changes).wcs  # noqa: B018


@pytest.mark.parametrize(
    ("written", "band"), [("r", "r"), ("R", "R"), ("SDSS-G", "g"), ("i'", "i"), ("r.MP9601", "r"), ("F814W", "F814W")]
)
def test_filter_names(written, band):
    assert header_of({"FILTER": written}).band == band


def test_zeropoints_follow_from_the_definition_of_ab():
    # 0 mag is 3631 Jy, and a steradian holds 4.2545e10 square arcseconds.
    expected = -2.5 * np.log10(1e6 * 0.03**2 / 4.2545e10 / 3631)
    assert header_of({"BUNIT": "MJy/sr"}).zeropoint_mag(0.03) == pytest.approx(expected, abs=1e-3)
    assert header_of({"BUNIT": "Jy/pixel"}).zeropoint_mag(1) == pytest.approx(2.5 * np.log10(3631), abs=1e-3)
    assert header_of({"BUNIT": "Jy/beam", "MAGZP": 20.5}).zeropoint_mag(1) is None
