"""The Hubble kind in a catalog. How good its types are is tested with the model itself."""

import copy
from dataclasses import replace

import numpy as np
import pytest

import morphcat as api
from benchmarks.hubble.smooth import at_each_depth
from catalog.galaxies import GalaxyRecord
from ingest.simulated import simulate_galaxy
from ingest.simulated.storing import ingest_simulated
from ingest.store import NewGalaxy, store_galaxies
from jobs.api import NotEnoughDataError, classify, compare, export_run, fit_hubble, import_run, show_run
from jobs.build import analyse
from jobs.measuring.driver import measure
from morphology.errors import InvalidInputError
from morphology.hubble.model import shipped_model
from morphology.hubble.result import PROBABILITIES
from tests.support import morphcat, rows, value

TYPES = "SELECT name, hubble_t, hubble_t_err, prob_late FROM hubble_type JOIN galaxy USING (input_id)"
HELD_OUT = "held_out AND class_name <> 'dSph'"  # of those with a stage


def store(catalog, name, band):
    store_galaxies(catalog, [NewGalaxy(record=GalaxyRecord(name=name), bands=(band,))], "test")


@pytest.fixture(scope="module")
def sky(new_catalog):
    """80 simulated galaxies, typed by the shipped model. Tests may add runs."""
    with new_catalog() as catalog:
        ingest_simulated(catalog, 80)
        measure(catalog, only="appearance", workers=1)
        classify(catalog, "hubble")
        yield catalog


def test_build_types_one_galaxy_without_labels_redshift_or_zero_point(catalog):
    band = replace(simulate_galaxy(0, 1).bands[2], band="F814W", zeropoint_mag=None, extinction_mag=None)
    store(catalog, "lone", band)
    built = analyse(catalog, workers=1)
    expected = api.hubble_type(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma)
    ((t, words, late),) = rows(catalog, "SELECT hubble_t, hubble_type, prob_late FROM galaxy_summary")
    assert (t, words, late) == (
        pytest.approx(expected.t, abs=0.1),
        expected.name,
        pytest.approx(expected.prob_late, abs=0.03),
    )
    assert built.runs == {"Hubble types": "hubble"}


def test_a_star_has_a_flag_and_no_type_and_a_training_galaxy_is_not_held_out(catalog):
    band = simulate_galaxy(0, 1).bands[2]
    star = np.pad(500 * band.psf, 30) + np.random.default_rng(0).normal(0, 0.02, np.add(band.psf.shape, 60))
    store(catalog, "star", replace(band, image=star, sigma=None, x_pix=50.0, y_pix=50.0))
    store(catalog, f"PGC{int(shipped_model().parameters['trained_on'][0]):07d}", band)
    measure(catalog, only="appearance", workers=1)
    for _ in range(2):
        assert "1 flagged TYPE_STAR" in str(classify(catalog, "hubble"))
    query = "SELECT hubble_t, flag_names(hubble_flags) FROM galaxy_summary WHERE name = 'star'"
    assert rows(catalog, query) == [(None, ["TYPE_STAR"])]
    assert rows(catalog, "SELECT held_out FROM classes") == [(False,)]
    assert rows(catalog, "SELECT name FROM run WHERE kind = 'hubble'") == [("hubble",)]


def test_a_dwarf_spheroidal_has_a_class_and_no_stage(catalog):
    store(catalog, "dwarf", at_each_depth(1.0, 12.0, 0.7)[1])
    analyse(catalog, workers=1)
    query = f"SELECT hubble_type, hubble_t, hubble_t_err, prob_late, {' + '.join(PROBABILITIES)} FROM galaxy_summary"
    assert rows(catalog, query) == [("dSph", None, None, None, pytest.approx(1))]
    assert "dwarf spheroidal" in value(catalog, "SELECT why_null('dwarf', 'hubble_t')")
    assert rows(catalog, "SELECT class_name, probability > 0.5 FROM classes WHERE kind = 'hubble'") == [("dSph", True)]
    assert "already classified" in str(classify(catalog, "hubble"))
    assert list(show_run(catalog, "hubble").tables["Types"]["type"]) == ["dSph"]
    assert "dSph" in api.write_report(catalog).read_text()


def test_the_ultraviolet_flag_follows_the_redshift_and_the_wavelength(catalog):
    band = replace(simulate_galaxy(0, 1).bands[2], band="F115W")
    store(catalog, "distant", band)
    measure(catalog, only="appearance", workers=1)
    classify(catalog, "hubble")
    query = """
        SELECT 'TYPE_ULTRAVIOLET' = ANY (flag_names(hubble_flags)), num_nulls(hubble_t, prob_sd_im) FROM galaxy_summary
    """
    for redshift, is_blue in ((None, False), (2.3, True), (1.8, False), (1.9, True)):  # 1.15 microns is 0.4 at 1.875
        rows(catalog, "UPDATE galaxy SET redshift = %s", redshift)
        assert rows(catalog, query) == [(is_blue, 2 * is_blue)]
        alone = api.hubble_type(band.image, band.psf, pixel_scale=0.396, band="F115W", redshift=redshift)
        assert (api.HubbleFlag.TYPE_ULTRAVIOLET in api.HubbleFlag(alone.flags), np.isnan(alone.t)) == (is_blue, is_blue)
    said = "TYPE_ULTRAVIOLET: In band F115W the rest-frame wavelength is 0.39 microns"
    assert value(catalog, "SELECT why_null('distant', 'hubble_type')").startswith(said)
    assert alone.flag_notes == value(catalog, "SELECT hubble_flag_notes('distant')")
    assert api.fractions(catalog)["untyped"][0] == 1
    rows(catalog, "UPDATE bandpass SET wavelength_um = 2 WHERE band = 'F115W'")
    assert rows(catalog, query) == [(False, 0)]


def test_stored_types_are_the_models_answer_to_each_main_bands_features(sky):
    query = """
        SELECT features, a.flags, hubble_t, prob_barred FROM galaxy_summary JOIN galaxy USING (galaxy_id)
        JOIN current_appearance AS a USING (galaxy_id) WHERE a.band = main_band AND hubble_t IS NOT NULL
    """
    features, flags, t, barred = zip(*rows(sky, query), strict=True)
    expected = shipped_model().predict(features, flags)
    assert len(t) > 70
    assert (t, barred) == (pytest.approx(expected.t, abs=1e-3), pytest.approx(expected.prob_barred, abs=1e-3))
    assert value(sky, f"SELECT count(*) FROM classes WHERE run_name = 'hubble' AND {HELD_OUT}") == len(t)


def test_a_fit_learns_the_users_own_scale_and_travels(sky, tmp_path):
    halved = "SELECT galaxy_id, 'halved', hubble_t / 2 + 1 FROM galaxy_summary WHERE hubble_t IS NOT NULL"
    rows(sky, f"INSERT INTO visual_label (galaxy_id, source, t_type) {halved}")
    assert "Out-of-fold scores" in morphcat(sky, "fit", "hubble", "--labels", "halved").stdout
    theirs, ours = (
        {name: t for name, t, *_ in rows(sky, f"{TYPES} WHERE run_id = run_named(%s) AND hubble_t IS NOT NULL", run)}
        for run in ("hubble-fit", "hubble")
    )
    assert theirs == pytest.approx({name: t / 2 + 1 for name, t in ours.items()}, abs=0.05)
    assert value(sky, f"SELECT count(*) FROM classes WHERE run_name = 'hubble-fit' AND {HELD_OUT}") == 0
    (stages,) = compare(sky, "hubble", "hubble-fit")["Hubble stages, B - A"]
    assert stages["shift"] == pytest.approx(np.mean([theirs[name] - ours[name] for name in ours]), abs=1e-5)

    export_run(sky, "hubble-fit", tmp_path / "model.json")
    import_run(sky, tmp_path / "model.json", name="copy")
    morphcat(sky, "classify", "copy")  # with as many threads as the fit had, which decide the last bit
    assert compare(sky, "hubble-fit", "copy")["Hubble stages, B - A"]["largest"][0] == 0
    named = value(sky, "SELECT count(hubble_type) FROM galaxy_summary")
    assert sum(show_run(sky, "copy").tables["Types"]["galaxies"]) == named


def test_too_few_stages_and_a_damaged_file_are_refused(sky):
    with pytest.raises(NotEnoughDataError, match=r"at least 63 galaxies.*classify hubble"):
        fit_hubble(sky, where="galaxy_id < 30")
    document = copy.deepcopy(export_run(sky, "hubble"))
    del document["tables"]["hubble_parameter"][0]
    del document["checksum"]  # as in a file of an earlier release
    with pytest.raises(InvalidInputError, match="must be finite, and of the shape"):
        import_run(sky, document)
