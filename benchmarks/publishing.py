"""Time `morphcat publish` and `morphcat.publish`, site included.

    python -m benchmarks.publishing FOLDER [--galaxies 10000] [--only command|python|tables]

FOLDER is a catalog for this alone, which is made once and then reused. It has the demo's 300 galaxies, measured and
classified in five bands, and copies of them under new names. A copy shares its original's cutout, and is drawn anew.
"tables" leaves out the site, as a very large release does.
"""

import argparse
import os
import subprocess
import sys
import time
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scratch import rows, value
from benchmarks.tables import print_table
from catalog import Catalog, connect
from catalog.bulk import driver
from catalog.schema import metadata
from ingest.simulated.storing import ingest_simulated
from jobs.build import analyse

ORIGINALS = 300
INTERFACES = ("command", "python", "tables")
_RENEWED = {
    "galaxy_id": "galaxy_id + copy * {step}",
    "input_id": "input_id + copy * {step}",
    "name": "name || '-' || copy",
}


def fill(catalog: Catalog, count: int) -> None:
    if not value(catalog, "SELECT count(*) FROM galaxy"):
        ingest_simulated(catalog, ORIGINALS, seed=0)
        analyse(catalog, promote=True)
    held, wanted = value(catalog, "SELECT count(*) FROM galaxy") // ORIGINALS, ceil(count / ORIGINALS)
    if held >= wanted:
        return
    with catalog.engine.begin() as connection:
        raw = driver(connection)
        raw.execute("SET LOCAL session_replication_role = replica")  # what the triggers derive is copied too
        for table in metadata.sorted_tables:
            key = next((name for name in ("galaxy_id", "input_id") if name in table.c), None)
            if key and table.name != "training_row":
                columns = ", ".join(_RENEWED.get(c.name, f'"{c.name}"').format(step=ORIGINALS) for c in table.c)
                names = ", ".join(f'"{c.name}"' for c in table.c)
                copies = f"{table.name}, generate_series({held}, {wanted - 1}) copy WHERE {key} <= {ORIGINALS}"
                raw.execute(f"INSERT INTO {table.name} ({names}) SELECT {columns} FROM {copies} ORDER BY copy, {key}")
    rows(catalog, "ANALYZE")


def timed(catalog: Catalog, interface: str, count: int) -> list[str]:
    """In a new process, so that imports count."""
    with TemporaryDirectory(dir=catalog.home) as parent:
        folder, where = Path(parent, "release"), f"galaxy_id <= {count}"
        call = f"import morphcat; morphcat.publish(morphcat.connect(), {str(folder)!r}, {where!r})"
        arguments = {
            "command": ["-m", "jobs.cli", "publish", str(folder), "--where", where],
            "python": ["-c", call],
            "tables": ["-c", f"from jobs.publishing import release; release.MOST_WITH_A_SITE = 0; {call}"],
        }[interface]
        start = time.monotonic()
        child = subprocess.Popen([sys.executable, *arguments], env=catalog.environment(), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        if status:
            raise SystemExit("Publishing failed.")
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    figures = seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, size / 1e6
    return [interface, f"{count:,}", *(f"{figure:,.0f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--galaxies", type=int, default=10_000)
    parser.add_argument("--only", choices=INTERFACES)
    options = parser.parse_args()
    catalog = connect(options.folder)
    try:
        fill(catalog, options.galaxies)
        interfaces = [options.only] if options.only else INTERFACES
        print_table(
            ("Interface", "Galaxies", "Clock [s]", "CPU, less the server's [s]", "Memory [MB]", "Release [MB]"),
            (
                timed(catalog, interface, count)
                for count in (options.galaxies // 5, options.galaxies)
                for interface in interfaces
            ),
        )
    finally:
        catalog.stop()


if __name__ == "__main__":
    main()
