import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from ingest.cutting import locate
from ingest.files.headers import Header
from ingest.files.zeropoints import zeropoint_mag
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import wcs_cards
from tests.shared_data import DATA, needs_data

F105W = {"PHOTFLAM": 3.0386574e-20, "PHOTPLAM": 10551.047, "EXPTIME": 100.0}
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


@needs_data
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_the_cards_given_to_astropy_place_every_real_image_as_its_whole_header_does():
    compared = 0
    for folder in ("surveys", "nearby", "isophotes", "ugriz", "jwst_bands", "stamps/calibrated"):
        for path in sorted((DATA / folder).rglob("*.fit*")):
            with fits.open(path) as hdus:
                for hdu in hdus:
                    if (header := Header(hdu.header)).wcs and not header.cosine_of_lost_rotation:
                        whole = WCS(hdu.header, hdus, naxis=2).pixel_to_world([0, 90], [70, 0])
                        ours = header.wcs.pixel_to_world([0, 90], [70, 0])
                        assert ours.cartesian.xyz.value == pytest.approx(whole.cartesian.xyz.value, abs=1e-12)
                        compared += 1
    assert compared > 20


def test_numbers_in_quotes_are_read_as_numbers():
    cards = wcs_cards() | {"EQUINOX": 1950.0}
    quoted = {key: str(value) for key, value in cards.items()} | {"EQUINOX": "B1950"}
    assert header_of(quoted).wcs.wcs.compare(header_of(cards).wcs.wcs)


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
    assert zeropoint_mag(header_of({"BUNIT": "MJy/sr"}), 0.03) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ({"BUNIT": "Jy/pixel"}, 8.9),
        ({"BUNIT": "10.0*nanoJansky"}, 28.9),
        ({"BUNIT": "UJY"}, 23.9),
        ({"BUNIT": "mJy"}, 16.4),
        ({"BUNIT": "uJy/arcsec2"}, 23.9 + 5),  # a pixel is a hundredth of a square arcsecond
        ({"BUNIT": "nanomaggies"}, 22.5),
        ({"FLUXMAG0": 63095734448.0194}, 27),
        # WFC3's handbook gives 26.269 for F105W, in electrons a second.
        (F105W | {"BUNIT": "ELECTRONS/S"}, 26.269),
        (F105W | {"BUNIT": "ELECTRONS"}, 26.269 + 5),
        (F105W | {"BUNIT": "nJy"}, 31.4),
        (F105W | {"BUNIT": "erg/s"}, None),
        ({"HIERARCH FPA.ZP": 25.0, "EXPTIME": 100.0}, 30),
        ({"SURVEY": "DECaLS", "BANDS": "grz"}, 22.5 + 5 * np.log10(2.62)),
        ({"TELESCOP": "WISE", "BAND": 1, "MAGZP": 20.5}, 23.199),
        ({"BUNIT": "Jy/beam", "MAGZP": 20.5}, None),
    ],
)
def test_each_archives_zeropoint(cards, expected):
    assert zeropoint_mag(header_of(cards), 0.1) == (expected and pytest.approx(expected, abs=2e-3))


@pytest.mark.parametrize(
    ("cards", "band"),
    [
        ({"FILTER1": "CLEAR1L", "FILTER2": "F814W"}, "F814W"),
        ({"FILTER1": "F606W", "FILTER2": "POL60V"}, "F606W"),
        ({"FILTER1": 37, "FILTER2": 0, "FILTNAM1": "F555W", "FILTNAM2": ""}, "F555W"),
        ({"FILTER": "F444W", "PUPIL": "F470N"}, "F470N"),
        ({"FILTER": "F150W2", "PUPIL": "CLEAR"}, "F150W2"),
        ({"FILTER": "CLEAR", "PUPIL": "F090W"}, "F090W"),
        ({"FILTER": "F444W", "PUPIL": "CLEARP"}, "F444W"),
        ({"HIERARCH FPA.FILTER": "y.00000"}, "y"),
        ({}, None),
    ],
)
def test_the_wheel_that_sets_the_passband_names_it(cards, band):
    assert header_of(cards).band == band


@pytest.mark.parametrize(
    ("value", "comment"),
    [
        (0.396, "[arcsec] degraded to SDSS"),
        (0.396, "degraded, for the mask"),
        (0.396, "arcsec, rotated by 30 deg"),
        (0.396, "rotated 30 deg [arcsec/pix]"),
        (0.00011, "degrees per pixel"),
        (396, "[mas]"),
        (396, "milliarcsec"),
    ],
)
def test_a_pixel_scale_is_in_the_unit_that_its_comment_names(value, comment):
    assert Header(fits.Header([("PIXSCALE", value, comment)])).pixel_scale_arcsec == pytest.approx(0.396)


def test_a_rotation_that_lost_its_sines_keeps_its_scale_but_a_rebinning_changes_it():
    for diagonal, scale in ((0.6466, 0.4), (0.5, 0.2), (1.37, 0.548)):
        header = header_of(wcs_cards() | {"PC1_1": diagonal, "PC2_2": diagonal})
        assert header.scale_of_wcs_arcsec == pytest.approx(scale)
