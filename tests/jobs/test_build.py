"""The main job, through the command line, on real pixels."""

import csv
from pathlib import Path

import pytest

from benchmarks.stand_in import FIELD_CONE, StandIn
from tests.shared_data import DATA, needs_data
from tests.support import morphcat, rows, value


@needs_data
def test_a_cone_of_sdss_ends_as_classes_joined_with_spectra(catalog):
    with StandIn():
        said = morphcat(catalog, "build", "--cone", *FIELD_CONE).stdout
    assert Path(said.splitlines()[-2].removeprefix("Report: ")).is_file()
    for view in ("current_morphometry", "current_shapelets"):
        assert dict(rows(catalog, f"SELECT band, count(*) FROM {view} GROUP BY 1")) == dict.fromkeys("ugriz", 56)
    distant = "SELECT flag_names(flags) FROM current_shapelets JOIN galaxy USING (galaxy_id) WHERE redshift > 0.09"
    assert {"PSF_TOO_WIDE" in names for (names,) in rows(catalog, distant)} == {True}

    query = "SELECT name, class_name, d4000 FROM classes JOIN spectrum USING (galaxy_id) WHERE run_name = 'gmm'"
    joined = list(csv.DictReader(morphcat(catalog, "sql", query, "--format", "csv").stdout.splitlines()))
    assert len(joined) > 56 / 2
    assert all(row["class_name"] for row in joined)
    # Most of these galaxies are too faint to differ in more than noise, and noise is no class.
    assert {row["class_name"] for row in joined} == {"M1"}
    assert sum(not row["d4000"] for row in joined) <= 1  # the stand-in has one spectrum without indices


@needs_data
def test_real_stamps_are_measured_and_told_apart(catalog):
    said = morphcat(catalog, "build", DATA / "stamps" / "images.csv").stdout
    (unfitted,) = (line for line in said.splitlines() if "discriminant" in line)
    assert unfitted.startswith("Not fitted yet") and "`morphcat fit lda`" in unfitted
    assert "morphcat ingest labels" in morphcat(catalog, "fit", "lda", status=1).stderr
    five = "num_nulls(c1, a3, s3, entropy, sigma_psi)"
    accounted_for = "SELECT (SELECT count(*) FROM current_morphometry) + (SELECT count(*) FROM ingest_failure)"
    assert value(catalog, accounted_for) == 115
    assert value(catalog, f"SELECT count(*) FROM current_morphometry WHERE {five} = 0") >= 110
    assert not rows(catalog, f"SELECT name FROM current_morphometry WHERE {five} > 0 AND flags = 0")

    morphcat(catalog, "ingest", "labels", DATA / "stamps" / "labels.csv", "--source", "gz1")
    morphcat(catalog, "fit", "lda", "--labels", "gz1")
    assert (
        value(catalog, "SELECT value FROM run_score WHERE name = 'balanced_accuracy' AND topic = 'validation'") >= 0.85
    )


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["images.csv", "--sample", "kelly"], "not both"),
        (["--psf-fwhm", "1.3"], "your own images"),
        (["--set", "shapelets.order=3"], "not a setting"),
    ],
)
def test_a_mistaken_build_stops_before_any_download(catalog, arguments, reason):
    assert reason in morphcat(catalog, "build", *arguments, status=1).stderr
