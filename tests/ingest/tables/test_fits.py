"""FITS tables' missing values, and files of several tables."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from ingest.tables import positions, read_table


def saved(path, *tables):
    hdus = [fits.BinTableHDU(Table(columns), name=name) for name, columns in tables]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)
    return read_table(path)


@pytest.mark.parametrize(
    ("form", "cells", "cards", "known"),
    [
        ("I4", ("0", ""), {}, 0),
        ("I4", ("5", ""), {"TNULL2": " "}, 5),
        ("I4", ("5", "-128"), {"TNULL2": "-128"}, 5),
        ("I4", ("5", "-128"), {"TNULL2": -128}, 5),
        ("I4", ("5", ""), {"TNULL2": "-128"}, 5),
        ("I4", ("5", "0"), {"TNULL2": 0}, 5),
        ("I4", ("50", "***"), {"TNULL2": "***", "TSCAL2": 0.1}, 5),
        ("F4.1", ("5.5", "NaN"), {"TNULL2": "NaN"}, 5.5),
        ("F4.1", ("5.5", "9.9"), {"TNULL2": "9.9"}, 5.5),
        ("E4.1", ("5.5", ""), {}, 5.5),
        ("A4", ("5", "?"), {"TNULL2": "?"}, 5),
    ],
)
def test_a_blank_or_null_cell_of_an_ascii_table_has_no_value(tmp_path, form, cells, cards, known):
    layout = {"XTENSION": "TABLE", "BITPIX": 8, "NAXIS": 2, "NAXIS1": 6, "NAXIS2": 2, "PCOUNT": 0, "GCOUNT": 1}
    layout |= {"TFIELDS": 2, "TTYPE1": "Name", "TFORM1": "A1", "TBCOL1": 1, "TTYPE2": "T", "TFORM2": form, "TBCOL2": 3}
    headers = fits.PrimaryHDU().header.tostring() + fits.Header(layout | cards).tostring()
    (tmp_path / "t.fits").write_text(headers + "a {:>4}b {:>4}".format(*cells).ljust(2880))
    table = read_table(tmp_path / "t.fits")
    assert table.numbers("t_type") == pytest.approx([known, np.nan], nan_ok=True)
    assert (table.words("name"), table.problems) == (["a", "b"], {})


@pytest.mark.parametrize(
    ("cards", "known"), [({}, 100), ({"TSCAL1": 0.01}, 1), ({"TZERO1": 32768}, 32868), ({"TSCAL1": -327.68}, -32768)]
)
def test_a_binary_tables_null_is_that_of_the_stored_integers(tmp_path, cards, known):
    column = fits.Column("T", "I", array=np.array([100, -32768], "i2"), null=-32768)
    fits.BinTableHDU.from_columns([column]).writeto(path := tmp_path / "t.fits")
    for keyword, value in cards.items():
        fits.setval(path, keyword, value=value, ext=1)
    assert read_table(path).numbers("t_type") == pytest.approx([known, np.nan], nan_ok=True)


@pytest.mark.parametrize("kind", ["i2", "u2", "u8", "f4"])
def test_what_astropy_masks_stays_masked(tmp_path, kind):
    Table({"T": MaskedColumn([5, 6], mask=[False, True], dtype=kind)}).write(tmp_path / "t.fits")
    assert read_table(tmp_path / "t.fits").numbers("t_type") == pytest.approx([5, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("form", "cards"), [("I", {"TNULL1": "-9"}), ("E", {"TNULL1": -9}), ("I", {"TNULL1": -9, "TDIM1": "(1)"})]
)
def test_a_null_counts_in_quotes_on_floats_and_in_an_array_of_one(tmp_path, form, cards):
    fits.BinTableHDU.from_columns([fits.Column("T", form, array=np.array([5, -9]))]).writeto(
        path := tmp_path / "t.fits"
    )
    for keyword, value in cards.items():
        fits.setval(path, keyword, value=value, ext=1)
    assert read_table(path).numbers("t_type") == pytest.approx([5, np.nan], nan_ok=True)


@pytest.mark.parametrize("name", ["t.fits", "t.ecsv"])
def test_a_mask_saved_as_a_column_of_its_own_is_applied(tmp_path, name):
    Table({"T": MaskedColumn([5, 0], mask=[False, True])}).write(tmp_path / name, serialize_method="data_mask")
    assert read_table(tmp_path / name).numbers("t_type") == pytest.approx([5, np.nan], nan_ok=True)


def test_a_logical_cell_may_be_undefined(tmp_path):
    saved(path := tmp_path / "t.fits", ("", {"spiral": [True, False, False]}))
    path.write_bytes(path.read_bytes().replace(b"TFF", b"TF\0"))
    assert read_table(path).numbers("spiral") == pytest.approx([1, 0, np.nan], nan_ok=True)


def test_a_columns_comment_names_its_equinox(tmp_path):
    saved(path := tmp_path / "t.fits", ("", {"RA": [0.0], "DE": [0.0]}))
    fits.setval(path, "TTYPE1", value="RA", comment="Right ascension (B1950)", ext=1)
    assert np.ravel(positions(read_table(path))) == pytest.approx([0.6407, 0.2784], abs=1e-3)  # 50 years' precession


def test_source_extractors_catalogs_are_read_from_every_chip(tmp_path):
    head = ("LDAC_IMHEAD", {"Field Header Card": [["SIMPLE  = T", "END"]]})
    chips = [("LDAC_OBJECTS", {"X_IMAGE": [81.0], "ALPHA_J2000": [ra], "DELTA_J2000": [2.0]}) for ra in (10.0, 11.0)]
    assert saved(tmp_path / "one.cat", head, chips[0]).numbers("x").tolist() == [81]
    both = saved(tmp_path / "two.cat", head, chips[0], head, chips[1])
    assert (positions(both)[0].tolist(), both.find("x")) == ([10, 11], None)


def test_a_table_that_is_not_read_is_mentioned(tmp_path):
    table = saved(tmp_path / "t.fits", ("A", {"name": ["a"]}), ("B", {"name": ["b"]}))
    assert (table.words("name"), table.notes) == (["a"], ["Of its 2 tables, only the first was read."])
