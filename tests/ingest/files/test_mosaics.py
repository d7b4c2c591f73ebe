"""One catalog of positions, and a large image for each band."""

import gzip

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from ingest.files import fits_files, planes
from ingest.files.images import ingest_files
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import blob, centroid, command, save, stored_bands, table, wcs_cards
from tests.support import rows

SHAPE, PLACES = (200, 300), [(60.3, 50.6), (150.0, 100.0), (164.0, 100.0)]


def mosaic(shift=0.0):
    return sum(blob(SHAPE, (x + shift, y), 2, 900, seed) for seed, (x, y) in enumerate(PLACES))


def test_source_extractors_pixels_are_found_on_every_bands_mosaic(catalog, tmp_path):
    for band, shift in (("g", 0), ("r", 7.4)):
        save(tmp_path / f"field_{band}.fits", mosaic(shift), **wcs_cards((100 + shift, 80)))
    y, x = np.indices(SHAPE)
    segments = sum(number * (np.hypot(x - at[0], y - at[1]) < 6) for number, at in enumerate(PLACES, 1))
    save(tmp_path / "seg.fits", segments.astype(np.int32)[:, :250], **wcs_cards((100, 80)))
    lines = [f"{number} {x + 1} {y + 1} 0.7" for number, (x, y) in enumerate(PLACES, 1)]
    path = table(
        tmp_path, "# 1 NUMBER", "# 2 X_IMAGE [pixel]", "# 3 Y_IMAGE [pixel]", "# 4 WEIGHT", *lines, name="deep.cat"
    )
    images = ("--image", "field_g.fits", "--image", "field_r.fits", "--segmentation", "seg.fits")
    command(catalog, "ingest", "files", path, *images, "--psf-fwhm", "g=1.4,r=1.2", cwd=tmp_path)

    sky = WCS(wcs_cards((100, 80))).all_pix2world(PLACES, 0)
    assert np.array(rows(catalog, 'SELECT ra, "dec" FROM galaxy ORDER BY name')) == pytest.approx(sky, abs=1e-8)
    for number in (1, 2, 3):
        bands = stored_bands(catalog, f"deep_{number}")
        assert list(bands) == ["g", "r"] and bands["g"].psf.max() < bands["r"].psf.max()
        for band in bands.values():
            assert centroid(band, 7) == pytest.approx((band.x_pix, band.y_pix), abs=0.1)
            row, column = round(band.y_pix), round(band.x_pix)
            assert [band.mask[row, column + dx] for dx in (-14, 0, 14)] == [number == 3, False, number == 2]


def test_pixels_need_no_wcs_but_the_sky_does(catalog, tmp_path):
    image = save(tmp_path / "m.fits", mosaic())
    segments = save(tmp_path / "s.fits", np.where(np.indices(SHAPE)[1] < 65, 4, 9))
    path = table(tmp_path, "name,x,y,segment", "a,60.3,50.6,9", "off,300,5,", "none,,,", "half,3,,", "lost,150,100,5")
    options = {"image": image, "psf_fwhm": 1.2, "pixel_scale": 0.4, "cutout_size": 16}
    causes = ingest_files(catalog, path, segmentation=segments, **options).refused
    for cause, item in (
        ("off the 300 x 200", "3 (off)"),
        ("no position", "4"),
        ("no y", "5"),
        ("no segment 5", "6 (lost)"),
    ):
        assert cause in causes[f"line {item}"]
    band = stored_bands(catalog, "a")["r"]
    assert np.array_equal(band.image, mosaic()[31:72, 40:81]) and band.position_pix == pytest.approx((20.3, 19.6))
    assert band.mask[0].tolist() == [True] * 25 + [False] * 16
    with pytest.raises(InvalidInputError, match="no WCS to find ra and dec by"):
        ingest_files(catalog, table(tmp_path, "ra,dec", "1,2"), **options)
    with pytest.raises(InvalidInputError, match="no column for the galaxies' positions"):
        ingest_files(catalog, table(tmp_path, "name,redshift", "a,0.1"), **options)


def test_each_file_is_unpacked_once_whatever_the_order_of_the_rows(catalog, tmp_path, monkeypatch):
    content = gzip.compress(save(tmp_path / "m.fits", mosaic()).read_bytes(), 1)
    lines = []
    for field, band in np.ndindex(3, 3):
        (tmp_path / f"{field}{band}.fits.gz").write_bytes(content[:-9] if field == band == 2 else content)
        lines += [f"g{field}{at},{field}{band}.fits.gz,{'gri'[band]},{x},{y}" for at, (x, y) in enumerate(PLACES)]
    np.random.default_rng(0).shuffle(lines)
    unpacked, unpack = [], gzip.open
    monkeypatch.setattr(gzip, "open", lambda path: unpacked.append(path) or unpack(path))
    monkeypatch.setattr(fits_files, "_KEPT_FILES", 3)
    outcome = ingest_files(catalog, table(tmp_path, "name,image,band,x,y", *lines), psf_fwhm=1.2, pixel_scale=0.4)
    assert (len(outcome.galaxy_ids), len(outcome.refused), len(unpacked), len(set(unpacked))) == (9, 3, 9, 9)


def test_large_compressed_and_scaled_images_are_decoded_a_block_at_a_time(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(planes, "_DECODED_WHOLE_PIXELS", 1000)
    monkeypatch.setattr(planes, "_MOST_MAPPED_BYTES", 1)
    counts = np.rint(mosaic() + 100).astype(np.int16)
    counts[150, 150] = -99
    cards = {"BSCALE": 0.5, "BZERO": 10, "BLANK": -99}
    for name, kind in (("tiled", fits.CompImageHDU), ("scaled", fits.ImageHDU)):
        hdu = kind(counts)
        hdu.header.update(cards)
        fits.HDUList([fits.PrimaryHDU(), hdu]).writeto(tmp_path / f"{name}.fits")
        path = table(tmp_path, "name,x,y", f"{name}1,60,50", f"{name}2,150,130", f"{name}3,60,50")
        ingest_files(catalog, path, image=tmp_path / f"{name}.fits", psf_fwhm=1.2, pixel_scale=0.4, cutout_size=20)
        expected = np.where(counts == -99, np.nan, 0.5 * counts + 10)
        np.testing.assert_array_equal(stored_bands(catalog, f"{name}2")["r"].image, expected[105:156, 125:176])
        np.testing.assert_array_equal(stored_bands(catalog, f"{name}3")["r"].image, expected[25:76, 35:86])


def test_a_corrected_table_moves_the_galaxy_in_every_band_and_withdraws_its_redshift(catalog, tmp_path):
    images = [save(tmp_path / f"field_{band}.fits", mosaic(), **wcs_cards()) for band in "gr"]
    ingest_files(catalog, table(tmp_path, "name,x,y,redshift", "a,150,100,0.1"), image=images, psf_fwhm=1.2)
    ingest_files(
        catalog, table(tmp_path, "name,x,y,redshift", "a,164,100,"), image=images[1], psf_fwhm=1.2, main_band="g"
    )
    ra, dec = WCS(wcs_cards()).all_pix2world([PLACES[2]], 0)[0]
    assert rows(catalog, "SELECT ra, redshift, main_band FROM galaxy") == [(pytest.approx(ra, abs=1e-8), None, "g")]
    for band in stored_bands(catalog, "a").values():
        assert band.radec_deg == pytest.approx((ra, dec), abs=1e-8)


def test_rows_on_one_image_are_never_all_its_central_galaxy(catalog, tmp_path):
    save(tmp_path / "a.fits", blob((120, 120), (30, 40)), **wcs_cards((30, 40)))
    lines = ("a,a.fits,31,41", "b,a.fits,90,90")
    with pytest.raises(InvalidInputError, match="--column x=xc --column y=yc"):
        ingest_files(catalog, table(tmp_path, "name,image,xc,yc", *lines), psf_fwhm=1.2)
    ingest_files(catalog, table(tmp_path, "name,image,XPEAK_IMAGE,YPEAK_IMAGE", *lines), psf_fwhm=1.2)
    assert rows(catalog, """SELECT ra, "dec" FROM galaxy WHERE name = 'a'""")[0] == pytest.approx((150, 30), abs=1e-8)


def test_stamps_listed_with_their_places_on_the_parent_frame_are_taken_at_their_centres(catalog, tmp_path):
    places = {"a": "900,400", "b": "10,12", "c": "75,1500"}
    for seed, name in enumerate(places):
        save(tmp_path / f"{name}.fits", blob(seed=seed))
    path = table(tmp_path, "image,X_IMAGE,Y_IMAGE", *(f"{name}.fits,{place}" for name, place in places.items()))
    assert ingest_files(catalog, path, psf_fwhm=1.2, pixel_scale=0.4).refused == {}
    assert [stored_bands(catalog, name)["r"].position_pix for name in places] == [(20, 20)] * 3
