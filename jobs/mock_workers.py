"""Making a large set of mocks on every core."""

import warnings
from collections.abc import Generator
from functools import partial

from astropy import log as astropy_log

from catalog import Catalog
from ingest.mocks.design import Design
from ingest.mocks.making import Made, Maker
from jobs.measuring.work import cores
from jobs.pool import shared_out
from morphology.preparation.settings import PreparationSettings

MOCKS_FOR_A_WORKER = 1000  # fewer are made before it would have started and read the mosaic
_AT_ONCE = 20
_maker: Maker  # of this process, if it is a worker


def made_by_workers(catalog: Catalog, workers: int | None, maker: Maker, numbers: list[int]) -> Generator[Made]:
    """In any order. A mock depends only on the seed and its number, so they are those that ``maker`` would give."""
    if (count := min(workers or cores(), len(numbers) // MOCKS_FOR_A_WORKER)) < 2:
        yield from maker.each(numbers)
        return
    shares = (numbers[first : first + _AT_ONCE] for first in range(0, len(numbers), _AT_ONCE))
    start = partial(_start, maker.design, maker.settings)
    death = "A process died while making mocks. Run it again to go on, with --workers 1."
    for _, made in shared_out(_make, shares, count, death, start, catalog.environment()):
        yield from made


def _start(design: Design, settings: PreparationSettings) -> None:
    global _maker
    warnings.simplefilter("ignore")  # astropy remarks on every imperfect header
    astropy_log.setLevel("ERROR")
    _maker = Maker(Catalog.from_environment(), design, settings)


def _make(numbers: list[int]) -> list[Made]:
    return list(_maker.each(numbers))
