"""The real galaxies that lend mocks their light, or their PSFs and noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import text

from catalog import Catalog
from catalog.conditions import required_galaxies
from catalog.reading import Ids, read_ids
from ingest.mocks.design import Design
from morphology.errors import InvalidInputError
from morphology.images import GalaxyImages
from morphology.injecting import Sky
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand
from morphology.preparation.settings import PreparationSettings

_MOST_SKIES = 1000  # so many sample a survey's conditions, and each takes as long to read as several mocks to make
_CALIBRATED = """
    SELECT g.galaxy_id FROM galaxy g JOIN input USING (input_id) JOIN cutout USING (checksum)
    WHERE band = main_band AND zeropoint_mag IS NOT NULL
"""
_MOVABLE = "SELECT galaxy_id FROM galaxy_summary WHERE usable(flags) AND redshift > 0 AND redshift <= {!r}"
_FACTS = """
    SELECT name, g.redshift, main_band, checksum, {} FROM galaxy g JOIN input USING (input_id) WHERE g.galaxy_id = :id
"""
_SUMMARY = "(SELECT to_jsonb(s) FROM galaxy_summary s WHERE s.galaxy_id = :id)"


def chosen_galaxies(catalog: Catalog, design: Design) -> Ids:
    """In an order that the seed fixes. Mock number i takes the galaxy at i, counted round and round."""
    if design.to_redshift:
        query = _MOVABLE.format(design.to_redshift[1])
        wanted = f"is measured and usable, with a redshift up to {design.to_redshift[1]:g}, so none can be moved"
    else:
        query, wanted = _CALIBRATED, "has images with a zero point. Ingest some, or give a mosaic with --image"
    with catalog.engine.connect() as connection:
        galaxy_ids = read_ids(connection, query)
        if design.where is not None:
            galaxy_ids = np.intersect1d(galaxy_ids, required_galaxies(connection, design.where))
    if not galaxy_ids.size:
        raise InvalidInputError(f"No galaxy {'that meets --where' if design.where else 'of the catalog'} {wanted}.")
    shuffled = np.random.default_rng(design.seed).permutation(np.sort(galaxy_ids))
    return shuffled if design.to_redshift else shuffled[:_MOST_SKIES]


@dataclass(frozen=True, eq=False)
class Original:
    name: str
    redshift: float | None
    main_band: str
    summary: dict[str, Any]  # only of a galaxy that is to be moved
    images: GalaxyImages
    settings: PreparationSettings
    sky_bands: list[str]

    @classmethod
    def read(cls, catalog: Catalog, galaxy_id: int, design: Design, settings: PreparationSettings) -> "Original":
        with catalog.engine.connect() as connection:
            query = text(_FACTS.format(_SUMMARY if design.to_redshift else "'{}'::jsonb"))
            if not (row := connection.execute(query, {"id": galaxy_id}).first()):
                raise InvalidInputError(f"Galaxy number {galaxy_id} was removed from the catalog.")
        name, redshift, main_band, checksum, summary = row
        bands = catalog.cutouts.read(checksum)
        held = [band.band for band in bands if design.to_redshift or band.zeropoint_mag is not None]
        wanted = [each.strip() for each in design.band.split(",")] if design.band and not design.mosaic else held
        if lacking := set(wanted).difference(held):
            raise InvalidInputError(f"Galaxy {name!r} has no calibrated band {min(lacking)}, only {', '.join(held)}.")
        bands = tuple(band for band in bands if design.to_redshift or band.band in wanted)
        return cls(name, redshift, main_band, summary, GalaxyImages(bands=bands, redshift=redshift), settings, wanted)

    @cached_property
    def prepared(self) -> dict[str, PreparedBand]:
        return {band.source.band: band for band in prepare_galaxy(self.images, self.settings).bands}

    @cached_property
    def skies(self) -> dict[str, Sky]:
        bands = (band for band in self.images.bands if band.band in self.sky_bands)
        return {band.band: Sky.like(self.prepared[band.band], band) for band in bands}
