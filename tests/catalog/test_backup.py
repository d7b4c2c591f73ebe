import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from catalog import Catalog, connect
from catalog.backup.folder import turn_at
from catalog.locks import held
from catalog.versions import RESTORING
from ingest.store import store_galaxies
from jobs.api import backup, prune, remove_galaxies, restore
from jobs.measuring.driver import measure
from jobs.scheduling.schedules import add_schedule
from morphology.errors import MorphcatError
from tests.galaxies import new_galaxy
from tests.support import MORPHCAT, contents, morphcat, rows, value

RELEASE = Path(__file__).resolve().parents[1] / "releases" / "0001"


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
        rows(private, "CREATE SCHEMA mine; CREATE TABLE mine.t AS SELECT 7 n; CREATE TABLE public.t AS TABLE mine.t")
        backup(private, tmp_path / "second")
    finally:
        private.stop()

    with Catalog(tmp_path / "shared", bare_database[0]) as shared:
        restore(shared, tmp_path / "second")
        assert (contents(shared), cutouts(shared)) == (contents(filled), cutouts(filled))
        assert rows(shared, "TABLE mine.t UNION ALL TABLE public.t") == [(7,), (7,)]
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


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_its_own_catalog_replaces_a_backup(filled, new_catalog, tmp_path):
    backup(filled, tmp_path)
    before = files(tmp_path)
    with new_catalog() as twin:
        store_galaxies(twin, [new_galaxy(0, "gr"), new_galaxy(1)], "test")
        with pytest.raises(MorphcatError, match="backup of another catalog"):
            backup(twin, tmp_path, replace=True)
    assert files(tmp_path) == before
    store_galaxies(filled, [new_galaxy(2)], "test")
    backup(filled, tmp_path, replace=True)
    assert len(files(tmp_path)) == len(before) + 1


def test_a_backup_with_no_id_is_replaced_only_by_a_catalog_restored_from_it(catalog, filled_elsewhere, tmp_path):
    nightly = shutil.copytree(RELEASE, tmp_path / "nightly", ignore=shutil.ignore_patterns("contents.json"))
    before = files(nightly)
    with pytest.raises(MorphcatError, match=r"does not say what catalog.*Back up to a new folder"):
        backup(filled_elsewhere, nightly, replace=True)
    assert files(nightly) == before
    restore(catalog, nightly)
    backup(catalog, nightly, replace=True)
    assert not any((nightly / name).stat().st_mode & 0o077 for name in ("database.dump", "cutouts"))


@pytest.fixture
def filled_elsewhere(new_catalog):
    with new_catalog() as other:
        store_galaxies(other, [new_galaxy(5)], "test")
        yield other


def test_a_restored_copy_replaces_only_the_backup_that_it_holds_all_of(filled, new_catalog, tmp_path):
    backup(filled, tmp_path)
    with new_catalog() as old_copy, new_catalog() as new_copy:
        restore(old_copy, tmp_path)
        store_galaxies(filled, [new_galaxy(2)], "test")
        backup(filled, tmp_path, replace=True)
        with pytest.raises(MorphcatError, match="backup of another catalog"):
            backup(old_copy, tmp_path, replace=True)
        restore(new_copy, tmp_path)
        for _ in range(2):
            backup(new_copy, tmp_path, replace=True)


def test_two_backups_to_one_folder_take_turns(filled, new_catalog, tmp_path):
    command = [*MORPHCAT, "db", "backup", tmp_path, "--replace"]
    with turn_at(tmp_path, writing=True):
        both = [
            subprocess.Popen(command, env=filled.environment(), stderr=subprocess.PIPE, text=True) for _ in range(2)
        ]
        assert all("waiting" in each.stderr.readline() for each in both)
        assert not files(tmp_path)
    assert [each.wait() for each in both] == [0, 0]
    with new_catalog() as restored:
        restore(restored, tmp_path)
        assert contents(restored) == contents(filled)


@pytest.mark.parametrize("step", ["copy_cutouts", "shutil.copyfileobj", "upgrade", "_finish"])
def test_a_restore_stopped_at_any_step_runs_again(filled, new_catalog, tmp_path, step):
    backup(filled, tmp_path)
    with new_catalog() as restored:
        with mock.patch(f"catalog.backup.restoring.{step}", side_effect=EOFError), pytest.raises(EOFError):
            restore(restored, tmp_path)
        restore(restored, tmp_path)
        assert contents(restored) == contents(filled)
        with pytest.raises(MorphcatError, match="never overwrites"):
            restore(restored, tmp_path)


def test_a_dump_cut_short_restores_nothing(filled, new_catalog, tmp_path):
    backup(filled, tmp_path)
    dump = tmp_path / "database.dump"
    dump.write_bytes(dump.read_bytes()[:-300])
    with new_catalog() as restored:
        with pytest.raises(MorphcatError, match="cannot be read"):
            restore(restored, tmp_path)
        assert value(restored, "SELECT count(*) FROM galaxy_summary") == 0


def test_a_table_of_the_same_name_on_the_server_is_named_and_kept(filled, bare_database, tmp_path):
    rows(filled, "CREATE TABLE public.notes AS SELECT 'ours' note")
    with mock.patch.object(Catalog, "is_private", True):
        backup(filled, tmp_path / "backup")
    url, theirs = bare_database
    theirs.execute("CREATE TABLE public.notes AS SELECT 'theirs' note")
    with Catalog(tmp_path / "home", url) as shared, pytest.raises(MorphcatError, match='"notes" already exists'):
        restore(shared, tmp_path / "backup")
    assert theirs.execute("SELECT note, to_regnamespace('morphcat') FROM notes").fetchall() == [("theirs", None)]


def test_other_commands_wait_for_a_restore(catalog):
    with held(catalog.engine, RESTORING):
        status = subprocess.Popen([*MORPHCAT, "status"], env=catalog.environment(), stderr=subprocess.PIPE, text=True)
        assert "being restored" in status.stderr.readline()
    assert status.wait() == 0


def test_a_copied_folder_is_another_catalog_and_a_moved_one_is_the_same(tmp_path):
    original = connect(tmp_path / "original")
    copy, moved = Catalog(tmp_path / "copy"), Catalog(tmp_path / "moved")
    try:
        store_galaxies(original, [new_galaxy(0), new_galaxy(1)], "test")
        backup(original, tmp_path / "saved")
        original.stop()
        subprocess.run(["cp", "-a", original.home, copy.home], check=True)
        with pytest.raises(MorphcatError, match="A copy counts as another"):
            backup(copy, tmp_path / "saved", replace=True)
        remove_galaxies(copy, "galaxy 0")
        assert prune(copy).counts["cutout file"] == 1  # its cutouts are its own
        original.home.rename(moved.home)
        backup(moved, tmp_path / "saved", replace=True)
    finally:
        for each in (original, copy, moved):
            each.stop()


def test_a_database_copied_on_its_server_is_another_catalog(filled, filled_elsewhere, tmp_path):
    backup(filled, tmp_path)
    rows(
        filled_elsewhere,
        "UPDATE catalog_identity SET catalog_id = %s",
        value(filled, "SELECT catalog_id FROM catalog_identity"),
    )
    with pytest.raises(MorphcatError, match="A copy counts as another"):
        backup(filled_elsewhere, tmp_path, replace=True)
