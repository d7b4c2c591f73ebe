import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits

import morphcat
from benchmarks.galaxies import sersic_galaxy
from benchmarks.stand_in import sky
from tests.ingest.files.samples import DEC, RA, SCALE, blob, command, save, wcs_cards
from tests.shared_data import DATA, needs_data
from tests.support import rows


@pytest.fixture(scope="module")
def stamp(tmp_path_factory):
    band = sersic_galaxy(np.random.default_rng(1), 97, n=1, re_arcsec=4, mag=15.5, q=0.6).band
    folder = tmp_path_factory.mktemp("look")
    save(folder / "<b>disc_psf.fits", band.psf)
    return save(folder / "<b>disc.fits", band.image, PIXSCALE=band.pixel_scale_arcsec, FILTER="r", MAGZERO=22.5)


def test_a_drawn_disc_is_recovered_with_no_database_and_nothing_stored(stamp, tmp_path):
    places = {name: str(tmp_path) for name in ("MORPHCAT_HOME", "HOME", "TMPDIR")}
    environment = os.environ | places | {"MORPHCAT_DATABASE_URL": "postgresql://127.0.0.1:9/none", "PATH": ""}
    words = [sys.executable, "-P", "-m", "jobs.cli", "look", stamp, "--redshift", "0.05"]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line[:6].strip() for line in done.stdout.splitlines()[1:5]] == ["Type", "Size", "Bulge", "Flags"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]

    seen = morphcat.look(stamp, redshift=0.05)
    assert f"{seen}\n" == done.stdout
    assert seen.values["sersic_re_arcsec"] == pytest.approx(4, rel=0.03)
    assert seen.values["re_kpc"] == pytest.approx(4 * 0.978, rel=0.03)
    assert seen.values["sersic_n"] == pytest.approx(1, rel=0.05) and seen.values["bulge_to_total"] < 0.05


def test_a_notebook_shows_the_figure_and_the_name_as_text(stamp, tmp_path):
    seen = morphcat.look(stamp, tmp_path / "figure.svg")
    shown = seen._repr_html_()
    assert "&lt;b&gt;disc" in shown and "<b>" not in shown and 'src="data:image/png;base64,iVBOR' in shown
    assert "Image − model" in (tmp_path / "figure.svg").read_text()


@needs_data
def test_every_value_is_the_catalogs(catalog, tmp_path):
    real = {"psf": sky.REAL_PSFS}
    cases = {
        "near": (sky.REAL_SUBIMAGE, real),
        "far": (sky.REAL_SUBIMAGE, real | {"redshift": 0.45}),
        "ultraviolet": (sky.REAL_SUBIMAGE, real | {"redshift": 0.45, "main_band": "g"}),
        "dwarf": (DATA / "dwarfs/IC3478_r.fits", {"psf": DATA / "dwarfs/IC3478_r_psf.fits", "pixel_scale": 0.396}),
    }
    looks = []
    for name, (file, options) in cases.items():
        looks.append(morphcat.look(copy := shutil.copy(file, tmp_path / f"{name}.fits"), **options))
        morphcat.ingest_files(catalog, copy, **options)
    morphcat.measure(catalog)
    morphcat.classify(catalog, "hubble")
    assert [seen.band for seen in looks] == list("rzgr") and "TYPE_ULTRAVIOLET" in looks[2].flags
    for seen in looks:
        (row,) = rows(catalog, f"SELECT band, {', '.join(seen.values)} FROM galaxy_summary WHERE name = %s", seen.name)
        stored = [pytest.approx(each, rel=2e-3, abs=1e-4) if isinstance(each, float) else each for each in row]
        assert {"main": seen.band, **seen.values} == dict(zip(["main", *seen.values], stored, strict=True))


def test_a_voided_value_gives_way_to_its_flag(stamp, tmp_path):
    psf = fits.getdata(stamp.with_name("<b>disc_psf.fits"))
    star = np.pad(1e4 * psf, 30) + np.random.default_rng(0).normal(size=np.add(psf.shape, 60))
    seen = morphcat.look(save(tmp_path / "star.fits", star), psf=stamp.with_name("<b>disc_psf.fits"), pixel_scale=0.4)
    assert seen.values["hubble_type"] is seen.values["sersic_n"] is seen.values["bulge_to_total"] is None
    assert all("Not given, because of" in line and "STAR_LIKE" in line for line in str(seen).splitlines()[1:4])
    assert seen.figure().axes


def test_a_galaxys_companion_file_is_not_taken_for_its_image(stamp):
    with pytest.raises(morphcat.InvalidInputError, match="holds the psf"):
        morphcat.look(stamp.with_name("<b>disc_psf.fits"), pixel_scale=0.4)


def test_a_file_for_each_band_gives_the_band_nearest_r(catalog, tmp_path):
    files = [save(tmp_path / f"one_{band}.fits", blob((61, 61), sigma=5), **wcs_cards((30, 30))) for band in "gi"]
    assert command(catalog, "look", *files, "--psf-fwhm", 1).startswith("one  ·  band i")


def test_blank_sky_is_said_to_be_so(tmp_path):
    seen = morphcat.look(save(tmp_path / "sky.fits", blob((81, 81), peak=0)), pixel_scale=0.4, psf_fwhm=1.2)
    assert "NO_SOURCE" in seen.flags and seen.values["rp_arcsec"] is None and seen.figure().axes


def test_a_position_is_cut_from_a_mosaic(catalog, tmp_path):
    pixels = blob((300, 1100), at=(900, 80), sigma=5) + blob((300, 1100), sigma=9, seed=1)
    mosaic = save(tmp_path / "mosaic.fits", pixels, **wcs_cards(at=(900, 80)))
    said = command(catalog, "look", RA, f"{DEC:+}", "--image", mosaic, "--psf-fwhm", 2.5 * SCALE)
    intrinsic_re = 1.1774 * np.sqrt(25 - (2.5 / 2.355) ** 2) * SCALE
    assert float(said.partition("Re = ")[2].split()[0]) == pytest.approx(intrinsic_re, rel=0.05)


def test_a_name_is_fetched_and_a_southern_position_needs_no_quotes(catalog, legacy):
    legacy.names["NGC 1"] = sky.REAL_GALAXY
    by_name, by_position = (command(catalog, "look", *words) for words in (["NGC", 1], sky.REAL_GALAXY))
    assert by_name.startswith("NGC 1  ·  band r") and by_name.splitlines()[1:] == by_position.splitlines()[1:]
    for target in (sky.REAL_GALAXY, SkyCoord(*sky.REAL_GALAXY, unit="deg").galactic):
        assert morphcat.look(target, band="g", cutout_size=20).name == "J059.10670-30.48480"
    assert not [path for path in legacy.requests if "DUST" in path]


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("missing.fits", {}, "There is no file"),
        ("./missing", {}, "There is no file"),
        ("NGC 1", {"psf_fwhm": 1}, "--psf-fwhm describes your own image"),
        ("NGC 1", {"survey": "dss"}, "legacy"),
        ("NGC 1", {"output": "figure.doc"}, ".png"),
        ("NGC 1", {"redshift": -3}, "--redshift"),
        (np.ones((9, 9)), {}, "For an array"),
        (59.1, {"output": -30.4}, "a position such as"),
        ("NGC 99999", {}, "NGC 99999"),
        ("a.fits", {"survey": "sdss"}, "Leave one out"),
    ],
)
def test_a_mistake_is_named_and_no_path_goes_to_a_service(legacy, target, options, cause):
    with pytest.raises(morphcat.MorphcatError, match=cause):
        morphcat.look(target, **options)
    assert len(legacy.requests) == (cause == "NGC 99999")
