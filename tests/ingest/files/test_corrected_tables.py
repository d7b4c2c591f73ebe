"""Tables of labels and spectra, given again with corrections."""

import pytest
from astropy.table import Table

from catalog.observations import set_label
from ingest.files.labels import ingest_labels
from ingest.files.spectra import ingest_spectra
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import add_galaxies, table
from tests.support import rows

DR7 = 1 << 59 | 40 << 48 | 1729 << 32 | 3 << 29 | 83 << 16 | 77


@pytest.fixture
def give(catalog, tmp_path):
    add_galaxies(catalog, *({"name": name, "ra": 10 + i, "dec": 0} for i, name in enumerate("abc")))

    def ingest(job, *lines, source="me", **options):
        return job(catalog, table(tmp_path, *lines), source, **options)

    return ingest


def shown(catalog, columns):
    return rows(catalog, f"SELECT {columns} FROM galaxy_summary ORDER BY name")


@pytest.mark.parametrize(("job", "column"), [(ingest_labels, "t_type"), (ingest_spectra, "redshift")])
def test_a_blank_clears_an_omitted_row_stays_and_replace_drops_it(catalog, give, job, column):
    give(job, f"name,{column}", "a,1", "b,2", "c,3")
    outcome = give(job, f"name,{column}", "a,")
    assert (outcome.cleared, outcome.omitted, shown(catalog, column)) == (1, 2, [(None,), (2,), (3,)])
    assert "2 not in this table kept" in str(outcome)
    with pytest.raises(InvalidInputError, match="None of its 1 row"):
        give(job, f"name,{column}", "stranger,1", replace=True)
    outcome = give(job, f"name,{column}", "a,4", "b,what", replace=True)
    assert (outcome.cleared, list(outcome.refused)) == (1, ["line 3"])
    assert shown(catalog, column) == [(4,), (2,), (None,)]


@pytest.mark.parametrize(("job", "column"), [(ingest_labels, "t_type"), (ingest_spectra, "redshift")])
def test_a_positional_row_leaves_its_galaxy_for_a_nearer_one_and_takes_no_other_row(catalog, give, job, column):
    lines = (f"ra,dec,{column}", "10.0005,0,1", "11.0005,0,2")
    give(job, *lines)
    give(job, f"name,{column}", "b,2")
    add_galaxies(catalog, {"name": "near a", "ra": 10.0006, "dec": 0}, {"name": "near b", "ra": 11.0006, "dec": 0})
    give(job, *lines)
    assert shown(catalog, column) == [(None,), (2,), (None,), (1,), (2,)]


@pytest.mark.parametrize(("job", "column"), [(ingest_labels, "t_type"), (ingest_spectra, "redshift")])
@pytest.mark.parametrize(
    ("headings", "sound", "typo", "left_out"),
    [
        ("name,ra,dec", "a,10,0", "b,11,O.0", None),
        ("name,ra,dec", "a,10,0", "b,11,95", None),
        ("name,ra,dec", "a,10,0", "b,11,0,0", None),
        ("objid,ra,dec", ",10,0", "5.8e17,11,0", None),
        ("ra,dec", "10,0", "11,O.0", 3),  # nothing says that this row is not c's
    ],
)
def test_a_refused_rows_galaxy_keeps_its_values_under_replace(
    catalog, give, job, column, headings, sound, typo, left_out
):
    give(job, f"name,{column}", "a,1", "b,2", "c,3")
    outcome = give(job, f"{headings},{column}", f"{sound},4", f"{typo},5", replace=True)
    assert (list(outcome.refused), outcome.unmatched, outcome.blank) == (["line 3"], 0, 0)
    assert shown(catalog, column) == [(4,), (2,), (left_out,)]


def test_a_galaxy_keeps_all_its_spectra_if_one_row_is_refused(catalog, give):
    give(ingest_spectra, "name,d4000", "a,1.1", "a,1.2")
    assert len(give(ingest_spectra, "name,d4000", "a,1.5", "a,l.6", "b,2", replace=True).refused) == 2
    assert rows(catalog, "SELECT round(d4000 * 10) FROM spectrum ORDER BY 1") == [(11,), (12,), (20,)]


def test_the_limit_of_spectra_counts_every_source(give):
    give(ingest_spectra, "name,d4000", *["a,1"] * 1000)
    assert "limit of 1,000" in give(ingest_spectra, "name,d4000", "a,1", "b,1", source="more").refused["line 2"]
    assert not give(ingest_spectra, "name,d4000", *["a,2"] * 1000).refused


def test_a_t_type_that_is_not_finite_is_never_stored(catalog, give):
    assert list(give(ingest_labels, "name,t_type,label", "a,NaN,S", "b,inf,S", "c,-1e999,S").refused) == [
        "line 3",
        "line 4",
    ]
    ingest_labels(catalog, Table({"name": ["b", "c"], "t_type": [3, float("inf")]}), "me")
    assert shown(catalog, "t_type") == [(None,), (3,), (None,)]


def test_a_table_that_matches_nothing_gives_the_nearest_separations(give):
    with pytest.raises(InvalidInputError, match=r"separations are 3\.6, 7\.2, 36\.0 arcsec"):
        give(ingest_labels, "ra,dec,label", "10,0.01,S", "11,0.001,S", "12,-0.002,S", "50,0,S")


def test_a_redshift_goes_with_its_spectrums_warning_and_falls_to_the_next_source(catalog, give):
    give(ingest_spectra, "name,z,zWarning", "a,0.1,0", "b,0.2,0", "c,0.3,16")
    give(ingest_spectra, "name,z", "b,0.25", source="a second")
    assert shown(catalog, "redshift") == [(0.1,), (0.2,), (0.3,)]
    give(ingest_spectra, "name,zWarning", "a,4", "b,4")
    assert shown(catalog, "redshift") == [(None,), (0.25,), (0.3,)]
    give(ingest_spectra, "name,z", "a,0.1")
    assert shown(catalog, "redshift")[0] == (None,)
    give(ingest_spectra, "name,z", "a,0.15")
    assert shown(catalog, "redshift")[0] == (0.15,)


def test_columns_that_a_table_lacks_are_kept_while_they_still_hold(catalog, give):
    give(ingest_spectra, "name,z,d4000,d4000_err,note", "a,0.1,1.5,0.25,x", "b,0.2,1.5,0.25,y")
    give(ingest_spectra, "name,d4000", "a,1.75", "b,")
    assert shown(catalog, "redshift, d4000, d4000_err")[:2] == [(0.1, 1.75, None), (0.2, None, None)]
    assert rows(catalog, "SELECT extra->>'note' FROM spectrum ORDER BY 1") == [("x",), ("y",)]
    give(ingest_spectra, "name,d4000", "a,1.75", replace=True)
    assert rows(catalog, "SELECT redshift, d4000, extra FROM spectrum") == [(None, 1.75, None)]

    give(ingest_labels, "name,label,t_type", "a,S,5", "b,S,5", "c,S,5")
    give(ingest_labels, "name,label", "a,S", "b,E", "c,")
    assert shown(catalog, "label, t_type") == [("spiral", 5), ("elliptical", None), (None, None)]


def test_related_values_come_from_one_source(catalog, give):
    give(ingest_labels, "name,label", "a,E", source="first")
    give(ingest_labels, "name,t_type", "a,5", "b,5", source="second")
    assert shown(catalog, "label, t_type")[:2] == [("elliptical", None), ("spiral", 5)]
    give(ingest_spectra, "name,velDisp,log_mass", "a,200,11", source="first")
    give(ingest_spectra, "name,velDisp,velDispErr,log_mass,log_ssfr,d4000", "a,90,5,9,-9.5,1.25", source="second")
    columns = "velocity_dispersion, velocity_dispersion_err, log_mass, log_ssfr, d4000"
    assert shown(catalog, columns)[0] == (200, None, 11, None, 1.25)


def test_a_negative_error_marks_a_failed_dispersion(catalog, give):
    give(ingest_spectra, "name,velDisp,velDispErr,d4000", "a,850,-3,1", "b,100,-9999,1", "c,100,8,1")
    assert shown(catalog, "velocity_dispersion, velocity_dispersion_err") == [(None, None), (None, None), (100, 8)]


def test_a_dr7_id_matches_with_or_without_bit_28(catalog):
    add_galaxies(catalog, {"name": "a", "dr7_objid": DR7}, {"name": "b", "dr7_objid": DR7 + 1 | 1 << 28})
    ingest_labels(catalog, Table({"objid": [DR7 | 1 << 28, DR7 + 1], "t_type": [1, 2]}), "me")
    assert shown(catalog, "t_type") == [(1,), (2,)]


def test_one_label_is_set_cleared_and_put_back(catalog, give):
    give(ingest_labels, "name,label,t_type", "a,Sc,5")
    with catalog.engine.begin() as connection:
        former = set_label(connection, "me", 1, "elliptical")
    assert shown(catalog, "label, t_type")[0] == ("elliptical", None)
    with catalog.engine.begin() as connection:
        set_label(connection, "me", 1)
        assert set_label(connection, "me", 1, **former) == dict.fromkeys(former)
    assert rows(catalog, "SELECT label, t_type, original FROM visual_label") == [("spiral", 5, "Sc")]


def test_stated_units_are_converted_and_a_possible_value_is_no_blank(catalog, give):
    headings = "name,z (km/s),h_alpha_ew [nm],h_beta_ew,h_alpha_flux (W/m2),log_mass (1e10 Msun),log_ssfr (1/Gyr)"
    give(ingest_spectra, headings, "a,2997.92458,-1.5,-99.9,3e-18,0.5,-1", "b,,,-999,,-99.9,")
    columns = "redshift, h_alpha_ew, h_beta_ew, h_alpha_flux, log_mass, log_ssfr"
    assert shown(catalog, columns)[:2] == [pytest.approx((0.01, -15, -99.9, 300, 10.5, -10)), (None,) * 6]
    give(ingest_spectra, "name,M* (1e10 Msun)", "c,10", columns={"log_mass": "M*"})
    assert shown(catalog, "log_mass")[2] == (11,)
    with pytest.raises(InvalidInputError, match=r"is in 'eV'\. Give it in Angstrom"):
        give(ingest_spectra, "name,h_alpha_ew (eV)", "a,1")


def test_unused_columns_are_named(catalog, give, capsys):
    give(ingest_labels, "name,label,Bar?,my T", "a,S,1,5")
    assert "Columns not used: 'Bar?', 'my T'." in capsys.readouterr().err
    ingest_spectra(catalog, Table({"name": ["a"], "note": ["x"], "flux": [[1, 2]]}), "me")
    assert "Columns not used: 'flux'." in capsys.readouterr().err


def test_a_name_matches_whatever_its_kind_of_space_or_accent(catalog):
    add_galaxies(catalog, {"name": "ESO 12 3"}, {"name": "Mé\N{NO-BREAK SPACE}1 2"})
    ingest_labels(
        catalog, Table({"name": ["ESO\N{THIN SPACE}12  3", "Me\N{COMBINING ACUTE ACCENT} 1 2"], "t_type": [1, 2]}), "me"
    )
    assert shown(catalog, "t_type") == [(1,), (2,)]
