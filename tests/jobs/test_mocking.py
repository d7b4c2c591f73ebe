import os
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import morphcat
from benchmarks.galaxies import sersic_galaxy
from catalog.messages import about_mocks, log
from catalog.mocks import mock_names
from ingest.files.folders import fits_files_in
from ingest.mocks.design import Design, checked_options
from ingest.mocks.making import Maker
from ingest.store import store_galaxies
from jobs.mock_workers import made_by_workers
from jobs.reporting.mocks import write_mock_page
from morphology.preparation.settings import PreparationSettings
from tests.galaxies import blob, new_galaxy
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


def test_an_outshone_mock_is_lost_on_the_page(moved, tmp_path):
    mocks = moved[-1]
    rows(mocks, "UPDATE mock_truth SET outshone = mock_number < 9")
    write_mock_page(mocks, "far", (), tmp_path / "page.html")
    kept = value(
        mocks, "SELECT count(sersic_mag) FROM mock_truth JOIN galaxy_summary USING (galaxy_id) WHERE NOT outshone"
    )
    rows(mocks, "UPDATE mock_truth SET outshone = false")
    page = sections(tmp_path / "page.html")
    totals = {row[0]: row[1] for row in table_rows(panels(page["The mocks"])["In all"])}
    lost = {row[0]: row[1] for row in table_rows(panels(page["Completeness"])["Why values are lost"])}
    assert int(totals["Sérsic magnitude"]) == kept <= 9
    assert (lost["outshone"], lost["sersic_mag"]) == ("50.0", f"{100 * kept / 18:.1f}")


def test_advice_about_mocks_names_them(capsys):
    with pytest.raises(morphcat.MorphcatError, match="`morphcat --mock far status`"), about_mocks("far"):
        log.warning("`morphcat measure --retry`, `morphcat mock`")
        raise morphcat.MorphcatError("See `morphcat status`.")
    log.warning("`morphcat measure`")
    assert capsys.readouterr().err == "`morphcat --mock far measure --retry`, `morphcat mock`\n`morphcat measure`\n"


def test_a_set_cannot_hold_another(moved):
    with pytest.raises(morphcat.InvalidInputError, match="without --mock"):
        morphcat.mock(moved[-1], "inner")
    assert not mock_names(moved[-1].home)


def test_a_set_stopped_before_it_has_a_database_keeps_its_options(moved, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    real, designs = moved[0], []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("jobs.mocking.connect", stop)
        morphcat.mock(real, "stop", to_redshift=0.07, count=2)
    monkeypatch.setattr("jobs.mocking.store_mocks", lambda _, maker, __: stop(designs.append(maker.design)))
    with pytest.raises(KeyboardInterrupt):
        morphcat.mock(real, "stop")
    assert [(each.to_redshift, each.count) for each in designs] == [((0.07, 0.07), 2)]
    (real.home / "mocks" / "stop" / "first_options.json").unlink()
    with pytest.raises(morphcat.InvalidInputError, match="lost their options"):
        morphcat.mock(real, "stop")
    morphcat.remove_mocks(real, "stop")


def test_a_missing_zero_point_is_named_before_missing_ranges(catalog):
    for zeropoint, words in ((None, "zero point"), (25.0, "--mag 16:21")):
        store_galaxies(catalog, [replace(new_galaxy(0), bands=(blob(0, zeropoint_mag=zeropoint),))], "test")
        with pytest.raises(morphcat.InvalidInputError, match=words):
            morphcat.mock(catalog)


def test_classify_says_which_types_are_voided_and_which_lack_only_a_stage(catalog):
    smooth = sersic_galaxy(np.random.default_rng(0), 97, n=1, re_arcsec=2.3, mag=19, q=0.8)
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(smooth.band,))], "test")
    morphcat.measure(catalog, only="appearance")
    assert "no Hubble stage, are shown for 1 galaxy" in str(morphcat.classify(catalog, "hubble"))
    assert rows(catalog, "SELECT count(prob_sd_im), count(hubble_type) FROM galaxy_summary") == [(1, 0)]
    rows(catalog, "UPDATE galaxy SET redshift = 0.8")
    (remark,) = morphcat.classify(catalog, "hubble").remarks
    assert "1 galaxy seen in the rest-frame ultraviolet" in remark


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


def test_workers_make_the_mocks_that_one_process_does(moved, monkeypatch):
    monkeypatch.setattr("jobs.mock_workers.MOCKS_FOR_A_WORKER", 10)
    design, numbers = Design(**checked_options({"mag": "16:18", "re": "1:3", "count": 45})), list(range(45))
    maker = Maker(moved[0], design, PreparationSettings())
    alone = dict(maker.each(numbers))
    monkeypatch.setattr(maker, "make", None)
    shared = dict(made_by_workers(moved[0], 2, maker, numbers))
    assert sorted(shared) == numbers
    for number, (galaxy, truth) in shared.items():
        assert truth == alone[number][1] and np.array_equal(galaxy.bands[0].image, alone[number][0].bands[0].image)
