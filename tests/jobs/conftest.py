import os
from pathlib import Path

import pytest

from ingest.store import store_galaxies
from jobs.measuring.driver import SMALL_JOB, measure
from tests.galaxies import new_galaxy
from tests.support import measurements


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """The folder in which a test orders faults; see faults/sitecustomize.py."""
    monkeypatch.setenv("FAULTS", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("faults")), prepend=os.pathsep)
    return tmp_path


def stock(catalog):
    store_galaxies(catalog, (new_galaxy(seed, "gr") for seed in range(SMALL_JOB + 10)), "test")
    return catalog


@pytest.fixture
def stocked(catalog):
    """A catalog with enough galaxies for several workers to be used."""
    return stock(catalog)


@pytest.fixture(scope="session")
def undisturbed(new_catalog):
    """What ``stocked`` holds after one plain measure on one worker."""
    with new_catalog() as catalog:
        measure(stock(catalog), workers=1)
        return measurements(catalog)
