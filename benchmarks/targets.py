"""Whole commands that ingest names and positions from the stand-ins, in CPU time without the servers' own."""

import resource
import subprocess
import sys

from astropy.table import Table

from benchmarks.scratch import scratch_catalog
from benchmarks.stand_in import StandIn, sky
from benchmarks.stand_in.legacy import LegacyStandIn

TARGETS = 300


def cpu_s(catalog, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "jobs.cli", "ingest", *map(str, arguments)]
    subprocess.run(command, env=catalog.environment(), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with StandIn() as sdss, LegacyStandIn() as legacy, scratch_catalog() as catalog:
        places = [(150 + 0.0731 * n, (45 if n % 2 else 5) + 0.0419 * (n % 50)) for n in range(TARGETS)]
        legacy.galaxies += [sky.gaussian(*place) for place in places]
        Table(rows=places, names=("ra", "dec")).write(listed := catalog.home / "legacy.csv")
        for work, targets in {
            "The real galaxy": "{} {}".format(*sky.REAL_GALAXY),
            f"{TARGETS} simulated galaxies": listed,
            "The same table again": listed,
        }.items():
            legacy.requests.clear()
            legacy.sent_bytes = 0
            seconds = cpu_s(catalog, "legacy", targets)
            print(f"{work}: {seconds:.1f} s, {len(legacy.requests)} requests, {legacy.sent_bytes / 1e6:.1f} MB")

        places = sdss.execute("SELECT p.ra, p.dec FROM Galaxy p JOIN SpecObj ON bestObjID = objID WHERE run = 94")
        Table(rows=places, names=("ra", "dec")).write(listed := catalog.home / "sdss.csv")
        seconds = cpu_s(catalog, "sdss", "--targets", listed)
        print(f"{len(places)} positions in an SDSS field: {seconds:.1f} s, {len(sdss.queries)} queries")


if __name__ == "__main__":
    main()
