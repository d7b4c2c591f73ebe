import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client

import morphology
from tests.support import MORPHCAT, measurements, morphcat, rows, wait_for


@contextmanager
def running(module, *arguments, **options):
    command = [sys.executable, "-P", "-m", f"distributed.cli.{module}", *map(str, arguments)]
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([*command, *loopback], stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def scheduler(tmp_path):
    file = tmp_path / "scheduler.json"
    with running("dask_scheduler", "--port", 0, "--scheduler-file", file):
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"]


def worker(scheduler, nanny="--no-nanny", **options):
    return running("dask_worker", scheduler, "--nthreads", 1, nanny, **options)


def looking_first_in(folder):
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])}


def test_a_separate_cluster_gives_the_rows_of_a_local_run(stocked, undisturbed, scheduler):
    with worker(scheduler) as first, worker(scheduler) as second:
        with Client(scheduler) as client:
            client.wait_for_workers(2)
        morphcat(stocked, "measure", "--scheduler", scheduler)
        left = psutil.Process(first.pid).children() + psutil.Process(second.pid).children()
        assert all("resource_tracker" in " ".join(each.cmdline()) for each in left)  # these end with the worker
    assert measurements(stocked) == undisturbed


def test_a_worker_under_a_nanny_measures_though_it_is_a_daemon(stocked, undisturbed, scheduler):
    with worker(scheduler, "--nanny"):
        morphcat(stocked, "measure", "--scheduler", scheduler)
    assert measurements(stocked) == undisturbed


def test_the_loss_of_the_last_worker_is_said_and_its_work_goes_to_the_next(stocked, undisturbed, scheduler, faults):
    (faults / "pause").write_text("2")
    command = [*MORPHCAT, "measure", "--scheduler", scheduler]
    with subprocess.Popen(command, env=stocked.environment(), stderr=subprocess.PIPE, text=True) as driver:
        with worker(scheduler) as only:
            wait_for((faults / "paused").exists)
            only.kill()
        assert any("has no worker left" in line for line in driver.stderr)
        (faults / "pause").unlink()
        with worker(scheduler):
            assert driver.wait() == 0
    assert measurements(stocked) == undisturbed


def test_a_worker_with_other_code_is_refused(stocked, scheduler, tmp_path):
    copy = shutil.copytree(Path(morphology.__file__).parent, tmp_path / "morphology")
    (copy / "errors.py").write_text((copy / "errors.py").read_text() + "\nEDITED = True\n")
    with worker(scheduler, env=looking_first_in(tmp_path)):
        assert "Install the same version" in morphcat(stocked, "measure", "--scheduler", scheduler, status=1).stderr
    assert not measurements(stocked)


def test_a_worker_that_cannot_see_the_cutouts_is_refused(stocked, scheduler, tmp_path):
    hiding = f"""
import os
seen = os.access
os.access = lambda path, *rest, **named: {str(stocked.home)!r} not in str(path) and seen(path, *rest, **named)
"""
    (tmp_path / "sitecustomize.py").write_text(hiding)
    with worker(scheduler, env=looking_first_in(tmp_path)):
        assert "cannot see the cutouts" in morphcat(stocked, "measure", "--scheduler", scheduler, status=1).stderr
    assert not rows(stocked, "SELECT * FROM failure")


def test_no_other_account_can_hand_work_to_the_local_workers(stocked, faults):
    (faults / "pause").write_text("2")
    with subprocess.Popen([*MORPHCAT, "measure", "--workers", "2"], env=stocked.environment()) as command:
        try:
            wait_for((faults / "paused").exists)
            driver = psutil.Process(command.pid)
            sockets = [found for each in (driver, *driver.children(True)) for found in each.net_connections("all")]
        finally:
            (faults / "pause").unlink()
    assert sockets and not any(found.laddr for found in sockets)
