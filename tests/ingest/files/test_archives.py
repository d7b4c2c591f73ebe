"""Files laid out as archives serve them, from header to stored cutout."""

import galsim
import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from astropy.wcs import WCS

from ingest.files.images import ingest_files
from tests.ingest.files.samples import DEC, RA, SCALE, blob, centroid, save, save_hdus, stored_bands, table, wcs_cards
from tests.ingest.files.test_psfs import SEEING, difference, drawn
from tests.shared_data import DATA, needs_data
from tests.support import rows

LEGACY_SCALE = {"CDELT1": -0.262 / 3600, "CDELT2": 0.262 / 3600}


def bands_by_galaxy(catalog):
    query = "SELECT name, band FROM galaxy JOIN input USING (input_id) JOIN cutout USING (checksum)"
    return sorted(map(tuple, rows(catalog, query)))


def test_a_files_last_word_is_its_band_if_that_is_plain_or_its_header_agrees(catalog, tmp_path):
    for stem, cards in {
        "tile_r": {"FILTER": "r DECam SDSS c0002 6415.0 1480.0"},
        "tile_Y": {"FILTER": "Y DECam c0005 10095.0 1130.0"},
        "M51_B": {"FILTER": "B"},
        "M51_V": {"FILTER": "V"},
        "M51_K": {"FILTER": "k", "ORIGIN": "2MASS"},
        "M51-nd-int": {"BAND": 1},
        "Leo_I": {"FILTER": "g"},
    }.items():
        save(tmp_path / f"{stem}.fits", blob(), **wcs_cards(), **cards)
    assert not ingest_files(catalog, tmp_path, psf_fwhm=1.2).refused
    expected = [("Leo_I", "g"), *(("M51", band) for band in ("B", "Ks", "NUV", "V")), ("tile", "Y"), ("tile", "r")]
    assert bands_by_galaxy(catalog) == expected


def test_a_files_last_word_may_spell_its_band_otherwise_than_its_header(catalog, tmp_path):
    files = {
        "k": ("Ks", {"FILTER": "k", "ORIGIN": "2MASS"}),
        "j": ("J", {"JMAGZP": 20.9, "HMAGZP": 20.7, "KMAGZP": 20.1}),
        "V": ("Bessell V", {"FILTER": "Bessell V"}),
        "Ha": ("H-alpha", {"FILTER": "H-alpha"}),
        "I1": ("IRAC1", {"INSTRUME": "IRAC", "CHNLNUM": 1}),
        "4.5": ("IRAC2", {"INSTRUME": "IRAC", "CHNLNUM": 2}),
        "nd": ("NUV", {"MPSTYPE": "AIS", "BAND": 1}),
    }
    for word, (_, cards) in files.items():
        save(tmp_path / f"M51_{word}.fits", blob(), **wcs_cards(), **cards)
    save(tmp_path / "NGC_1.fits", blob(), **wcs_cards(), INSTRUME="IRAC", CHNLNUM=1)
    ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    assert bands_by_galaxy(catalog) == [*sorted(("M51", band) for band, _ in files.values()), ("NGC_1", "IRAC1")]


@pytest.mark.parametrize("kind", ["i2", "f4"])
def test_galexs_map_of_counts_has_no_magnitudes(catalog, tmp_path, kind):
    for name, pixels in (("rates", blob()), ("counts", abs(blob()).round().astype(kind))):
        save(tmp_path / f"{name}.fits", pixels, **wcs_cards(), MPSTYPE="AIS", BAND=2)
    ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    assert [stored_bands(catalog, name)["FUV"].zeropoint_mag for name in ("rates", "counts")] == [18.82, None]


def test_a_galaxy_cannot_gain_bands_beyond_the_limit(catalog, tmp_path):
    save(tmp_path / "cube.fits", np.array([blob((9, 9), seed=seed) for seed in range(100)]))
    save(tmp_path / "more.fits", blob((9, 9)))
    options = {"psf_fwhm": 1.2, "pixel_scale": SCALE}
    ingest_files(catalog, table(tmp_path, "name,image", "a,cube.fits"), band=[f"n{i}" for i in range(100)], **options)
    more = table(tmp_path, "name,image,band", "a,more.fits,extra", "b,more.fits,extra")
    assert "101 bands, and the limit is 100" in ingest_files(catalog, more, **options).refused["a"]
    assert ingest_files(catalog, table(tmp_path, "name,image,band", "a,more.fits,n7"), **options).changed == 1
    assert len(stored_bands(catalog, "a")) == 100


def test_a_wcs_without_its_sines_gives_no_north_and_no_position_far_from_its_reference(catalog, tmp_path):
    for name, at in (("near", (20, 20)), ("far", (900, 20))):
        save(tmp_path / f"{name}.fits", blob(), **wcs_cards(at), PC1_1=0.646, PC2_2=0.646)
    ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    assert rows(catalog, "SELECT name, ra FROM galaxy ORDER BY 1") == [("far", None), ("near", pytest.approx(RA))]
    for name in ("near", "far"):
        band = stored_bands(catalog, name)["r"]
        assert (band.to_sky, band.pixel_scale_arcsec) == (None, pytest.approx(SCALE, rel=1e-4))


@pytest.mark.parametrize(("turn_deg", "east", "finer"), [(90, -1, 1), (35, -1, 2), (0, 1, 1)])
def test_a_psf_is_turned_from_its_own_wcs_to_the_images(catalog, tmp_path, turn_deg, east, finer):
    on_image = galsim.Moffat(beta=3.5, fwhm=1.6).shear(g1=0.2, g2=0.15)
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    to_sky = SCALE / finer * np.array([[east * cos, sin], [-east * sin, cos]])
    pixels = on_image.drawImage(nx=41 * finer, ny=41 * finer, wcs=galsim.JacobianWCS(*(to_sky * [[-1], [1]]).flat))
    cards = {key: value for key, value in wcs_cards().items() if "CDELT" not in key}
    matrix = {f"CD{i + 1}_{j + 1}": value / 3600 for (i, j), value in np.ndenumerate(to_sky)}
    save(tmp_path / "a_psf.fits", pixels.array, **cards, **matrix)
    save(tmp_path / "a.fits", blob(), **wcs_cards())
    ingest_files(catalog, tmp_path)
    assert difference(stored_bands(catalog, "a")["r"].psf, on_image) < 0.01


@pytest.mark.parametrize(
    ("version", "dec", "band", "side", "scale"),
    [
        ("DR9", 50, "g", 31, 0.454),
        ("DR9-north", 20, "r", 31, 0.454),
        ("DR9", 50, "z", 63, 0.262),
        ("DR9", 2, "r", 31, 0.262),
    ],
)
def test_legacy_psfs_are_on_their_cameras_pixels(catalog, tmp_path, version, dec, band, side, scale):
    cards = wcs_cards() | LEGACY_SCALE | {"CRVAL2": dec, "SURVEY": "LegacySurvey", "VERSION": version}
    save(tmp_path / "cutout_a.fits", blob(), **cards, BANDS=band)
    save(tmp_path / "copsf_a.fits", drawn(SEEING, side, scale, method="no_pixel"), BANDS=band, BAND=band)
    ingest_files(catalog, tmp_path)
    psf = stored_bands(catalog, "cutout_a")[band].psf
    true = drawn(SEEING, len(psf), 0.262, method="no_pixel")
    assert psf / psf.sum() == pytest.approx(true / true.sum(), abs=0.03 * float(true.max()))


@pytest.mark.parametrize("boxes", [(np.s_[:, :20], np.s_[:, :]), (np.s_[:, 25:], np.s_[:36, :40], np.s_[30:, :40])])
def test_the_pieces_of_a_cutout_from_several_bricks_are_joined(catalog, tmp_path, boxes):
    whole, weights, pieces = blob((61, 61)), np.random.default_rng(0).uniform(0.9, 1.1, (61, 61)).astype("f4"), []
    for brick, box in enumerate(boxes):
        cards = wcs_cards([30 - (side.start or 0) for side in box[::-1]]) | {"BRICK": f"b{brick}", "BAND": "r"}
        pieces += [("", whole[box], cards | {"IMAGETYP": "image"}), ("", weights[box], cards | {"IMAGETYP": "invvar"})]
    ingest_files(catalog, save_hdus(tmp_path / "a.fits", *pieces), psf_fwhm=1.2)
    band = stored_bands(catalog, "a")["r"]
    assert np.array_equal(band.image, whole) and band.sigma == pytest.approx(weights**-0.5)
    assert (*band.position_pix, *band.radec_deg) == pytest.approx((30, 30, RA, DEC))


def test_of_overlapping_chips_the_one_with_most_room_is_used(catalog, tmp_path):
    save_hdus(tmp_path / "a.fits", *(("SCI", blob(at=at), wcs_cards(at)) for at in ((39, 20), (18, 20))))
    ingest_files(catalog, table(tmp_path, "name,image,ra,dec", f"a,a.fits,{RA},{DEC}"), psf_fwhm=1.2)
    assert centroid(stored_bands(catalog, "a")["r"]) == pytest.approx((18, 20), abs=0.1)


@pytest.mark.parametrize(("filter_name", "band", "saturated"), [("VIS", "VIS", 3), ("NIR-H", "NIR_H", 10)])
def test_euclids_tile_gives_its_saturated_pixels_and_the_psf_nearest_the_galaxy(
    catalog, tmp_path, filter_name, band, saturated
):
    def named(product):
        return tmp_path / f"EUC_MER_{product}_TILE102021980-3EA2F5_20241021T041200.630008Z_00.00.fits"

    flags = np.zeros((41, 41), np.int32)
    flags[0, :25] = 1 << np.arange(25)
    save(named(f"BGSUB-MOSAIC-{filter_name}"), blob(), **wcs_cards(), FILTER=band)
    save(named(f"MOSAIC-{filter_name}-FLAG"), flags, **wcs_cards())
    stamps = [drawn(galsim.Gaussian(fwhm=fwhm), 21) for fwhm in (1.0, 1.2, 1.4, 1.6)]
    sheet = fits.ImageHDU(np.block([stamps[:2], stamps[2:]]), fits.Header({"STMPSIZE": 21}))
    ra, dec = WCS(fits.Header(wcs_cards())).all_pix2world([0, 22, 40, 0], [0, 19, 40, 40], 0)
    places = np.rec.fromarrays([[11, 32, 11, 32], [11, 11, 32, 32], ra, dec], names="x_center,y_center,RA,Dec")
    fits.HDUList([fits.PrimaryHDU(), sheet, fits.BinTableHDU(places)]).writeto(named(f"CATALOG-PSF-{filter_name}"))
    ingest_files(catalog, tmp_path)
    stored = stored_bands(catalog, "TILE102021980")[band]
    assert np.flatnonzero(stored.mask).tolist() == [0, saturated]
    assert np.array_equal(stored.psf, stamps[1])


def test_euclids_band_from_the_ground_takes_its_psf_and_noise_but_not_its_unpublished_flags(catalog, tmp_path):
    def named(product):
        return tmp_path / f"EUC_MER_{product}_TILE102018211-31E2C9_20241018T143048.358037Z_00.00.fits"

    cards = wcs_cards() | {"FILTER": "DECAM_g", "SOFTINST": "Euclid Consortium"}
    image = save(named("BGSUB-MOSAIC-DES-G"), blob(), **cards)
    save(named("MOSAIC-DES-G-RMS"), np.full((41, 41), 1.1, "f4"), **cards)
    save(named("CATALOG-PSF-DES-G"), psf := drawn(SEEING, 21))
    ingest_files(catalog, image, mask=save(named("MOSAIC-DES-G-FLAG"), np.eye(41, dtype="i4"), **cards))
    band = stored_bands(catalog, "TILE102018211")["DECAM_g"]
    assert np.array_equal(band.psf, psf) and band.sigma == pytest.approx(1.1) and not np.any(band.mask)


@pytest.mark.parametrize(
    ("unit", "side_arcsec"), [("mag / arcsec2", 1), ("mag/as^2", 1), ("mag arcmin-2", 60), ("ABmag/pixel", SCALE)]
)
def test_an_image_in_magnitudes_becomes_light(catalog, tmp_path, unit, side_arcsec):
    magnitudes = 20 + np.hypot(*np.ogrid[-20:21, -20:21]) / 3
    magnitudes[0, :3] = np.inf, np.nan, 0
    save(tmp_path / "a.fits", magnitudes, **wcs_cards(), BUNIT=unit)
    ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    band = stored_bands(catalog, "a")["r"]
    in_that_area = band.image[1:] * (side_arcsec / SCALE) ** 2
    assert band.zeropoint_mag - 2.5 * np.log10(in_that_area) == pytest.approx(magnitudes[1:], abs=1e-5)
    assert band.image[0, :3] == pytest.approx([0, np.nan, np.nan], nan_ok=True)


@needs_data
def test_real_images_that_name_their_band_or_unit_in_their_own_way(catalog, tmp_path, capsys):
    (simulated,) = (DATA / "simulations").glob("photo_r_*")
    files = {"wfpc2": "nearby/ngc4342.sky.fits", "spitzer": "isophotes/NGC4608.fits.gz", "skirt": simulated}
    lines = [f"{name},{DATA / path},,{0.1 if name == 'skirt' else ''}" for name, path in files.items()]
    lines += [f"2mass{band},{DATA}/nearby/ngc3344J.mge2galfit.fits,{band}," for band in ("J", "")]
    fwhm = {"F814W": 0.08, "IRAC1": 1.8, "J": 3, "r": 3, "r_SDSS.res": 0.2}
    outcome = ingest_files(catalog, table(tmp_path, "name,image,band,pixel_scale", *lines), psf_fwhm=fwhm)
    assert not outcome.refused and "no magnitudes, since it has zero points for J, H and Ks" in capsys.readouterr().err
    one_count = 2.507903e-18 / 200 * units.Unit("erg / (s cm2 AA)")  # its PHOTFLAM over its EXPTIME
    expected = one_count.to_value(units.ABmag, units.spectral_density(7995.937 * units.AA))
    assert stored_bands(catalog, "wfpc2")["F814W"].zeropoint_mag == pytest.approx(expected, abs=1e-3)
    assert stored_bands(catalog, "2massJ")["J"].zeropoint_mag == pytest.approx(20.9417 + 0.91)
    assert stored_bands(catalog, "2mass")["r"].zeropoint_mag is None
    assert list(stored_bands(catalog, "spitzer")) == ["IRAC1"]
    band = stored_bands(catalog, "skirt")["r_SDSS.res"]
    assert band.zeropoint_mag - 2.5 * np.log10(band.image.max() / 0.01) == pytest.approx(fits.getdata(simulated).min())
