"""Positions and layouts as journals and archives have them."""

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import votable
from astropy.table import Table

from ingest.tables import names, positions, read_table
from ingest.tables.text import read_text
from morphology.errors import InvalidInputError

# The published position of 3C 273 in three frames.
ICRS_DEG, B1950, GALACTIC = (187.277915, 2.052388), ("12:26:33.246", "+02:19:43.29"), (289.9508, 64.3600)
B1950_DEG = (186.638525, 2.328692)


def read(*lines, known=()):
    table = read_text("\n".join(lines), "test", ())
    table.known = known
    return table


def is_3c273(table):
    return np.ravel(positions(table)) == pytest.approx(ICRS_DEG, abs=0.5 / 3600) and not table.problems


@pytest.mark.parametrize(
    "lines",
    [
        ("RA (B1950),Dec (B1950)", ",".join(B1950)),
        ("RA \uff08B1950\uff09,Dec \uff08B1950\uff09", ",".join(B1950)),
        ("RA1950 DE1950", " ".join(B1950)),
        ("RA_B1950,DEC_B1950", "{},{}".format(*B1950_DEG)),
        ("ra [deg B1950],dec [deg]", "{},{}".format(*B1950_DEG)),
        ("ra,dec,equinox", ",".join((*B1950, "1950.0"))),
        ("RA (B1950),Dec (B1950),RA (J2000),Dec (J2000)", "1,1,{},{}".format(*ICRS_DEG)),
        ("RA (J2016.0),Dec (J2016.0)", "{},{}".format(*ICRS_DEG)),
        ("GLON,GLAT", "{},{}".format(*GALACTIC)),
        ("name,l (deg),b (deg)", "x,{},{}".format(*GALACTIC)),
        ("name,coordinates (B1950)", "x," + " ".join(B1950)),
        ("Table 2. Radio sources (positions are B1950.)", "", "name,RA,Dec", "x,{},{}".format(*B1950)),
        ("# Equinox: 1950", "# ra dec", " ".join(B1950)),
        ("ra,dec", ",".join(B1950), "# Coordinates (1950.0) are from Schmidt et al. 2000, and not J2000"),
        ("# RA: right ascension, FK4", "# other: the same in J2000", "RA,Dec,other", "{},{},1".format(*B1950)),
        ("# 1950 galaxies near PKS B1950-123", "# Positions of Holmberg (1950)", "ra,dec", "{},{}".format(*ICRS_DEG)),
        ("# Precessed from B1950 to J2000", "ra,dec", "{},{}".format(*ICRS_DEG)),
        ("# The last two are B1950", "ra,dec,RA1950,DE1950", "{},{},1,1".format(*ICRS_DEG)),
        ("name;RA/Dec", "x;12 29 06.70 +02 03 08.6"),
    ],
)
def test_every_frame_gives_icrs(lines):
    assert is_3c273(read(*lines))


@pytest.mark.parametrize("form", ["ecsv", "fits", "xml", "described", "comment.ecsv", "comment.fits"])
def test_a_frame_in_a_files_metadata_is_read(tmp_path, form):
    table = Table({"ra": B1950_DEG[:1], "dec": B1950_DEG[1:]})
    path = tmp_path / f"t.{form}"
    if form == "ecsv":
        Table({"at": SkyCoord(*table.columns.values(), unit="deg", frame="fk4")}).write(path)
    elif form == "fits":
        Table(table, meta={"EQUINOX": 1950.0}).write(path)
    elif form.startswith("comment"):
        Table(table, meta={"comments": ["Positions are for B1950"]}).write(path)
    elif form == "xml":
        document = votable.from_table(table)
        document.coordinate_systems.append(votable.tree.CooSys(ID="old", system="eq_FK4", equinox="B1950"))
        for field in document.get_first_table().fields:
            field.ref = "old"
        document.to_xml(str(path))
    else:
        table["ra"].description = "Right ascension from Smith 1995 (B1950)"
        table.write(path, format="ascii.ecsv")
    assert is_3c273(read_table(path))


@pytest.mark.parametrize("lines", [("name,GLON,GLAT", "x,289.95,64.36"), ("name,L,B", "x,10.1234,12.3456")])
def test_columns_that_cannot_place_a_galaxy_are_left_unused(lines):
    table = read(*lines)
    assert np.isnan(positions(table)).all()
    assert set(table.unused()) >= set(lines[0].split(",")[1:])


def test_halves_of_a_position_in_two_frames_are_refused():
    with pytest.raises(InvalidInputError, match="is in B1950 and 'DEJ2000' in ICRS"):
        positions(read("RAB1950,DEJ2000", "1,2"))
    with pytest.raises(InvalidInputError, match="name both B1950 and ICRS"):
        positions(read("# Some positions are B1950 and some J2000", "ra,dec", "1,2"))


@pytest.mark.parametrize(
    "lines",
    [
        ("name,RAh,RAm,RAs,DE-,DEd,DEm,DEs", "a,12,30,00.0,-,00,15,00", "b,1,0,0,+,20,30,0"),
        ("name,ra_h,ra_m,ra_s,dec_deg,dec_min,dec_sec", "a,12,30,0,-00,15,0", "b,1,0,0,20,30,"),
        ("name,RA (h),RA (m),Dec (d),Dec (m)", "a,12,30.0,-0,15.0", "b,1,0,20,30"),
        ("name RA Dec T", "a 12 30 00.0 -00 15 00 1", "b 01 00 00 +20 30 00 2"),
        ("name RA       Dec", "---- -------- ---------", "a    12 30 00 -00 15 00", "b    01 00 00 +20 30 00"),
    ],
)
def test_a_position_split_over_columns_keeps_the_sign_of_minus_zero(lines):
    table = read(*lines)
    assert np.array(positions(table)) == pytest.approx(np.array([[187.5, 15], [-0.25, 20.5]]))
    assert (table.problems, set(table.unused()) - {"name", "T"}) == ({}, set())


def test_a_journals_machine_readable_table_gives_its_positions(tmp_path):
    path = tmp_path / "t.txt"
    Table({"name": ["a", "b"], "at": SkyCoord([187.5, 15], [0.25, 20.5], unit="deg")}).write(path, format="ascii.mrt")
    path.write_text(path.read_text().replace("+00 15", "-00 15"))
    assert np.array(positions(read_table(path))) == pytest.approx(np.array([[187.5, 15], [-0.25, 20.5]]))


@pytest.mark.parametrize(
    "form", ["fixed_width", "fixed_width_two_line", "rst", "pprint"], ids=lambda form: form.replace("_", " ")
)
def test_a_ruled_table_may_have_spaces_and_blanks_in_its_cells(tmp_path, form):
    table = Table({"name": ["NGC 941", "IC 1101", "x"], "Hubble type": ["Sc pec", "", "E"], "T": [5, -5, -4]})
    if form == "pprint":
        (tmp_path / "t").write_text("My sample\n\n" + "\n".join(table.pformat()))
    else:
        table.write(tmp_path / "t", format=f"ascii.{form}")
    found = read_table(tmp_path / "t")
    assert (found.words("name"), found.words("label")) == (list(table["name"]), ["Sc pec", None, "E"])
    assert (found.numbers("t_type").tolist(), found.problems) == ([5, -5, -4], {})


def test_rows_that_ignore_the_rule_are_split_at_their_spaces():
    table = read("name     label", "-------- -----", "a E", "b Sc")
    assert (table.words("name"), table.words("label")) == (["a", "b"], ["E", "Sc"])


@pytest.mark.parametrize(
    ("lines", "expected", "is_mentioned"),
    [
        (("a,E", "#12,S", "# 13,S", "#a remark"), ["a", "#12"], False),
        (("#1,E", "#2,S"), ["#1", "#2"], False),
        (("11,E", "#12,S"), ["11"], True),
        (("a,E", "#b,S", '"#c",S'), ["a", "#c"], True),
    ],
)
def test_a_hash_opens_a_name_or_a_comment_that_is_mentioned(lines, expected, is_mentioned):
    table = read("name,label", *lines)
    assert (names(table, None).to_pylist(), bool(table.notes)) == (expected, is_mentioned)


@pytest.mark.parametrize(
    ("headings", "known", "expected"),
    [
        ("Z,z", (), 2),
        ("Z (Zsun),mass", (), None),
        ("age (Gyr),Z", (), None),
        ("name,Z", (), 2),
        ("x,z,y", (), None),
        ("x,z,y", ("x", "y"), 2),
    ],
)
def test_z_is_the_redshift_only_where_it_can_be_nothing_else(headings, known, expected):
    cells = ",".join("123"[: headings.count(",") + 1])
    assert read(headings, cells, known=known).words("redshift") == [expected and str(expected)]


@pytest.mark.parametrize(("cells", "blanks"), [([-99.9, 3, 4], 0), ([-99.9] * 3 + [-95], 3), ([-99.9, -99.8] * 3, 0)])
def test_a_possible_value_is_a_blank_only_if_it_stands_out(cells, blanks):
    table = read_table(Table({"h_alpha_ew": cells}))
    assert np.isnan(table.numbers("h_alpha_ew", "Angstrom", any_size=True)).sum() == blanks


def test_a_table_of_exactly_the_limit_is_read(monkeypatch):
    monkeypatch.setattr("ingest.tables.table.MAX_ROWS", 3)
    assert len(read("# a title", "name", "a", "", "b", "c", "")) == 3
    with pytest.raises(InvalidInputError, match="has 4 rows, and the limit is 3"):
        read("name", *"abcd")


@pytest.mark.parametrize(
    "lines",
    [
        ("┌───────┬───┐", "│ name  │ t │", "├───────┼───┤", "│ NGC 1 │ 3 │", "└───────┴───┘"),
        (" name  | t ", "-------+---", " NGC 1 | 3", "(1 row)"),
    ],
)
def test_a_database_shells_table_is_read(lines):
    table = read(*lines)
    assert (table.words("name"), table.words("t_type"), table.problems) == (["NGC 1"], ["3"], {})
