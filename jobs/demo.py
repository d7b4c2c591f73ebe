"""A simulated sky through every stage, in a catalog of its own."""

from pathlib import Path

from catalog import connect
from catalog.connection import default_home
from catalog.messages import log
from ingest.simulated.storing import ingest_simulated
from jobs.build import Built, analyse

CLASSES_AGAINST_SPECTRA = """
    SELECT gmm_class AS class, count(*) AS galaxies,
        round(100 * avg((label = 'elliptical')::int))::int AS percent_truly_early,
        round(avg(sersic_n)::numeric, 1) AS sersic_n, round(avg(u_r)::numeric, 2) AS u_r,
        round(avg(d4000)::numeric, 2) AS d4000, round(avg(h_alpha_ew)::numeric, 1) AS h_alpha_ew,
        round(avg(velocity_dispersion))::int AS velocity_dispersion
    FROM galaxy_summary WHERE gmm_class IS NOT NULL GROUP BY gmm_class ORDER BY gmm_class
"""


def demo_home() -> Path:
    return default_home() / "demo"


def demo(galaxies: int = 300, workers: int | None = None) -> Built:
    """Take simulated galaxies through every stage, in a private catalog in the folder ``demo`` of MORPHCAT_HOME."""
    log.info("Simulating %s galaxies in %s", f"{galaxies:,}", demo_home())
    with connect(demo_home()) as catalog:
        ingest_simulated(catalog, galaxies, seed=0)
        return analyse(catalog, workers=workers, promote=True)
