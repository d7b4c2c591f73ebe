"""From mosaics to types in one run, on a Dask cluster, and what that means for ten million galaxies.

`python -m benchmarks.survey` takes 100,000 galaxies, half an hour and 30 GB of disk. Give a smaller number to try it.
Each tile is one real SDSS frame in r, repeated. Run it on an idle machine.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from astropy.io import fits
from distributed import LocalCluster

from benchmarks import mosaics
from benchmarks.scratch import postmaster, scratch_catalog, value
from benchmarks.validation.detection import frame
from catalog import Catalog
from ingest.files.images import ingest_files
from jobs.build import analyse
from jobs.measuring.driver import measure
from jobs.measuring.work import cores

SURVEY = 10_000_000
_TILE_PIX, _GALAXIES_PER_TILE = 10_000, 3_800


@dataclass(frozen=True)
class Cost:
    clock_s: float
    driver_s: float  # CPU time, as are the next two. The Dask scheduler is a thread of the driver here
    server_s: float
    others_s: float
    most_gb: float  # resident in the driver and its workers


def cost_of(catalog: Catalog, work: Callable[[], object]) -> Cost:
    def family(root: psutil.Process, read: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for each in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += read(each)
        return total

    def now() -> np.ndarray:
        server, ours = (family(root, lambda each: sum(each.cpu_times()[:4])) for root in (postmaster(catalog), me))
        return np.array([time.perf_counter(), time.process_time(), server, ours - time.process_time()])

    me, most = psutil.Process(), 0.0
    before = now()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while not wait([running], 2).done:
            most = max(most, family(me, lambda each: each.memory_info().rss / 1e9))
        running.result()
    return Cost(*(now() - before).tolist(), most)


def main(catalog: Catalog, folder: Path, wanted: int) -> None:
    part = fits.getdata(frame("003918-3-0213")).astype(np.float32)
    tiles = [folder / f"tile{number}.fits" for number in range(math.ceil(wanted / _GALAXIES_PER_TILE))]
    for number, tile in enumerate(tiles):
        row, column = divmod(number, 6)
        mosaics.write_repeated(tile, part, _TILE_PIX, (column * _TILE_PIX, row * _TILE_PIX))
    with LocalCluster(n_workers=cores(), threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        stages = {  # as `build` takes them
            "Finding and storing": lambda: ingest_files(catalog, tiles, detect=True),
            "Measuring": lambda: measure(catalog, scheduler=cluster.scheduler_address),
            "Types, models and report": lambda: analyse(catalog),
        }
        costs = {name: cost_of(catalog, work) for name, work in stages.items()}
    count, typed = (value(catalog, f"SELECT count({each}) FROM galaxy_summary") for each in ("*", "prob_elliptical"))
    print(f"{count:,} galaxies, {typed:,} with a class.")
    print("| Stage | Clock [s] | CPU a galaxy [ms] | Memory [GB] | Core-hours for ten million |\n|---|---|---|---|---|")
    for name, cost in costs.items():
        each_s = (cost.driver_s + cost.server_s + cost.others_s) / count
        print(
            f"| {name} | {cost.clock_s:.0f} | {1e3 * each_s:.1f} | {cost.most_gb:.1f} | {each_s * SURVEY / 3600:.0f} |"
        )
    database = value(catalog, "SELECT pg_database_size(current_database())")
    cutouts = sum(path.stat().st_blocks * 512 for path in catalog.cutouts.folder.rglob("*.fits"))
    for name, size in (("Database", database), ("Cutouts", cutouts)):
        print(f"{name}: {size / count / 1e3:.0f} kB a galaxy, {size / count * SURVEY / 1e12:.2f} TB for ten million")
    fed = costs["Measuring"]
    rate = count / (fed.driver_s + fed.server_s)  # the driver waits while the server stores
    print(f"One driver stores {rate:.0f} galaxies a second, enough for {rate * fed.others_s / count:.0f} workers")


if __name__ == "__main__":
    with scratch_catalog() as new, tempfile.TemporaryDirectory() as name:
        main(new, Path(name), int(sys.argv[1]) if sys.argv[1:] else 100_000)
