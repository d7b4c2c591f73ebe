import subprocess
from dataclasses import replace

import pytest

from catalog.locks import held
from catalog.runs import delete_run, promote_run
from ingest.store import store_galaxies
from jobs.measuring.driver import measure
from jobs.status import status
from morphology.errors import InvalidInputError, MorphcatError
from morphology.kinds import MEASUREMENT_KINDS
from tests.galaxies import blob, new_galaxy
from tests.support import MORPHCAT, measurements, morphcat, rows, value

CHECKSUM = "SELECT checksum FROM galaxy JOIN input USING (input_id) WHERE name = %s"


def done(fillings):
    return {filling.run.name: (filling.measured, filling.failed) for filling in fillings}


def progress(catalog, run):
    (row,) = (row for row in status(catalog).tables["Measurement runs"] if row["run"] == run)
    return row["done"], row["pending"], row["out of date"], row["failed"]


def test_a_second_measure_does_only_what_is_new_or_changed(catalog):
    store_galaxies(catalog, [new_galaxy(0), new_galaxy(1)], "test")
    assert done(measure(catalog)) == dict.fromkeys(MEASUREMENT_KINDS, (2, 0))
    assert done(measure(catalog)) == dict.fromkeys(MEASUREMENT_KINDS, (0, 0))
    before = measurements(catalog)

    store_galaxies(catalog, [replace(new_galaxy(1), bands=(blob(6),)), new_galaxy(2)], "test")
    assert progress(catalog, "morphometry") == (1, 1, 1, 0)
    assert measurements(catalog) == {"galaxy 0": before["galaxy 0"]}
    assert done(measure(catalog, only="morphometry")) == {"morphometry": (2, 0), "standard_indices": (2, 0)}
    assert progress(catalog, "morphometry") == (3, 0, 0, 0)
    assert measurements(catalog)["galaxy 1"][0]["rp_arcsec"] > before["galaxy 1"][0]["rp_arcsec"]
    assert value(catalog, "SELECT count(*) FROM morphometry") == 4


def test_an_experiment_reaches_the_views_only_when_promoted(catalog):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    shown = "SELECT n_max, cardinality(coefficients) FROM current_shapelets"
    measure(catalog, only="shapelets")
    assert done(measure(catalog, only="shapelets", settings={"shapelets.n_max": "12"})) == {"shapelets-2": (1, 0)}
    assert rows(catalog, shown) == [(15, 136)]
    again = measure(catalog, only="shapelets", settings={"shapelets.n_max": 12}, promote=True)
    assert done(again) == done(measure(catalog, only="shapelets")) == {"shapelets-2": (0, 0)}
    assert rows(catalog, shown) == [(12, 91)]
    with catalog.engine.begin() as connection:
        promote_run(connection, "shapelets")
        delete_run(connection, "shapelets-2")
    assert rows(catalog, shown) == [(15, 136)]
    assert value(catalog, "SELECT count(*) FROM shapelets") == 1


def test_a_new_algorithm_takes_over_with_the_users_settings_once_it_is_whole(catalog, monkeypatch):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    measure(catalog, only="shapelets", settings={"shapelets.n_max": 4, "preparation.detection_sigma": 5})
    rows(catalog, "UPDATE run SET algorithm_version = '0.0'")
    assert "Run shapelets is out of date" in status(catalog).advice[0]
    runs = "SELECT name, is_current, settings -> 'shapelets.n_max' FROM run WHERE kind = 'shapelets' ORDER BY run_id"

    with monkeypatch.context() as stopped, pytest.raises(ZeroDivisionError):
        stopped.setattr("jobs.measuring.driver.write_down", lambda *_: 1 / 0)
        measure(catalog, only="shapelets")
    assert rows(catalog, runs) == [("shapelets", True, 4), ("shapelets-2", False, 4)]
    measure(catalog)
    assert rows(catalog, runs) == [("shapelets", False, 4), ("shapelets-2", True, 4)]
    assert value(catalog, "SELECT count(DISTINCT run_id) FROM shapelets") == 2
    assert rows(catalog, "SELECT DISTINCT settings -> 'preparation.detection_sigma' FROM run") == [(5,)]

    with catalog.engine.begin() as connection:
        promote_run(connection, "shapelets")
    measure(catalog)
    assert rows(catalog, runs) == [("shapelets", True, 4), ("shapelets-2", False, 4)]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"settings": {"shapelets.order": 3}}, "The settings are .*shapelets.n_max"),
        ({"settings": {"shapelets.n_max": "many"}}, "whole number"),
        ({"settings": {"shapelets.route": "scenic"}}, "scenic"),
        ({"settings": {"shapelets.n_max": 3}, "only": "morphometry"}, "not a setting of morphometry"),
        ({"only": "spectra"}, "morphometry or .*shapelets"),
    ],
)
def test_a_bad_request_leaves_no_run(catalog, options, reason):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    with pytest.raises(InvalidInputError, match=reason):
        measure(catalog, **options)
    assert not rows(catalog, "SELECT * FROM run")


def test_named_galaxies_are_measured_beside_a_job_that_holds_the_run(catalog):
    store_galaxies(catalog, [new_galaxy(0), new_galaxy(1)], "test")
    with held(catalog.engine, "run 1"):
        measure(catalog, only="shapelets", galaxies=["galaxy 1"])
    assert rows(catalog, "SELECT name FROM current_shapelets") == [("galaxy 1",)]


def test_two_measures_at_once_give_the_rows_of_one(stocked, undisturbed):
    command = [*MORPHCAT, "measure", "--workers", "2"]
    racers = [subprocess.Popen(command, env=stocked.environment()) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert measurements(stocked) == undisturbed
    assert value(stocked, "SELECT count(*) FROM run") == len(MEASUREMENT_KINDS)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_galaxy_that_crashes_hangs_or_raises_fails_alone(stocked, undisturbed, faults, workers):
    victims = {"galaxy 3": "crash", "galaxy 4": "hang", "galaxy 5": "raise"}
    for name, fault in victims.items():
        (faults / fault).write_text(value(stocked, CHECKSUM, name))
    morphcat(stocked, "measure", "--workers", workers, "--timeout", 8)
    failures = "SELECT DISTINCT name, cause, attempts FROM failure JOIN galaxy USING (input_id) ORDER BY 1"
    assert rows(stocked, failures) == [("galaxy 3", "crash", 1), ("galaxy 4", "timeout", 1), ("galaxy 5", "error", 1)]
    assert measurements(stocked) == {name: found for name, found in undisturbed.items() if name not in victims}
    assert done(measure(stocked))["morphometry"] == (0, 0)

    for fault in ("crash", "hang"):
        (faults / fault).unlink()
    assert done(measure(stocked, retry=True))["morphometry"] == (2, 1)
    assert rows(stocked, failures) == [("galaxy 5", "error", 2)]


def test_a_damaged_cutout_is_named_and_a_new_ingest_mends_it(stocked, undisturbed):
    missing, altered = (stocked.cutouts.path(value(stocked, CHECKSUM, name)) for name in ("galaxy 1", "galaxy 2"))
    missing.unlink()
    altered.write_bytes(altered.read_bytes()[:-1] + b"x")
    said = morphcat(stocked, "measure").stderr
    assert f"'galaxy 1' failed: The cutout {missing} is missing" in said
    assert f"'galaxy 2' failed: The cutout {altered} has been altered" in said
    assert "galaxy 2" in morphcat(stocked, "status").stdout
    store_galaxies(stocked, [new_galaxy(1, "gr"), new_galaxy(2, "gr")], "test")
    measure(stocked)
    assert measurements(stocked) == undisturbed
    assert not rows(stocked, "SELECT * FROM failure")


def test_measuring_nothing_at_all_is_an_error(catalog):
    with pytest.raises(MorphcatError, match="no images to measure"):
        measure(catalog)
    store_galaxies(catalog, [new_galaxy(0)], "test")
    catalog.cutouts.path(value(catalog, CHECKSUM, "galaxy 0")).unlink()
    with pytest.raises(MorphcatError, match="No galaxy could be measured"):
        measure(catalog)


def test_status_counts_what_the_tables_hold_through_every_kind_of_change(catalog):
    def check():
        shown = {row["kind"]: row["done"] for row in status(catalog).tables["Measurement runs"]}
        counted = "SELECT count(DISTINCT galaxy_id) FROM current_{}"
        assert shown == {kind: value(catalog, counted.format(kind)) for kind in shown}
        return shown["shapelets"]

    store_galaxies(catalog, [new_galaxy(seed, "gr") for seed in range(4)], "test")
    measure(catalog)
    assert check() == 4
    store_galaxies(catalog, [replace(new_galaxy(9, "gr"), record=new_galaxy(0).record)], "test")
    assert check() == 3
    rows(catalog, "DELETE FROM galaxy WHERE name = 'galaxy 1'")
    assert check() == 2
    for band in "gr":
        rows(catalog, "DELETE FROM shapelets WHERE band = %s AND input_id = 3", band)
        check()
    assert (check(), measure(catalog, only="shapelets")[0].measured, check()) == (1, 2, 3)
    rows(catalog, "TRUNCATE shapelets")
    assert (check(), measure(catalog, only="shapelets")[0].measured, check()) == (0, 3, 3)
