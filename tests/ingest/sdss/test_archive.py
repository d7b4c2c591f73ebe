import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.fetching.downloads import FileCache
from ingest.sdss.survey import Field
from jobs.correcting import remove_band
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.sdss.support import cutouts, ingest, r_frame
from tests.shared_data import needs_data

R_FRAME = Field(94, 1, 12).frame_path("r")


@pytest.fixture
def mirror(sdss, tmp_path, monkeypatch):
    root = tmp_path / "my mirror"
    for path, file in sdss.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(file)
    monkeypatch.setenv("MORPHCAT_SAS_URL", f"{root}/")
    return root


def test_frame_paths_are_astroquerys():
    from astroquery.sdss import SDSS

    parts = {"dr": 17, "instrument": "eboss", "rerun": 301, "run": 94, "camcol": 1, "field": 12, "band": "r"}
    assert SDSS.IMAGING_URL_SUFFIX.format(base="", **parts) == f"/{R_FRAME}"


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("abcde"), st.integers(1, 120), st.booleans())))
def test_the_cache_never_passes_its_cap_or_gives_old_bytes(steps):
    with tempfile.TemporaryDirectory() as name:
        folder, latest = Path(name), {}
        cache = FileCache(folder, 100, "CAP")
        for letter, size, reopen in steps:
            cache = FileCache(folder, 100, "CAP") if reopen else cache
            cache.put(f"{letter}.fit", bytes(size))
            if size <= 100:
                latest[f"{letter}.fit"] = bytes(size)
                assert cache.get(f"{letter}.fit") == bytes(size)
            assert sum(file.stat().st_size for file in folder.iterdir()) <= 100
            assert all(cache.get(key) in (None, content) for key, content in latest.items())


def test_the_least_recently_used_file_goes_first(tmp_path):
    cache = FileCache(tmp_path, 2, "CAP")
    cache.put("a.fit", b"a")
    cache.put("b.fit", b"b")
    cache.get("a.fit")
    cache.put("c.fit", b"c")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.fit", "c.fit"]


@needs_data
def test_later_galaxies_of_a_field_come_from_the_cache_which_mends_itself(catalog, sdss):
    ingest(catalog)
    sdss.downloads.clear()
    assert (ingest(catalog, max_r_mag=18).added, sdss.downloads) == (1, [])
    (cached,) = catalog.home.glob("sdss-cache/frame*")
    cached.write_bytes(cached.read_bytes()[:1000])
    assert (ingest(catalog, max_r_mag=18.5).added, sdss.downloads) == (3, [cached.name])


@needs_data
def test_a_mirror_is_read_in_place_and_gives_the_same_cutouts(catalog, sdss, mirror, monkeypatch):
    assert ingest(catalog).added == 7
    assert (sdss.downloads, list(catalog.home.glob("sdss-cache/*"))) == ([], [])
    monkeypatch.setenv("MORPHCAT_SAS_URL", sdss.environment["MORPHCAT_SAS_URL"])
    assert (ingest(catalog, refresh=True).unchanged, len(sdss.downloads)) == (7, 3)


@needs_data
def test_a_changed_frame_is_a_new_input_on_refresh(catalog, sdss, tmp_path):
    ingest(catalog)
    before = cutouts(catalog)
    frame = r_frame()
    frame[0].data = frame[0].data * 2
    frame.writeto(tmp_path / "doubled.fits", output_verify="ignore")
    sdss.files[R_FRAME] = tmp_path / "doubled.fits"
    assert ingest(catalog, refresh=True).changed == 7
    assert all((bands[0].image == 2 * before[objid][0].image).all() for objid, bands in cutouts(catalog).items())


@needs_data
def test_a_lost_cutout_is_made_again(catalog, sdss):
    ingest(catalog)
    next(catalog.cutouts.folder.rglob("*.fits")).unlink()
    ingest(catalog)
    assert len(cutouts(catalog)) == 7


@needs_data
def test_a_removed_band_is_fetched_again_when_it_is_asked_for(catalog, sdss):
    ingest(catalog, bands="gr")
    remove_band(catalog, "g")
    assert ingest(catalog, bands="r").unchanged == 7
    assert ingest(catalog, bands="gr", dry_run=True).forecast.already_stored == 0
    assert ingest(catalog, bands="gr").changed == 7
    assert {len(bands) for bands in cutouts(catalog).values()} == {2}


@needs_data
def test_a_mirrors_wrong_root_and_wrong_file_are_named(catalog, sdss, mirror, monkeypatch):
    (mirror / R_FRAME).unlink()
    (mirror / R_FRAME).symlink_to(sdss.files[Field(94, 1, 12).frame_path("g")])
    with pytest.raises(MorphcatError, match="frame of another field or band"):
        ingest(catalog)
    monkeypatch.setenv("MORPHCAT_SAS_URL", str(mirror / "dr17"))
    with pytest.raises(InvalidInputError, match="folder that holds dr17/"):
        ingest(catalog)
