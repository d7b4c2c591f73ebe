import pytest

from catalog import Catalog, connect
from catalog.backup import backup, restore
from ingest.store import store_galaxies
from jobs.measuring.driver import measure
from jobs.scheduling.schedules import add_schedule
from morphology.errors import MorphcatError
from tests.galaxies import new_galaxy
from tests.support import contents, morphcat, rows, value


def cutouts(catalog):
    return {path.name: path.read_bytes() for path in catalog.cutouts.folder.glob("*/*")}


@pytest.fixture
def filled(catalog):
    store_galaxies(catalog, [new_galaxy(0, "gr"), new_galaxy(1), new_galaxy(1, redshift=0.03)], "test")
    return catalog


def test_a_catalog_moves_to_a_private_server_and_on_to_a_shared_one(filled, bare_database, tmp_path):
    measure(filled)
    add_schedule(filled, "nightly", "@daily", ["measure"])
    rows(filled, "INSERT INTO visual_label (galaxy_id, source, label) VALUES (1, 'mine', 'spiral')")
    rows(filled, "CREATE TABLE my_notes AS SELECT 'kept' AS note")
    morphcat(filled, "db", "backup", tmp_path / "first backup")
    private = connect(tmp_path / "private")
    try:
        morphcat(private, "db", "restore", tmp_path / "first backup")
        assert (contents(private), cutouts(private)) == (contents(filled), cutouts(filled))
        rows(private, "CREATE TABLE public.elsewhere ()")
        backup(private, tmp_path / "second")
    finally:
        private.stop()

    with Catalog(tmp_path / "shared", bare_database[0]) as shared:
        restore(shared, tmp_path / "second")
        assert (contents(shared), cutouts(shared)) == (contents(filled), cutouts(filled))
        assert value(shared, "SELECT to_regclass('public.elsewhere')") is None
        assert store_galaxies(shared, [new_galaxy(2)], "test").added == 1
        rows(shared, "UPDATE visual_label SET label = 'uncertain'")
        assert value(shared, "SELECT label FROM galaxy_summary WHERE galaxy_id = 1") == "uncertain"


def test_nothing_is_overwritten_unasked(filled, new_catalog, tmp_path):
    backup(filled, tmp_path / "backup")
    with pytest.raises(MorphcatError, match="already holds a backup"):
        backup(filled, tmp_path / "backup")
    with pytest.raises(MorphcatError, match="holds other files"):
        backup(filled, tmp_path, replace=True)
    with new_catalog() as empty, pytest.raises(MorphcatError, match="is empty"):
        backup(empty, tmp_path / "backup", replace=True)
    with pytest.raises(MorphcatError, match="never overwrites"):
        restore(filled, tmp_path / "backup")
    assert value(filled, "SELECT count(*) FROM galaxy") == 2


def test_a_damaged_cutout_is_named_and_the_rest_is_saved(filled, new_catalog, tmp_path):
    filled.cutouts.path(value(filled, "SELECT checksum FROM input WHERE galaxy_id = 1")).unlink()
    assert "Galaxy 'galaxy 0'" in morphcat(filled, "db", "backup", tmp_path, status=1).stderr
    with new_catalog() as restored:
        with pytest.raises(MorphcatError, match="lacks a sound cutout of 1 galaxies: galaxy 0"):
            restore(restored, tmp_path)
        assert (contents(restored), cutouts(restored)) == (contents(filled), cutouts(filled))
