"""What a release stored must open, whole, in every later one.

Each folder of tests/releases is a backup of a small simulated catalog, made by the release of that schema. Beside the
dump, ``contents.json`` has that release's count and digest of every column, taken before the backup was made.
It leaves out the catalog's identity, which a restore renews.
"""

import json
from pathlib import Path

import pytest

from catalog import versions
from jobs.api import classify, compare, import_run, restore
from tests.support import column_digests, rows, value

RELEASES = sorted((Path(__file__).resolve().parents[1] / "releases").glob("[0-9]*"))
REBUILT = ("definition.", "run_tally.")  # the list of our own views, and counts of rows: each upgrade makes them anew


def test_the_first_schema_has_its_catalog():
    assert RELEASES[0].name == versions.known_revisions()[0]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_catalog_opens_whole(catalog, release):
    restore(catalog, release)
    stored = json.loads((release / "contents.json").read_text())
    if stored["colour.galaxy_id"] is None:  # with no survey's photometry, the upgrade fills it from the measurements
        stored = {name: digest for name, digest in stored.items() if not name.startswith("colour.")}
        assert value(catalog, "SELECT count(*) FROM galaxy_summary WHERE r_mag = petro_mag") > 0
    assert column_digests(catalog).items() >= {each for each in stored.items() if not each[0].startswith(REBUILT)}
    tallied = "SELECT sum(inputs) FROM run_tally JOIN run USING (run_id) WHERE kind = 'morphometry'"
    assert value(catalog, tallied) == value(catalog, "SELECT count(DISTINCT (run_id, input_id)) FROM morphometry")
    for (name,) in rows(catalog, "SELECT name FROM galaxy"):
        assert all(band.image.std() > 0 for band in catalog.images(name).bands)
    assert catalog.model("gmm").class_names
    assert catalog.model("lda").features
    with catalog.engine.connect() as connection:
        for (run,) in rows(catalog, "SELECT run_id FROM model"):
            catalog.model(run).check_whole(connection)
    assert compare(catalog, "gmm", "lda")["Classes"]
    assert value(catalog, "SELECT count(c1) FROM galaxy_summary") > 0
    voiding = "SELECT count(*) FROM galaxy_summary WHERE is_voided('c1', flags) AND c1 IS NOT NULL"
    assert value(catalog, voiding) == 0


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
def test_a_released_hubble_model_file_gives_the_types_it_gave_then(catalog, release):
    restore(catalog, release)
    types = "SELECT hubble_t FROM galaxy_summary ORDER BY name"
    stored = [t for (t,) in rows(catalog, types)]
    rows(catalog, "DELETE FROM run WHERE name = 'hubble' RETURNING 1")
    import_run(catalog, release / "hubble.json")
    assert len(classify(catalog, "hubble").added) == len(stored)
    assert [t for (t,) in rows(catalog, types)] == pytest.approx(stored, abs=1e-4)
