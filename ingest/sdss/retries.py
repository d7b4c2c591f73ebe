"""Asking again, with back-off, when a service fails in a way that may pass."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import requests

from catalog.messages import log
from morphology.errors import MorphcatError

T = TypeVar("T")

ATTEMPTS = 7  # the waits between them sum to 63 times the first, which outlasts SkyServer's one-minute throttle
FEW_ATTEMPTS = 3
_LONGEST_WAIT_S = 300.0


class PassingError(Exception):
    """A request failed, and the same request may yet succeed."""

    def __init__(self, problem: str, *, attempts: int = ATTEMPTS, wait_s: float = 0) -> None:
        super().__init__(problem)
        self.attempts, self.wait_s = attempts, wait_s


class UnavailableError(MorphcatError):
    """Every attempt failed. The cause is the last attempt's PassingError."""


class Retrier:
    """Shared by the threads that talk to one service."""

    def __init__(self, first_wait_s: float) -> None:
        self._first_wait_s = first_wait_s
        self._has_answered = False
        self.abandoned = threading.Event()

    def run(self, what: str, attempt: Callable[[], T]) -> T:
        made = 0
        while not self.abandoned.is_set():
            made += 1
            try:
                result = attempt()
            except requests.RequestException as error:
                failure = self._in_plain_words(error)
            except PassingError as error:
                failure = error
            else:
                self._has_answered = True
                return result
            if made >= failure.attempts:
                raise UnavailableError(f"{what} failed {made} times: {failure}.") from failure
            wait_s = min(max(self._first_wait_s * 2 ** (made - 1), failure.wait_s), _LONGEST_WAIT_S)
            log.info("%s: %s. Trying again in %g s.", what, failure, wait_s)
            self.abandoned.wait(wait_s)
        raise UnavailableError(f"{what} was given up.")

    def unless_abandoned(self, request: Callable[[], T]) -> T:
        """Make a request in a thread that can be left behind, so that Ctrl-C need not wait for a silent server."""
        reply: Future[T] = Future()

        def make() -> None:
            try:
                reply.set_result(request())
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=make, daemon=True).start()
        while not wait([reply], timeout=0.1).done:
            if self.abandoned.is_set():
                raise UnavailableError("The download was given up.")
        return reply.result()

    def _in_plain_words(self, error: requests.RequestException) -> PassingError:
        # The library's own text is left out, as it can hold the URL's password.
        if isinstance(error, requests.ReadTimeout):
            return PassingError("no answer came in time", attempts=FEW_ATTEMPTS)
        if isinstance(error, requests.exceptions.ChunkedEncodingError):
            return PassingError("the connection broke during the reply")
        if isinstance(error, requests.exceptions.SSLError):
            problem = "no secure connection could be made (check the certificates, and any proxy)"
        elif isinstance(error, requests.ConnectionError):
            problem = "the server cannot be reached, or broke off"
        else:
            problem = f"the request failed with {type(error).__name__}"
        # A service that has never answered is more likely mistyped, or this machine offline, than briefly down.
        return PassingError(problem, attempts=ATTEMPTS if self._has_answered else FEW_ATTEMPTS)


def require_success(response: requests.Response, said: str = "") -> None:
    status = response.status_code
    if status == requests.codes.ok:
        return
    asked_wait = response.headers.get("Retry-After", "")
    raise PassingError(
        f"HTTP status {status}" + (f", {said!r}" if said else ""),
        attempts=ATTEMPTS if status in (408, 429) or status >= 500 else FEW_ATTEMPTS,
        wait_s=float(asked_wait) if re.fullmatch(r"[0-9]+", asked_wait) else 0,
    )
