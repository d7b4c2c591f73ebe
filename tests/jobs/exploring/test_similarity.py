import numpy as np
import pytest

from catalog.similarity import similar
from ingest.store import store_galaxies
from jobs.api import classify
from jobs.measuring.driver import measure
from morphology.errors import InvalidInputError
from tests.galaxies import new_galaxy, new_spiral
from tests.support import morphcat, rows

NAME = "sim-0-00008"


def test_sql_python_and_the_command_give_the_nearest_that_numpy_finds(sky):
    columns = ", ".join(f"likeness_{number}" for number in range(1, 9))
    stored = rows(
        sky, f"SELECT name, {columns} FROM hubble_type JOIN galaxy USING (input_id) WHERE likeness_1 IS NOT NULL"
    )
    vectors = {name: np.array(vector) for name, *vector in stored}
    distances = {name: np.linalg.norm(vector - vectors[NAME]) for name, vector in vectors.items() if name != NAME}
    nearest = sorted(distances, key=distances.get)[:5]

    assert rows(sky, "SELECT name FROM similar_galaxies(%s, 5)", NAME) == [(name,) for name in nearest]
    table = similar(sky, NAME, 5)
    assert list(table["name"]) == nearest
    assert list(table["distance"]) == pytest.approx([distances[name] for name in nearest], rel=1e-5)
    printed = morphcat(sky, "similar", NAME, "-n", "5").stdout.splitlines()[2:]
    assert [line[:11] for line in printed] == [name[:11] for name in nearest]
    assert len(similar(sky, NAME, 1000)) == len(distances)


def test_a_superseded_image_is_never_among_them(catalog):
    def store(seeds):
        store_galaxies(catalog, [new_spiral(seed, name=name) for name, seed in seeds.items()], "test")
        measure(catalog, workers=1)
        classify(catalog, "hubble")

    store({"one": 0, "twin": 0, "other": 3})
    assert list(similar(catalog, "one", 1)["name", "distance"][0]) == ["twin", 0]
    store({"twin": 4})
    assert len(similar(catalog, "one", 1)) == 1
    assert sorted(name for name, distance in similar(catalog, "one")["name", "distance"] if distance > 0) == [
        "other",
        "twin",
    ]


def test_each_refusal_names_its_cause(catalog):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    with pytest.raises(InvalidInputError, match=r"^Galaxy 'galaxy 0' has no Hubble type.*classify hubble"):
        similar(catalog, "galaxy 0")
    with pytest.raises(InvalidInputError, match="not 0"):
        similar(catalog, "galaxy 0", 0)
    with pytest.raises(InvalidInputError, match="No galaxy is named 'nobody'"):
        catalog.query("SELECT * FROM similar_galaxies('nobody', 3)")
