"""One small sky, served on a loopback port of the tests' own. A test that edits it uses a source or galaxy apart."""

import pytest
import requests

from benchmarks.browser import chromium
from catalog.observations import set_label
from ingest.simulated.storing import ingest_simulated
from jobs.api import Explorer, classify
from jobs.measuring.driver import measure
from tests.jobs.exploring.driving import tab, visit
from tests.jobs.reporting.pages import MARKUP
from tests.support import rows

COUNT = 36
ODD_LABEL = "<a href='/x'>odd</a><b>&amp;"


@pytest.fixture(scope="session")
def sky(new_catalog):
    """Two galaxies have markup in their names, and one in its label."""
    with new_catalog() as catalog:
        ingest_simulated(catalog, COUNT, 0)
        rows(catalog, "UPDATE galaxy SET name = name || %s WHERE galaxy_id IN (1, 2)", MARKUP)
        with catalog.engine.begin() as connection:
            set_label(connection, "a<i>", 1, ODD_LABEL)
        measure(catalog, workers=1)
        classify(catalog, "hubble")
        yield catalog


@pytest.fixture(scope="package")
def explorer(sky):
    with Explorer(sky, port=0) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def context(browser, explorer):
    with visit(browser, explorer) as opened:
        yield opened


@pytest.fixture
def page(context, explorer):
    with tab(context, explorer) as opened:
        yield opened


class Client(requests.Session):
    def __init__(self, explorer):
        super().__init__()
        self.root, self.trust_env = f"http://127.0.0.1:{explorer.port}", False

    def request(self, method, url, **options):
        return super().request(method, url if url.startswith(self.root) else self.root + url, **options)


@pytest.fixture
def stranger(explorer):
    with Client(explorer) as session:
        yield session


@pytest.fixture
def client(explorer):
    with Client(explorer) as session:
        session.get(explorer.url).raise_for_status()
        yield session
