import csv
import gzip
import io

import numpy as np
import pytest
from astropy import units
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.tables import names, object_ids, positions, read_table
from ingest.tables.text import read_text
from morphology.errors import InvalidInputError

OBJID = 1237648721789256091
CLEAN = f"name,objid,ra,dec,psf_fwhm\nNGC 1,{OBJID},187.5,-0.25,1.3\nb,,15,20.5,\n"
EXPECTED = (["NGC 1", "b"], [OBJID, 0], [187.5, 15], [-0.25, 20.5], [1.3, -1], {})


def contents(source):
    table = read_table(source)
    ids = object_ids(table)
    numbers = (*positions(table), np.nan_to_num(table.numbers("psf_fwhm", "arcsec"), nan=-1))
    return (
        names(table, ids).to_pylist(),
        ids["objid"].tolist(),
        *(np.round(x, 9).tolist() for x in numbers),
        table.problems,
    )


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        ("fits", "fits"),
        ("fits.gz", "fits"),
        ("xml", "votable"),
        ("ecsv", "ascii.ecsv"),
        ("tbl", "ascii.ipac"),
        ("parquet", "parquet"),
        ("dat", "ascii.mrt"),
        (None, None),
    ],
)
def test_every_format_gives_the_same_values_in_our_units(tmp_path, suffix, form):
    table = Table({"name": ["NGC 1", "b"], "objid": MaskedColumn([OBJID, 999999], mask=[0, 1])})
    table["ra"], table["dec"] = [187.5, 15] * units.deg, [-15, 1230] * units.arcmin
    table["psf_fwhm"] = MaskedColumn([1.3, 7], mask=[0, 1], dtype="f8" if suffix == "dat" else "f4", unit="arcsec")
    if form:
        table.write(tmp_path / f"t.{suffix}", format=form)
    assert contents(tmp_path / f"t.{suffix}" if form else table) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n") + ",,,,,\n\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.upper().replace("B,", "b,").replace("PSF_FWHM", "Seeing (arcsec) "),
        "Image and label list,,,,\n,,,,\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "# The name and ra of each\n# " + CLEAN + "# c,,1,1,\n",
        CLEAN.replace("psf_fwhm\n", "psf_fwhm\n-,,deg,deg,arcsec\n---,---,---,---,---\n"),
        CLEAN.replace("187.5,-0.25", "12:30:00.0,\N{MINUS SIGN}00:15:00").replace("15,20.5", "01h00m00s,+20d30m00s"),
        CLEAN.replace("187.5,-0.25", "12 30 00,-0 15").replace("15,20.5,", "15d00m00s,20°30\N{PRIME}00″,-9999"),
        CLEAN.replace(str(OBJID), f'"{OBJID:,}"').replace("b,,", "b,null,").replace("1.3", "1.3D+00"),
        f'# name: its own\nname objid  ra\tdec psf_fwhm\n "NGC 1" {OBJID}.0 187.5 -.25 1.3E+00\nb 0 15 20.5 nan \n',
        f"| name | objid | ra | dec | seeing |\n|--|--|--|--|--|\n| NGC 1|{OBJID}|187.5|-0.25|1.3|\n| b||15|20.5|n/a|",
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    (tmp_path / "t.txt.gz").write_bytes(gzip.compress(text.encode()))
    assert contents(tmp_path / "t.txt") == contents(tmp_path / "t.txt.gz") == EXPECTED


@settings(max_examples=60)
@given(
    cells=st.lists(st.text("abz ,;|\"#'é", max_size=8).map("x{}y".format), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t| "),
)
def test_what_a_csv_writer_writes_comes_back(cells, separator):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerows([("name", "label"), *((cell, cell[::-1]) for cell in cells)])
    table = read_text(file.getvalue(), "test", ())
    assert (table.words("name"), table.words("label"), table.problems) == (cells, [c[::-1] for c in cells], {})


def test_a_bad_cell_costs_its_own_row_under_its_own_line_number():
    cells = ("1,2,3", '"two\nlines",2,3', "4,25:00:00,1", "5,10,95", "6,1,0:61:00", '7,"1,234",1', "8,1", "9,inf,1")
    table = read_text("# note\nname,ra,dec\n\n" + "\n".join(cells), "test", ())
    ra, _ = positions(table)
    assert [table.where(row) for row in sorted(table.problems)] == [f"line {n}" for n in range(7, 13)]
    assert np.isfinite(ra).tolist() == [True] * 2 + [False] * 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"name,label\n", "no rows"),
        ("name,label\né,E\n".encode("latin-1"), "Line 2 .* not UTF-8"),
        ("name,label\n".encode("utf-16"), "not UTF-8"),
        (b"name,label\na,E\0\n", "Line 2 .* NUL byte"),
        (b"PK\x03\x04", "workbook"),
        (b'name,label\na,"E\nb,S\n', "Line 2 .* opens a quote"),
        (b"PAR1 and no more", "Cannot read"),
        (b"name,ra\na,1\n", "no column for dec"),
        (b"name,psf_fwhm [pix]\na,3\n", "is in 'pix'. Give it in arcsec"),
    ],
)
def test_an_unusable_file_is_an_error_that_names_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InvalidInputError, match=message):
        contents(tmp_path / "t.csv")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(InvalidInputError, match="limit of 1 GB"):
        read_table(tmp_path / "t.csv")
