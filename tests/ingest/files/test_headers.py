import numpy as np
import pytest
from astropy.io import fits
from astropy.utils.data import get_pkg_data_filename
from astropy.wcs import WCS, DistortionLookupTable

from ingest.cutting import locate, sky_position
from ingest.files.headers import Header
from ingest.files.zeropoints import zeropoint_mag
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import DEC, RA, wcs_cards
from tests.shared_data import DATA, needs_data

F105W = {"PHOTFLAM": 3.0386574e-20, "PHOTPLAM": 10551.047, "EXPTIME": 100.0}
MATRIX = {"CD1_1": 2e-5, "CD1_2": 1e-4, "CD2_1": 1e-4, "CD2_2": -2e-5}


def header_of(cards):
    header = fits.Header()
    header.update(cards)
    return Header(header)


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


SIP = {"A_ORDER": 2, "B_ORDER": 2, "A_2_0": 5e-5, "B_0_2": 5e-5}
SCAMP = {"PV1_1": 1.0, "PV2_1": 1.0, "PV1_5": 0.5, "PV2_5": 0.5}
# At 67.2 arcsec a millimetre, with the plate's centre, 3h30m -35d, between pixels 49 and 50.
PLATE = {"PLTRAH": 3, "PLTRAM": 30, "PLTRAS": 0.0, "PLTDECSN": "-", "PLTDECD": 35, "PLTDECM": 0, "PLTDECS": 0.0}
PLATE |= {"CNPIX1": 6950, "CNPIX2": 6950, "XPIXELSZ": 25.0, "YPIXELSZ": 25.0, "EQUINOX": 2000.0}
PLATE |= {f"PPO{i}": 175000.0 * (i % 3 == 0) for i in range(1, 7)}
PLATE |= {f"AMD{axis}{i}": 67.2 * (i == 1) for axis in "XY" for i in range(1, 21)}
ON_THE_PLATE = wcs_cards((49.5, 49.5)) | {
    "CRVAL1": 52.5,
    "CRVAL2": -35.0,
    "CDELT1": -1.68 / 3600,
    "CDELT2": 1.68 / 3600,
}


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
@pytest.mark.parametrize("cards", [PLATE, PLATE | ON_THE_PLATE])
def test_a_southern_plate_is_in_the_south(cards):
    wcs = header_of(cards).wcs
    assert sky_position(wcs, 49.5, 49.5) == pytest.approx((52.5, -35), abs=5e-4)  # within a pixel
    assert np.allclose(sky_position(wcs, 9, 80), WCS(fits.Header(cards)).all_pix2world(9, 80, 0), rtol=0, atol=1e-9)
    assert locate(wcs, 52.5, -35).pixel_scale_arcsec == pytest.approx(1.68, rel=1e-4)


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
@pytest.mark.parametrize(
    "left",
    [
        SIP,
        SIP | {"NDRIZIM": 4, "CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP"},
        SCAMP | {"SOFTNAME": "SWarp"},
        SCAMP | {"RESAMPT1": "LANCZOS3"},
        {"CPDIS1": "Lookup", "DP1.EXTVER": 1},
        PLATE,
    ],
)
def test_distortion_cards_left_on_a_resampled_image_move_nothing(left):
    position = WCS(fits.Header(wcs_cards())).all_pix2world(700, 600, 0)
    placement = locate(header_of(wcs_cards() | left).wcs, *position)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((700, 600), abs=1e-3)


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize("trimmed", [0, 1, 2, 30])
def test_a_real_plate_keeps_its_place_when_it_is_trimmed(trimmed):
    cards = fits.getheader(get_pkg_data_filename("data/dss.14.29.56-62.41.05.fits.gz", "astropy.wcs.tests"))
    position = WCS(cards).all_pix2world(60, 55, 0)
    cards["CRPIX1"] -= trimmed
    placement = locate(Header(cards).wcs, *position)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((60 - trimmed, 55), abs=0.1)


def test_a_pixel_of_a_distorted_image_in_fk5_is_found_again():
    cards = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "CDELT1": -1e-5, "CDELT2": 1e-5, "EQUINOX": 2000.0}
    wcs = header_of(wcs_cards() | SIP | cards).wcs
    placement = locate(wcs, *sky_position(wcs, 700, 300))
    assert (placement.x_pix, placement.y_pix) == pytest.approx((700, 300), abs=1e-3)


@pytest.mark.parametrize(("cards", "pixel"), [({}, 17), ({"NDRIZIM": 4}, 20)])
def test_a_table_of_distortion_in_the_file_is_applied_unless_drizzle_did_so(cards, pixel):
    wcs = WCS(fits.Header(wcs_cards()))
    wcs.cpdis1 = wcs.cpdis2 = DistortionLookupTable(np.full((2, 2), 3, np.float32), (1, 1), (1, 1), (1000, 1000))
    hdus = wcs.to_fits()
    hdus[0].header.update(cards)
    placement = locate(Header(hdus[0].header, hdus=hdus).wcs, RA, DEC)
    assert (placement.x_pix, placement.y_pix) == pytest.approx((pixel, pixel), abs=1e-3)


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


def test_the_legacy_viewers_unwise_layer_is_in_vega():
    header = header_of({"SURVEY": "unWISE", "BANDS": "12", "BAND0": "1", "BAND1": "2"})
    assert header.bands_of_layers(2) == ["W1", "W2"]
    assert zeropoint_mag(header, "W2", 2.75) == pytest.approx(22.5 + 3.339)


def test_zeropoints_follow_from_the_definition_of_ab():
    # 0 mag is 3631 Jy, and a steradian holds 4.2545e10 square arcseconds.
    expected = -2.5 * np.log10(1e6 * 0.03**2 / 4.2545e10 / 3631)
    assert zeropoint_mag(header_of({"BUNIT": "MJy/sr"}), "r", 0.03) == pytest.approx(expected, abs=1e-3)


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
        (F105W | {"BUNIT": "erg/s"}, "BUNIT"),
        (F105W | {"INSTRUME": "WFPC2"}, 26.269 + 5),
        (F105W | {"PHOTMODE": "WFPC2,1,A2D7,F814W,,CAL"}, 26.269 + 5),
        (F105W | {"INSTRUME": "WFPC2", "NDRIZIM": 4, "D001OUUN": "cps"}, 26.269),
        (F105W | {"INSTRUME": "ACS", "NDRIZIM": 4, "D001OUUN": "counts"}, 26.269 + 5),
        (F105W | {"INSTRUME": "WFC3", "DETECTOR": "IR"}, 26.269),
        (F105W | {"INSTRUME": "ACS"}, "counts or counts a second"),
        ({"PHOTFLAM": 3e-18, "PHOTPLAM": 5443.0, "INSTRUME": "WFPC2"}, "no EXPTIME"),
        ({"PHOTFNU": 1.1283712e-07, "BUNIT": "ELECTRONS/S"}, 26.269),
        ({"PHOTFNU": 1e-8}, 28.9),
        ({"MAGZERO": 0}, 0),
        ({"BUNIT": "maggies"}, 0),
        ({"ZP": (0.0, "AB zero point")}, 0),
        # AB is 2.5 log(3631 Jy / F) above Vega, where F is 309.5 Jy in W1, 1594 in J, 1024 in H and 666.7 in Ks.
        ({"MAGZERO": 22.5, "MAGSYS": "Vega", "FILTER": "W1"}, 22.5 + 2.699),
        ({"MAGZERO": 22.5, "TELESCOP": "WISE", "FILTER": "W2"}, 22.5 + 3.339),
        ({"MAGZP": (22.5, "Magnitude zeropoint (in Vega mag)"), "FILTER": "W1"}, 22.5 + 2.699),
        ({"PHOTZP": 24.0, "PHOTSYS": "VEGA", "FILTER": "Ks"}, 24 + 1.85),
        ({"PHOTZP": 30.0, "PHOTSYS": "AB", "FILTER": "Ks"}, 30),
        ({"PHOTZP": 30.0, "ORIGIN": "Astro-WISE", "FILTER": "r"}, 30),
        ({"ZPAB": 30.0, "MAGSYS": "Vega", "FILTER": "H"}, 30),
        ({"MAGZERO": (25.0, "VEGAMAG zero point"), "FILTER": "F160W"}, 26.25),
        ({"FLUXMAG0": 1e10, "MAGSYS": "vega", "FILTER": "H"}, 25 + 1.39),
        ({"BUNIT": "Vega nanomaggies", "FILTER": "W1"}, 22.5 + 2.699),
        ({"BUNIT": "uJy", "MAGSYS": "Vega", "FILTER": "H"}, 23.9),
        ({"MAGZERO": 25.0, "MAGSYS": "Vega", "FILTER": "narrow"}, "VEGA"),
        ({"MAGZERO": 25.0, "MAGSYS": "Vega"}, "VEGA"),
        ({"MAGZERO": 25.0, "MAGSYS": "STMAG", "FILTER": "F814W"}, "ST"),
        ({"MAGZERO": 25.0, "FILTER": "K"}, "AB or Vega"),
        ({"MAGZERO": 25.0, "FILTER": "K", "ORIGIN": "morphcat"}, 25),
        ({"ORIGIN": "2MASS", "FILTER": "k", "MAGZP": 20.0}, 21.85),
        ({"JMAGZP": 20.9, "HMAGZP": 20.7, "KMAGZP": 20.1, "FILTER": "h"}, 20.7 + 1.39),
        ({"JMAGZP": 20.9, "HMAGZP": 20.7, "KMAGZP": 20.1}, "--band"),
        ({"KMAGZP": 20.1}, 20.1 + 1.85),
        ({"MPSTYPE": "AIS", "BAND": 1, "BITPIX": -32}, 20.08),
        ({"MPSTYPE": "AIS", "BAND": 2, "BUNIT": "counts"}, "no zero point"),
        ({"SURVEY": "unWISE", "VERSION": "galex", "BANDS": "f"}, 18.82 + 5 * np.log10(1 / 0.0667)),
        ({"SURVEY": "unWISE", "BRICK_X0": 0, "BAND": 1}, 22.5 + 2.699 + 5 * np.log10(1 / 0.0364)),
        ({"SURVEY": "DECaLS", "BANDS": "grz", "FILTER": "W1", "MAGZERO": 22.5, "MAGSYS": "Vega"}, 22.5 + 2.699),
        ({"BUNIT": "nanomaggy/arcsec^2", "MAGZERO": 30.0}, 22.5 + 5),
        ({"BUNIT": "nMgy arcsec-2"}, 22.5 + 5),
        ({"BUNIT": "nanomaggies per pixel"}, 22.5),
        ({"BUNIT": "nanomaggies (Vega)", "FILTER": "W1"}, 22.5 + 2.699),
        ({"BUNIT": "nanomaggies", "FILTER": "W1"}, "AB or Vega"),
        ({"BUNIT": "Jy pixel-1"}, 8.9),
        *(({"BUNIT": unit}, 8.9 - 15 + 2.5 * np.log10(4.2545e12)) for unit in ("MJy sr-1", "MJY/SR", "MJy / ster")),
        ({"BUNIT": "MJY/PIXEL"}, "mJy or MJy"),
        (F105W | {"BUNIT": "electron s**-1"}, 26.269),
        ({"MAGZERO": (30.0, "in magnitudes/s"), "BUNIT": "electrons", "EXPTIME": 900.0}, 30),  # as DES's coadds say
        ({"MAGZP": (25.0, "AB mag of 1 count/s"), "EXPTIME": 100.0}, "exposure time"),
        ({"MAGZP": (25.0, "AB mag of 1 e-/s"), "BUNIT": "e-/s", "EXPTIME": 100.0}, 25),
        ({"HIERARCH FPA.ZP": 25.0, "EXPTIME": 100.0}, 30),
        ({"SURVEY": "DECaLS", "BANDS": "grz"}, 22.5 + 5 * np.log10(2.62)),
        ({"TELESCOP": "WISE", "BAND": 1, "MAGZP": 20.5}, 23.199),
        ({"BUNIT": "Jy/beam", "MAGZP": 20.5}, "Jy/beam"),
    ],
)
def test_each_archives_zeropoint_or_why_there_is_none(cards, expected):
    header = header_of(cards)
    found = zeropoint_mag(header, header.band or "", 0.1)
    assert expected in found if isinstance(expected, str) else found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("band", "offset"),
    [("w1", 2.699), ("WISE_W2", 3.339), ("2MASS Ks", 1.85), ("2mass_j", 0.91), ("Bessell V", 0.02), ("Rc", 0.21)],
)
def test_a_filter_has_its_system_however_it_is_spelt(band, offset):
    assert zeropoint_mag(header_of({"MAGZERO": 25, "MAGSYS": "Vega"}), band, 1) == pytest.approx(25 + offset)
    assert "AB or Vega" in zeropoint_mag(header_of({"MAGZERO": 25}), band, 1)


@pytest.mark.parametrize("band", ["HSC-I", "DES_R", "NIR_J", "i2", "H alpha", "r"])
def test_a_filter_that_only_shares_a_letter_with_one_in_vega_is_in_ab(band):
    assert zeropoint_mag(header_of({"MAGZERO": 25}), band, 1) == 25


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
        ({"FILTER": "Y DECam c0005 10095.0 1130.0"}, "Y"),
        ({"FILTER": "VR DECam c0007 6300.0 2600.0"}, "VR"),
        ({"FILTER": "R Harris k1004"}, "R"),
        ({"FILTER": "H alpha"}, "H alpha"),
        ({"FILTER": "j"}, "J"),
        ({"FILTER": "k", "ORIGIN": "2MASS"}, "Ks"),
        ({"BAND": 1, "MPSPLAN": "AIS"}, "NUV"),
        ({"BAND": 2, "TELESCOP": "GALEX"}, "FUV"),
        ({"INSTRUME": "IRAC", "CHNLNUM": 2}, "IRAC2"),
        ({"INSTRUME": "MIPS", "CHNLNUM": 1}, "MIPS24"),
        ({"BANDPASS": 0, "PLTLABEL": "J 2345"}, "DSS-Bj"),
        ({"BANDPASS": 35, "FILTER": "RG610", "PLTLABEL": "SF07740"}, "DSS-R"),
        ({"BANDPASS": 99, "EMULSION": "IVN", "FILTER": "RG9", "SURVEY": "POSSII-N"}, "DSS-I"),
        ({"EMULSION": "103aO", "PLATEID": "07HS"}, "DSS-B"),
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
