"""Kinds that are added as one module and one registration, and kinds that read or complete others."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from catalog.runs import promote_run
from ingest.store import store_galaxies
from jobs.measuring.driver import measure
from jobs.status import status
from morphology.kinds import MEASUREMENT_KINDS
from tests.galaxies import blob, new_galaxy
from tests.support import morphcat, rows, value

MIGRATE = """
import catalog
from catalog.rebuilding import definitions_rebuilt
from catalog.schema import metadata

with catalog.connect() as opened, opened.engine.begin() as connection, definitions_rebuilt(connection):
    metadata.create_all(connection)
"""
STANDARDISED = "SELECT c1_std, sigma_psi_std FROM {} ORDER BY 1"


def test_new_kinds_of_each_grain_get_tables_views_settings_and_commands(catalog, monkeypatch, tmp_path):
    red = blob(0, "r")
    twins = replace(red, band="g", image=red.image / 2), red
    store_galaxies(catalog, [replace(new_galaxy(0, name="two"), bands=twins), new_galaxy(1, "r")], "test")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("new_kinds")), prepend=os.pathsep)
    subprocess.run([sys.executable, "-P", "-c", MIGRATE], env=catalog.environment(), check=True)

    assert "rings: 2 measured" in morphcat(catalog, "measure").stdout
    radii = "SELECT array_agg(sma_arcsec ORDER BY ring) FROM current_rings WHERE name = 'two' AND band = 'g'"
    assert value(catalog, radii) == pytest.approx([step * red.pixel_scale_arcsec for step in (1, 3, 5)])
    assert rows(catalog, "SELECT name, blue_band, red_band, ratio FROM current_ratios") == [
        ("two", "g", "r", pytest.approx(0.5, rel=0.01))
    ]
    assert value(catalog, "SELECT count(reach_arcsec) FROM galaxy_summary") == 2
    assert catalog.query("SELECT sma_arcsec FROM current_rings")["sma_arcsec"].unit == "arcsec"
    assert "measured" not in morphcat(catalog, "measure").stdout  # though one galaxy has no pair of bands
    assert "does what is left" not in morphcat(catalog, "status").stdout

    morphcat(catalog, "measure", "--set", "rings.count=4")
    made = "SELECT array_agg(name ORDER BY name) FROM run WHERE settings ->> 'rings.count' = '4'"
    assert value(catalog, made) == ["ratios-2", "reach-2", "rings-2"]
    shifts = "SELECT pairs, shift FROM compare_measurements(%s, %s, %s) LIMIT 1"
    assert rows(catalog, shifts, "rings", "rings-2", "g") == [(3, 0)]
    assert rows(catalog, shifts, "reach", "reach-2", "g") == [(2, pytest.approx(2 * red.pixel_scale_arcsec))]
    for run, counts in {"rings": "g 1 1 1 r 2 2 2", "ratios": "g r 1 1 1", "reach": "2 2 2"}.items():
        assert morphcat(catalog, "runs", "show", run).stdout.rpartition("--\n")[2].split() == counts.split()
    morphcat(catalog, "runs", "compare", "ratios", "ratios-2")
    morphcat(catalog, "report", "rings", "rings-2", "-o", tmp_path / "report.html")
    morphcat(catalog, "show", "two", "-o", tmp_path / "two.png")


def test_morphometry_does_not_import_the_networks():
    check = "import sys, morphology.morphometry.bands; print([name for name in sys.modules if 'hubble' in name])"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "[]\n"


def test_retraining_renews_the_standardised_indices_and_not_morphometry(catalog, monkeypatch):
    store_galaxies(catalog, [new_galaxy(0), new_galaxy(1)], "test")
    measure(catalog, only="morphometry")
    measured = rows(catalog, STANDARDISED.format("galaxy_summary"))
    assert None not in measured[0] + measured[1]
    for table in ("morphometry", "standard_indices"):  # as an earlier network would have left them
        rows(catalog, f"UPDATE {table} SET c1_std = 9, sigma_psi_std = NULL")
    kind = MEASUREMENT_KINDS["standard_indices"]
    monkeypatch.setitem(MEASUREMENT_KINDS, "standard_indices", replace(kind, own_version=kind.own_version + 1))

    (outdated,) = (advice for advice in status(catalog).advice if "out of date" in advice)
    assert outdated.startswith("Run standard_indices ")
    done = {filling.run.name: filling.measured for filling in measure(catalog, only="morphometry")}
    assert done == {"morphometry": 0, "standard_indices-2": 2}
    for view in ("galaxy_summary", "current_morphometry", "morphometry"):
        assert rows(catalog, STANDARDISED.format(view)) == measured
    with catalog.engine.begin() as connection:
        promote_run(connection, "standard_indices")
    assert rows(catalog, STANDARDISED.format("galaxy_summary")) == [(9, None)] * 2


def test_the_standardised_indices_follow_the_morphometry_that_is_shown(catalog):
    store_galaxies(catalog, [new_galaxy(0), new_galaxy(1)], "test")
    measure(catalog, only="morphometry")
    first = rows(catalog, STANDARDISED.format("galaxy_summary"))
    measure(catalog, only="morphometry", settings={"preparation.subtract_sky": False})
    for run in ("morphometry-2", "morphometry"):
        with catalog.engine.begin() as connection:
            promote_run(connection, run)
        shown = rows(catalog, STANDARDISED.format("galaxy_summary"))
        assert shown == rows(catalog, STANDARDISED.format("current_standard_indices"))
        assert (shown == first) == (run == "morphometry")


def test_the_first_standardised_indices_are_not_said_to_succeed_themselves(catalog, caplog):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    measure(catalog, only="morphometry")
    rows(catalog, "DELETE FROM run WHERE kind = 'standard_indices'; UPDATE run SET algorithm_version = '0.0'")
    caplog.clear()
    measure(catalog, only="morphometry")
    assert "Run morphometry is kept" in caplog.text and "Run standard_indices is kept" not in caplog.text
