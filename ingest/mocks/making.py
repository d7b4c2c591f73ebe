"""Making each mock from the seed and its number, and storing it with its truth."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sqlalchemy import select

from catalog import Catalog
from catalog.bulk import as_columns, upsert
from catalog.cutouts import DamagedCutoutError
from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from catalog.reading import read_ids
from catalog.refusals import clear_refusals, record_refusals
from catalog.schema.mocks import mock_truth
from ingest.cutting import Placement
from ingest.files.extent import HALF_WIDTHS_PIX, half_width_pix
from ingest.mocks.crowding import crowding
from ingest.mocks.design import Design, store_design
from ingest.mocks.galaxies import Drawn, Moved
from ingest.mocks.originals import Original, chosen_galaxies
from ingest.mocks.skies import Mosaic, place_like
from ingest.store import NewGalaxy, store_galaxies
from morphology.bands import by_nearness_to_r
from morphology.errors import InvalidInputError
from morphology.preparation.settings import PreparationSettings

SOURCE = "mocks"
_BATCH_MOCKS, _BATCH_PIXELS = 100, 8_000_000
_USUAL = 1000  # drawn mocks, unless a count is given
_TRIED = 100  # if none of so many can be made, the design is at fault
_NEAR_ENOUGH = 1.15  # a cutout is not made again to grow by less

Mock = tuple[NewGalaxy, dict[str, Any]]
"""A galaxy, and its row of mock_truth."""
Made = tuple[int, Mock | str]
"""A number, and its mock or why there is none."""


class Maker:
    def __init__(self, catalog: Catalog, design: Design, settings: PreparationSettings) -> None:
        self.mosaic = Mosaic(design, catalog.cutouts.folder) if design.mosaic else None
        self.galaxy_ids = chosen_galaxies(catalog, design) if design.to_redshift or not self.mosaic else np.zeros(1)
        self.design = replace(design, count=design.count or (self.galaxy_ids.size if design.to_redshift else _USUAL))
        self.settings = settings
        self._original = lru_cache(1)(partial(Original.read, catalog, design=design, settings=settings))

    def make(self, number: int) -> Mock:
        design, (where, what, noise) = self.design, np.random.default_rng([self.design.seed, number]).spawn(3)
        original = partial(self._original, int(self.galaxy_ids[number % self.galaxy_ids.size]))
        place = self.mosaic.place(where) if self.mosaic else place_like(original(), where)
        galaxy = Moved(design, original(), what) if design.to_redshift else Drawn(design, place.redshift, what)
        scales = place.scales_arcsec
        if strangers := design.colours.keys() - scales.keys():
            raise InvalidInputError(
                f"--colours names band {min(strangers)}, and {place.origin} has {', '.join(scales)}."
            )
        main = place.main_band if galaxy.redshift == place.redshift else None
        main = main or by_nearness_to_r(scales, galaxy.redshift)[0]

        # The cutout is as large as ingest would make it, which depends on what it holds.
        fixed = design.cutout_size and max(round(design.cutout_size / scales[main] / 2), 4)
        half, wanted = 0, int(fixed or HALF_WIDTHS_PIX[0])
        while wanted > _NEAR_ENOUGH * half:
            sky = place.sky(main, half := wanted)
            band = galaxy.put_in(sky, sky.band, noise)
            if not fixed:
                x_pix, y_pix = band.position_pix
                wanted = half_width_pix(band.image, Placement(x_pix=x_pix, y_pix=y_pix, to_sky=np.eye(2)))
        others = (place.sky(name, round(half * scales[main] / scales[name])) for name in scales if name != main)
        bands = (band, *(galaxy.put_in(other, sky.band, noise) for other in others))

        ra, dec = place.radec_deg or (None, None)
        record = GalaxyRecord(name=_name(number), ra=ra, dec=dec, redshift=galaxy.redshift, simulated=True)
        origins = dict.fromkeys(scales, f"A mock, after {place.origin}")
        truth = {"mock_number": number, "true_band": main, "sky_origin": place.origin} | place.truth
        new = NewGalaxy(record=record, bands=bands, origins=origins, psf_origins=origins, main_band=main)
        truth |= galaxy.truth(band)
        return new, truth | crowding(sky, band, truth)

    def each(self, numbers: Iterable[int]) -> Generator[Made]:
        for number in numbers:
            try:
                yield number, self.make(number)
            except (InvalidInputError, DamagedCutoutError) as error:
                yield number, str(error)

    def try_out(self) -> None:
        """Refuse a design that gives no mocks, with the reason for the first."""
        reasons = []
        for _, mock in self.each(range(min(self.design.count, _TRIED))):
            if not isinstance(mock, str):
                return
            reasons.append(mock)
        raise InvalidInputError(f"None of the first {len(reasons)} mocks could be made. {reasons[0]}")

    def close(self) -> None:
        if self.mosaic:
            self.mosaic.job.files.close()


def store_mocks(mocks: Catalog, maker: Maker, make: Callable[[Maker, list[int]], Generator[Made]] = Maker.each) -> None:
    """Add the mocks that the catalog lacks. One that cannot be made is recorded with the reason."""
    with mocks.engine.begin() as connection:
        made = read_ids(connection, select(mock_truth.c.mock_number))
        clear_refusals(connection, SOURCE)
        store_design(connection, maker.design)
    numbers = np.setdiff1d(np.arange(maker.design.count), made)
    # Those that share a real galaxy come together, so that it is read once.
    numbers = numbers[np.argsort(numbers % maker.galaxy_ids.size, kind="stable")]
    with progress("Making mocks", numbers.size) as advance, closing(make(maker, numbers.tolist())) as each_made:
        for batch, refused in _batches(each_made):
            ids = store_galaxies(mocks, (new for new, _ in batch), SOURCE).galaxy_ids
            rows = [{"galaxy_id": ids[new.record.title]} | truth for new, truth in batch if new.record.title in ids]
            with mocks.engine.begin() as connection:
                upsert(connection, mock_truth, as_columns(rows))
                record_refusals(connection, SOURCE, refused)
            advance(len(batch) + len(refused))
    if maker.mosaic:
        maker.mosaic.job.say_notes("mosaic")


def _batches(made: Iterable[Made]) -> Iterator[tuple[list[Mock], dict[str, str]]]:
    batch, refused, pixels = [], {}, 0
    for number, mock in made:
        if isinstance(mock, str):
            refused[_name(number)] = mock
        else:
            batch.append(mock)
            pixels += sum(band.image.size for band in mock[0].bands)
        if len(batch) + len(refused) == _BATCH_MOCKS or pixels > _BATCH_PIXELS:
            yield batch, refused
            batch, refused, pixels = [], {}, 0
    if batch or refused:
        yield batch, refused


def _name(number: int) -> str:
    return f"mock-{number:06d}"
