"""The pixels and the truth of mocks, before anything measures them."""

from contextlib import closing
from dataclasses import replace

import galsim
import numpy as np
import pytest
from astropy.wcs import WCS
from scipy.ndimage import gaussian_filter

from ingest.mocks.design import Design, check_together, checked_options
from ingest.mocks.making import Maker, store_mocks
from ingest.store import store_galaxies
from morphology import InvalidInputError, MorphcatError, PreparationSettings
from tests.galaxies import blob, new_galaxy
from tests.ingest.files.samples import save, wcs_cards
from tests.support import contents, rows

DRAWN = {"mag": (16, 18), "re": (1, 2.5), "n": (1, 3)}


def maker(catalog, **options):
    return closing(Maker(catalog, Design(**checked_options(DRAWN | options)), PreparationSettings()))


def holding(catalog, *bands):
    store_galaxies(catalog, [replace(new_galaxy(0), bands=bands)], "test")
    return catalog


def by_galsim(band, truth):
    psf = galsim.InterpolatedImage(galsim.Image(band.psf / band.psf.sum(), scale=0.4), x_interpolant="lanczos15")
    flux, q = 10 ** (0.4 * (band.zeropoint_mag - truth["true_mag"])), truth["true_q"]
    galaxy = galsim.Sersic(truth["true_n"], half_light_radius=truth["true_re_arcsec"] * q**0.5, flux=flux)
    seen = galsim.Convolve(galaxy.shear(q=q, beta=truth["true_angle_deg"] * galsim.degrees), psf)
    height, width = band.image.shape
    offset = np.subtract(band.position_pix, ((width - 1) / 2, (height - 1) / 2))
    return seen.drawImage(nx=width, ny=height, scale=0.4, offset=offset, method="no_pixel").array


def test_a_drawn_mock_is_its_truth_in_the_noise_and_gain_of_a_real_image(catalog):
    with maker(holding(catalog, blob(0, gain=5.0))) as making:
        for number in range(3):
            new, truth = making.make(number)
            (band,) = new.bands
            light = by_galsim(band, truth)
            pulls = (band.image - light) / np.sqrt(1 + light.clip(0) / 5)
            assert pulls.std() == pytest.approx(1, abs=0.05)
            assert np.sqrt(np.mean(pulls[light > 5] ** 2)) == pytest.approx(1, abs=0.2)


def test_noise_that_pixels_share_is_shared_in_the_mocks(catalog):
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(200, 200)), 0.7)
    galaxy = np.pad(gaussian_filter(blob(0).image, 1.5), 68)
    with maker(holding(catalog, replace(blob(0), image=10 * galaxy + 20 * noise)), mag=30, cutout_size=80) as making:
        made = making.make(0)[0].bands[0].image[:200, :200]
    for size, within in ((1, 0.1), (8, 0.2)):  # white noise would be under half as large in the second
        theirs, ours = (each.reshape(-1, size, 200 // size, size).sum((1, 3)).std() for each in (20 * noise, made))
        assert ours == pytest.approx(theirs, rel=within)


def test_a_mock_in_a_mosaic_is_added_to_its_pixels_in_every_band_and_never_to_its_blanks(catalog, tmp_path):
    sky = np.random.default_rng(0).normal(size=(300, 300)).astype(np.float32)
    sky[:, :120] = 0
    cards = wcs_cards((150, 150))
    turned = cards | {"CRPIX1": 150.0, "CRPIX2": 150.0, "CDELT1": -cards["CDELT1"], "CDELT2": -cards["CDELT2"]}
    images = {"r": save(tmp_path / "a.fits", sky, **cards), "g": save(tmp_path / "b.fits", sky[::-1, ::-1], **turned)}
    options = {"psf": save(tmp_path / "p.fits", blob(0).psf), "zeropoint": 26, "gain": 1e9, "colours": {"g": 0.75}}
    with maker(catalog, image=images, n=1, **options) as making:
        for number in range(6):
            new, truth = making.make(number)
            (r, g), x, y = new.bands, truth["mosaic_x_pix"], truth["mosaic_y_pix"]
            assert x > 117 and WCS(cards).all_world2pix(new.record.ra, new.record.dec, 0) == pytest.approx([x, y])
            under = sky[round(y - r.y_pix) :, round(x - r.x_pix) :][: r.image.shape[0], : r.image.shape[1]]
            light = by_galsim(r, truth) * (under != 0)
            assert np.abs(r.image - under - light).max() < 0.01 * light.max()
            assert np.abs(g.image[::-1, ::-1] - under - light * 10**-0.3).max() < 0.01 * light.max()


@pytest.mark.parametrize("mag", [19, 30])
def test_a_mock_is_outshone_on_a_brighter_source_and_never_by_noise(catalog, tmp_path, mag):
    y, x = np.indices((200, 200))
    sky = 3000 * np.exp(-(np.hypot(x - 100, y - 100) ** 2) / 200) + np.random.default_rng(0).normal(50, 1, x.shape)
    files = {
        "image": save(tmp_path / "a.fits", sky, **wcs_cards((100, 100))),
        "psf": save(tmp_path / "p.fits", blob(0).psf),
    }
    with maker(catalog, zeropoint=26, band="r", mag=mag, re=0.8, cutout_size=60, **files) as making:
        truths = [making.make(number)[1] for number in range(60)]
    apart = np.array([np.hypot(each["mosaic_x_pix"] - 100, each["mosaic_y_pix"] - 100) for each in truths])
    outshone = np.array([each["outshone"] for each in truths])
    assert set(outshone[apart < 25]) == {True} and set(outshone[apart > 55]) == {False}


def test_a_set_that_was_stopped_or_grown_is_the_same_as_one_made_at_once(catalog, new_catalog):
    store_galaxies(catalog, map(new_galaxy, range(3)), "test")
    listed = "SELECT name, checksum, true_mag FROM galaxy JOIN input USING (input_id) JOIN mock_truth t"
    listed += " ON t.galaxy_id = galaxy.galaxy_id ORDER BY 1"
    with new_catalog() as whole, new_catalog() as parts, new_catalog() as other:
        for mocks, count, seed in ((whole, 8, 0), (parts, 5, 0), (parts, 8, 0), (other, 8, 1)):
            with maker(catalog, count=count, seed=seed) as making:
                rows(mocks, "DELETE FROM mock_truth WHERE mock_number = 2")  # as if stopped between two writes
                store_mocks(mocks, making)
        assert len(rows(whole, listed)) == 8 and rows(whole, listed) == rows(parts, listed)
        assert not set(rows(whole, listed)) & set(rows(other, listed))


def test_mocks_cannot_be_stored_beside_real_galaxies(catalog):
    before = contents(holding(catalog, blob(0)))["galaxy"]
    with maker(catalog, count=1) as making, pytest.raises(MorphcatError, match="cannot share a catalog"):
        store_mocks(catalog, making)
    assert contents(catalog)["galaxy"] == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mag": "21:17"}, "LEAST:MOST"),
        ({"re": "big"}, "--re is 'big'"),
        ({"n": (1, 40)}, "from 0.3 to 10"),
        ({"count": 2_000_000}, "--count is 2000000"),
        ({"colour": 1}, "no option 'colour'"),
        ({"psf_fwhm": 1.2}, "--psf-fwhm describes a mosaic"),
        ({"to_redshift": 0.1, "mag": 18}, "--mag is for drawn"),
        ({"image": "absent.fits"}, "no file"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(InvalidInputError, match=words):
        check_together(checked_options(options))


def test_what_the_catalog_lacks_is_named(catalog):
    with pytest.raises(InvalidInputError, match="zero point"):
        maker(holding(catalog, blob(0, zeropoint_mag=None)))
    with maker(holding(catalog, blob(0)), band="g") as making, pytest.raises(InvalidInputError, match="band g, only r"):
        making.try_out()
