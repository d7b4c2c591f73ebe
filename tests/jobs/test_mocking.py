import os
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import morphcat
from benchmarks.galaxies import sersic_galaxy
from catalog.mocks import mock_names
from ingest.files.folders import fits_files_in
from ingest.store import store_galaxies
from tests.galaxies import new_galaxy
from tests.ingest.files.samples import command
from tests.jobs.reporting.pages import panels, sections, table_rows
from tests.support import contents, rows, value

COSMOS = FlatLambdaCDM(H0=70, Om0=0.3)
RUNS = "SELECT kind, settings - 'measurement', algorithm_version FROM run WHERE is_current ORDER BY 1"


def spheroid(seed):
    drawn = sersic_galaxy(np.random.default_rng(seed), 97, n=3, re_arcsec=3, mag=15.5, q=0.5 + seed / 20)
    return replace(new_galaxy(seed), bands=(drawn.band,))


@pytest.fixture(scope="module")
def moved(new_catalog):
    """A catalog with a setting of its own, what it held, and its galaxies moved from 0.04 to 0.06."""
    with new_catalog() as real:
        store_galaxies(real, map(spheroid, range(6)), "test")
        morphcat.measure(real, settings={"preparation.detection_sigma": 5})
        morphcat.classify(real, "hubble")
        before = contents(real)
        made = morphcat.mock(real, "far", to_redshift=0.06, count=18)
        assert not morphcat.Catalog(made.home).stop()
        with morphcat.connect(made.home) as mocks:
            yield real, before, made, mocks
            mocks.stop()


def test_the_real_catalog_is_untouched_and_its_settings_and_model_are_used(moved):
    real, before, made, mocks = moved
    assert contents(real) == before
    assert rows(mocks, RUNS) == rows(real, RUNS)
    assert (made.made, made.refused, made.warnings) == (18, 0, ())
    assert value(mocks, "SELECT count(hubble_t) FROM galaxy_summary WHERE simulated") > 9
    assert not list(fits_files_in(real.home, avoiding=real.cutouts.folder))


def test_the_truth_of_a_moved_galaxy_follows_from_its_distance_and_is_recovered(moved):
    table = moved[-1].query(
        "SELECT *, (original ->> 'sersic_mag')::real AS mag, (original ->> 'sersic_re_arcsec')::real AS re "
        "FROM mock_truth JOIN galaxy_summary USING (galaxy_id)"
    )
    fainter = (COSMOS.distmod(0.06) - COSMOS.distmod(0.04)).value - 2.5 * np.log10(1.06 / 1.04)
    smaller = (COSMOS.angular_diameter_distance(0.04) / COSMOS.angular_diameter_distance(0.06)).value
    assert np.allclose(table["true_mag"] - table["mag"], fainter, atol=1e-3)
    assert np.allclose(table["true_re_arcsec"] / table["re"], smaller, rtol=1e-3)
    assert abs(np.ma.median(table["sersic_mag"] - table["true_mag"])) < 0.02
    assert np.ma.median(table["sersic_re_arcsec"] / table["true_re_arcsec"]) == pytest.approx(1, abs=0.02)


def test_the_page_has_the_figures_that_sql_gives(moved):
    *_, made, mocks = moved
    page = sections(made.report)
    assert list(page) == ["The mocks", "Completeness", "Bias", "Pulls"] and "Sérsic Rₑ" in panels(page["Pulls"])
    (shown,) = (row for row in table_rows(panels(page["The mocks"])["In all"]) if row[0] == "Sérsic n [%]")
    query = (
        "SELECT count(sersic_n + true_n), percentile_cont(0.5) WITHIN GROUP (ORDER BY 100 * sersic_n / true_n - 100)"
    )
    ((count, bias),) = rows(mocks, f"{query} FROM mock_truth JOIN galaxy_summary USING (galaxy_id)")
    assert (int(shown[1]), float(shown[2].replace("−", "-"))) == (count, pytest.approx(bias, abs=1e-3))


def test_any_command_can_be_turned_to_the_mocks(moved):
    home, query = os.environ["MORPHCAT_HOME"], ["sql", "--format", "csv", "SELECT count(*) FROM galaxy_summary"]
    assert command(moved[0], "--mock", "far", *query).split()[-1] == "18"
    assert command(moved[0], *query).split()[-1] == "6" and os.environ["MORPHCAT_HOME"] == home


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("far", {"to_redshift": 0.07}, "another name, or add --replace"),
        ("far", {"seed": 3}, "made with seed 0"),
        ("far", {"count": 3}, "can only grow"),
        ("far", {"to_redshift": 0.01, "replace": True}, "none can be moved"),
        ("other", {"to_redshift": 0.06, "band": "K"}, "no calibrated band K"),
        ("../far", {}, "named with"),
    ],
)
def test_a_refusal_leaves_the_mocks_as_they_were(moved, name, options, words):
    real, *_, mocks = moved
    with pytest.raises(morphcat.InvalidInputError, match=words):
        morphcat.mock(real, name, **options)
    assert mock_names(real.home) == ["far"] and value(mocks, "SELECT count(*) FROM mock_truth") == 18


def test_removal_asks_first_and_takes_only_the_mocks(catalog):
    (cutouts := catalog.home / "mocks" / "old" / "cutouts" / "ab").mkdir(parents=True)
    (catalog.home / "mocks" / "old" / "database").mkdir()
    (cutouts / "ab12.fits").touch()
    assert not morphcat.remove_mocks(catalog, "old", confirm=lambda plan: False).done and cutouts.exists()
    assert "1 cutout" in command(catalog, "remove", "mocks", "old", "--yes")
    assert not any((catalog.home / "mocks").iterdir()) and catalog.cutouts.folder.exists()
    with pytest.raises(morphcat.InvalidInputError, match="no mocks named 'old'"):
        morphcat.remove_mocks(catalog, "old")
