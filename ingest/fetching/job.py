"""Running a request: fetching a few files at once, and accounting for each galaxy."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from catalog import Catalog
from catalog.locks import held
from catalog.refusals import clear_refusals, record_refusals
from ingest.fetching.downloads import MissingFileError, UnusableFileError, open_files
from ingest.fetching.request import Request
from ingest.fetching.service import OUTAGE, Service, UnavailableError
from ingest.store import NewGalaxy, Stored, store_galaxies
from morphology.errors import MorphcatError

Work = TypeVar("Work")

DOWNLOADS = 4
_TASKS_AHEAD = 10


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Counts of galaxies."""

    taken: int = 0
    added: int = 0
    changed: int = 0  # in their cutouts or redshift, and so to be measured again
    failed: int = 0
    first_failure: str | None = None

    @property
    def unchanged(self) -> int:
        return self.taken - self.added - self.changed - self.failed

    def __str__(self) -> str:
        counts = (
            f"{self.added:,} added, {self.changed:,} changed, {self.unchanged:,} unchanged, {self.failed:,} failed."
        )
        failures = f"\n`morphcat status` lists the failures, and a rerun tries them again. {self.first_failure}"
        return counts + failures * bool(self.failed)


def service_of(request: Request) -> Service:
    """The server of an archive's files."""
    return Service(request.name, request.url_variable, request.default_url)


class Job:
    def __init__(self, catalog: Catalog, request: Request, listed_in: str | None) -> None:
        self.catalog, self._request, self.outcome = catalog, request, Outcome()
        self.service, self.doubts_the_archive = service_of(request), False
        self.files = open_files(request, self.service, catalog.home)
        self._origin = f"{request.origin} for {listed_in}" if listed_in else request.origin  # of its failures
        if listed_in:
            with catalog.engine.begin() as connection:
                clear_refusals(connection, self._origin)

    def count(self, **more: int) -> None:
        """Add to the outcome's counts. The caller counts what is ``taken``."""
        self.outcome = replace(self.outcome, **{name: getattr(self.outcome, name) + n for name, n in more.items()})

    def fetch(
        self,
        works: Iterable[Work],
        start: Callable[[Executor, Work], Sequence[Future[Any]]],
        store: Callable[[Work, list[Any]], object],
        titles: Callable[[Work], Sequence[str]],
        advance: Callable[[int], None],
    ) -> None:
        """``start`` the tasks of each piece of work, such as a field or a galaxy, and ``store`` their results in turn.

        Work that cannot be had costs only its own galaxies, which are recorded and tried again by the next run.
        """
        pool = ThreadPoolExecutor(DOWNLOADS)
        out_of_reach = 0
        try:
            for work, futures in _ahead((work, start(pool, work)) for work in works):
                try:
                    results = [future.result() for future in futures]
                except (UnusableFileError, UnavailableError) as error:
                    for future in futures:
                        future.cancel()
                    self.refuse(dict.fromkeys(titles(work), str(error)))
                    self.doubts_the_archive |= isinstance(error, UnavailableError | MissingFileError)
                    out_of_reach = out_of_reach + 1 if isinstance(error, UnavailableError) else 0
                    if out_of_reach == OUTAGE:
                        raise UnavailableError(
                            f"The archive of {self._request.origin} seems to be down. {error} Check the network and "
                            f"{self._request.url_variable}, then run the command again; it carries on where it stopped."
                        ) from None
                else:
                    out_of_reach = 0
                    store(work, results)
                advance(len(titles(work)))
        finally:
            self.service.abandoned.set()
            pool.shutdown(cancel_futures=True)

    def store(self, galaxies: Iterable[NewGalaxy]) -> Stored:
        stored = store_galaxies(self.catalog, galaxies, self._origin)
        self.count(added=stored.added, changed=stored.changed)
        self._count_failures(stored.refused)
        return stored

    def refuse(self, reasons: Mapping[str, str]) -> None:
        """Record why these galaxies, each under its record's title, could not be had."""
        with self.catalog.engine.begin() as connection:
            record_refusals(connection, self._origin, reasons)
        self._count_failures(reasons)

    def _count_failures(self, reasons: Mapping[str, str]) -> None:
        self.count(failed=len(reasons))
        if reasons and not self.outcome.first_failure:
            self.outcome = replace(self.outcome, first_failure="{}: {}".format(*next(iter(reasons.items()))))


@contextmanager
def running(catalog: Catalog, request: Request, listed_in: str | None = None) -> Iterator[Job]:
    """A job that keeps its own ``outcome``. Raises if it has no galaxy to show.

    The failures of galaxies ``listed_in`` a user's table are kept only until that table is run again.
    """
    waiting = f"Waiting for another ingest from {request.origin} to finish."
    # One ingest at a time keeps within the archive's rate, and has the cache to itself.
    with held(catalog.engine, f"ingest {request.name}", waiting_message=waiting):
        yield (job := Job(catalog, request, listed_in))
    outcome = job.outcome
    if outcome.failed and outcome.failed == outcome.taken:
        advice = f" Check {request.url_variable}; a rerun tries them again." * job.doubts_the_archive
        raise MorphcatError(f"No galaxy could be stored, of {outcome.taken:,}. {outcome.first_failure}{advice}")


def _ahead(started: Iterable[tuple[Work, Sequence[Future[Any]]]]) -> Iterator[tuple[Work, Sequence[Future[Any]]]]:
    """Each piece of work, once the next few are under way as well."""
    begun: deque[tuple[Work, Sequence[Future[Any]]]] = deque()
    for work, futures in started:
        begun.append((work, futures))
        if len(begun) * len(futures) > _TASKS_AHEAD:
            yield begun.popleft()
    yield from begun
