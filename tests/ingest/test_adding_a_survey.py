"""A survey is one module and one registration."""

import io
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from ingest.files.images import ingest_files
from ingest.files.labels import ingest_labels
from ingest.surveys import SURVEYS
from jobs.correcting import remove_galaxies
from morphology.errors import MorphcatError
from tests.ingest.files.samples import add_galaxies, blob, save, stored_bands
from tests.ingest.made_up import Moon, MoonRequest
from tests.support import rows

PSF = blob((15, 15), sigma=1.5, peak=1e6)


@pytest.fixture
def registered():
    SURVEYS.append(Moon())
    yield
    SURVEYS.pop()


@pytest.fixture
def asked(monkeypatch):
    """The IDs asked of the archive. It lacks 404, and is busy at first for 2 and cuts its first reply for 3 short."""
    asked = []

    class Archive(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(number := int(self.path.removeprefix("/cutout?id=")))
            fits.HDUList([fits.PrimaryHDU(blob(seed=number)), fits.ImageHDU(PSF)]).writeto(file := io.BytesIO())
            turn = number, asked.count(number)
            self.send_response(404 if number == 404 else 503 if turn == (2, 1) else 200)
            self.end_headers()
            self.wfile.write(file.getvalue()[: 100 if turn == (3, 1) else None])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("MORPHCAT_MOON_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MORPHCAT_MOON_RETRY_WAIT_S", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_its_files_are_read_by_its_conventions(catalog, tmp_path, registered):
    own, flags = {"TELESCOP": "Far Side"}, np.zeros((41, 41), np.int16)
    flags[0, :4] = [0b01, 0b10, 0b11, 0b100]
    save(tmp_path / "FS12~.fits", blob(), GLASS="GREEN", MOONZP=27.5, PIXSCALE=0.5, **own)
    save(tmp_path / "FS12~wht.fits", np.full((41, 41), 1.25), **own)
    save(tmp_path / "FS12~flags.fits", flags, **own)
    save(tmp_path / "FS12~psf.fits", blob((41, 41), sigma=4, peak=1e6), **own)
    assert ingest_files(catalog, tmp_path).refused == {}

    ((name,),) = rows(catalog, "SELECT name FROM galaxy")
    band = stored_bands(catalog, name)["g"]
    assert (band.zeropoint_mag, np.flatnonzero(band.mask).tolist()) == (27.5, [1, 2])
    assert (band.sigma == 1.25).all()
    offsets = np.arange(len(band.psf)) - (len(band.psf) - 1) / 2
    # Half the sigma on pixels twice as wide, whose own variance is 1/12.
    assert np.average(offsets**2, weights=band.psf.sum(axis=0)) == pytest.approx(2**2 + 1 / 12, rel=0.02)


def test_its_archive_has_retries_a_cache_and_an_account_of_failures(catalog, asked):
    outcome = MoonRequest(ids="1,2,3,404").ingest(catalog)
    assert (outcome.added, outcome.failed, sorted(asked)) == (3, 1, [1, 2, 2, 3, 3, 404])
    assert rows(catalog, "SELECT origin, item FROM ingest_failure") == [("Far Side DR1", "moon:404")]
    for number in (1, 2, 3):
        assert np.array_equal(catalog.images(f"moon:{number}").bands[0].image, blob(seed=number))

    asked.clear()
    assert (MoonRequest(ids="1,2,3").ingest(catalog).unchanged, asked) == (3, [])
    assert (MoonRequest(ids="1", refresh=True).ingest(catalog).unchanged, asked) == (1, [1])
    with pytest.raises(MorphcatError, match=r"No galaxy could be stored.*MORPHCAT_MOON_URL"):
        MoonRequest(ids="404").ingest(catalog)


def test_its_id_finds_a_galaxy_that_has_a_name_and_an_objid(catalog, asked):
    add_galaxies(catalog, {"name": "NGC 1", "objid": 1237645879551000764, "ids": {"moon": "1"}}, {"name": "1"})
    MoonRequest(ids="1").ingest(catalog)
    assert ingest_labels(catalog, Table({"name": ["moon:1", "moon:2"], "t_type": [3, 4]}), "me").matched_by == {"id": 1}
    shown = "SELECT name, objid, t_type FROM galaxy_summary JOIN input USING (galaxy_id)"
    assert rows(catalog, shown) == [("NGC 1", 1237645879551000764, 3)]
    with pytest.raises(MorphcatError, match="'moon:1' has no Hubble type"):  # found, though not yet typed
        catalog.query("SELECT * FROM similar_galaxies('moon:1')")
    remove_galaxies(catalog, ["moon:1"])
    assert rows(catalog, "SELECT name FROM galaxy") == [("1",)]


def test_its_archive_has_a_command(catalog, asked):
    program = """if True:
        from ingest.surveys import SURVEYS
        from tests.ingest.made_up import Moon

        SURVEYS.append(Moon())
        from jobs.cli.main import main

        main()
    """
    command = [sys.executable, "-c", program, "ingest", "moon", "--ids", "1,404"]
    environment = os.environ | catalog.environment()
    done = subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout.startswith("1 added, 0 changed, 0 unchanged, 1 failed."), done.stderr
