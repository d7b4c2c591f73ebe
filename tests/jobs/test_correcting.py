"""Removing and pruning."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from catalog import connect
from catalog.cutouts import CutoutStore
from catalog.observations import store_labels, store_spectra
from catalog.removal import cutouts_kept
from catalog.runs import create_run
from ingest.store import store_galaxies
from jobs.api import backup, measure, restore
from jobs.correcting import prune, remove_band, remove_galaxies, remove_labels, remove_spectra, set_main_band
from morphology.errors import InvalidInputError
from tests.galaxies import blob, new_galaxy
from tests.ingest.files.samples import command
from tests.support import contents, morphcat, rows, value, wait_for


@pytest.fixture
def three(catalog):
    store_galaxies(catalog, [new_galaxy(0, "gr"), new_galaxy(1, "gr", redshift=None), new_galaxy(2, "g")], "test")
    with catalog.engine.begin() as connection:
        for source in ("me", "you"):
            store_labels(connection, source, [{"galaxy_id": key, "label": source} for key in (1, 2, 3)])
        store_spectra(connection, "me", [{"galaxy_id": key, "redshift": 0.1} for key in (1, 2)])
    return catalog


def files(catalog):
    return {path.stem for path in catalog.cutouts.folder.glob("*/*")}


def is_waiting(catalog):
    return value(catalog, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")


def test_the_command_says_what_will_go_and_asks_first(three):
    before = contents(three)
    said = morphcat(three, "remove", "galaxies", "galaxy 0", input="", status=1).stderr
    assert "This will remove 'galaxy 0': 1 galaxy, 2 labels, 1 spectrum, 1 image version." in said
    assert contents(three) == before
    command(three, "remove", "galaxies", "--where", "redshift < 0.05", input="y\n")
    assert "2 cutout files" in command(three, "db", "prune", "--yes")
    assert (rows(three, "SELECT name FROM galaxy"), len(files(three))) == ([("galaxy 1",)], 1)


@pytest.mark.parametrize(
    ("job", "arguments", "message"),
    [
        (remove_galaxies, (), "Name the galaxies"),
        (remove_galaxies, (["galaxy 0", "galaxy 9"],), "No galaxy has the name"),
        (remove_band, ("R",), "The bands are: g, r"),
        (remove_labels, ("mine",), "The sources are: me, you"),
        (remove_spectra, ("me", "galaxy 2"), "among those galaxies"),
    ],
)
def test_a_mistake_removes_nothing(three, job, arguments, message):
    before = contents(three)
    with pytest.raises(InvalidInputError, match=message):
        job(three, *arguments)
    assert contents(three) == before


def test_a_source_goes_with_the_redshifts_that_it_gave(three):
    assert remove_labels(three, "me", "galaxy 0").counts == {"label": 1}
    assert remove_spectra(three, "me").counts == {"spectrum": 2, "redshift": 1}
    shown = "SELECT label, redshift FROM galaxy_summary ORDER BY name"
    assert rows(three, shown) == [("you", 0.04), ("me", None), ("me", 0.04)]


def test_a_band_goes_and_its_galaxy_stays(three):
    assert "only band of 1" in str(remove_band(three, "g", confirm=lambda plan: False))
    assert remove_band(three, "g").counts == {"image": 3}
    assert [band.band for band in three.images("galaxy 0").bands] == ["r"]
    shown = "SELECT main_band, label FROM galaxy JOIN best_label USING (galaxy_id) ORDER BY name"
    assert rows(three, shown) == [("r", "me"), ("r", "me"), (None, "me")]


def test_prune_keeps_what_is_current_trained_on_shared_or_unknown(three):
    with three.engine.begin() as connection:
        run_id = create_run(connection, "lda", {}, "1").run_id
    trained = """
        INSERT INTO training_row (run_id, input_id, trained_galaxy_id, trained_name, trained_checksum)
        SELECT %s, input_id, galaxy_id, 'galaxy 0', checksum FROM input WHERE input_id = 1
    """
    rows(three, trained, run_id)
    twin = replace(new_galaxy(2, "g"), record=new_galaxy(3).record)
    store_galaxies(
        three, [twin, *(replace(new_galaxy(seed, redshift=None), bands=(blob(9, "g"),)) for seed in range(3))], "test"
    )
    three.cutouts.write("f" * 64, b"another database's")
    before = files(three)
    (lost,) = rows(three, "SELECT checksum FROM input WHERE input_id = 2")[0]

    outcome = prune(three)
    assert (outcome.counts, before - files(three)) == ({"superseded version": 3, "cutout file": 1}, {lost})
    assert rows(three, "SELECT input_id FROM input WHERE input_id < 5") == [(1,)]
    assert "1 file unknown" in str(outcome)
    assert str(prune(three)).startswith("Nothing to remove")
    prune(three, unknown=True)
    assert files(three) == {checksum for (checksum,) in rows(three, "SELECT checksum FROM input")}


def test_prune_spares_a_file_that_a_running_ingest_has_found_in_place(three):
    remove_galaxies(three, "galaxy 0")
    write = CutoutStore.write
    with ThreadPoolExecutor() as pool:
        pruning = []

        def write_then_dawdle(store, checksum, content):
            write(store, checksum, content)
            pruning.append(pool.submit(prune, three))
            wait_for(lambda: is_waiting(three))

        with mock.patch.object(CutoutStore, "write", write_then_dawdle):
            store_galaxies(three, [new_galaxy(0, "gr")], "test")
    assert pruning[0].result().counts["cutout file"] == 0
    assert len(three.images("galaxy 0").bands) == 2


def test_prune_waits_for_a_backup(three):
    before = files(three)
    with ThreadPoolExecutor() as pool, cutouts_kept(three.engine):
        remove_galaxies(three, "galaxy 0")
        pool.submit(prune, three)
        wait_for(lambda: is_waiting(three))
        assert files(three) == before
    assert len(before - files(three)) == 1


@pytest.mark.parametrize("empty", [list, tuple, set, iter, np.array])
def test_an_empty_list_is_no_galaxy(three, empty):
    set_main_band(three, "g")
    before = contents(three)
    for job, *what in ([remove_galaxies], [remove_band, "g"], [remove_labels, "me"], [remove_spectra, "me"]):
        assert str(job(three, *what, empty([]))).startswith("Nothing to remove")
        with pytest.raises(InvalidInputError, match="not both"):
            job(three, *what, empty([]), where="true")
    assert [set_main_band(three, band, empty([])) for band in ("r", None)] == [0, 0]
    assert contents(three) == before


@pytest.mark.parametrize("way", ["same home", "linked folder"])
def test_prune_leaves_the_files_of_a_folder_that_another_database_uses(three, new_database, tmp_path, way):
    backup(three, tmp_path / "saved")
    (tmp_path / "cutouts").symlink_to(three.cutouts.folder)
    with new_database() as url, connect(three.home if way == "same home" else tmp_path, url) as moved:
        restore(moved, tmp_path / "saved")
        before = files(three)
        for catalog, name in ((three, "galaxy 0"), (moved, "galaxy 1")):
            remove_galaxies(catalog, name)
            assert "may be needed by" in str(prune(catalog))
        assert files(three) == before
    assert prune(three, unknown=True).counts["cutout file"] == 1
    remove_galaxies(three, "galaxy 2")
    assert prune(three).counts["cutout file"] == 1


def test_a_private_database_holds_its_folders_files_until_it_is_deleted(three):
    (three.home / "database").mkdir()
    remove_galaxies(three, "galaxy 0")
    assert prune(three).counts["cutout file"] == 0
    shutil.rmtree(three.home / "database")
    remove_galaxies(three, "galaxy 1")
    assert prune(three).counts["cutout file"] == 1


def test_prune_leaves_a_backup_whole_that_was_restored_where_it_lies(three, new_database, tmp_path):
    backup(three, tmp_path / "saved")
    with new_database() as url, connect(tmp_path / "saved", url) as in_place:
        restore(in_place, tmp_path / "saved")
        files = set(in_place.cutouts.folder.glob("??/*.fits"))
        remove_galaxies(in_place, where="true")
        assert "morphcat-backup.json" in str(prune(in_place))
        assert files and files == set(in_place.cutouts.folder.glob("??/*.fits"))


@pytest.mark.parametrize("name", ["12", b"12", np.array("12"), np.array([b"12"])], ids=repr)
def test_one_name_is_never_read_as_its_letters_or_bytes(catalog, name):
    store_galaxies(catalog, [new_galaxy(seed, name=str(seed)) for seed in (1, 2, 12, 49, 50)], "test")
    measure(catalog, only="shapelets", galaxies=name)
    assert rows(catalog, "SELECT DISTINCT name FROM shapelets JOIN galaxy USING (input_id)") == [("12",)]
    assert remove_galaxies(catalog, name).what == "'12'"
