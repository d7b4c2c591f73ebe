"""r_mag, u_r, g_r, ebv and re_kpc in the summary: where they come from, what renews them, and why they are NULL."""

from dataclasses import replace

import pytest
from astropy.cosmology import FlatLambdaCDM

from benchmarks.large_catalog import fill
from catalog.runs import delete_run, promote_run
from ingest.store import store_galaxies
from jobs.api import classify, fit_lda, measure
from morphology.preparation.flags import MorphFlag
from tests.galaxies import blob, new_galaxy
from tests.support import rows, value

SHOWN = "SELECT r_mag, u_r, g_r, ebv, colour_source FROM galaxy_summary WHERE name = %s"


def galaxy(name, **bands):
    """The same pixels in each band, so that the colours are the differences of the zero points."""
    images = tuple(replace(blob(0), **{"band": band} | facts) for band, facts in bands.items())
    return replace(new_galaxy(0, name=name), bands=images)


def measured(catalog, *galaxies, **options):
    assert not store_galaxies(catalog, galaxies, "test").refused
    for kind in ("morphometry", "colours"):
        measure(catalog, only=kind, workers=1, **options)


def why(catalog, name, column):
    return value(catalog, "SELECT why_null(%s, %s)", name, column)


def test_the_summary_takes_each_value_from_the_survey_or_else_the_images(catalog):
    u, g = {"zeropoint_mag": 28.0}, {"zeropoint_mag": 26.5}
    measured(
        catalog,
        galaxy("plain", u=u, B={}, g=g, V={}, r={}),
        galaxy("dusty", u=u, g=g, r={"ebv_mag": 0.1}),
        galaxy("half known", g=g | {"extinction_mag": 0.3}, r={}),
        galaxy("Johnson", g=g, R={}),
        galaxy("bare", g={"zeropoint_mag": None}, r={}),
        galaxy("dark", u={"image": blob(0).image - blob(0, "x").image}, g=g, r={}),
        galaxy("lone", r={}),
    )
    r = value(catalog, "SELECT petro_mag FROM galaxy_summary WHERE name = 'lone'")
    for name, expected in {
        "plain": (r, 2.0, 0.5, None, "images"),
        "dusty": (r - 0.2285, 2.0 - 0.4239 + 0.2285, 0.5 - 0.3303 + 0.2285, 0.1, "images"),  # Schlafly's, for SDSS
        "half known": (r, None, 0.5, None, "images"),
        "Johnson": (None,) * 5,
        "bare": (r, None, None, None, "images"),
        "dark": (r, None, 0.5, None, "images"),
        "lone": (r, None, None, None, "images"),
    }.items():
        assert rows(catalog, SHOWN, name) == [pytest.approx(expected, abs=0.01)], name
    assert why(catalog, "Johnson", "g_r").endswith("has no image in Sloan's r or a band like it.")
    assert why(catalog, "bare", "g_r").endswith("the image in g has no zero point.")
    assert "\nNO_SOURCE: Band u: The S/N in the aperture is" in why(catalog, "dark", "u_r")
    assert "--ebv" in why(catalog, "lone", "ebv")

    survey = """
        INSERT INTO photometry (galaxy_id, band, model_mag, extinction_mag)
        SELECT galaxy_id, %s, %s, %s FROM galaxy WHERE name = 'plain'
    """
    rows(catalog, survey, "g", 18.0, 0.3793)
    rows(catalog, survey, "r", 17.0, 0.2751)
    assert rows(catalog, SHOWN, "plain") == [pytest.approx((16.7249, 2.0, 0.8958, 0.1, "both"), abs=0.01)]
    rows(catalog, survey, "u", 20.0, 0.5155)
    assert rows(catalog, SHOWN, "plain") == [pytest.approx((16.7249, 2.7596, 0.8958, 0.1, "survey"), abs=1e-4)]
    rows(catalog, "TRUNCATE photometry")
    assert rows(catalog, SHOWN, "plain") == [pytest.approx((r, 2.0, 0.5, None, "images"), abs=0.01)]


def test_measured_colours_follow_inputs_runs_and_edits(catalog):
    g_r, first = "SELECT g_r FROM galaxy_summary", galaxy("a", g={"zeropoint_mag": 27.0}, r={})
    measured(catalog, first)
    store_galaxies(catalog, [galaxy("a", g={"zeropoint_mag": 26.5})], "test")
    assert value(catalog, g_r) is None and why(catalog, "a", "g_r").endswith("Run `morphcat measure`.")
    store_galaxies(catalog, [first], "test")
    assert value(catalog, g_r) == pytest.approx(1, abs=0.01)
    rows(catalog, "UPDATE colours SET blue_mag = red_mag + 3")
    assert value(catalog, g_r) == pytest.approx(3)
    measure(catalog, only="colours", workers=1, settings={"preparation.mask_neighbours": False})
    assert value(catalog, g_r) == pytest.approx(3)
    for change, expected in ((promote_run, pytest.approx(1, abs=0.01)), (delete_run, None)):
        with catalog.engine.begin() as connection:
            change(connection, "colours-2")
        assert value(catalog, g_r) == expected
    rows(catalog, "UPDATE morphometry SET flags = %s, flag_notes = 'EDGE: It is cut.'", MorphFlag.EDGE.value)
    assert rows(catalog, SHOWN, "a") == [(None,) * 5]
    assert why(catalog, "a", "r_mag").endswith("\nEDGE: It is cut.")


def test_which_names_count_as_sloans_bands(catalog):
    names = {
        "r": "r r' sdss_r SDSS-R r_sdss HSC-R2 rp1 DES_R r.MP9601 PS1/r",
        "g": "g HSC-G decam_g",
        "u": "u u* LSST_u",
        None: "R U G Rc rp Bessell_r DSS-R gaia_g uvot_u uJAVA stromgren_u F625W i sdss gr",
    }
    for letter, written in names.items():
        found = rows(catalog, "SELECT band, sloan_letter(band) FROM unnest(%s::text[]) band", written.split())
        assert dict(found) == dict.fromkeys(written.split(), letter)


def test_the_size_in_kpc_is_the_shown_size_at_the_redshift(catalog):
    store_galaxies(catalog, [new_galaxy(0, name="a", redshift=0.5)], "test")
    measure(catalog, only="morphometry", workers=1)
    kpc_per_arcsec = FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(0.5).value / 60
    assert value(catalog, "SELECT re_kpc / sersic_re_arcsec FROM galaxy_summary") == pytest.approx(kpc_per_arcsec)
    rows(catalog, "UPDATE galaxy SET redshift = NULL")
    assert why(catalog, "a", "re_kpc") == "The galaxy has no redshift above zero."
    rows(catalog, "UPDATE galaxy SET redshift = 0.1; UPDATE morphometry SET flags = 1 << 16")
    assert why(catalog, "a", "re_kpc").startswith("FIT_FAILED")


def test_a_class_that_read_a_measured_colour_goes_when_it_changes_and_only_then(catalog):
    fill(catalog, 60)
    fit_lda(catalog, splits=1, features="u_r")
    blue = galaxy("a", u={"zeropoint_mag": 27.0}, r={})
    store_galaxies(catalog, [replace(blue, record=replace(blue.record, simulated=True))], "test")
    rows(catalog, "UPDATE galaxy SET input_id = NULL WHERE name <> 'a'")  # which have no cutouts to measure
    measure(catalog, only="colours", workers=1)
    classify(catalog, "lda")
    shown = "SELECT lda_class FROM galaxy_summary WHERE name = 'a'"
    rows(catalog, "UPDATE colours SET gradient = 1; UPDATE galaxy SET redshift = 0.1 WHERE name = 'a'")
    assert value(catalog, shown) == "late"
    rows(catalog, "UPDATE colours SET blue_mag = red_mag + 4")
    assert value(catalog, shown) is None
    classify(catalog, "lda")
    assert value(catalog, shown) == "early"
