"""What a user asks of SDSS."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ingest.fetching.request import COLUMNS, Request, checked_bands, option
from ingest.sdss.survey import BANDS, ORIGIN, RELEASE
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from catalog import Catalog
    from ingest.sdss.pipeline import SdssOutcome
    from ingest.store import NewGalaxy

SAMPLES = ("kelly", "legacy", "legacy-zr")
CONE_MAX_R_MAG = 20.0
MAX_CONE_ARCMIN = 600
MAX_RADIUS_ARCSEC = 60
MAX_GALAXIES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class SdssRequest(Request):
    """Add galaxies from SDSS DR17, with their cutouts, spectra and Galaxy Zoo votes.

    Give a sample, a cone, IDs or targets, which a condition and a magnitude narrow; or a condition alone.
    """

    name, origin = "sdss", ORIGIN
    url_variable, default_url = "MORPHCAT_SAS_URL", "https://data.sdss.org/sas"
    mirror_holds, has_unique_file_names = f"dr{RELEASE}", True

    sample: str | None = option(
        None,
        "|".join(SAMPLES),
        "Kelly & McKay's nearby sample, the main spectroscopic sample, or its part with z < 0.1 and r < 17.78.",
    )
    cone: tuple[float, float, float] | None = option(
        None, "RA DEC ARCMIN", "Galaxies round a position in degrees, to the --max-r limit."
    )
    ids: str | Path | None = option(None, "TABLE", "A table of objIDs, from DR7 or later.")
    targets: Any = option(None, "TABLE", "A table of names or positions.", kind=str | None, in_build=False)
    radius: float = option(3.0, "ARCSEC", "How far a target may be from its galaxy's centre.")
    columns: Mapping[str, str] | None = option(*COLUMNS, flag="--column", in_build=False)
    where: str | None = option(
        None, "SQL", "A condition on SkyServer's Galaxy (p) and SpecObj (s), alone or to narrow another selection."
    )
    max_r_mag: float | None = option(
        None, "MAG", "Faintest Petrosian r magnitude. [default: 20 in a cone, else none]", flag="--max-r"
    )
    limit: int | None = option(None, "N", "Take a repeatable random sample of N. A larger N later extends it.")
    bands: str = option(BANDS, "LETTERS", "The bands to fetch.", in_build=False)

    def ingest(self, catalog: "Catalog") -> "SdssOutcome":
        from ingest.sdss.pipeline import run

        return run(catalog, self)

    def fetch_one(self, scratch: Path) -> "NewGalaxy":
        from ingest.sdss.single import fetch_one

        return fetch_one(self, scratch)

    @classmethod
    def for_build(cls, **options: Any) -> Self:
        is_selected = options.keys() & {"sample", "cone", "ids", "targets", "where"}
        return cls(**(options if is_selected else {"sample": "kelly", "limit": 300, **options}))

    def __post_init__(self) -> None:
        given = [f"--{name}" for name in ("sample", "cone", "ids", "targets") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InvalidInputError(f"{' and '.join(given)} are separate selections: give one at a time.")
        if self.where is not None and not self.where.strip():
            raise InvalidInputError('--where is empty. Give a condition, such as "s.z < 0.02".')
        if not given and self.where is None:
            raise InvalidInputError(
                f"Say which galaxies: --sample {'|'.join(SAMPLES)}, --cone RA DEC ARCMIN, --ids TABLE, "
                "--targets TABLE or --where SQL."
            )
        if self.targets is None and (self.columns or self.radius != SdssRequest.radius):
            raise InvalidInputError("--column and --radius describe a table of --targets. Give one, or leave them out.")
        if not 0 < self.radius <= MAX_RADIUS_ARCSEC:
            raise InvalidInputError(f"--radius must be above 0 and at most {MAX_RADIUS_ARCSEC} arcsec.")
        if self.sample is not None:
            object.__setattr__(self, "sample", self.sample.strip().lower().replace("_", "-"))
            if self.sample not in SAMPLES:
                raise InvalidInputError(f"There is no sample {self.sample!r}; choose from {', '.join(SAMPLES)}.")
        if self.cone is not None:
            object.__setattr__(self, "cone", _checked_cone(self.cone))
        if self.max_r_mag is not None and not (isfinite(self.max_r_mag) and self.max_r_mag > 0):
            raise InvalidInputError(f"--max-r is {self.max_r_mag}; give an apparent magnitude, such as 20.")
        if self.limit is not None and not 1 <= self.limit <= MAX_GALAXIES:
            raise InvalidInputError(f"--limit is {self.limit}; give a number from 1 to {MAX_GALAXIES:,}.")
        object.__setattr__(self, "bands", checked_bands(self.bands, BANDS, "SDSS's"))


def ingest_sdss(catalog: "Catalog", request: SdssRequest) -> "SdssOutcome":
    """Store a selection's galaxies, with their spectra, votes and cutouts. Run again, it does only what is lacking.

    Galaxies that cannot be had are counted and recorded. Raises MorphcatError if the job stops short, or if it has no
    galaxy to show.
    """
    return request.ingest(catalog)


def _checked_cone(cone: tuple[float, float, float]) -> tuple[float, float, float]:
    ra, dec, radius_arcmin = map(float, cone)
    if not (abs(ra) <= 360 and abs(dec) <= 90):
        raise InvalidInputError(f"--cone takes RA and Dec in degrees, and {ra:g} {dec:g} is not on the sky.")
    if not 0 < radius_arcmin <= MAX_CONE_ARCMIN:
        raise InvalidInputError(
            f"The cone's radius is {radius_arcmin:g} arcmin; it must be above 0 and at most {MAX_CONE_ARCMIN}. "
            "For a wider area, use --where on p.ra and p.dec."
        )
    return ra % 360, dec, radius_arcmin
