"""Requests that the pages would not send, and galaxies with something missing."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from ingest.store import store_galaxies
from jobs.api import Explorer, measure
from tests.galaxies import new_galaxy
from tests.jobs.exploring.conftest import Client
from tests.support import rows, value

LABEL = {"source": "y", "name": "sim-0-00008", "tab": "a", "key": "1", "expected": ""}
STROKE = {"keep": False, "radius": 3, "points": [[10, 10]]}


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"name": "of another catalog"}, 409, "another catalog"),
        ({"source": " "}, 400, "Give a name"),
        ({"source": "gz1"}, 400, "a survey's source"),
        ({"source": "a\nb"}, 400, "1 to 100 characters"),
        ({"key": "9"}, 400, "The keys"),
        ({"key": ["1"]}, 400, "a JSON object with"),
        ({"tab": "\0"}, 400, "A tab is named"),
    ],
)
def test_a_bad_label_is_refused_and_stores_nothing(sky, client, change, status, message):
    answer = client.post("/label/9", json=LABEL | change)
    assert (answer.status_code, message in answer.text) == (status, True), answer.text
    assert value(sky, "SELECT count(*) FROM visual_label WHERE galaxy_id = 9") == 1


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"checksum": "an earlier cutout's"}, 409),
        ({"strokes": None}, 400),
        ({"strokes": [STROKE | {"radius": 0.5, "points": [[0, 0], [100, 0]]}] * 200}, 400),  # each of them is small
        ({"strokes": [None]}, 400),
        *(
            ({"strokes": [STROKE | odd]}, 400)
            for odd in (
                *({"points": points} for points in ([], [1, 2], [[0, 0], [1e9, 0]], [[None, 0]], [[10**400, 0]])),
                *({"radius": radius} for radius in (0, 1e300, 10**400, "nan")),
            )
        ),
    ],
)
def test_a_bad_repair_is_refused_and_stores_nothing(sky, client, change, status):
    checksum = value(sky, "SELECT checksum FROM input WHERE galaxy_id = 10 ORDER BY input_id DESC LIMIT 1")
    inputs = value(sky, "SELECT count(*) FROM input")
    assert (
        client.post("/galaxy/10/mask", json={"checksum": checksum, "strokes": [STROKE]} | change).status_code == status
    )
    assert value(sky, "SELECT count(*) FROM input") == inputs


@pytest.mark.parametrize("body", ["", "{", "[]", "null", "[" * 100_000, "1" * 5000], ids=lambda body: body[:4])
def test_bad_json_is_refused(client, body):
    for path in ("/galaxy/10/mask", "/galaxy/10/mask/preview", "/label/10", "/label/10/undo/1"):
        assert client.post(path, data=body, headers={"Content-Type": "application/json"}).status_code == 400, path


@pytest.mark.parametrize("path", ["/galaxy/999", f"/galaxy/{10**30}/colour.jpg", "/galaxy/3/other.png", "/export/xls"])
def test_what_is_not_there_is_not_found(client, path):
    assert client.get(path).status_code == 404


def test_galaxies_that_are_unmeasured_or_have_lost_their_cutout_or_never_had_one(catalog):
    store_galaxies(catalog, [new_galaxy(0), new_galaxy(1)], "test")
    rows(catalog, "INSERT INTO galaxy (name) VALUES ('listed')")
    catalog.cutouts.path(value(catalog, "SELECT checksum FROM input WHERE galaxy_id = 2")).unlink()
    with Explorer(catalog, port=0) as explorer, Client(explorer) as client:
        assert "3 galaxies" in client.get(explorer.url).text
        assert "<code>morphcat measure</code>" in client.get("/holdings").text
        tiles = client.get("/gallery/tiles").text
        assert "No image yet" in tiles
        assert [client.get(source).status_code for source in re.findall(r'src="(.*?)"', tiles)] == [200, 400]
        assert client.get("/gallery/plot").json()["data"]
        assert "measured just now" in client.get("/galaxy/1").text
        assert "morphcat classify hubble" in client.get("/galaxy/1/similar").text
        assert "Ingest the galaxy again" in client.get("/galaxy/2").text
        assert "has no images yet" in client.get("/galaxy/3").text
        assert [each["id"] for each in client.get("/label/queue?source=me").json()["galaxies"]] == [1, 2]
        assert "needs a current model" in client.get("/label/queue?source=me&order=unsure").text


def keep_repair(catalog, client):
    checksum = value(catalog, "SELECT checksum FROM galaxy JOIN input USING (input_id)")
    return client.post("/galaxy/1/mask", json={"checksum": checksum, "strokes": [STROKE]})


def test_a_repair_that_was_stored_and_not_measured_is_finished_by_keeping_it_again(catalog):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    with Explorer(catalog, port=0) as explorer, Client(explorer) as client:
        client.get(explorer.url)
        with mock.patch("jobs.measuring.driver.measure", side_effect=OSError):
            assert not keep_repair(catalog, client).ok
        assert keep_repair(catalog, client).json() == {"message": ""}
    assert rows(catalog, "SELECT count(*), count(c1) FROM input LEFT JOIN morphometry USING (input_id)") == [(2, 1)]


def test_closing_waits_for_a_repair_to_be_measured_however_long_that_takes(catalog):
    store_galaxies(catalog, [new_galaxy(0)], "test")
    begun, closed = threading.Event(), threading.Event()

    def slowly(*arguments, **options):
        begun.set()
        closed.wait(6)  # waitress would give up after 5 s
        return measure(*arguments, **options)

    with mock.patch("jobs.measuring.driver.measure", slowly), ThreadPoolExecutor() as pool:
        with Explorer(catalog, port=0) as explorer, Client(explorer) as client:
            client.get(explorer.url)
            pool.submit(keep_repair, catalog, client)
            begun.wait()
        measured = value(catalog, "SELECT count(c1) FROM galaxy_summary")
        closed.set()
    assert measured == 1
