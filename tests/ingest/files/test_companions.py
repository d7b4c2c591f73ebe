"""Noise, flags and segments, in the forms that pipelines write them."""

import numpy as np
import pytest
from astropy.io import fits

from ingest.files.images import ingest_files
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import blob, save, save_hdus, stored_bands, table, wcs_cards

SHAPE = (101, 101)
SIGMA = np.where(np.indices(SHAPE)[1] < 50, 5.0, 10.0)
IMAGE = 50 * blob(SHAPE) - 50 * blob(SHAPE, peak=0) + SIGMA * blob(SHAPE, peak=0, seed=1)
KNOWN = {"psf_fwhm": 1.2, "pixel_scale": 0.4}


def test_every_form_of_noise_gives_the_same_sigma(catalog, tmp_path):
    extensions = {
        "ERR": (SIGMA, {}),
        "VARIANCE": (SIGMA**2, {}),
        "IVAR": (SIGMA**-2, {}),
        "WHT": (4321 * SIGMA**-2, {}),
        "UNCERT": (SIGMA**2, {"UTYPE": "VarianceUncertainty"}),
        "": (SIGMA**-2, {"IMAGETYP": "invvar"}),
    }
    lines = []
    for name, (values, cards) in extensions.items():
        save_hdus(tmp_path / f"in{name}.fits", ("SCI", IMAGE, {}), (name, values, cards))
        lines += [f"found{name},in{name}.fits,,,", f"misnamed{name},in{name}.fits,in{name}.fits[2],,"]
    save(tmp_path / "a.fits", IMAGE, BUNIT="nJy")
    files = {
        "plain.fits,,": (SIGMA, {}),
        ",plain2.fits,": (SIGMA**2, {}),
        ",,plain3.fits": (0.01 * SIGMA**-2, {}),
        "a_ivar.fits,,": (SIGMA**-2, {}),
        ",,relative_ivar.fits": (900 * SIGMA**-2, {}),
        "squared.fits,,": (SIGMA**2, {"BUNIT": "nJy^2"}),
        "made_from_weight.fits,,": (SIGMA, {"EXTNAME": "WHT"}),
        ",,stack.wt.fits": (SIGMA**2, {"PSCAMERA": "GPC1"}),
    }
    for index, (cells, (values, cards)) in enumerate(files.items()):
        save(tmp_path / cells.strip(","), values, **cards)
        lines.append(f"file{index},a.fits,{cells}")
    outcome = ingest_files(catalog, table(tmp_path, "name,image,sigma,variance,weight", *lines), **KNOWN)
    assert (len(outcome.galaxy_ids), outcome.refused) == (len(lines), {})
    for name in outcome.galaxy_ids:
        # A weight is scaled by some thousands of sky pixels, to about 3%.
        assert stored_bands(catalog, name)["r"].sigma == pytest.approx(SIGMA, rel=0.08), name


def test_a_sigma_that_the_sky_contradicts_is_refused_unless_resampling_explains_it(catalog, tmp_path):
    for factor in (0.01, 0.25, 6, 30):
        save_hdus(tmp_path / f"{factor}.fits", ("SCI", IMAGE, {}), ("ERR", factor * SIGMA, {}))
    outcome = ingest_files(catalog, tmp_path, **KNOWN)
    assert sorted(outcome.refused) == ["0.01.fits", "0.25.fits", "30.fits"]
    assert "times the noise that the sky shows" in outcome.refused["30.fits"]
    assert ingest_files(catalog, tmp_path, sigma="none", **KNOWN).refused == {}
    with pytest.raises(InvalidInputError, match="--sigma or --weight, not both"):
        ingest_files(catalog, tmp_path, sigma="none", weight=tmp_path / "6.fits")


def test_no_weight_or_a_huge_sigma_is_no_data(catalog, tmp_path):
    save_hdus(tmp_path / "a.fits", ("SCI", IMAGE, {}), ("WHT", SIGMA**-2 * (1 - np.eye(101)), {}))
    save_hdus(tmp_path / "b.fits", ("SCI", IMAGE, {}), ("RMS", SIGMA + 1e16 * np.eye(101), {}))
    for name in ingest_files(catalog, tmp_path, **KNOWN).galaxy_ids:
        assert np.array_equal(np.isnan(stored_bands(catalog, name)["r"].sigma), np.eye(101))


def test_only_the_flags_that_mean_a_bad_pixel_mask_it(catalog, tmp_path):
    pipelines = {  # the extension, its cards, a bad pixel's value and a harmless one
        "jwst": ("DQ", {"TELESCOP": "JWST"}, 1, 4),
        "hst": ("DQ", {}, 4096, 1024),
        "hsc": ("MASK", {"MP_BAD": 0, "MP_SAT": 1, "HIERARCH MP_DETECTED": 5, "HIERARCH MP_NO_DATA": 8}, 256, 32),
        "legacy": ("", {"IMAGETYP": "MASKBITS"}, 1 << 3, 1 << 12 | 1 << 2),
        "des": ("MSK", {"DES_EXT": "MASK"}, 2, 8192),
        "ccddata": ("MASK", {}, 1, 0),
        "sources": ("MASK", {}, 1, 1),
    }
    for name, (extension, cards, bad, harmless) in pipelines.items():
        flags = np.zeros(SHAPE, np.uint32)
        flags[3, 4], flags[45:55, 45:55] = bad, harmless
        save_hdus(tmp_path / f"{name}.fits", ("SCI", IMAGE, {"SDQFLAGS": 31743}), (extension, flags, cards))
    ingest_files(catalog, tmp_path, **KNOWN)
    masks = {name: stored_bands(catalog, name)["r"].mask for name in pipelines}
    assert masks.pop("sources") is None
    assert {name: np.argwhere(mask).tolist() for name, mask in masks.items()} == {name: [[3, 4]] for name in masks}


def test_a_panstarrs_stack_is_made_linear_once(catalog, tmp_path):
    cards = {"BSOFTEN": 7.0, "BOFFSET": 1.5}
    stack = fits.CompImageHDU(2.5 / np.log(10) * np.arcsinh((IMAGE - 1.5) / 14), fits.Header(cards))
    stack.scale("int16", bscale=2e-4, bzero=3.4)
    fits.HDUList([fits.PrimaryHDU(), stack]).writeto(tmp_path / "stack.fits")
    save(tmp_path / "linear_with_the_cards_left.fits", IMAGE, **cards)
    for name in ingest_files(catalog, tmp_path, **KNOWN).galaxy_ids:
        assert stored_bands(catalog, name)["r"].image == pytest.approx(IMAGE, rel=1e-3, abs=0.01)


def test_cubes_and_extensions_give_each_band_its_own_noise_and_psf(catalog, tmp_path):
    images = np.array([IMAGE * scale for scale in (1, 2, 3)])
    sigmas, psfs = [SIGMA * scale for scale in (1, 2, 3)], [blob((15, 15), sigma=s, peak=1e4) for s in (1.2, 1.5, 1.8)]
    named = {"BANDS": "grz", "BAND0": "g", "BAND1": "r", "BAND2": "z"}
    save_hdus(
        tmp_path / "cube.fits", ("", images, named | {"IMAGETYP": "IMAGE"}), ("INVVAR", np.power(sigmas, -2), named)
    )
    save_hdus(tmp_path / "cube_psf.fits", *(("", psfs[at], {"BAND": "grz"[at]}) for at in (2, 0, 1)))
    parts = {"FLUX": images, "PSF": psfs, "RMS": sigmas}
    save_hdus(
        tmp_path / "many.fits", *((f"{'GRZ'[at]}_{part}", parts[part][at], {}) for part in parts for at in (1, 2, 0))
    )
    save_hdus(tmp_path / "bare.fits", ("SCI", images, {}), ("ERR", np.array(sigmas), {}), ("PSF", np.array(psfs), {}))

    assert "Name all 3 in order" in ingest_files(catalog, tmp_path, pixel_scale=0.4).refused["bare.fits"]
    ingest_files(catalog, tmp_path / "bare.fits", pixel_scale=0.4, band="grz", zeropoint={"g": 25, "r": 26})
    for name in ("cube", "many", "bare"):
        bands = stored_bands(catalog, name)
        assert list(bands) == list("grz")
        for band, image, sigma, psf in zip(bands.values(), images, sigmas, psfs, strict=True):
            assert (
                np.array_equal(band.image, image) and np.array_equal(band.psf, psf) and np.allclose(band.sigma, sigma)
            )
    assert [band.zeropoint_mag for band in bands.values()] == [25, 26, None]
    with pytest.raises(InvalidInputError, match="has no band i, only g, r, z"):
        ingest_files(catalog, tmp_path / "cube.fits", pixel_scale=0.4, band="i")


@pytest.mark.parametrize("lost", [400, 5000, 2880 * 29 + 1500])  # of the last row, of more, and of the header
def test_a_file_cut_short_is_refused_whole(catalog, tmp_path, lost):
    path = save_hdus(tmp_path / "a.fits", ("G", IMAGE, wcs_cards()), ("R", np.tile(IMAGE[:100, :1], 104), {}))
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InvalidInputError, match="cut short"):
        ingest_files(catalog, path, **KNOWN)


def test_a_folders_weights_are_used_if_they_fit_and_are_wanted(catalog, tmp_path):
    for name, weights in (("fitting", SIGMA**-2), ("binned", SIGMA[::2, ::2] ** -2)):
        save(tmp_path / f"{name}.fits", IMAGE)
        save(tmp_path / f"{name}_wht.fits", weights)
    save_hdus(tmp_path / "des.fits", ("SCI", IMAGE, {}), ("WGT_ME", SIGMA * 0, {}), ("WGT", SIGMA**-2, {}))
    for options, with_sigma in (({}, {"fitting", "des"}), ({"sigma": "none"}, set())):
        assert ingest_files(catalog, tmp_path, **KNOWN, **options).refused == {}
        names = ("fitting", "binned", "des")
        assert {name for name in names if stored_bands(catalog, name)["r"].sigma is not None} == with_sigma


@pytest.mark.parametrize("card", ["SATURATE", "SATLEVEL"])
def test_pixels_at_the_saturation_level_are_masked_unless_the_card_is_stale(catalog, tmp_path, card):
    level = 0.7 * IMAGE.max()
    save(tmp_path / "cut.fits", IMAGE.clip(max=level), **{card: 0.98 * level})
    save(tmp_path / "stale.fits", IMAGE, **{card: 0.1 * level})
    ingest_files(catalog, tmp_path, **KNOWN)
    assert np.array_equal(stored_bands(catalog, "cut")["r"].mask, 0.98 * level <= IMAGE)
    assert stored_bands(catalog, "stale")["r"].mask is None


@pytest.mark.parametrize("tile", [(1, 101), (30, 40)])
def test_zeros_that_compression_dithered_are_zeros_again(catalog, tmp_path, tile):
    gap = abs(np.indices(SHAPE)[1] - 70) < 3
    image = np.where(gap, 0, IMAGE).astype(np.float32)
    packed = fits.CompImageHDU(image, quantize_level=4, quantize_method=1, dither_seed=5, tile_shape=tile)
    fits.HDUList([fits.PrimaryHDU(), packed]).writeto(tmp_path / "packed.fits")
    assert fits.getdata(tmp_path / "packed.fits")[gap].any()
    ingest_files(catalog, tmp_path, **KNOWN)
    stored = stored_bands(catalog, "packed")["r"].image
    assert not stored[gap].any()
    assert stored == pytest.approx(image, abs=SIGMA.max() / 4)


def test_a_stretched_picture_is_refused(catalog, tmp_path):
    shown = np.arcsinh(IMAGE / 15)
    save(tmp_path / "picture.fits", np.rint(255 * (shown - shown.min()) / np.ptp(shown)))
    with pytest.raises(InvalidInputError, match="stretched 8-bit picture"):
        ingest_files(catalog, tmp_path, **KNOWN)
