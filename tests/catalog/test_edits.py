"""An edit in SQL takes effect or is refused, and a result goes stale only when what it reads has changed."""

from pathlib import Path
from unittest import mock

import psycopg
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.large_catalog import fill
from catalog import versions
from catalog.bulk import driver
from catalog.runs import create_run
from ingest.files.spectra import ingest_spectra
from ingest.store import store_galaxies
from jobs.api import classify, fit_gmm, fit_lda, restore
from jobs.correcting import set_main_band
from jobs.measuring.driver import measure
from morphology.bands import wavelength_um
from morphology.errors import InvalidInputError
from morphology.preparation.flags import MorphFlag
from tests.galaxies import blob, new_galaxy, new_spiral
from tests.support import rows, value

RELEASE = Path(__file__).resolve().parents[1] / "releases" / "0001"


@pytest.fixture(scope="module")
def fitted(new_catalog):
    with new_catalog() as catalog:
        fill(catalog, 80)
        store_galaxies(catalog, [new_galaxy(0, simulated=True)], "test")
        fit_gmm(catalog)
        fit_lda(catalog, splits=1, features=["c1", "a3"])
        fit_lda(catalog, splits=1, features=["c1", "d4000", "u_r"], name="spectral")
        yield catalog


@pytest.fixture
def connection(fitted):
    """Its edits are undone."""
    with fitted.engine.connect() as connection:
        yield connection
        connection.rollback()


@pytest.fixture
def ask(connection):
    def run(statement):
        cursor = driver(connection).execute(statement)
        return cursor.fetchall() if cursor.description else None

    return run


def classes(ask):
    return dict(ask("SELECT run_name, count(*) FROM classes GROUP BY 1"))


def test_a_new_redshift_outdates_only_what_reads_it(ask):
    kept = "SELECT name, c1, sersic_n, lda_class, lda_probability FROM galaxy_summary ORDER BY name"
    before, held_out = ask(kept), ask("SELECT name, held_out FROM classes WHERE run_name = 'lda' ORDER BY 1")
    all_classes = classes(ask)
    ask("UPDATE galaxy SET redshift = redshift + 0.001")
    assert ask("SELECT bool_and(g.redshift = i.redshift) FROM galaxy g JOIN input i USING (input_id)") == [(True,)]
    assert ask(kept) == before
    assert ask("SELECT name, held_out FROM classes WHERE run_name = 'lda' ORDER BY 1") == held_out
    assert classes(ask) == {name: all_classes[name] for name in ("lda", "spectral")}
    assert ask("SELECT count(DISTINCT name) FROM current_morphometry") == [(80,)]
    assert ask("SELECT count(*) FROM current_shapelets") == [(0,)]


def test_redshifts_leave_real_measurements_and_types_shown(catalog):
    store_galaxies(catalog, [new_spiral(seed, "ri", redshift=None) for seed in (0, 1)], "test")
    measure(catalog, workers=1)
    classify(catalog, "hubble")
    shown = "SELECT rp_arcsec, sersic_n, bar_strength, hubble_t FROM galaxy_summary ORDER BY name"
    bands = "SELECT main_band, hubble_band FROM galaxy LEFT JOIN hubble_type USING (input_id) ORDER BY name"
    before = rows(catalog, shown)
    assert all(None not in row for row in before)
    for redshifts in ([0.02, 0.05], [0.03, 0.3]):
        ingest_spectra(catalog, Table({"name": ["galaxy 0", "galaxy 1"], "z": redshifts}), "survey")
        near, far = rows(catalog, shown)
        assert near == before[0] and far[-1] == before[1][-1] and None not in far
    assert rows(catalog, bands) == [("r", "r"), ("i", "r")]
    classify(catalog, "hubble")
    assert rows(catalog, bands) == [("r", "r"), ("i", "i")]
    set_main_band(catalog, "r")
    assert rows(catalog, bands) == [("r", "r"), ("r", None)]


def test_the_former_redshift_brings_its_results_back(ask):
    before = classes(ask)
    ask("UPDATE galaxy SET redshift = redshift * 2; UPDATE galaxy SET redshift = redshift / 2")
    assert classes(ask) == before


@pytest.mark.parametrize(
    ("edit", "outdated"),
    [
        ("UPDATE spectrum SET d4000 = d4000 + 0.1", {"spectral"}),
        ("TRUNCATE photometry", {"spectral"}),
        ("UPDATE spectrum SET log_mass = 9", set()),
        ("UPDATE visual_label SET label = 'spiral'", set()),
        ("UPDATE morphometry SET c1 = c1 + 0.1", {"lda", "spectral"}),
        ("UPDATE shapelets SET snr = snr", set()),
        ("DELETE FROM assignment USING run WHERE (run.run_id, name) = (assignment.run_id, 'gmm')", {"gmm"}),
    ],
)
def test_a_class_goes_with_a_value_that_it_read(ask, edit, outdated):
    before = classes(ask)
    ask(edit)
    assert classes(ask) == {name: count for name, count in before.items() if name not in outdated}
    assert ask("SELECT count(*) FROM mixture_score") == [(classes(ask).get("gmm", 0),)]


def test_classify_gives_again_what_an_edit_took(fitted):
    before = rows(fitted, "SELECT name, class_name, held_out FROM classes WHERE run_name = 'gmm' ORDER BY 1")
    rows(fitted, "DELETE FROM assignment WHERE input_id < 9 AND run_id = (SELECT run_id FROM run WHERE name = 'gmm')")
    classify(fitted, "gmm")
    assert rows(fitted, "SELECT name, class_name, held_out FROM classes WHERE run_name = 'gmm' ORDER BY 1") == before


@pytest.mark.parametrize("verb", ["TRUNCATE", "DELETE FROM"])
@pytest.mark.parametrize(("table", "column"), [("visual_label", "label"), ("spectrum", "d4000"), ("photometry", "u_r")])
def test_emptying_a_table_empties_the_summary(ask, verb, table, column):
    ask(f"{verb} {table}")
    assert ask(f"SELECT count({column}) FROM galaxy_summary") == [(0,)]


def test_a_row_moved_to_another_galaxy_leaves_the_first(ask):
    ask("UPDATE visual_label SET galaxy_id = 81 WHERE galaxy_id = 1")
    assert ask("SELECT galaxy_id FROM galaxy_summary WHERE label IS NULL") == [(1,)]


def test_a_redshift_from_a_spectrum_follows_it_until_the_user_sets_another(ask):
    redshift = "SELECT i.redshift FROM galaxy g JOIN input i USING (input_id) WHERE g.galaxy_id = 1"
    for edit, expected in (
        ("UPDATE galaxy SET redshift = NULL", None),
        ("UPDATE spectrum SET redshift = 0.5", 0.5),
        ("UPDATE spectrum SET redshift_warning = 4", None),
        ("UPDATE spectrum SET redshift_warning = 0", 0.5),
        ("TRUNCATE spectrum", None),
        ("INSERT INTO spectrum (galaxy_id, source, rank, redshift) VALUES (1, 'me', 1, 0.25)", 0.25),
        ("UPDATE galaxy SET redshift = 0.75; DELETE FROM spectrum", 0.75),
    ):
        ask(edit)
        assert ask(redshift) == [(expected,)], edit


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE input SET redshift = 1",
        "DELETE FROM input",
        "TRUNCATE input CASCADE",
        "UPDATE cutout SET zeropoint_mag = 20",
        "DELETE FROM cutout",
        "TRUNCATE cutout",
        "UPDATE galaxy SET input_id = -input_id",
        "UPDATE galaxy SET redshift = 'NaN'",
        "UPDATE galaxy SET main_band = 'K'",
        "UPDATE best_label SET label = 'x'",
        "DELETE FROM best_spectrum",
        "TRUNCATE colour",
        "UPDATE morphometry SET band = band || '2'",
        "UPDATE run SET settings = '{}'",
        "UPDATE lda_feature SET weight = 0",
        "UPDATE mixture_class SET weight = 0",
        "DELETE FROM mixture_class WHERE position = 1",
        "TRUNCATE mixture_class",
        "INSERT INTO mixture_class SELECT run_id, class_name || 'b', 9, weight, mean, covariance FROM mixture_class",
        "INSERT INTO lda_feature SELECT run_id, position + 9, feature, band, weight, 0, 0, 0 FROM lda_feature",
        "DELETE FROM run_score WHERE topic = 'conditions'",
        "UPDATE run_score SET value = 'NaN'",
        "UPDATE colour_class SET weight = 0",
        "UPDATE galaxy SET ra = ra + 0.001",
        "UPDATE galaxy SET ra = NULL, dec = NULL",
        "INSERT INTO galaxy (name, ra) VALUES ('new', 1)",
        "INSERT INTO galaxy (name) VALUES ('new'); UPDATE galaxy SET dec = 1 WHERE name = 'new'",
        "UPDATE model SET measurement = NULL",
        "INSERT INTO galaxy (name, redshift) VALUES ('new', 'Infinity')",
        "DELETE FROM mixture_score",
        "DELETE FROM training_row",
        "TRUNCATE training_row",
        "DELETE FROM run_dependency",
        "DELETE FROM model",
    ],
)
def test_an_edit_that_could_not_take_effect_is_refused(ask, edit):
    with pytest.raises((psycopg.errors.InsufficientPrivilege, psycopg.errors.CheckViolation)):
        ask(edit)


def test_a_position_that_no_cutout_rests_on_can_be_set(ask):
    ask("INSERT INTO galaxy (name, ra, dec) VALUES ('listed', 1, 1); UPDATE galaxy SET ra = ra")
    ask("UPDATE galaxy SET ra = 2, dec = 3 WHERE ra IS NULL OR name = 'listed'")
    assert ask("SELECT ra, dec FROM galaxy_summary WHERE name = 'listed'") == [(2, 3)]


def test_half_a_position_from_an_earlier_release_can_be_completed(ask):
    ask("SET session_replication_role = replica; UPDATE galaxy SET ra = 2, dec = NULL; RESET session_replication_role")
    ask("UPDATE galaxy SET dec = 3")
    assert ask("SELECT DISTINCT ra, dec FROM galaxy_summary") == [(2, 3)]


@pytest.mark.parametrize("edit", ["DELETE FROM galaxy", "TRUNCATE galaxy CASCADE"])
def test_models_keep_their_record_when_the_galaxies_go(ask, edit):
    before = ask("SELECT run_id, trained_name FROM training_row ORDER BY 1, 2")
    ask(edit)
    assert before and ask("SELECT run_id, trained_name FROM training_row ORDER BY 1, 2") == before


BANDS = ["F115W", "F150W", "F277W", "F444W", "F814W", "g", "r", "i", "Ks", "mine", "Also mine"]


def with_bands(bands, **facts):
    plain = new_galaxy(0, **facts)
    return type(plain)(record=plain.record, bands=tuple(blob(0, band, side=8) for band in bands))


def test_the_main_band_is_the_one_nearest_rest_frame_r(catalog):
    @settings(max_examples=15)
    @given(st.sets(st.sampled_from(BANDS), min_size=1, max_size=4), st.none() | st.floats(-0.01, 8))
    def check(bands, redshift):
        rows(catalog, "DELETE FROM galaxy")
        store_galaxies(catalog, [with_bands(bands)], "test")
        rows(catalog, "UPDATE galaxy SET redshift = %s", redshift)
        rest_um = {band: um / (1 + max(redshift or 0, 0)) for band in sorted(bands) if (um := wavelength_um(band))}
        nearest = min(rest_um, key=lambda band: max(rest_um[band] / 0.62, 0.62 / rest_um[band]), default=min(bands))
        assert value(catalog, "SELECT main_band FROM galaxy") == nearest

    check()


def test_the_main_band_yields_to_flags_promotion_and_the_user(catalog):
    store_galaxies(catalog, [with_bands(["F115W", "F277W", "F444W"], redshift=6.0)], "test")
    with catalog.engine.begin() as connection:
        first, second = (create_run(connection, "morphometry", {}, "1") for _ in range(2))
    flagged = "INSERT INTO morphometry (run_id, input_id, band, flags) VALUES (%s, 1, 'F444W', %s)"
    shown = "SELECT main_band FROM galaxy"
    assert value(catalog, shown) == "F444W"  # r is at 4.3 microns
    rows(catalog, flagged, first.run_id, MorphFlag.EDGE.value)
    rows(catalog, flagged, second.run_id, 0)
    assert value(catalog, shown) == "F277W"
    rows(catalog, f"UPDATE run SET is_current = false; UPDATE run SET is_current = true WHERE run_id = {second.run_id}")
    assert value(catalog, shown) == "F444W"
    assert (set_main_band(catalog, "F115W"), value(catalog, shown)) == (1, "F115W")
    assert (set_main_band(catalog, None), value(catalog, shown)) == (1, "F444W")
    for edit, expected in (
        ("UPDATE galaxy SET main_band = 'F277W'; UPDATE galaxy SET redshift = 6.1", "F277W"),
        ("UPDATE galaxy SET main_band = NULL", "F444W"),
        ("UPDATE bandpass SET wavelength_um = 4.4 WHERE band = 'F115W'", "F115W"),
    ):
        rows(catalog, edit)
        assert value(catalog, shown) == expected
    with pytest.raises(InvalidInputError, match="The bands are: F115W, F277W, F444W"):
        set_main_band(catalog, "r")


def test_an_upgrade_mends_what_the_first_release_left_wrong(catalog):
    with mock.patch.multiple("catalog.backup.restoring", upgrade=mock.Mock(), _finish=lambda *_: {}):
        restore(catalog, RELEASE)
    rows(
        catalog,
        """
        TRUNCATE visual_label;
        INSERT INTO visual_label VALUES (1, 'a', 'elliptical', NULL), (1, 'b', 'S', 5);
        UPDATE spectrum SET velocity_dispersion = 850, velocity_dispersion_err = -3 WHERE galaxy_id = 1;
        UPDATE galaxy SET redshift = 0.011 WHERE galaxy_id IN (1, 2);
        UPDATE spectrum SET redshift = 0.011 WHERE galaxy_id = 2;
        """,
    )
    mended = "SELECT label, t_type, velocity_dispersion FROM galaxy_summary WHERE label IS NOT NULL"
    assert ("elliptical", 5, 850) in rows(catalog, mended)
    versions.upgrade(catalog.engine)
    catalog.close()
    assert rows(catalog, mended) == [("elliptical", None, None)]
    inputs = (
        "SELECT i.redshift = 0.011, redshift_source FROM galaxy g JOIN input i USING (input_id) ORDER BY g.galaxy_id"
    )
    assert rows(catalog, inputs)[:3] == [(True, None), (True, None), (False, "(images)")]
