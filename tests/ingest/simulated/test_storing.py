import pytest
from sqlalchemy import text

from ingest.simulated import simulate_galaxy
from ingest.simulated.storing import ingest_simulated
from morphology.errors import InvalidInputError


def test_the_truth_reaches_the_summary_and_a_larger_count_extends_the_sample(catalog):
    assert ingest_simulated(catalog, 3, seed=5).added == 3
    again = ingest_simulated(catalog, 5, seed=5)
    assert (again.added, again.changed, again.unchanged) == (2, 0, 3)

    with catalog.engine.connect() as connection:
        rows = connection.execute(text("SELECT * FROM galaxy_summary ORDER BY name")).all()
    assert len(rows) == 5
    for index, row in enumerate(rows):
        galaxy = simulate_galaxy(5, index)
        assert (row.name, row.simulated, row.label_sources) == (galaxy.name, True, "simulated")
        assert (row.label, row.t_type) == (galaxy.truth.label, galaxy.truth.t_type)
        expected = (galaxy.u_r, galaxy.spectrum.d4000, galaxy.observation.redshift)
        assert (row.u_r, row.d4000, row.redshift) == pytest.approx(expected, rel=1e-5)


def test_no_galaxies_is_refused(catalog):
    with pytest.raises(InvalidInputError, match="from 1 to"):
        ingest_simulated(catalog, 0)
