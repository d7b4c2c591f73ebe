import re
import stat
from collections import Counter
from resource import RLIMIT_FSIZE, setrlimit

import pytest

from benchmarks.large_catalog import fill
from catalog.schema.measurements import RESULT_TABLES
from ingest.store import store_galaxies
from jobs.api import export_run, fit_gmm, fit_lda, import_run, write_report
from jobs.cli.main import check_arguments
from jobs.reporting import reading
from morphology.errors import InvalidInputError
from tests.galaxies import new_galaxy
from tests.jobs.reporting.conftest import ODD_BAND
from tests.jobs.reporting.pages import panels, sections, table_rows, words
from tests.support import morphcat, rows, value

FIGURES = {
    "The sample": [
        *("Galaxies at random", "Redshift, luminosity and colour", "Image quality and morphometry"),
        *("Isophotes", "Colours"),
    ],
    "Hubble types: run hubble": ["Types", "The Hubble sequence", "T against visual stages", "Null test"],
    "Shapelet classes: run gmm": [
        *("Eigen-galaxies", "The first component's profile", "Number of classes", "The a₁–a₂ plane", "Class means"),
        *("Typical members", "Colour outliers", "Scores by class", "Colour by class"),
        *("Structure and spectra by class", "Classes against Hubble type", "Null test"),
    ],
    "Morphometric index: run lda": [
        *("Features by MIC", "Features by visual type", "Confusion matrix", "Galaxies along Mᵢ", "Mᵢ against T-type"),
        *("Mᵢ against S/N", "Mᵢ against age and velocity dispersion", "Classes against Hubble type", "Null test"),
    ],
    "Shapelet classes in brief: run gmm-kelly": ["The a₁–a₂ plane"],
}


def assert_advice_can_be_followed(path):
    commands = {words(command) for command in re.findall(r"<code>(.*?)</code>", path.read_text(encoding="utf-8"))}
    assert commands
    for command in commands:
        check_arguments(command.split()[1:])


def test_a_full_catalog_has_every_figure(sky, sky_report):
    assert sky_report == sky.home / "reports" / "report.html"
    found = sections(sky_report)
    for section, titles in FIGURES.items():
        drawn = panels(found[section])
        assert [title for title in titles if "<img" not in drawn[title]] == []
        assert "Provenance" in drawn
        assert 'class="missing"' not in found[section]
    assert "Drawn from a random" not in sky_report.read_text(encoding="utf-8")


def test_tables_agree_with_plain_sql(sky, sky_report):
    found = {title: panels(section) for title, section in sections(sky_report).items()}
    mixture = found["Shapelet classes: run gmm"]
    listed = {row[0].split()[0]: int(row[1]) for row in table_rows(mixture["Classes"])}
    assert listed == dict(rows(sky, "SELECT class_name, count(*) FROM classes WHERE run_name = 'gmm' GROUP BY 1"))

    each_kind = "SELECT unnest(flag_names(flags)) AS flag, galaxy_id, band FROM current_{}"
    flagged = " UNION ".join(each_kind.format(kind) for kind, table in RESULT_TABLES.items() if "band" in table.c)
    query = f"SELECT flag, count(*) FILTER (WHERE band = 'r'), count(DISTINCT galaxy_id) FROM ({flagged}) f GROUP BY 1"
    listed = {
        (row[0], int(row[1]), int(row[2])) for row in table_rows(found["The sample"]["Flags"]) if row[0].isupper()
    }
    assert listed == set(rows(sky, query))
    assert listed

    for row in table_rows(mixture["Flux ratios and energies"]):
        ratios = [abs(float(cell.replace("−", "-"))) for cell in row[1:7]]
        assert [sum(ratios[:3]), sum(ratios[3:])] == pytest.approx([1, 1], abs=0.002)


def test_galleries_show_galaxies_of_the_class_they_claim(sky, sky_report):
    mixture = panels(sections(sky_report)["Shapelet classes: run gmm"])
    known = {name[:11]: rest for name, *rest in rows(sky, "SELECT name, gmm_class, u_r FROM galaxy_summary")}
    seen = Counter()
    for title in ("Typical members", "Colour outliers"):
        for row in re.findall(r"<tr>.*?</tr>", mixture[title], re.S):
            side, claimed = re.match(r"(?:(\w+) of )?(M\d+)", words(row)).groups()
            for name in re.findall(r"sim-0-\d{5}", words(row)):
                assert known[name][0] == claimed
                assert side in (None, "Reddest" if known[name][1] >= 2.22 else "Bluest")
                seen[title] += 1
    assert len(seen) == 2


def test_an_empty_catalog_says_how_to_start(catalog, tmp_path):
    done = morphcat(catalog, "report", "-o", "page.html", cwd=tmp_path)
    path = tmp_path / "page.html"
    assert done.stdout.strip() == str(path)
    text = words(path.read_text(encoding="utf-8"))
    assert "The catalog is empty" in text
    assert "morphcat ingest sdss" in text
    assert "SIMULATED" not in text
    assert_advice_can_be_followed(path)


def test_unmeasured_galaxies_are_shown_even_if_a_cutout_is_gone(catalog):
    store_galaxies(catalog, [new_galaxy(seed, "gr") for seed in range(3)], "test")
    catalog.cutouts.path(value(catalog, "SELECT min(checksum) FROM input")).unlink()
    sample = panels(sections(write_report(catalog))["The sample"])
    assert sample["Galaxies at random"].count("<img") == 2
    assert sample["Galaxies at random"].count("cutout is missing") == 1
    assert "morphcat measure" in sample["Flags"]


def test_one_odd_band_without_colours_spectra_or_labels(blobs):
    fit_gmm(blobs)
    path = write_report(blobs)
    found = sections(path)
    mixture = panels(found["Shapelet classes: run gmm"])
    assert ODD_BAND in words(mixture["Eigen-galaxies"])
    assert "<img" in mixture["The first component's profile"]
    for title, command in {
        "Colour by class": "morphcat ingest sdss",
        "Structure and spectra by class": "morphcat ingest spectra",
        "Classes against Hubble type": "morphcat ingest labels",
    }.items():
        assert command in mixture[title]
    assert "morphcat fit lda" in found["Morphometric index"]
    assert_advice_can_be_followed(path)


def test_a_sample_is_owned_up_to_and_counts_of_classes_stay_whole(catalog, monkeypatch):
    monkeypatch.setattr(reading, "MOST_DRAWN", 100)
    fill(catalog, 400)
    fit_lda(catalog)
    with catalog.engine.begin() as connection:
        drawn = reading.draw(connection, "SELECT input_id FROM classes")
        assert drawn["input_id"].max() > 300  # not just the first hundred
    found = sections(write_report(catalog))
    assert "a random 100 of 400 galaxies" in panels(found["The sample"])["Flags"]
    index, total = panels(found["Morphometric index: run lda"]), value(catalog, "SELECT count(*) FROM classes")
    assert f"a random 100 of {total} galaxies" in index["Mᵢ against S/N"]
    assert sum(int(row[1]) for row in table_rows(index["Classes"])) == total


def test_label_statistics_follow_a_correction_or_are_left_out(catalog, monkeypatch):
    def visual_counts():
        section = sections(write_report(catalog))["Morphometric index: run lda"]
        cells = table_rows(panels(section)["Classes against Hubble type"])
        return {label: int(early) + int(late) for _, label, early, late in cells}, words(section)

    fill(catalog, 150)
    fit_lda(catalog, splits=1)
    rows(catalog, "UPDATE visual_label SET label = 'ring', t_type = NULL WHERE label = 'spiral' AND galaxy_id < 60")
    with monkeypatch.context() as reader:
        reader.setattr("jobs.reporting.report.refresh_descriptions", lambda *_: None)  # as for one who may not write
        counts, text = visual_counts()
    assert counts == {}
    assert "they are left out" in text
    assert "Theil-Sen" not in text
    counts, text = visual_counts()
    assert counts == dict(
        rows(catalog, "SELECT label, count(*) FROM classes JOIN best_label USING (galaxy_id) GROUP BY 1")
    )
    relabelled = value(catalog, "SELECT count(*) FROM classes JOIN best_label USING (galaxy_id) WHERE label = 'ring'")
    assert re.search(rf"\b{relabelled} of \d+ training galaxies have since been relabelled", text)


def test_a_full_disk_leaves_the_earlier_report_and_no_other(catalog):
    path = write_report(catalog)
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    before = path.read_bytes()
    for arguments in ([], ["-o", path.with_name("new.html")]):
        done = morphcat(catalog, "report", *arguments, status=1, preexec_fn=lambda: setrlimit(RLIMIT_FSIZE, (999, 999)))
        assert "Cannot write" in done.stderr
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_imported_models_that_have_classified_nothing(sky, catalog, tmp_path):
    for name in ("gmm", "lda"):
        export_run(sky, name, tmp_path / f"{name}.json")
        import_run(catalog, tmp_path / f"{name}.json")
    found = sections(write_report(catalog, ["gmm", "lda"]))
    assert "<img" in panels(found["Shapelet classes: run gmm"])["Eigen-galaxies"]
    for title in ("Shapelet classes: run gmm", "Morphometric index: run lda"):
        assert "morphcat classify" in panels(found[title])["Galaxies"]
        assert "another catalog" in found[title]


@pytest.mark.parametrize(
    ("runs", "output", "message"),
    [
        (["nothing"], None, "No run is named 'nothing'"),
        (["gmm", "lda", "gmm-kelly"], None, "at most two"),
        (["gmm", "gmm"], None, "named twice"),
        ([], "galaxies.fits", r"ends in \.html"),
        ([], "absent/report.html", "folder that exists"),
    ],
)
def test_refusals_write_nothing(sky, tmp_path, runs, output, message):
    with pytest.raises(InvalidInputError, match=message):
        write_report(sky, runs, output and tmp_path / output)
    assert list(tmp_path.iterdir()) == []
