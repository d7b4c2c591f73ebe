"""Queries, exports and commands on a catalog of any size.

Make a large one with `python -m benchmarks.large_catalog FOLDER --fit`, then run `python -m benchmarks.queries FOLDER`.
The demo's folder serves as a small one.
"""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.commands import run
from catalog import Catalog, connect
from catalog.bulk import driver

_AGGREGATE = """
    SELECT gmm_class, count(*), avg(d4000), avg(velocity_dispersion), avg(sersic_n) FROM galaxy_summary GROUP BY 1
"""
_CONE = "SELECT * FROM cone_search(%s, %s, 3) JOIN galaxy_summary USING (galaxy_id)"
_EXPORT = (
    "SELECT name, objid, ra, dec, redshift, gmm_class, m_index, c1, a3, sersic_n, d4000, flags FROM galaxy_summary"
)


def median_ms(catalog: Catalog, query: str, parameters: Iterable[tuple[object, ...]]) -> float:
    """Planned afresh each time, with every row fetched."""
    times = []
    with catalog.engine.connect() as connection:
        for values in parameters:
            start = time.perf_counter()
            driver(connection).execute(query, values, prepare=False).fetchall()
            times.append(time.perf_counter() - start)
    return 1e3 * median(times)


def _commands(catalog: Catalog, scratch: Path, galaxy: str) -> dict[str, list[str]]:
    """Run in this order, they leave the catalog as it was."""
    model = str(scratch / "model.json")
    commands = {
        "status": ["status"],
        "measure, with nothing to do": ["measure"],
        "runs list": ["runs", "list"],
        "runs show": ["runs", "show", "gmm"],
        "runs export": ["runs", "export", "gmm", model],
        "runs import": ["runs", "import", model, "--name", "timed"],
        "classify every galaxy": ["classify", "timed"],
        "runs delete": ["runs", "delete", "timed"],
    }
    for kind in ("gmm", "morphometry"):
        pair = catalog.query(f"SELECT name FROM run WHERE kind = '{kind}' ORDER BY run_id LIMIT 2")["name"]
        commands[f"runs compare, {kind}"] = ["runs", "compare", pair[0], pair[-1]]
    commands["fractions"] = ["fractions"]
    commands["fractions, in weighted bins"] = ["fractions", "--by", "log_mass", "--weight", "redshift ^ -3"]
    commands["report"] = ["report", "-o", str(scratch / "report.html")]
    for ending in ("csv", "ecsv", "vot", "fits", "parquet"):
        commands[f"12 columns to {ending}"] = ["sql", _EXPORT, "-o", str(scratch / f"all.{ending}")]
    commands["show"] = ["show", galaxy, "-o", str(scratch / "galaxy.png")]
    commands["similar"] = ["similar", galaxy]
    if not galaxy.startswith("made-up-"):  # a made-up survey shares a few cutouts, so its backup would mislead
        commands["db backup"] = ["db", "backup", str(scratch / "backup")]
    return commands


def main(catalog: Catalog, scratch: Path) -> None:
    some = catalog.query("SELECT name, ra, dec FROM galaxy ORDER BY md5(name) LIMIT 50")
    by_name = "SELECT * FROM galaxy_summary WHERE name = %s"
    print(f"One galaxy: {median_ms(catalog, by_name, ((str(name),) for name in some['name'])):.1f} ms")
    print(f"A 3-arcmin cone: {median_ms(catalog, _CONE, some.iterrows('ra', 'dec')):.1f} ms")
    print(f"Classes against spectra: {median_ms(catalog, _AGGREGATE, [()] * 3):.0f} ms")
    for title, arguments in _commands(catalog, scratch, str(some["name"][0])).items():
        usage = run(catalog, *arguments)
        print(f"{title}: {usage.seconds:.1f} s, {usage.driver_mb:.0f} MB")
    print(f"The report's size: {(scratch / 'report.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    with connect(sys.argv[1]) as large, TemporaryDirectory() as folder:
        main(large, Path(folder))
