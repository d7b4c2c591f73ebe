import pytest

from benchmarks.large_catalog import fill
from jobs.api import fit_gmm, fit_lda


@pytest.fixture(scope="session")
def fitted(new_catalog):
    """400 made-up galaxies with the runs gmm, gmm-kelly and lda. Tests may add runs, but change nothing else."""
    with new_catalog() as catalog:
        fill(catalog, 400)
        fit_gmm(catalog)
        fit_gmm(catalog, preset="kelly")
        fit_lda(catalog)
        yield catalog


@pytest.fixture
def small(catalog):
    fill(catalog, 80)
    return catalog
