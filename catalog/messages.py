"""Progress and messages. Both go to stderr, which leaves stdout to results."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 30.0


class _ToStderr(logging.Handler):
    # A progress bar swaps sys.stderr while it is drawn, so the stream is looked up for each message.
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


log = logging.getLogger("morphcat")
log.addHandler(_ToStderr())
log.setLevel(logging.INFO)
log.propagate = False


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished items: as a bar on a terminal, and as an occasional line in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task(description, total=total)
            yield lambda count: bar.advance(task, count)
        return

    done, last_line = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last_line
        done += count
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            log.info("%s: %s%s", description, f"{done:,}", "" if total is None else f" of {total:,}")
            last_line = time.monotonic()

    yield advance
