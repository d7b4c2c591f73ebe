"""Each job is stopped part-way by force and run again, and must then match a catalog that was left alone."""

import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from astropy.io import fits

from catalog import connect
from tests.galaxies import blob
from tests.support import MORPHCAT, contents, is_gone, measurements, morphcat, postmaster, rows, wait_for

GALAXIES = 120  # more than one batch of ingest


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for seed in range(GALAXIES):
        fits.writeto(folder / f"{seed}.fits", blob(seed).image)
    lines = [f"{seed}.fits,1.0,0.4,0.04" for seed in range(GALAXIES)]
    (folder / "images.csv").write_text("\n".join(["image,psf_fwhm,pixel_scale,redshift", *lines]))
    return {
        "ingest": ["ingest", "files", str(folder / "images.csv")],
        "measure": ["measure", "--workers", "2"],
        "fit": ["fit", "gmm"],
    }


def summary(catalog):
    cutouts = rows(catalog, "SELECT name, checksum FROM galaxy JOIN input USING (input_id) ORDER BY 1")
    files = sorted(path.name for path in catalog.cutouts.folder.glob("*/*"))
    return cutouts, files, measurements(catalog), {table: len(held) for table, held in contents(catalog).items()}


@pytest.fixture(scope="module")
def expected(commands, new_catalog):
    with new_catalog() as catalog:
        return {job: morphcat(catalog, *command) and summary(catalog) for job, command in commands.items()}


@pytest.fixture(scope="module")
def private(commands, tmp_path_factory):
    catalog = connect(tmp_path_factory.mktemp("private"))
    yield catalog
    catalog.stop()


def undo(catalog, job, commands):
    """Put the catalog as it is just before a job."""
    if job == "ingest":
        rows(catalog, "TRUNCATE galaxy, cutout, run CASCADE")
        for path in catalog.cutouts.folder.glob("*/*"):
            path.unlink()
        return
    if not rows(catalog, "SELECT 1 FROM galaxy"):
        morphcat(catalog, *commands["ingest"])
    rows(catalog, "TRUNCATE run CASCADE" if job == "measure" else "DELETE FROM run WHERE kind = 'gmm'")
    if job == "fit":
        morphcat(catalog, *commands["measure"])


def strike(blow, catalog, driver, faults):
    if blow == "Ctrl-C":
        driver.send_signal(signal.SIGINT)
    elif blow == "PostgreSQL":
        server = postmaster(catalog)
        for process in (server, *server.children()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    else:
        (driver if blow == "driver" else psutil.Process(int((faults / "paused").read_text()))).kill()


CASES = [(job, blow) for job in ("ingest", "measure", "fit") for blow in ("driver", "PostgreSQL", "Ctrl-C")]


@pytest.mark.parametrize(("job", "blow"), [*CASES, ("measure", "worker")])
def test_nothing_is_lost_or_doubled(private, commands, expected, faults, job, blow):
    undo(private, job, commands)
    (faults / "pause").write_text("110" if job == "ingest" else "40")
    obstacle = private.server.connect()
    if job == "fit":  # hold it up between writing its model and its classes
        obstacle.execute("LOCK assignment IN SHARE MODE")
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a background shell ignores Ctrl-C
    arguments = [*MORPHCAT, *commands[job]]
    with subprocess.Popen(arguments, env=private.environment(), stderr=subprocess.PIPE, **heeding) as command:
        wait_for(lambda: (faults / "paused").exists() or rows(private, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        driver = psutil.Process(command.pid)
        children = driver.children(recursive=True)
        strike(blow, private, driver, faults)
        if job == "fit" and blow == "Ctrl-C":
            command.wait()
        obstacle.close()
        (faults / "pause").unlink()
        assert b"Traceback" not in command.stderr.read()
    if blow != "PostgreSQL":  # a job that needs the server only later starts it again, and may well finish
        assert (command.returncode == 0) == (blow == "worker")
    wait_for(lambda: all(map(is_gone, children)), seconds=30)

    morphcat(private, *commands[job])
    assert summary(private) == expected[job]
