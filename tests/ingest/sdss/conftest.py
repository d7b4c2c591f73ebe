import pytest

from benchmarks.stand_in import StandIn


@pytest.fixture
def sdss():
    with StandIn() as stand_in:
        yield stand_in
