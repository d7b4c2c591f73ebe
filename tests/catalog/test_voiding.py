"""The rule of the summary: it has NULL for exactly the values that the flags void, and can say why."""

from dataclasses import replace
from math import isnan

import numpy as np
import pytest
from psycopg.errors import InvalidParameterValue, UndefinedColumn

from catalog.models.features import read_band
from catalog.runs import current_run
from catalog.summary import SUMMARY_COLUMNS, main_band_values
from ingest.store import store_galaxies
from jobs.api import classify, measure
from jobs.exploring.session import Session
from jobs.reporting.galaxy_record import BandRecord
from morphology.columns import described_fields
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.hubble.flags import HubbleFlag
from morphology.morphometry.result import Morphometry
from morphology.preparation.flags import MorphFlag
from morphology.topics import Topic
from morphology.voiding import field_topics, voided
from tests.galaxies import new_spiral
from tests.support import rows, value

# These describe the image, or how well a model fits it, and stay true whatever is wrong with the galaxy's values.
OF_THE_IMAGE = {
    Morphometry: "psf_fwhm_arcsec sky sky_err sky_sigma snr_per_pixel snr_within_rp masked_share region_arcsec "
    "sersic_chi2",
    Components: "neighbours_fitted sky_offset chi2 split_gain",
}
FAMILIES = MorphFlag, ComponentFlag
NAME = "galaxy 0"


def numbers(result):
    return [name for name in described_fields(result) if isinstance(getattr(result(band="r"), name), float)]


@pytest.fixture
def measured(catalog):
    store_galaxies(catalog, [new_spiral(0)], "test")
    measure(catalog, workers=1)
    classify(catalog, "hubble")
    flag(catalog, 0, 0)
    return catalog


def flag(catalog, of_morphometry, of_components=0, notes=None):
    rows(catalog, "UPDATE morphometry SET flags = %s, flag_notes = %s", int(of_morphometry), notes)
    rows(catalog, "UPDATE components SET flags = %s, flag_notes = NULL", int(of_components))


def why(catalog, column):
    return value(catalog, "SELECT why_null(%s, %s)", NAME, column)


@pytest.mark.parametrize("result", OF_THE_IMAGE)
def test_every_column_can_be_voided_or_describes_the_image(result):
    others = described_fields(result).keys() - field_topics(result).keys() - {"flags", "flag_notes"}
    assert others == set(OF_THE_IMAGE[result].split())


def test_a_flag_that_denies_a_type_says_so():
    # A featureless galaxy has no stage to void, and keeps its classes.
    assert HubbleFlag.ruling_out() == HubbleFlag.voiding(Topic.HUBBLE_TYPE) | HubbleFlag.TYPE_FEATURELESS.value


def test_sql_and_the_array_functions_void_the_same_values(measured):
    for table, result in (("morphometry", Morphometry), ("components", Components)):
        rows(measured, f"UPDATE {table} SET {', '.join(f'{name} = 1' for name in numbers(result))}")
    whole = [result(band="r", **dict.fromkeys(numbers(result), 1.0)) for result in (Morphometry, Components)]
    rng, flags = np.random.default_rng(0), [*MorphFlag, *ComponentFlag]
    for chosen in [*([each] for each in range(len(flags))), *rng.integers(len(flags), size=(30, 3))]:
        own, of_parts = (sum({flags[i].value for i in chosen if isinstance(flags[i], of)}) for of in FAMILIES)
        flag(measured, own, of_parts)
        with measured.engine.connect() as connection:
            summary = connection.exec_driver_sql("SELECT * FROM galaxy_summary").one()._mapping
            parts = connection.execute(main_band_values("components")).one()._mapping
        for shown, row, bits in ((summary, whole[0], own), (parts, whole[1], own | of_parts)):
            kept = voided(replace(row, flags=bits))
            names = numbers(type(row))
            assert {name for name in names if shown[name] is None} == {n for n in names if isnan(getattr(kept, n))}
        assert [summary[name] for name in ("bulge_to_total", "bulge_to_total_err")] == [parts["bulge_to_total"]] * 2
        assert (summary["flags"], summary["component_flags"]) == (own, of_parts)
        assert (summary["hubble_t"] is None) == bool(own & MorphFlag.voiding(Topic.HUBBLE_TYPE))
    assert rows(measured, "SELECT sersic_n, c1 FROM current_morphometry") == [(1, 1)]


def test_a_flag_voids_some_values_and_leaves_the_rest(measured):
    known = "SELECT c1 > 0, sersic_re_arcsec > 0, bulge_to_total >= 0, hubble_t > -7 FROM galaxy_summary"
    for flags, expected in {
        (0, 0): (True, True, True, True),
        (MorphFlag.LOW_SNR, 0): (None, True, True, True),
        (MorphFlag.FIT_FAILED, 0): (True, None, True, True),
        (0, ComponentFlag.PARTS_SWAPPED): (True, True, None, True),
        (MorphFlag.STAR_LIKE, 0): (None, None, None, None),
    }.items():
        flag(measured, *flags)
        assert rows(measured, known) == [expected]
        assert value(measured, "SELECT is_voided('c1', flags) FROM current_morphometry") == (expected[0] is None)
    rows(measured, "DELETE FROM morphometry")
    assert rows(measured, known) == [(None, None, True, True)]


def test_a_null_is_explained_by_this_galaxys_note_or_else_the_flags_meaning(measured):
    flag(measured, MorphFlag.FIT_FAILED | MorphFlag.STAR_LIKE, notes="FIT_FAILED: It stopped: after 3 steps.")
    star, failed = why(measured, "sersic_n").splitlines()
    assert star.startswith(f"STAR_LIKE: {MorphFlag.STAR_LIKE.meaning} It voids every measurement")
    assert failed == "FIT_FAILED: It stopped: after 3 steps. It voids the Sersic index and Sersic size."
    assert why(measured, "hubble_t") == why(measured, "bulge_to_total") == star
    assert why(measured, "sky") is None
    assert {star, failed} <= {
        f"{flag.name}: {words}" for flag, words in BandRecord(measured, NAME, None).flags().items()
    }


def test_every_other_null_has_its_reason(measured):
    summary = value(measured, "SELECT to_jsonb(s) FROM galaxy_summary s")
    assert all((why(measured, each.name) is None) == (summary[each.name] is not None) for each in SUMMARY_COLUMNS)
    assert "No spectrum" in why(measured, "d4000")
    assert "morphometry.resamples" in why(measured, "a1_err")
    assert "No current gmm run" in why(measured, "gmm_class")
    rows(measured, "UPDATE morphometry SET flags = %s, bar_strength = NULL", MorphFlag.NOT_DEPROJECTED.value)
    assert why(measured, "bar_strength").startswith("NOT_DEPROJECTED: ")
    rows(measured, "DELETE FROM components")
    assert "`morphcat measure`" in why(measured, "bulge_to_total")
    rows(measured, "INSERT INTO failure SELECT run_id, input_id, 'error', 'No luck.' FROM run, input")
    assert why(measured, "bulge_to_total") == "Measuring it failed: No luck."
    with pytest.raises(UndefinedColumn, match="no column 'c9'"):
        why(measured, "c9")
    with pytest.raises(InvalidParameterValue, match="No galaxy is named 'M31'"):
        value(measured, "SELECT why_null('M31', 'c1')")


def test_no_page_plot_or_model_takes_a_voided_value(measured):
    flag(measured, MorphFlag.FIT_FAILED, ComponentFlag.PARTS_SWAPPED)
    record = BandRecord(measured, NAME, None)
    shown = {line.column: line.value for table in record.tables().values() for line in table}
    assert shown["sersic_n"] == shown["bulge_to_total"] == shown["nucleus_share"] == "voided" != shown["c1"]
    assert any("No spectrum" in gap for gap in record.gaps())
    answers = Session(measured).answers()
    assert np.isnan([answers["components.nucleus_share"], answers["components.chi2"]]).ravel().tolist() == [1, 0]
    with measured.engine.connect() as connection:
        run, ids = current_run(connection, "morphometry"), np.array([record.galaxy.input_id])
        default, raw = (
            read_band(connection, run, "r", ["sersic_n"], ids, raw=raw)["sersic_n"] for raw in (False, True)
        )
    assert np.isnan(default) and np.isfinite(raw)


def test_a_reason_is_given_only_where_it_holds(measured):
    flag(measured, MorphFlag.INDEX_UNDEFINED, notes="INDEX_UNDEFINED: Too few pixels for lotz_gini, m20.")
    rows(measured, "UPDATE morphometry SET m20 = NULL, gini = NULL, pa_deg = NULL")
    assert [why(measured, name).startswith("INDEX_UNDEFINED") for name in ("m20", "gini", "a1_err")] == [1, 0, 0]
    assert why(measured, "pa_deg").startswith("North is not known")
    rows(measured, "UPDATE components SET best_model = 'disc', bulge_re_arcsec = NULL, bulge_n = NULL")
    assert any(gap.endswith("The best model, disc, has no bulge.") for gap in BandRecord(measured, NAME, None).gaps())


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (f"flags = {MorphFlag.NO_SKY.value}", "TYPE_OBSCURED: In band r the image is flagged NO_SKY."),
        ("features[4] = 0.9", "TYPE_OBSCURED: In band r 90% of the galaxy is masked"),
        ("features[4] = 0.4", "TYPE_PARTIAL: In band r 40% of the galaxy is masked"),
        ("features[1] = ln(1.5), resolution = 1.5", "TYPE_TOO_POOR: In band r Rp is 1.50 times the PSF's FWHM"),
        ("features[2] = -ln(0.2), depth = 0.2", "TYPE_TOO_POOR: In band r the depth is 0.20"),
        ("features = NULL, flags = 2048", "TYPE_TOO_POOR: In band r no shape could be read"),
        ("features[9] = NULL", "TYPE_TOO_POOR: "),
        ("features = '{1}'", "TYPE_TOO_POOR: "),
    ],
)
def test_a_types_flag_says_what_in_the_image_raised_it(catalog, change, told):
    store_galaxies(catalog, [new_spiral(0), new_spiral(1)], "test")
    measure(catalog, workers=1)
    rows(catalog, f"UPDATE appearance SET {change} WHERE input_id = 1")
    classify(catalog, "hubble")
    assert any(remark.startswith(told) for remark in BandRecord(catalog, NAME, None).remarks())
    if "PARTIAL" not in told:
        assert told in why(catalog, "hubble_t")
        with pytest.raises(InvalidParameterValue, match=told):
            rows(catalog, "SELECT * FROM similar_galaxies(%s)", NAME)
