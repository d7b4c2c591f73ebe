"""`morphcat mock` from the command to the page, by the clock. Run it on an idle machine.

`python -m benchmarks.mocks` makes 10,000 one-band mocks in a real SDSS frame. `--all` also gives as many the PSFs and
noise of a catalog's images, and moves as many of its galaxies. The catalog is of 100 simulated galaxies.
"""

import argparse
import os

from benchmarks.commands import run
from benchmarks.scratch import scratch_catalog
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from catalog import Catalog
from ingest.simulated.storing import ingest_simulated

_DRAWN = ("--mag", "16:21", "--re", "1:6")


def _timed(catalog: Catalog, label: str, count: int, options: tuple[str, ...]) -> list[str]:
    before = os.times()
    usage = run(catalog, "mock", "--replace", "--count", str(count), *options)
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    return [
        label,
        f"{count:,}",
        f"{usage.seconds:.0f}",
        f"{usage.driver_cpu_s:.0f}",
        f"{cpu_s - usage.driver_cpu_s:.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    cases = {"Drawn, in an SDSS frame": (*_DRAWN, "--image", str(next(DATA.glob("sdss/000094-*/frame-r-*"))))}
    if arguments.all:
        cases["Drawn, in the catalog's PSFs and noise"] = (*_DRAWN, "--band", "r")
        cases["The catalog's own, moved"] = ("--to-redshift", "0.1:0.15", "--band", "r")
    with scratch_catalog() as catalog:
        ingest_simulated(catalog, 100)
        run(catalog, "measure")  # which also compiles the kernels
        run(catalog, "classify", "hubble")
        header = ["Mocks", "Number", "By the clock [s]", "The command's CPU [s]", "Its workers' [s]"]
        print_table(header, (_timed(catalog, label, arguments.count, options) for label, options in cases.items()))
