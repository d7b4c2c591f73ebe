"""`--detect` on mosaics whose sources are known."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from benchmarks import efigi
from benchmarks.validation import detection
from ingest.files.detection import searching
from ingest.files.images import ingest_files
from morphology.errors import InvalidInputError
from morphology.observing import convolved
from tests.ingest.files.samples import command, save, stored_bands, table, wcs_cards
from tests.shared_data import needs_data
from tests.support import rows

SHAPE = (300, 600)
GALAXIES = [(60, 80, 3, 3000), (255, 150, 4, 9000), (300, 60, 2, 2000), (345, 230, 4, 9000), (520, 200, 2, 500)]
STARS = [(30 + 60 * index, 20 + 250 * (index % 2), 0.01, 2000 * (index + 1)) for index in range(10)]


def sky(galaxies=GALAXIES, stars=STARS, noise=1.0, seed=0):
    """Exponential discs and stars, each given by x, y, scale length and flux, in seeing of 3 pixels."""
    y, x = np.indices(SHAPE)
    shapes = [(np.exp(-np.hypot(x - x0, y - y0) / length), flux) for x0, y0, length, flux in (*galaxies, *stars)]
    light = convolved(sum(shape * flux / shape.sum() for shape, flux in shapes), efigi.moffat(3))
    return (light + np.random.default_rng(seed).normal(0, noise, SHAPE)).astype(np.float32)


def tile(path, pixels, left=0, right=None):
    return save(path, pixels[:, left:right], **wcs_cards((-left, 0)))


def found(catalog):
    """The x, y and files of each galaxy, from left to right."""
    query = """
        SELECT ra, "dec", string_agg(substring(origin FROM '(\\w+)\\.fits'), ' ' ORDER BY band)
        FROM galaxy JOIN input USING (galaxy_id, input_id) JOIN cutout USING (checksum) GROUP BY galaxy_id
    """
    return sorted((*WCS(wcs_cards((0, 0))).all_world2pix(*place, 0), files) for *place, files in rows(catalog, query))


def assert_holds(catalog, galaxies, within=1.0):
    places = np.array([each[:2] for each in found(catalog)])
    assert places == pytest.approx(np.array(sorted(galaxies))[:, :2], abs=within)


def test_bands_are_searched_once_and_stars_give_the_psf(catalog, tmp_path, caplog):
    only_in_g = (150, 200, 3, 5000)
    images = [tile(tmp_path / "f_g.fits", sky([*GALAXIES, only_in_g], seed=1), 7), tile(tmp_path / "f_r.fits", sky())]
    weight = save(tmp_path / "f_r_wht.fits", np.ones(SHAPE))
    assert "4 added" in command(catalog, "ingest", "files", *images, weight, "--detect", "--min-snr", 40)
    assert "Found 4 galaxies to measure in band r, and left out 10 stars" in caplog.text
    again = ingest_files(catalog, tmp_path, detect=True)
    assert (again.added, again.changed, again.unchanged) == (1, 0, 4)
    assert_holds(catalog, GALAXIES)
    bands = stored_bands(catalog, min(again.galaxy_ids))
    assert list(bands) == ["g", "r"] and bands["r"].sigma is not None
    assert bands["g"].psf.max() == pytest.approx(efigi.moffat(3).max(), rel=0.05)


@pytest.mark.parametrize("runs", [["ab", "ba", "a"], ["a", "b", "a", "ab"], ["b", "a", "b"]])
def test_a_galaxy_on_two_tiles_comes_from_the_one_that_holds_it_best(catalog, tmp_path, runs):
    # Each tile cuts one galaxy of the overlap, a with a border of zeros. Both hold the third, and b is the deeper.
    shallow = sky(noise=1.3)
    shallow[:, 352:] = 0
    tiles = {"a": tile(tmp_path / "a.fits", shallow, 0, 450), "b": tile(tmp_path / "b.fits", sky(seed=1), 248)}
    seen = set()
    for run in runs:
        stored = ingest_files(catalog, [tiles[name] for name in run], detect=True, psf_fwhm=1.2, psf_beta=3)
        assert not stored.refused and (stored.added + stored.changed == 0) == seen.issuperset(run)
        seen.update(run)
    assert_holds(catalog, GALAXIES)
    assert [each[2] for each in found(catalog)] == ["a", "a", "b", "b", "b"]


def test_an_arm_on_the_next_tile_is_no_second_galaxy(new_catalog, tmp_path):
    galaxy, arm = (280, 150, 12, 2e5), (315, 150, 3, 3000)
    pixels = sky([galaxy, arm], [])
    tiles = [tile(tmp_path / "a.fits", pixels, 0, 420), tile(tmp_path / "b.fits", pixels, 303)]
    for runs in ([tiles], tiles, tiles[::-1]):
        with new_catalog() as catalog:
            for run in runs:
                ingest_files(catalog, run, detect=True, psf_fwhm=1.2, psf_beta=3)
            assert_holds(catalog, [galaxy])


def test_blocks_neither_lose_nor_split_large_and_faint_galaxies(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "TILE_PIX", 160)  # they meet at x = 152, 304 and 456, and y = 152
    large, diffuse, on_the_line = (304, 152, 15, 2e5), (500, 150, 12, 2500), (152, 60, 2, 2000)
    knots = [(304 + 35 * np.cos(angle), 152 + 35 * np.sin(angle), 1.5, 1500) for angle in range(6)]
    path = tile(tmp_path / "a.fits", sky([large, diffuse, on_the_line, *knots]))
    ingest_files(catalog, path, detect=True)
    assert_holds(catalog, [large, diffuse, on_the_line], within=6)  # the diffuse one peaks at 2 sigma


def test_blanks_shallow_parts_and_saturated_stars_are_no_galaxies(catalog, tmp_path):
    pixels, weight = sky(stars=[*STARS, (150, 200, 0.01, 3e6), (430, 100, 0.01, 3e6)]) + 50, np.ones(SHAPE)
    pixels[:, 300:][pixels[:, 300:] > 2e4] = np.nan
    pixels = pixels.clip(max=2e4)
    pixels[:, :20], pixels[290:], pixels[100:130, 100:130], weight[100:130, 100:130] = 0, np.nan, 1e5, 0
    pixels[:, 560:] += np.random.default_rng(1).normal(0, 5, (300, 40))
    weight[:, 560:] = 1 / 26
    image = fits.CompImageHDU(pixels * np.float32(1e-20), name="SCI", compression_type="GZIP_1", quantize_level=0)
    maps = fits.ImageHDU(weight, name="WHT"), fits.ImageHDU(np.uint8(pixels > 55), name="MASK")  # it marks the sources
    fits.HDUList([fits.PrimaryHDU(), image, *maps]).writeto(tmp_path / "field.fits")
    stored = ingest_files(catalog, tmp_path / "field.fits", detect=True, pixel_scale=0.4)
    assert sorted(stored.galaxy_ids) == sorted(f"field_x{x}_y{y}" for x, y, *_ in GALAXIES)


def test_what_cannot_be_searched_is_refused_with_its_cause(catalog, tmp_path):
    good, blank = tile(tmp_path / "a.fits", sky()), tile(tmp_path / "b.fits", np.zeros(SHAPE))
    stored = ingest_files(catalog, [blank, good, tmp_path / "lost.fits"], detect=True)
    assert stored.added == len(GALAXIES)
    assert "all NaN" in stored.refused[str(blank)] and "no file" in stored.refused["lost.fits"]
    empty = tile(tmp_path / "c.fits", sky(stars=[], noise=1e3))
    assert ingest_files(catalog, empty, detect=True, psf_fwhm=1.2).galaxy_ids == {}
    for source, options, cause in (
        (empty, {"detect": True}, "too few stars"),
        ([good, blank], {}, "with --detect"),
        (good, {"min_snr": 5}, "goes with --detect"),
        (good, {"detect": True, "min_snr": float("nan")}, "must be from 3"),
        (good, {"detect": True, "centred": True}, "--centred is for galaxies that you list"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            ingest_files(catalog, source, **options)


@needs_data
def test_sdss_agrees_on_which_sources_are_galaxies(catalog):
    passes = detection.against_sdss(catalog)
    assert passes["Galaxies found"].mean() >= 0.95 and passes["Stars with no type"].mean() >= 0.97


@needs_data
def test_large_galaxies_are_whole_and_a_pair_is_two(catalog):
    assert [detection.galaxies_in(catalog, name) for name in detection.LARGE] == [1, 1, 2]


@needs_data
def test_real_galaxies_are_found_typed_and_not_shredded(catalog):
    galaxies = efigi.attributes()[::2]
    score = detection.on_efigi(catalog, galaxies[galaxies["Contamination"] == 0][::2], efigi.NEAR, seed=0)
    assert score.is_typed.mean() >= 0.95 and score.has_second.mean() < 0.04


def test_a_galaxy_that_the_user_named_gains_no_twin_and_keeps_its_image(catalog, tmp_path):
    ra, dec = WCS(wcs_cards((0, 0))).all_pix2world(*GALAXIES[1][:2], 0)
    own = table(tmp_path, "name,ra,dec", f"mine,{ra},{dec}")
    ingest_files(catalog, own, image=tile(tmp_path / "shallow_r.fits", sky(noise=3)), cutout_size=100, psf_fwhm=1.2)
    mosaics = [tile(tmp_path / f"deep_{band}.fits", sky(seed=seed)) for seed, band in enumerate("gr")]
    assert ingest_files(catalog, mosaics, detect=True).added == len(GALAXIES) - 1
    assert_holds(catalog, GALAXIES)
    assert [each[2] for each in found(catalog)[:3]] == ["deep_g deep_r", "deep_g shallow_r", "deep_g deep_r"]


def test_a_sloping_sky_and_a_bad_last_row_change_nothing(catalog, tmp_path):
    pixels = sky() + np.linspace(0, 50, SHAPE[1], dtype="f4") + np.linspace(20, 0, SHAPE[0], dtype="f4")[:, None]
    pixels[-1] += np.tile(np.repeat([-300, 200], 15), SHAPE[1] // 30)
    ingest_files(catalog, tile(tmp_path / "a.fits", pixels), detect=True, psf_fwhm=1.2, psf_beta=3)
    assert_holds(catalog, GALAXIES)


def test_a_tile_from_an_sdss_frames_corner_is_placed_if_its_fellow_is(catalog, tmp_path):
    tiles = [
        save(tmp_path / f"{name}.fits", sky()[:, left:right], **wcs_cards((1024 - left, 744)))
        for name, left, right in (("a", 0, 400), ("b", 200, 600))
    ]
    ingest_files(catalog, tiles, detect=True, psf_fwhm=1.2, psf_beta=3)
    assert rows(catalog, "SELECT count(*), count(ra) FROM galaxy") == [(len(GALAXIES), len(GALAXIES))]
    with pytest.raises(InvalidInputError, match="--main-band is q"):
        ingest_files(catalog, tiles, detect=True, main_band="q")
