"""The oldest PostgreSQL that morphcat accepts, and the newest, as servers and as each other's clients."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from catalog import connect
from catalog.server import private, programs
from jobs.api import backup, restore
from tests.support import column_digests, contents, value

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "tests" / "releases" / "0001"
BIN = {
    int(folder.parent.name[-2:]): folder
    for parent in (ROOT / ".tools", Path("/opt/morphcat-tests"))
    for folder in parent.glob("postgresql-??/bin")
}
pytestmark = pytest.mark.skipif(BIN.keys() != {14, 18}, reason="`make test` installs PostgreSQL 14 and 18 with conda")


@contextmanager
def catalog_on(major, home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(private, "server_folder", lambda *_: BIN[major])
        catalog = connect(home)
        try:
            assert value(catalog, "SHOW server_version").startswith(str(major))
            yield catalog
        finally:
            catalog.stop()


@pytest.fixture
def on_path(monkeypatch):
    """Make these versions' programs, in this order, the only ones on the machine."""
    monkeypatch.setattr(programs, "_PACKAGED_FOLDERS", ())
    return lambda *majors: monkeypatch.setenv("PATH", os.pathsep.join(str(BIN[major]) for major in majors))


def test_a_newer_client_backs_up_and_restores_an_older_server_and_it_moves_on_to_the_newest(on_path, tmp_path):
    on_path(18)
    with catalog_on(14, tmp_path / "first") as first:
        restore(first, RELEASE)
        assert column_digests(first).items() >= json.loads((RELEASE / "contents.json").read_text()).items()
        backup(first, tmp_path / "backup")
        stored = contents(first)
    on_path(14, 18)
    for major in (14, 18):
        with catalog_on(major, tmp_path / str(major)) as copy:
            restore(copy, tmp_path / "backup")
            assert contents(copy) == stored
            backup(copy, tmp_path / f"from {major}")


def test_a_released_catalog_is_upgraded_on_the_newest_server(on_path, tmp_path):
    on_path(14, 18)
    assert programs.server_folder() == BIN[18].resolve()
    with catalog_on(18, tmp_path) as catalog:
        restore(catalog, RELEASE)
        assert column_digests(catalog).items() >= json.loads((RELEASE / "contents.json").read_text()).items()
