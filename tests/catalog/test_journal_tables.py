"""The machine-readable table and LaTeX, read by astropy and compiled by TeX."""

import math
import re
import shutil
import subprocess
from io import StringIO
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pytest
from astropy import units
from astropy.table import Table
from hypothesis import example, given, settings
from hypothesis import strategies as st

from catalog.export.latex import escaped, write_latex
from catalog.export.mrt import write_mrt
from catalog.queries import Result, ResultColumn
from morphology.errors import InvalidInputError
from tests.support import compile_latex, morphcat, rows

OBJID = 1237645879551000765
NAMES = [r"[1] 50% $x_2^y$ & #3 {a} ~\input{b}", 'α Boötes, Ørsted\'s "Δ" <|> --\nŁódź 星']
NEEDS_TEX = pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
QUERY = """
    SELECT name, objid, ra, velocity_dispersion AS sigma, velocity_dispersion_err AS doubt, h_alpha_flux, h_alpha_ew,
        simulated FROM galaxy LEFT JOIN spectrum USING (galaxy_id) ORDER BY galaxy_id
"""


@pytest.fixture(scope="module")
def filled(new_catalog):
    with new_catalog() as catalog:
        add = "INSERT INTO galaxy (name, objid, ra, dec) VALUES (%s, %s, %s, 0), (%s, NULL, NULL, NULL)"
        rows(catalog, add, NAMES[0], OBJID, 100 * np.pi, NAMES[1])
        columns = "galaxy_id, source, rank, velocity_dispersion, velocity_dispersion_err, h_alpha_flux, h_alpha_ew"
        rows(catalog, f"INSERT INTO spectrum ({columns}) VALUES (1, 'sdss', 1, 123.456, 4.321, 1.23456e-20, -7.65432)")
        yield catalog


def unescaped(text):
    return "" if text is np.ma.masked else text.encode().decode("unicode_escape")


def written(write, columns, values):
    provenance = {"morphcat": "0", "date": "today", "query": "SELECT\n1", "simulated": False}
    write(
        Result(columns=columns, provenance=provenance, source=([row] for row in values)),
        file := StringIO(),
        Path(gettempdir(), "table"),
    )
    return file.getvalue()


def test_a_machine_readable_table_has_exact_ids_blank_nulls_and_the_errors_digits(filled, tmp_path):
    morphcat(filled, "sql", QUERY, "-o", tmp_path / "a.mrt")
    table = Table.read(tmp_path / "a.mrt", format="ascii.mrt")
    assert list(map(unescaped, table["name"])) == NAMES
    assert tuple(table[0])[1:] == (OBJID, 314.159265, 123.5, 4.3, 1.235e-20, -7.654, 0)
    assert all(table[name].mask[1] for name in table.colnames[1:-1])
    assert table["h_alpha_flux"].unit == units.Unit("1e-17 erg / (s cm2)")
    assert (table["h_alpha_ew"].unit, table["sigma"].unit) == (units.AA, units.km / units.s)


@pytest.mark.skipif(not shutil.which("stilts"), reason="STILTS is not installed")
def test_stilts_reads_a_machine_readable_table(filled, tmp_path):
    filled.export(QUERY, tmp_path / "a.mrt")
    command = ["stilts", "tpipe", f"in={tmp_path / 'a.mrt'}", "ifmt=mrt", "ofmt=csv"]
    table = Table.read(subprocess.run(command, capture_output=True, text=True, check=True).stdout, format="ascii.csv")
    assert (table["ra"][0], table["sigma"][0], len(table)) == (314.159265, 123.5, 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("view", ["galaxy_summary", "current_isophotes", "photometry"])
def test_every_description_and_unit_is_read_as_such(filled, tmp_path, view):
    filled.export(f"SELECT * FROM {view}", tmp_path / "a.mrt")
    expected, table = filled.query(f"SELECT * FROM {view}"), Table.read(tmp_path / "a.mrt", format="ascii.mrt")
    assert [(c.name, c.unit) for c in table.itercols()] == [(c.name, c.unit) for c in expected.itercols()]
    lines = (tmp_path / "a.mrt").read_text("ascii").splitlines()
    assert max(map(len, lines[: len(lines) - len(table)])) == 80


@pytest.mark.parametrize(
    ("columns", "cell"),
    [
        ("a.velocity_dispersion AS v, a.velocity_dispersion_err AS e", r"$123.5 \pm 4.3$ \\"),
        ("a.velocity_dispersion, a.d4000_err", r"$123.5$ &  \\"),
        ("1234.5678 AS mine, 0.0456 AS mine_err", r"$1234.568 \pm 0.046$ \\"),
        ("1.2345e-30 AS mine, 2.2e-32 AS mine_err", r"$(1.234 \pm 0.022) \times 10^{-30}$ \\"),
        ("a.velocity_dispersion, b.velocity_dispersion, b.velocity_dispersion_err", r"$123.5$ & $123.5$ & $4.3$ \\"),
        ("0.0437334792123::float8 AS small", r"$0.0437334792$ \\"),
        ("12345678901234::numeric AS total, round(2.5, 2)", r"$12345678901234$ & $2.50$ \\"),
    ],
)
def test_an_error_goes_only_with_its_own_value(filled, tmp_path, columns, cell):
    filled.export(f"SELECT {columns} FROM spectrum a, spectrum b", tmp_path / "a.tex")
    assert cell in (tmp_path / "a.tex").read_text().splitlines()


@pytest.mark.parametrize("ending", ["mrt", "tex"])
def test_what_a_journals_table_cannot_hold_is_refused(filled, tmp_path, ending):
    refused = {"flag_names(3)": "arrays or JSON", "'{}'::jsonb": "arrays or JSON", "repeat('x', 3000)": "left"}
    if ending == "tex":
        refused |= {"generate_series(1, 2001)": "2,000 rows", "* FROM galaxy_summary": "takes 30"}
    for columns, why in refused.items():
        with pytest.raises(InvalidInputError, match=why):
            filled.export(f"SELECT {columns}", tmp_path / f"a.{ending}")
    assert not list(tmp_path.iterdir())


NUMBERS = st.none() | st.floats(allow_nan=False) | st.floats(-1000, 1000)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.none() | st.text(), NUMBERS, NUMBERS), min_size=1, max_size=4))
@example([("-" * 80, None, None), (None, None, None), (" a ", None, None), (None, None, None)])
@example([("#", 1e300, 1e-300), ("x", -5e-324, None), ("y", 0.0, 1e-200), ("z", 12.0, 3e5)])
def test_any_text_and_number_come_back_from_a_machine_readable_table(given_rows):
    columns = [
        ResultColumn(name="text", dtype="string", description="Text."),
        ResultColumn(name="x", dtype="float64", description="X.", error="x_err", rounded_by="x_err"),
        ResultColumn(name="x_err", dtype="float64", description="Its error.", rounded_by="x_err"),
    ]
    texts = [(text, *(None if n is None else repr(n) for n in numbers)) for text, *numbers in given_rows]
    table = Table.read(written(write_mrt, columns, texts), format="ascii.mrt")
    for (text, value, error), row in zip(given_rows, table, strict=True):
        assert unescaped(row["text"]) == (text or "")
        if value is None:
            assert row["x"] is np.ma.masked
        elif abs(value) < 1e308:  # the very largest can be rounded up to infinity
            # Half of the last of two figures is at most 5% of the error; of nine, 5e-9 of the value.
            allowed = 0.0501 * error if error and 0 < error < math.inf else 0
            assert row["x"] == pytest.approx(value, abs=allowed, rel=5.01e-9)


def test_latex_spells_out_what_it_would_otherwise_obey():
    assert escaped("a_b & 5% #1") == r"a\_b \& 5\% \#1"
    assert escaped("Boötes ç α\nΩ 星") == r"Bo\"{o}tes \c{c} {$\alpha$} {$\Omega$} {[}U+661F{]}"
    assert escaped(r"\input{x} --") == r"{$\backslash$}input{$\{$}x{$\}$} -{}-"


@NEEDS_TEX
def test_latex_compiles_whatever_the_text_and_numbers(filled, tmp_path):
    filled.export(QUERY, tmp_path / "names.tex")
    filled.export("SELECT name FROM galaxy WHERE false", tmp_path / "none.tex")
    filled.export('SELECT n, 3 AS "%$_^ é" FROM generate_series(1, 2000) n', tmp_path / "long.tex")
    filled.export("SELECT repeat('W', 1490) AS w", tmp_path / "wide.tex")
    random = np.random.default_rng(0)
    alphabet = [*map(chr, range(1, 0x530)), *map(chr, range(0x1E00, 0x2300)), "\U0001f30c"]
    texts = ["".join(part) for part in np.array_split(random.permutation(alphabet), 60)]
    texts += ["".join(random.choice(list("\\{}$&#^_%~[]*`'\"-!? \n"), 12)) for _ in range(40)]
    numbers = [*(f"{n:.6g}" for n in 10 ** random.uniform(-40, 40, 10)), "0", "-1.5", "Infinity", "NaN", None]
    columns = [
        ResultColumn(name="text", dtype="string", description=""),
        ResultColumn(name="x", dtype="float32", description="", unit="pix2", error="e", rounded_by="e"),
        ResultColumn(name="e", dtype="float32", description="", rounded_by="e"),
        ResultColumn(name="flags", dtype="int64", description="", ucd="meta.code.qual"),
    ]
    values = [(text, *random.choice(numbers, 2), str(1 << n % 63)) for n, text in enumerate(texts)]
    (tmp_path / "odd.tex").write_text(odd := written(write_latex, columns, values), "ascii")
    assert len(re.findall(r"TYPE\\_ULTRAVIOLET", odd)) == 2  # in its row, and in the notes
    compile_latex(tmp_path, "names", "none", "long", "wide", "odd")
