"""What a user asks of the Legacy Surveys."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ingest.fetching.request import COLUMNS, Request, checked_bands, option
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from catalog import Catalog
    from ingest.legacy.pipeline import LegacyOutcome
    from ingest.store import NewGalaxy

OFF_THE_FOOTPRINT = "the position is off the Legacy Surveys' footprint"


@dataclass(frozen=True, kw_only=True)
class LegacyRequest(Request):
    """Add galaxies from the Legacy Surveys DR10, by name or position.

    Give a table of either, or names and "RA DEC" pairs. The table's redshifts and labels come along.
    """

    name, origin = "legacy", "Legacy Surveys DR10"
    url_variable, default_url = "MORPHCAT_LEGACY_URL", "https://www.legacysurvey.org"
    largest_file_bytes = 200_000_000  # four bands of the largest cutout, from bricks that overlap
    status_meanings = MappingProxyType({500: f"which most often means that {OFF_THE_FOOTPRINT}"})

    targets: Any = option(
        None,
        "TABLE|NAME",
        'A table, or names and positions such as "NGC 5866" "59.1067 -30.4848".',
        kind=list[str] | None,
        is_argument=True,
    )
    bands: str = option("grz", "LETTERS", "The bands to fetch, of g, r, i and z. Only the south has i.")
    cutout_size: float | None = option(None, "ARCSEC", "Side of the cutouts, in place of one that suits each galaxy.")
    columns: Mapping[str, str] | None = option(*COLUMNS, flag="--column")

    def ingest(self, catalog: "Catalog") -> "LegacyOutcome":
        from ingest.legacy.pipeline import run

        return run(catalog, self)

    def fetch_one(self, scratch: Path) -> "NewGalaxy":
        from ingest.legacy.pipeline import fetch_one

        return fetch_one(self, scratch)

    def __post_init__(self) -> None:
        if self.targets is None or (isinstance(self.targets, list | tuple) and not self.targets):
            raise InvalidInputError('Say which galaxies: a table, or names and positions such as "NGC 5866".')
        object.__setattr__(self, "bands", checked_bands(self.bands, "griz", "The Legacy Surveys'"))


def ingest_legacy(catalog: "Catalog", targets: Any, **options: Any) -> "LegacyOutcome":
    """Store the galaxies of a table, or of one or more names and positions. Run again, it does only what is lacking.

    ``options`` are the fields of ``LegacyRequest``. Galaxies that cannot be had are counted and recorded. Raises
    MorphcatError if the job stops short, or if it has no galaxy to show.
    """
    request = targets if isinstance(targets, LegacyRequest) else LegacyRequest(targets=targets, **options)
    return request.ingest(catalog)
