"""What a user asks of SDSS."""

from dataclasses import dataclass
from math import isfinite
from pathlib import Path

from ingest.sdss.survey import BANDS
from morphology.errors import InvalidInputError

SAMPLES = ("kelly", "legacy", "legacy-zr")
CONE_MAX_R_MAG = 20.0
MAX_CONE_ARCMIN = 600
MAX_GALAXIES = 5_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class SdssRequest:
    """One of ``sample``, ``cone`` and ``ids``, which ``where`` and ``max_r_mag`` narrow; or ``where`` alone."""

    sample: str | None = None
    cone: tuple[float, float, float] | None = None  # RA and Dec in degrees, radius in arcminutes
    ids: str | Path | None = None  # a table of objIDs, from DR7 or later
    where: str | None = None  # T-SQL, in which p is Galaxy and s is SpecObj
    max_r_mag: float | None = None  # Petrosian, as observed; a cone has CONE_MAX_R_MAG unless told otherwise
    limit: int | None = None
    bands: str = BANDS
    refresh: bool = False  # fetch and cut again what the catalog already has
    dry_run: bool = False

    def __post_init__(self) -> None:
        given = [f"--{name}" for name in ("sample", "cone", "ids") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InvalidInputError(f"{' and '.join(given)} are separate selections: give one at a time.")
        if self.where is not None and not self.where.strip():
            raise InvalidInputError('--where is empty. Give a condition, such as "s.z < 0.02".')
        if not given and self.where is None:
            raise InvalidInputError(
                f"Say which galaxies: --sample {'|'.join(SAMPLES)}, --cone RA DEC ARCMIN, --ids TABLE or --where SQL."
            )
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
        letters = set(self.bands.lower()) - set(", ")
        if not letters or not letters <= set(BANDS):
            raise InvalidInputError(f"SDSS's bands are {BANDS}, so {self.bands!r} cannot be fetched.")
        object.__setattr__(self, "bands", "".join(band for band in BANDS if band in letters))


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
