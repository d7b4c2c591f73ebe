"""Progress and messages. Both go to stderr, which leaves stdout to results."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from shlex import quote

from morphology.errors import MorphcatError

SECONDS_BETWEEN_LINES = 30.0
_COMMAND = re.compile(r"`morphcat (?!--mock |mock\b|demo\b)")
_mocks_at_hand: list[str] = []


def aimed(advice: str) -> str:
    """While a set of mocks is at hand, each `morphcat ...` names it. It would otherwise change real galaxies."""
    return _COMMAND.sub(f"`morphcat --mock {quote(_mocks_at_hand[-1])} ", advice) if _mocks_at_hand else advice


@contextmanager
def about_mocks(name: str) -> Iterator[None]:
    """Aim the advice in messages and errors at this set."""
    _mocks_at_hand.append(name)
    try:
        yield
    except MorphcatError as error:
        if (message := aimed(str(error))) == str(error):
            raise
        raise MorphcatError(message) from error
    finally:
        _mocks_at_hand.pop()


class _ToStderr(logging.Handler):
    # A progress bar swaps sys.stderr while it is drawn, so the stream is looked up for each message.
    def emit(self, record: logging.LogRecord) -> None:
        print(aimed(self.format(record)), file=sys.stderr, flush=True)


log = logging.getLogger("morphcat")
log.addHandler(_ToStderr())
log.setLevel(logging.INFO)
log.propagate = False


@cache
def say_compiling() -> None:
    log.info("Compiling the kernels. This takes a minute or two, once per install.")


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
