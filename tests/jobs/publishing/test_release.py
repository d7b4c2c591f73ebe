"""`morphcat publish`, but for the site's pages."""

import getpass
import json
import re
import shutil
import socket
import subprocess
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.io import ascii, fits
from astropy.io.votable.ucd import check_ucd
from astropy.table import Table

from catalog.observations import store_labels
from ingest.store import store_galaxies
from jobs.api import classify, measure, publish
from jobs.publishing import release as publishing
from jobs.publishing import tables as tables_module
from jobs.publishing.discretion import Discretion
from jobs.publishing.folder import building, checksums, release_folder
from jobs.publishing.papers import FERRARI, KELLY
from morphology.errors import InvalidInputError, MorphcatError
from morphology.preparation.flags import MorphFlag
from tests.galaxies import new_galaxy, new_spiral
from tests.support import compile_latex, morphcat, rows, value

ODD_NAME = "α Boötes 50% <b>$_\\input{x}\n星"
PRIVATE = ("/data/embargoed night/", "hunter2")
WHERE = f"name <> '{PRIVATE[0]}a.fits' AND ra > 0 -- the password is {PRIVATE[1]}"
SPOILT, UNMEASURED = 2, 5


@pytest.fixture(scope="module")
def measured(new_catalog):
    """Private text is wherever a user's can be. One galaxy's g is flagged after the fact, so its numbers are stored."""
    with new_catalog() as catalog:
        names = [ODD_NAME, "spoilt", f"{PRIVATE[0]}named", "plain"]
        galaxies = [new_spiral(n, "gr", name=name, ra=10.1234567 * (n + 1), dec=-n / 3) for n, name in enumerate(names)]
        origins = dict.fromkeys("gr", f"{PRIVATE[0]}image.fits")
        store_galaxies(catalog, (replace(each, origins=origins, psf_origins=origins) for each in galaxies), PRIVATE[0])
        measure(catalog, settings={"morphometry.entropy_bins": 77}, workers=1)
        classify(catalog, "hubble")
        store_galaxies(catalog, [new_galaxy(9, ra=1.0, dec=1.0)], "test")
        with catalog.engine.begin() as connection:
            for source in ("gz1", getpass.getuser()):
                store_labels(connection, source, [{"galaxy_id": 1, "label": "spiral"}])
        edits = f"""
            SET LOCAL session_replication_role = replica;
            UPDATE morphometry SET flags = flags | {MorphFlag.DAMAGED.value} WHERE (input_id, band) = ({SPOILT}, 'g');
            UPDATE run SET name = 'on {socket.gethostname()} token={PRIVATE[1]}' WHERE kind = 'components';
            INSERT INTO failure SELECT run_id, {UNMEASURED}, 'error', 'Cannot read {PRIVATE[0]}x' FROM run
        """
        rows(catalog, edits)
        yield catalog


@pytest.fixture(scope="module")
def release(measured, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    morphcat(measured, "publish", folder, "--where", WHERE, "--title", "Bars & α", "--author", "José Núñez")
    return folder


@pytest.fixture
def without_site(monkeypatch):
    monkeypatch.setattr(publishing, "write_site", lambda *_, **__: None)


def table_of(release, name):
    return Table.read(release / f"{name}.fits")


def is_null(column):
    return np.ma.getmaskarray(column)


def test_the_galaxies_are_the_summary_with_their_flags_spelt_out(measured, release):
    table, summary = table_of(release, "galaxies"), measured.query("SELECT * FROM galaxy_summary ORDER BY galaxy_id")
    assert table.colnames[: len(summary.columns)] == summary.colnames
    for column in summary.itercols():
        assert (table[column.name].unit, table[column.name].meta["ucd"]) == (column.unit, column.meta["ucd"])
        if column.dtype.kind != "U":
            assert table[column.name].tolist() == column.tolist(), column.name
    assert table["name"][0].encode().decode("unicode_escape") == ODD_NAME
    bits = dict(table_of(release, "flags").iterrows("name", "bit"))
    for row in fits.getdata(release / "morphometry.fits"):
        assert sum(1 << int(bits[name]) for name in row["flag_names"].split()) == row["flags"]
    assert (release / "index.html").is_file()


@pytest.mark.parametrize(
    ("name", "column", "band"),
    [
        ("morphometry", "c1", "band"),
        ("components", "bulge_to_total", "band"),
        ("multiband", "sersic_n", "band"),
        ("profiles", "re_arcsec", "band"),
        ("isophotes", "intensity", "band"),
        ("colours", "colour", "blue_band"),
    ],
)
def test_a_voided_value_is_null_in_every_table_and_the_rest_are_as_measured(measured, release, name, column, band):
    table = table_of(release, name)
    raw = measured.query(f"SELECT * FROM current_{name} ORDER BY 1, 3{', 4' * (name == 'isophotes')}")
    spoilt = (raw["galaxy_id"] == SPOILT) & (raw[band] == "g")
    assert spoilt.any() and not is_null(raw[column]).any()
    assert (is_null(table[column]) == spoilt).all()
    assert (table[column][~spoilt] == raw[column][~spoilt]).all()
    assert (table["flags"][spoilt] & MorphFlag.DAMAGED.value).all()
    (why,) = (row for row in table_of(release, "missing") if (row["table_name"], row["column_name"]) == (name, column))
    assert why["missing"] == why["flagged"] == spoilt.sum() and "DAMAGED" in why["flag_names"].split()


def test_a_value_that_no_flag_voids_has_its_reason_too(release):
    why = {row["column_name"]: row for row in table_of(release, "missing") if row["table_name"] == "galaxies"}
    assert (why["c1"]["missing"], why["c1"]["not_measured"]) == (1, 1)
    assert why["d4000"]["otherwise"] == "No spectrum of this galaxy gives it."


@pytest.mark.filterwarnings("error")
def test_astropys_cds_reader_gives_back_the_values_to_their_digits(release):
    read = ascii.read(release / "galaxies.dat", readme=release / "ReadMe", format="cds")
    exact, readme = table_of(release, "galaxies"), (release / "ReadMe").read_text("ascii")
    assert read.colnames == exact.colnames
    lines = (release / "galaxies.dat").read_text("ascii").splitlines()
    assert re.search(rf"(?m)^galaxies.dat +{len(lines[0])} +5 ", readme) and len({*map(len, lines)}) == 1
    assert max(map(len, readme.splitlines())) == 80 and "Jose Nunez" in readme and "Bars & {alpha}" in readme
    for column in exact.itercols():
        ours, known = read[column.name], ~is_null(column)
        assert (is_null(ours) == ~known).all() and ours.unit == column.unit, column.name
        if column.dtype.kind != "f":
            assert ours[known].tolist() == column[known].astype(ours.dtype).tolist(), column.name
            continue
        start, end = map(int, re.search(rf"(?m)^ *(\d+)- *(\d+) [FE]\S+ +\S+ +{column.name} ", readme).groups())
        for row in np.flatnonzero(known):
            last_digit = 10.0 ** Decimal(lines[row][start - 1 : end]).as_tuple().exponent
            assert ours[row] == pytest.approx(column[row], abs=0.5 * last_digit, rel=2e-7), column.name
    assert np.abs(read["ra"] - exact["ra"]).max() <= 5e-7
    assert (np.abs(read["sersic_n"] - exact["sersic_n"]) <= 0.05 * exact["sersic_n_err"]).all()


@pytest.mark.skipif(not shutil.which("fitsverify"), reason="fitsverify is not installed")
def test_every_fits_file_is_sound_and_has_ucds(release):
    paths = list(release.glob("*.fits"))
    assert len(paths) == 10
    for path in paths:
        lint = subprocess.run(["fitsverify", path], capture_output=True, text=True)
        assert "0 warning(s) and 0 error(s)" in lint.stdout, lint.stdout + lint.stderr
        header = fits.getheader(path, 1)
        assert all(check_ucd(header[f"TUCD{n + 1}"], True) for n in range(header["TFIELDS"]))


def test_the_methods_give_the_settings_used_and_cite_what_is_there(release):
    methods = " ".join((release / "methods.txt").read_text().split())
    assert "morphometry.entropy_bins = 77" in methods
    assert all(name in methods for name in ("Ferrari", "Baillard", "Jedrzejewski", "Lintott", "authors' own files"))
    assert not any(words in methods for words in ("Willett", "mixture", "Sloan Digital", "SIMULATED", "shapelets"))
    provenance = json.loads((release / "provenance.json").read_text())
    assert provenance["selection"] == "name <> '[withheld]' AND ra > 0"
    runs = {run["kind"]: run for run in provenance["runs"]}
    assert (runs["hubble"]["model"]["origin"], runs["hubble"]["reads"]) == ("shipped", ["appearance"])
    assert provenance["sha256"].items() < checksums(release).items() and "galaxies.dat" in provenance["sha256"]


def test_a_reader_can_turn_an_image_unit_into_a_magnitude(release):
    images, bands = table_of(release, "images"), table_of(release, "morphometry")
    (image,), (band,) = (each[(each["name"] == "plain") & (each["band"] == "r")] for each in (images, bands))
    assert image["source"] == "files"
    assert band["petro_mag"] == pytest.approx(image["zeropoint_mag"] - 2.5 * np.log10(band["petro_flux"]), abs=1e-4)


def test_every_work_that_the_methods_cite_has_a_reference(release):
    methods, _, references = " ".join((release / "methods.txt").read_text().split()).partition(" References ")
    cited = re.findall(r"\S+ \S+ \S+ \(\d{4}\)", methods)
    assert len(cited) > 10 and all(" ".join(each.split()[-2:]) in references for each in cited)


def test_the_references_are_those_of_the_citation_file():
    cff = (Path(__file__).parents[3] / "CITATION.cff").read_text()
    for paper in (FERRARI, KELLY):
        facts = f"journal: {paper.journal}\n    volume: {paper.volume}\n    start: {paper.page}\n    year: {paper.year}"
        assert paper.title in cff and facts in cff


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_the_methods_compile(release, tmp_path):
    for name in ("methods.tex", "references.bib"):
        shutil.copy(release / name, tmp_path)
    (tmp_path / "cited.tex").write_text(r"\bibliographystyle{plain}\bibliography{references}")
    compile_latex(tmp_path, "methods", "cited")
    subprocess.run(["bibtex", "paper"], cwd=tmp_path, capture_output=True, check=True)
    references = (release / "methods.txt").read_text().partition("References\n")[2].splitlines()
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == len(references)
    compile_latex(tmp_path, "methods", "cited")


def test_nothing_private_is_in_any_file(measured, release):
    paths = [*PRIVATE, "embargoed", str(measured.home), str(release), measured.address.parameters["host"]]
    for path in (each for each in release.rglob("*") if each.is_file() and each.name != "plotly.js"):
        content = path.read_bytes()
        assert [each for each in paths if each.encode() in content] == [], path
    said = (release / "provenance.json").read_text() + (release / "galaxies.dat").read_text()
    assert not re.search(rf"\b({re.escape(getpass.getuser())}|{re.escape(socket.gethostname())})\b", said)


@pytest.mark.parametrize(
    ("condition", "shown"),
    [
        ("a/b/c > 1 AND name LIKE 'NGC 1/2%';", "a/b/c > 1 AND name LIKE 'NGC 1/2%'"),
        ("name = 'it''s -- fine' /* ~/a */ OR b", "name = 'it''s -- fine'   OR b"),
        ("x IN ('~/a b/c', $$C:\\Users\\al$$, E'\\'/srv/x', 'night 1/m51.fits')", "x IN (?, ?, ?, ?)"),
        ("x IN ('postgresql://al:pw@db/x', 'api_key=1', 'al@lab.example', 's3cr3t-value')", "x IN (?, ?, ?, ?)"),
    ],
)
def test_a_condition_is_shown_without_what_is_private(measured, monkeypatch, condition, shown):
    monkeypatch.setenv("MY_TOKEN", "s3cr3t-value")
    with measured.engine.connect() as connection:
        assert Discretion(measured, connection).condition(condition) == shown.replace("?", "'[withheld]'")


def test_mocks_are_marked_in_every_table_and_text(catalog, tmp_path):
    store_galaxies(catalog, [new_galaxy(1, "gr", simulated=True)], "test")
    measure(catalog, only="isophotes", workers=1)
    truth = "(galaxy_id, mock_number, true_band, true_mag, sky_origin, outshone) VALUES (1, 0, 'r', 17, %s, false)"
    rows(catalog, f"INSERT INTO mock_truth {truth}", PRIVATE[0])
    rows(catalog, "INSERT INTO mock_design VALUES ('seed', '4'), ('mosaic', %s)", json.dumps({"image": PRIVATE[0]}))
    folder = publish(catalog, tmp_path / "new" / "mocks")
    for name in ("galaxies", "isophotes", "mock_truth"):
        assert set(table_of(folder, name)["simulated"]) == {True}
    assert all(fits.getval(path, "SIMULATE", 1) is True for path in folder.glob("*.fits"))
    for name in ("ReadMe", "methods.txt", "methods.tex"):
        text = (folder / name).read_text()
        assert "SIMULATED" in text and "1 mock galaxy" in text
    assert json.loads((folder / "provenance.json").read_text())["mocks"] == {"seed": 4}
    assert "Jedrzejewski" in text and "Baillard" not in text


@pytest.mark.parametrize(
    ("where", "why"),
    [("false", "No galaxy meets"), ("", "empty"), ("nonesuch", "failed"), ("true; DELETE FROM galaxy", "failed")],
)
def test_a_selection_of_nothing_writes_nothing(measured, tmp_path, where, why):
    with pytest.raises(MorphcatError, match=why):
        publish(measured, tmp_path / "out", where)
    assert not list(tmp_path.iterdir()) and value(measured, "SELECT count(*) FROM galaxy") == 5


def test_too_many_galaxies_are_refused(measured, tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "MOST_GALAXIES", 4)
    with pytest.raises(InvalidInputError, match="at most 4 galaxies"):
        publish(measured, tmp_path)


def test_a_disk_that_is_too_small_is_refused_before_anything_is_written(measured, release, tmp_path, monkeypatch):
    tables = sum(fits.getdata(path).nbytes for path in release.glob("*.fits") if path.stem in tables_module.MEASURED)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=tables // 2))
    with pytest.raises(InvalidInputError, match="another disk"):
        publish(measured, tmp_path / "new" / "out")
    assert not list(tmp_path.iterdir())


def test_a_large_release_has_the_same_tables_and_a_list_of_them_for_a_site(measured, release, tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(publishing.log, "info", lambda words, *values: said.append(words % values))
    monkeypatch.setattr(publishing, "MOST_WITH_A_SITE", 4)
    monkeypatch.setattr(tables_module, "GALAXIES_A_QUERY", 2)
    monkeypatch.setattr("catalog.queries.BATCH_ROWS", 50)
    folder = publish(measured, tmp_path / "out", title="<b>Ours")
    assert "more than 4 galaxies has no site" in said[0] and not (folder / "site").exists()
    page = (folder / "index.html").read_text()
    files = {path.name for path in release.iterdir()} - {"site", "index.html", "SHA256SUMS"}
    assert set(re.findall(r'href="\./(.+?)"', page)) == files and "<b>" not in page
    for path in release.glob("*.fits"):
        assert fits.getdata(folder / path.name).tobytes() == fits.getdata(path).tobytes(), path.name
    assert (folder / "galaxies.dat").read_bytes() == (release / "galaxies.dat").read_bytes()
    assert release_folder(folder) == folder


def test_every_table_is_of_one_moment(catalog, tmp_path, monkeypatch, without_site):
    store_galaxies(catalog, [new_galaxy(1)], "test")
    reading = publishing.reading

    def after_an_edit(*arguments):
        rows(catalog, "UPDATE galaxy SET name = name || '!'")
        return reading(*arguments)

    monkeypatch.setattr(publishing, "reading", after_an_edit)
    assert list(table_of(publish(catalog, tmp_path / "out"), "galaxies")["name"]) == ["galaxy 1"]


def write(folder, text="new"):
    with building(release_folder(folder)) as new:
        (new / "site").mkdir()
        (new / "site" / "a.js").write_text(text)
        (new / "provenance.json").write_text('{"sha256": {}}')


@pytest.mark.parametrize("name", ["real", "link", "."])
def test_an_empty_folder_or_an_earlier_release_is_replaced(tmp_path, monkeypatch, name):
    (real := tmp_path / "real").mkdir(mode=0o750)
    (tmp_path / "link").symlink_to(real)
    monkeypatch.chdir(real if name == "." else tmp_path)
    for text in ("first", "second"):
        write(name, text)
        assert Path(name, "site", "a.js").read_text() == text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"] and (tmp_path / "link").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / ".notes").touch(),
        lambda folder: (folder / "site" / "mine.js").touch(),
        lambda folder: (folder / "site" / "empty").mkdir(),
        lambda folder: (folder / "site" / "link").symlink_to("nowhere"),
        lambda folder: (folder / "site" / "a.js").write_text("edited"),
        lambda folder: (folder / "SHA256SUMS").unlink(),
    ],
)
def test_a_folder_that_holds_anything_else_is_left_alone(tmp_path, change):
    write(folder := tmp_path / "out")
    change(folder)
    before = sorted(folder.rglob("*")), checksums(folder)
    with pytest.raises(InvalidInputError, match="other than those of one release"):
        write(folder)
    assert (sorted(folder.rglob("*")), checksums(folder)) == before


def test_a_file_that_arrives_meanwhile_is_kept(tmp_path):
    (folder := tmp_path / "out").mkdir()
    with pytest.raises(InvalidInputError), building(release_folder(folder)):
        (folder / "mine").touch()
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "mine"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_earlier_release(measured, release, tmp_path, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    folder = shutil.copytree(release, tmp_path / "out")
    monkeypatch.setattr(publishing, "save_fits", fail)
    with pytest.raises(MorphcatError if isinstance(fault, OSError) else KeyboardInterrupt):
        publish(measured, folder)
    assert list(tmp_path.iterdir()) == [folder] and checksums(folder) == checksums(release)


@pytest.mark.parametrize(("name", "renames"), [("out", 2), (".", 5)])
def test_an_interruption_among_the_renames_undoes_them(tmp_path, monkeypatch, name, renames):
    write(folder := tmp_path / "out", "earlier")
    monkeypatch.chdir(folder if name == "." else tmp_path)
    before, rename, left = checksums(folder), Path.rename, iter(range(renames - 1, -99, -1))

    def interrupted(source, target):
        rename(source, target)
        if next(left) == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(name)
    assert checksums(folder) == before and release_folder(folder)
