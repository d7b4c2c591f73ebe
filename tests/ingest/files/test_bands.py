"""FITS files in their many forms, and finding the galaxy on them."""

import bz2
import gzip

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from ingest.files.images import ingest_files
from ingest.files.psfs import psf_of_width
from tests.ingest.files.samples import DEC, RA, SCALE, blob, centroid, save, stored_bands, table, wcs_cards
from tests.support import rows


def test_every_packing_gives_the_same_pixels(catalog, tmp_path):
    pixels, header = np.round(4 * blob()) / 4, fits.Header(wcs_cards())
    plain = save(tmp_path / "plain.fits", pixels, **wcs_cards()).read_bytes()
    (tmp_path / "gz.fits.gz").write_bytes(gzip.compress(plain))
    (tmp_path / "bz.fits.bz2").write_bytes(bz2.compress(plain))
    (tmp_path / "unpadded.fits").write_bytes(plain[: 2880 + pixels.nbytes])
    save(tmp_path / "degenerate.fits", pixels[None, None], **wcs_cards())

    scaled = fits.PrimaryHDU(pixels.copy(), header)
    scaled.scale("int16", bscale=0.25, bzero=1000)
    scaled.writeto(tmp_path / "scaled.fits")
    tiles = fits.CompImageHDU(pixels, header, compression_type="GZIP_1", quantize_level=0)
    fits.HDUList([fits.PrimaryHDU(), tiles]).writeto(tmp_path / "tiled.fits.fz")
    weight, science = fits.ImageHDU(pixels * 0 + 1, name="WHT"), fits.ImageHDU(pixels, header, name="SCI")
    fits.HDUList([fits.PrimaryHDU(), weight, science]).writeto(tmp_path / "extension.fits")
    fits.HDUList([fits.PrimaryHDU(pixels, header), fits.ImageHDU(pixels + 9, name="IMAGE")]).writeto(
        tmp_path / "two.fit"
    )

    sloppy = save(tmp_path / "sloppy.fits", pixels, **wcs_cards(), EQUINOX="J2000", CUNIT1="DEGREE", NOTE="x", PV=1)
    content = sloppy.read_bytes().replace(b"NOTE    = 'x       '", b"FILTER  = 'r       \xe9")
    sloppy.write_bytes(content.replace(b"PV      =", b"bad key =").replace(b"  150.0", b"'150.0'"))

    outcome = ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    assert (len(outcome.galaxy_ids), outcome.refused) == (10, {})
    for name in outcome.galaxy_ids:
        band = stored_bands(catalog, name)["r"]
        assert np.array_equal(band.image, pixels), name
        assert (band.pixel_scale_arcsec, *band.radec_deg) == pytest.approx((SCALE, RA, DEC)), name


def test_blank_integers_are_unobserved(catalog, tmp_path):
    counts = (blob() + 1000).astype(np.uint16)
    counts[3, 4] = 0
    ingest_files(catalog, save(tmp_path / "a.fits", counts, BLANK=-32768), psf_fwhm=1.2, pixel_scale=0.4)
    assert np.argwhere(np.isnan(stored_bands(catalog, "a")["r"].image)).tolist() == [[3, 4]]


def test_extensions_supply_the_chip_with_its_noise_and_flags(catalog, tmp_path):
    hdus = [
        fits.PrimaryHDU(header=fits.Header({"FILTER": "F814W"})),
        fits.ImageHDU(blob((9, 9), sigma=1.5), name="PSF"),
    ]
    for chip, at in ((1, (500, 20)), (2, (20, 20))):
        hdus.append(fits.ImageHDU(blob(seed=chip), fits.Header(wcs_cards(at)), name="SCI", ver=chip))
        hdus.append(fits.ImageHDU(np.full((41, 41), float(chip)), name="ERR", ver=chip))
        hdus.append(fits.ImageHDU(np.eye(41, k=chip, dtype=np.int16), name="DQ", ver=chip))
    fits.HDUList(hdus).writeto(tmp_path / "f.fits")
    path = table(tmp_path, "name,image,mask,ra,dec", f"found,f.fits,,{RA},{DEC}", 'named,"f.fits[SCI,1]",f.fits,,')
    ingest_files(catalog, path)
    found, named = (stored_bands(catalog, name)["F814W"] for name in ("found", "named"))
    assert np.array_equal(found.image, blob(seed=2))
    assert (found.sigma.max(), found.mask.sum(), found.psf.shape) == (2, 39, (9, 9))
    assert (named.sigma.max(), named.mask.sum()) == (1, 40)


def test_galaxies_are_cut_from_frames_at_their_own_size_and_in_register(catalog, tmp_path):
    shape, places, sigmas = (500, 1100), [(400.3, 250.6), (90.0, 100.0), (15.0, 400.0)], (25, 3, 3)
    for band, shift in (("g", 7.4), ("r", 0.0)):
        frame = sum(blob(shape, (x + shift, y), sigma, 300) for (x, y), sigma in zip(places, sigmas, strict=True))
        save(tmp_path / f"frame-{band}-1.fits", frame, **wcs_cards((300 + shift, 200)), FILTER=band)
    sky = WCS(wcs_cards((300, 200))).all_pix2world(places, 0)
    lines = [f"frame-{band}-1.fits,{ra},{dec}" for band in "gr" for ra, dec in sky]
    names = list(ingest_files(catalog, table(tmp_path, "image,ra,dec", *lines), psf_fwhm=1.2).galaxy_ids)

    assert names == [f"J{ra:09.5f}{dec:+09.5f}" for ra, dec in sky]
    large, small, edge = (stored_bands(catalog, name) for name in names)
    # A Gaussian's Petrosian radius is 2.3 sigma, and the measurements reach twice that.
    assert 2 * 2 * 2.3 * 25 < large["r"].image.shape[0] < 450
    assert small["r"].image.shape == small["g"].image.shape == (97, 97)
    assert edge["r"].image.shape == (97, 64)
    for band in (*small.values(), *edge.values()):
        assert centroid(band, 14) == pytest.approx((band.x_pix, band.y_pix), abs=0.15)

    ingest_files(catalog, table(tmp_path, "name,image,ra,dec", f"fixed,{lines[0]}"), psf_fwhm=1.2, cutout_size=20)
    assert stored_bands(catalog, "fixed")["g"].image.shape == (51, 51)


def test_bands_without_a_position_are_aligned_by_their_wcs_even_when_ingested_apart(catalog, tmp_path):
    save(tmp_path / "a_r.fits", blob(), **wcs_cards())
    save(tmp_path / "a_g.fits", blob(at=(23, 18)), **wcs_cards((23, 18)))
    ingest_files(catalog, tmp_path, psf_fwhm=1.2)
    ingest_files(catalog, save(tmp_path / "a_i.fits", blob(at=(17, 22)), **wcs_cards((17, 22))), psf_fwhm=1.2)
    found = [(band.x_pix, band.y_pix) for band in stored_bands(catalog, "a").values()]
    assert np.array(found) == pytest.approx(np.array([(23, 18), (20, 20), (17, 22)]), abs=1e-3)
    assert rows(catalog, 'SELECT ra, "dec" FROM galaxy') == [pytest.approx((RA, DEC), abs=1e-9)]


def test_seeing_comes_from_a_header_only_with_its_unit(catalog, tmp_path):
    for name, comment in (("arcsec", "[arcsec]"), ("pixels", "FWHM in pixels"), ("unsaid", "")):
        fits.setval(save(tmp_path / f"{name}.fits", blob(), PIXSCALE=0.5), "SEEING", value=3.0, comment=comment)
    outcome = ingest_files(catalog, tmp_path)
    assert list(outcome.refused) == ["unsaid.fits"]
    origins = {origin for (origin,) in rows(catalog, "SELECT psf_origin FROM cutout")}
    assert origins == {f"Typical wings, FWHM {fwhm} arcsec, from SEEING" for fwhm in (3, 1.5)}


@pytest.mark.parametrize("beta", [None, 3.0])
def test_a_psf_falls_to_half_at_half_its_width(beta):
    psf = psf_of_width(2.4, 0.4, beta)
    middle = len(psf) // 2
    assert (psf[middle, middle + 3] / psf.max(), psf.sum()) == pytest.approx((0.5, 1), rel=1e-5)


def test_hubbles_f410m_is_named_apart_from_nircams(catalog, tmp_path):
    for telescope in ("HST", "JWST"):
        save(tmp_path / f"{telescope}1_F410M.fits", blob(), **wcs_cards(), TELESCOP=telescope, FILTER="F410M")
    save(tmp_path / "psf_F410M.fits", psf_of_width(1.2, SCALE, 3.0))
    assert not ingest_files(catalog, tmp_path).refused
    assert [list(stored_bands(catalog, name)) for name in ("HST1", "JWST1")] == [["HST_F410M"], ["F410M"]]
    assert dict(rows(catalog, "SELECT * FROM bandpass")) == {"HST_F410M": 0.411, "F410M": 4.1}
