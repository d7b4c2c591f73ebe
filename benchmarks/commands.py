"""Whole commands by the clock, with their memory. Run it on an idle machine.

`python -m benchmarks.commands` times start-up and `measure` on 600 simulated five-band galaxies. With `--scale` it
goes on to 6,000, which share the first 600's cutout files to spare the disk.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import psutil
from sqlalchemy import text

from benchmarks.galaxies import sersic_galaxies
from benchmarks.scratch import scratch_catalog
from benchmarks.shared_data import DATA
from catalog import Catalog, connect
from catalog.galaxies import GalaxyRecord
from catalog.models import MODEL_KINDS
from ingest.simulated.storing import ingest_simulated
from ingest.store import NewGalaxy, store_galaxies
from jobs.memory import keep_freed_arrays
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe

GALAXIES = 600
_TENFOLD = """
    WITH copies AS (
        INSERT INTO galaxy (name, redshift, simulated, main_band)
        SELECT name || '/' || copy, redshift, true, main_band FROM galaxy, generate_series(1, 9) copy RETURNING *
    )
    INSERT INTO input (galaxy_id, checksum, redshift)
    SELECT copies.galaxy_id, checksum, copies.redshift
    FROM copies JOIN galaxy ON galaxy.name = split_part(copies.name, '/', 1)
    JOIN input ON input.input_id = galaxy.input_id;
    UPDATE galaxy SET input_id = input.input_id FROM input WHERE input.galaxy_id = galaxy.galaxy_id
"""


@dataclass(slots=True)
class Usage:
    seconds: float = 0
    driver_cpu_s: float = 0
    driver_mb: float = 0
    worker_mb: float = 0


def run(catalog: Catalog, *arguments: str) -> Usage:
    """Run a command, sampling the memory of it and of its children."""
    usage, start = Usage(), time.perf_counter()
    command = [sys.executable, "-P", "-m", "jobs.cli", *arguments]
    process = psutil.Popen(command, env=catalog.environment(), stdout=subprocess.DEVNULL)
    while (status := _finished(process)) is None:
        with suppress(psutil.Error):
            usage.driver_cpu_s = sum(process.cpu_times()[:2])
            usage.driver_mb = max(usage.driver_mb, process.memory_info().rss / 1e6)
            usage.worker_mb = max([usage.worker_mb, *(child.memory_info().rss / 1e6 for child in process.children())])
    if status:
        raise RuntimeError(f"morphcat {' '.join(arguments)} failed")
    usage.seconds = time.perf_counter() - start
    return usage


def _finished(process: psutil.Popen) -> int | None:
    with suppress(psutil.TimeoutExpired):
        return process.wait(0.02)
    return None


def kernel_seconds(catalog: Catalog, names: Sequence[str]) -> float:
    """CPU time of the kernels alone, on images already in memory."""
    keep_freed_arrays()  # as a worker does

    def timed(images: GalaxyImages) -> float:
        start = time.process_time()
        measurer = Measurer(prepare_galaxy(images, PreparationSettings()))
        for kind in MEASUREMENT_KINDS:
            measurer.results(Recipe.default(kind, PreparationSettings()))
        return time.process_time() - start

    timed(catalog.images(names[0]))
    return sum(timed(catalog.images(name)) for name in names)


def _kernels_in(home: Path, names: Sequence[str]) -> float:
    with connect(home) as catalog:
        return kernel_seconds(catalog, names)


def two_core_ceiling(catalog: Catalog, names: Sequence[str]) -> float:
    """What the machine gives for a second core, when two processes run the kernels and share nothing."""
    with get_context("spawn").Pool(2) as pool:
        work = (catalog.home, names)
        before, together, after = (mean(pool.starmap(_kernels_in, [work] * count, 1)) for count in (1, 2, 1))
    return (before + after) / together


def measure_afresh(catalog: Catalog, workers: int) -> Usage:
    with catalog.engine.begin() as connection:
        connection.execute(text("TRUNCATE run CASCADE"))
    return run(catalog, "measure", "--workers", str(workers))


def print_short_commands(catalog: Catalog) -> None:
    look = ["look", str(DATA / "surveys/legacy/cutout_59.1067_-30.4848.fits")]
    commands = {"--help": ["--help"], "status": ["status"], "look": look}
    commands["sql"] = ["sql", "SELECT name, c1 FROM galaxy_summary LIMIT 5"]
    commands["look with its figure"] = [*look, "-o", str(catalog.home / "look.png")]
    for name, arguments in commands.items():
        print(f"{name}: {median(run(catalog, *arguments).seconds for _ in range(7)):.2f} s")


def main(catalog: Catalog, scale: bool) -> None:
    start = time.perf_counter()
    names = list(ingest_simulated(catalog, GALAXIES, seed=8).galaxy_ids)
    print(f"Simulating and storing {GALAXIES:,} galaxies: {time.perf_counter() - start:.1f} s")
    kernels = kernel_seconds(catalog, names)
    print(f"Kernels alone: {kernels:.1f} s, {1e3 * kernels / GALAXIES:.1f} ms a galaxy")
    rounds = [(measure_afresh(catalog, 1), measure_afresh(catalog, 2)) for _ in range(3)]
    one, two = (sorted(usages, key=lambda usage: usage.seconds)[1] for usages in zip(*rounds, strict=True))
    print("One worker against two, in turn:", ", ".join(f"{a.seconds:.1f} / {b.seconds:.1f} s" for a, b in rounds))
    print(f"measure, one worker: {one.seconds:.1f} s, {one.seconds / kernels:.2f} x the kernels")
    print(f"measure, two workers: {two.seconds:.1f} s, {one.seconds / two.seconds:.2f} x faster than one")
    print(f"The kernels alone on two cores: {two_core_ceiling(catalog, names[:200]):.2f} x faster than on one")
    for kind in ("gmm", "lda"):
        run(catalog, "fit", kind)
    with catalog.engine.begin() as connection:
        connection.execute(text("DELETE FROM assignment; DELETE FROM mixture_score"))
    models = sum(run(catalog, "classify", kind).seconds for kind in MODEL_KINDS)
    print(
        f"measure on one worker and classify by every model: {1e3 * (one.seconds + models) / GALAXIES:.1f} ms a galaxy"
    )
    print_short_commands(catalog)

    if scale:
        with catalog.engine.begin() as connection:
            connection.execute(text(_TENFOLD))
        for count, usage in ((GALAXIES, two), (10 * GALAXIES, measure_afresh(catalog, 2))):
            rate = count / usage.driver_cpu_s
            print(
                f"measure, {count:,} galaxies: {usage.seconds:.1f} s, driver {usage.driver_mb:.0f} MB and "
                f"{rate:.0f} galaxies a CPU-second, enough for {rate * kernels / GALAXIES:.0f} workers"
            )

    def add(name: str, images: GalaxyImages) -> None:
        record = GalaxyRecord(name=name, redshift=images.redshift, simulated=True)
        store_galaxies(catalog, [NewGalaxy(record=record, bands=images.bands)], "benchmark")

    times = []
    for name in names[:5]:
        add(f"new {name}", catalog.images(name))
        times.append(run(catalog, "measure").seconds)
    print(f"measure, one new galaxy: {median(times):.2f} s")
    for number, large in enumerate(sersic_galaxies(512, 30, 8)):
        bands = tuple(replace(large.band, band=band, zeropoint_mag=22.5) for band in "ugriz")
        add(f"large {number}", GalaxyImages(bands=bands, redshift=0.02))
    print(f"A worker's memory on five bands of 512 pixels: {run(catalog, 'measure').worker_mb:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true")
    wanted = parser.parse_args()
    with scratch_catalog() as new:
        main(new, wanted.scale)
