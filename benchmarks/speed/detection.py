"""From a mosaic to Sersic fits in the catalog, against Source Extractor.

The mosaic is one SDSS frame, repeated. `python -m benchmarks.speed.detection 20000` gives it that side, and also prints
the memory. Source Extractor is timed on a part, and its time is scaled by the area.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from astropy.io import fits
from astropy.wcs import WCS

from benchmarks import mosaics
from benchmarks.scratch import postmaster, rows, scratch_catalog
from benchmarks.sersic_peers import psfex_table
from benchmarks.timing import Comparison, print_comparisons
from benchmarks.validation.detection import frame
from catalog import Catalog
from ingest.files.stars import stack_stars

_COLUMNS = "X_IMAGE Y_IMAGE FLUX_SPHEROID SPHEROID_SERSICN SPHEROID_REFF_IMAGE SPHEROID_ASPECT_IMAGE"


def comparisons(side_pix: int = 6000) -> Iterator[Comparison]:
    part = fits.getdata(frame("003918-3-0213")).astype(np.float32)
    with tempfile.TemporaryDirectory() as name, scratch_catalog() as catalog:
        mosaics.write_repeated(path := Path(name, "mosaic.fits"), part, side_pix)
        detecting, detecting_mb = _run(catalog, "ingest", "files", str(path), "--detect")
        fitting, fitting_mb = _run(catalog, "measure", "--only", "morphometry", "--workers", "1")
        found = np.array(rows(catalog, 'SELECT ra, "dec", sersic_n IS NOT NULL FROM galaxy_summary'), float)
        pixels = WCS(mosaics.header()).all_world2pix(found[:, :2], 0)
        on_part = pixels[(pixels < part.shape[::-1]).all(axis=1)]
        peers = {
            "all it finds at its default of 1.5 sigma": _peer(Path(name), part, 1.5),
            "all it finds at 3 sigma": _peer(Path(name), part, 3),
            "our galaxies alone": _peer(Path(name), part, 1.5, on_part),
        }
    print(
        f"{len(found):,} galaxies, {found[:, 2].sum():,.0f} with a usable fit. Ingest: {detecting:.0f} s "
        f"and {detecting_mb:.0f} MB. Measuring: {fitting:.0f} s and {fitting_mb:.0f} MB.",
        file=sys.stderr,
    )
    for which, (count, seconds) in peers.items():
        yield Comparison(
            work="A mosaic to Sérsic fits in the catalog",
            inputs=f"{side_pix:,} pixels a side",
            peer=f"Source Extractor, fitting {which} ({count} on the part)",
            ours_ms=1e3 * (detecting + fitting),
            peer_ms=1e3 * seconds * side_pix**2 / part.size,
            target=5,
        )


def _children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _run(catalog: Catalog, *arguments: str) -> tuple[float, float]:
    """The CPU seconds and the most resident megabytes of a command, its workers and PostgreSQL together."""
    server, seconds, most = postmaster(catalog), {}, 0

    def sample(*roots: psutil.Process) -> int:
        resident = 0
        with suppress(psutil.Error):
            for each in (process for root in roots for process in (root, *root.children(recursive=True))):
                seconds[each.pid] = sum(each.cpu_times()[:2])
                resident += each.memory_info().rss
        return resident

    sample(server)
    before = sum(seconds.values())
    command = psutil.Popen([sys.executable, "-P", "-m", "jobs.cli", *arguments], env=catalog.environment(), stdout=2)
    while command.returncode is None:
        most = max(most, sample(server, command))
        with suppress(psutil.TimeoutExpired):
            command.wait(0.1)
    if command.returncode:
        raise RuntimeError(f"morphcat {' '.join(arguments)} failed")
    return sum(seconds.values()) - before, most / 1e6


def _peer(folder: Path, part: np.ndarray, sigmas: float, only: np.ndarray | None = None) -> tuple[int, float]:
    """How many sources it fits, and its CPU seconds. It is handed our PSF, and may be handed our galaxies' pixels."""
    stack = stack_stars(part)
    psfex_table(stack.psf, stack.fwhm_pix).writeto(folder / "default.psf", overwrite=True)
    fits.writeto(folder / "part.fits", part, overwrite=True)
    (folder / "default.conv").write_text("CONV NORM\n1 2 1\n2 4 2\n1 2 1\n")
    (folder / "default.param").write_text("\n".join(_COLUMNS.split() + ["NUMBER_ASSOC"] * (only is not None)) + "\n")
    settings = f"DETECT_THRESH {sigmas}\nCATALOG_TYPE ASCII\nVERBOSE_TYPE QUIET\nNTHREADS 1\n"
    if only is not None:
        np.savetxt(folder / "sky.list", only + 1)
        settings += "ASSOC_PARAMS 1,2\nASSOC_DATA 1\nASSOC_RADIUS 5\nASSOC_TYPE NEAREST\n"
    (folder / "default.sex").write_text(settings)
    before = _children_cpu_s()
    subprocess.run(["source-extractor", "part.fits"], cwd=folder, check=True)
    return len((folder / "test.cat").read_text().splitlines()), _children_cpu_s() - before


if __name__ == "__main__":
    print_comparisons(comparisons(*map(int, sys.argv[1:])))
