"""Images given again: namesakes, and corrections of position, band and redshift."""

from dataclasses import replace

import numpy as np
import pytest

from catalog.galaxies import GalaxyRecord, find_galaxy
from catalog.observations import store_labels, store_spectra
from ingest.store import NewGalaxy, rewrite_bands, store_galaxies
from morphology.preparation.repairs import circles, repaired
from tests.galaxies import blob
from tests.support import rows, value

TO_SKY = np.array([[-0.4, 0.0], [0.0, 0.4]])
DR7 = 1 << 59 | 40 << 48 | 1729 << 32 | 3 << 29 | 83 << 16 | 77


def galaxy(seed=0, bands="r", at=(10.0, 5.0), origin=None, redshift=None, name="1", **options):
    sky = {"to_sky": TO_SKY, "radec_deg": at} if at else {}
    ra, dec = at or (None, None)
    return NewGalaxy(
        record=GalaxyRecord(name=name, ra=ra, dec=dec, redshift=redshift),
        bands=tuple(blob(seed, band, **sky) for band in bands),
        origins=dict.fromkeys(bands, str(origin)) if origin else {},
        **options,
    )


def store(catalog, *galaxies, **options):
    return store_galaxies(catalog, galaxies, "test", **options)


def bands_of(catalog):
    return {band.band: band for band in catalog.images("1").bands}


@pytest.fixture
def known(catalog):
    key = {"galaxy_id": store(catalog, galaxy(bands="gr", redshift=0.04)).galaxy_ids["1"]}
    with catalog.engine.begin() as connection:
        store_labels(connection, "me", [key | {"label": "spiral"}])
        store_spectra(connection, "me", [key | {"d4000": 1.5}])
    return catalog


SUMMARY = "SELECT ra, dec, redshift, label, d4000 FROM galaxy_summary"


def test_a_namesake_is_refused_and_changes_nothing(known):
    before = rows(known, "SELECT * FROM galaxy")
    assert "add --replace" in store(known, galaxy(1, at=(10.0, 5 + 61 / 3600), redshift=0.2)).refused["1"]
    assert rows(known, "SELECT * FROM galaxy") == before


def test_a_replaced_galaxy_keeps_nothing_that_was_the_others(known):
    stored = store(known, galaxy(1, at=(200.0, -40.0)), replace=True)
    assert (stored.added, stored.replaced, stored.changed) == (1, 1, 0)
    assert rows(known, SUMMARY) == [(200, -40, None, None, None)]
    assert (list(bands_of(known)), value(known, "SELECT count(*) FROM input")) == (["r"], 1)


def test_a_namesake_that_a_users_table_needs_is_not_replaced(known):
    rows(known, "CREATE TABLE notes (galaxy_id bigint REFERENCES galaxy); INSERT INTO notes VALUES (1)")
    stored = store(known, galaxy(1, at=(200.0, -40.0)), galaxy(name="2"), replace=True)
    assert ('"notes"' in stored.refused["1"], stored.added) == (True, 1)


@pytest.mark.parametrize("may_replace", [False, True])
def test_within_an_arcminute_a_position_is_a_correction_and_all_is_kept(known, may_replace):
    assert store(known, galaxy(bands="gr", at=(10.0, 5 + 59 / 3600)), replace=may_replace).changed == 1
    assert rows(known, SUMMARY) == [(10, 5 + 59 / 3600, 0.04, "spiral", 1.5)]


def test_the_bands_that_are_kept_follow_a_corrected_position(known):
    store(known, galaxy(bands="i", at=(10.0, 5 + 2 / 3600)))
    assert bands_of(known)["g"].position_pix == pytest.approx((31.5, 36.5))  # five pixels north
    assert "off its g image" in store(known, galaxy(bands="z", at=(10.0, 5.01))).refused["1"]
    assert value(known, "SELECT dec FROM galaxy") == 5 + 2 / 3600


def test_a_corrected_wcs_moves_the_galaxy_and_another_bands_wcs_does_not(catalog):
    store(catalog, galaxy(position_from_image=True))
    offset = galaxy(bands="g", at=(10.0, 5.001), position_from_image=True)
    for _ in range(2):
        store(catalog, offset)
        assert value(catalog, "SELECT dec FROM galaxy") == 5
    store(catalog, galaxy(at=(10.0, 5.001), position_from_image=True))
    assert value(catalog, "SELECT dec FROM galaxy") == 5.001
    assert bands_of(catalog)["g"].position_pix == pytest.approx((31.5, 31.5))


@pytest.mark.parametrize("at", [(10.0, 5.0), None])
def test_another_file_of_the_same_name_is_refused_even_once_the_first_is_gone(catalog, tmp_path, at):
    filed = {"named_after_file": True, "position_from_image": True}
    store(catalog, galaxy(at=at, origin=tmp_path / "gone/1.fits", **filed))
    assert store(catalog, galaxy(at=at, origin=tmp_path / "moved/1.fits", **filed)).unchanged == 1
    other = galaxy(1, at=at and (200.0, -40.0), origin=tmp_path / "night2/1.fits", **filed)
    assert "--replace" in store(catalog, other).refused["1"]
    assert not store(catalog, other, replace=True).refused


@pytest.mark.parametrize(
    ("new_name", "same_pixels", "expected"),
    [("a.fits", True, ["g"]), ("renamed.fits", True, ["g"]), ("a.fits", False, ["g", "r"])],
)
def test_a_file_corrected_to_another_band_leaves_no_false_one(catalog, tmp_path, new_name, same_pixels, expected):
    first = galaxy(origin=tmp_path / "a.fits")
    store(catalog, first)
    again = galaxy(bands="g", origin=tmp_path / new_name)
    store(catalog, replace(again, bands=(replace(first.bands[0], band="g"),)) if same_pixels else again)
    assert list(bands_of(catalog)) == expected
    assert value(catalog, "SELECT main_band FROM galaxy") == expected[-1]


def test_a_blank_redshift_clears_only_what_those_images_gave(known):
    redshift = "SELECT redshift, redshift_source FROM galaxy"
    store(known, galaxy(bands="i", redshift_blank=True), galaxy())
    store(known, galaxy(redshift=0.05))
    assert rows(known, redshift) == [(0.05, "(images)")]
    store(known, galaxy(redshift_blank=True))
    assert (rows(known, redshift), known.images("1").redshift) == ([(None, None)], None)
    rows(known, "UPDATE spectrum SET redshift = 0.07")
    for edit, expected in (("", (0.07, "me")), ("UPDATE galaxy SET redshift = 0.08", (0.08, None))):
        rows(known, edit or "SELECT")
        assert store(known, galaxy(redshift_blank=True)).unchanged == 1
        assert rows(known, redshift) == [expected]


def test_a_repaired_mask_is_a_new_version_and_outlives_the_next_ingest(known):
    hide = circles((64, 64), [(10, 10, 3)])
    assert rewrite_bands(known, 1, lambda bands: repaired(bands, "r", hide=hide))
    assert not rewrite_bands(known, 1, lambda bands: bands)
    assert store(known, galaxy(bands="gr")).unchanged == 1
    np.testing.assert_array_equal(bands_of(known)["r"].hide, hide)


@pytest.mark.parametrize("first", [DR7, DR7 | 1 << 28])
def test_dr7_ids_that_differ_in_bit_28_are_one_galaxy(catalog, first):
    for sdss_id in (first, first ^ 1 << 28):
        store(catalog, replace(galaxy(), record=GalaxyRecord(ids={"dr7_objid": sdss_id})))
    assert rows(catalog, "SELECT name, dr7_objid FROM galaxy") == [(str(first), first)]
    with catalog.engine.connect() as connection:
        assert find_galaxy(connection, first ^ 1 << 28).dr7_objid == first


def test_names_that_differ_in_the_kind_of_space_are_one_galaxy(catalog):
    for space in "\N{NO-BREAK SPACE} \N{THIN SPACE}":
        store(catalog, galaxy(name=f"NGC{space}941"))
    assert value(catalog, "SELECT count(*) FROM galaxy") == len(catalog.images("NGC 941").bands) == 1


def test_a_file_without_a_position_does_not_take_over_by_being_at_the_same_path(catalog, tmp_path):
    tonight = {"origin": tmp_path / "1.fits", "named_after_file": True}
    store(catalog, galaxy(0, **tonight))
    assert "another file" in store(catalog, galaxy(1, at=None, **tonight)).refused["1"]
    assert store(catalog, galaxy(1, **tonight)).changed == 1
