"""What a release stored must open, whole, in every later one.

Each folder of tests/releases is a backup of a small simulated catalog, made by the release of that schema. Beside the
dump, ``contents.json`` has that release's count and digest of every column, taken before the backup was made.
"""

import json
from pathlib import Path

import pytest

from catalog import versions
from catalog.backup import restore
from jobs.modelling import compare
from tests.support import column_digests, rows, value

RELEASES = sorted((Path(__file__).resolve().parents[1] / "releases").glob("[0-9]*"))


def test_the_first_schema_has_its_catalog():
    assert RELEASES[0].name == versions.known_revisions()[0]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_catalog_opens_whole(catalog, release):
    restore(catalog, release)
    assert column_digests(catalog).items() >= json.loads((release / "contents.json").read_text()).items()
    for (name,) in rows(catalog, "SELECT name FROM galaxy"):
        assert all(band.image.std() > 0 for band in catalog.images(name).bands)
    assert catalog.model("gmm").class_names
    assert catalog.model("lda").features
    assert compare(catalog, "gmm", "lda")["Classes"]
    assert value(catalog, "SELECT count(c1) FROM galaxy_summary") > 0
