"""One of an archive's servers: where it is, and asking it again when it fails in a way that may pass."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from math import inf, nan
from typing import Any, TypeVar

import requests
import tenacity

from catalog.messages import log
from morphology.errors import InvalidInputError, MorphcatError

T = TypeVar("T")

ATTEMPTS = 7  # the waits between them sum to 63 times the first, which outlasts a throttle of one minute
FEW_ATTEMPTS = 3
OUTAGE = 3  # this many pieces of work in a row, out of reach, and a service is taken to be down
_LONGEST_WAIT_S = 300.0


class PassingError(Exception):
    """A request failed, and the same request may yet succeed."""

    def __init__(self, problem: str, *, attempts: int = ATTEMPTS, wait_s: float = 0) -> None:
        super().__init__(problem)
        self.attempts, self.wait_s = attempts, wait_s


class UnavailableError(MorphcatError):
    """Every attempt failed. The cause is the last attempt's PassingError."""


class Service:
    """Safe to share between threads. ``archive`` names its settings, and ``variable`` may give another address."""

    def __init__(self, archive: str, variable: str, default_url: str, timeout_s: float = 60) -> None:
        self.url = os.environ.get(variable, "").strip().rstrip("/") or default_url
        self.shown_url = re.sub(r"(?<=://).*@", "", self.url)  # without any login, and so fit to print
        self.is_on_web = self.url.lower().startswith(("http://", "https://"))
        self.prefix = f"MORPHCAT_{archive.upper()}_"
        self.timeout_s = self.setting("TIMEOUT_S", timeout_s, least=0.01)
        self.abandoned = threading.Event()  # once set, the threads that are asking, or waiting to, give up
        self._doubling = tenacity.wait_exponential(self.setting("RETRY_WAIT_S", 1, least=0))
        self.has_answered = False

    def setting(self, name: str, default: float, least: float) -> float:
        text = os.environ.get(variable := self.prefix + name, "").strip()
        try:
            value = float(text or default)
        except ValueError:
            value = nan
        if not least <= value < inf:
            raise InvalidInputError(f"{variable} is {text!r}; give a number of at least {least:g}, or unset it.")
        return value

    def retry(self, what: str, attempt: Callable[[], T]) -> T:
        """Each failure says how many attempts its kind is worth, and how long the server asked to be left."""

        def give_up(state: Any) -> None:
            raise UnavailableError(f"{what} failed {state.attempt_number} times: {_why(state)}.") from _why(state)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingError),
            stop=lambda state: state.attempt_number >= _why(state).attempts,
            wait=lambda state: min(max(self._doubling(state), _why(state).wait_s), _LONGEST_WAIT_S),
            before_sleep=lambda state: log.info(
                "%s: %s. Trying again in %g s.", what, _why(state), state.upcoming_sleep
            ),
            sleep=self.abandoned.wait,  # type: ignore[arg-type]
            retry_error_callback=give_up,
        )(self._once, what, attempt)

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

    def _once(self, what: str, attempt: Callable[[], T]) -> T:
        if self.abandoned.is_set():
            raise UnavailableError(f"{what} was given up.")
        try:
            result = attempt()
        except requests.RequestException as error:
            raise self._in_plain_words(error) from None
        self.has_answered = True
        return result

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
        return PassingError(problem, attempts=ATTEMPTS if self.has_answered else FEW_ATTEMPTS)


def require_success(response: requests.Response, said: str = "", most_attempts: int = ATTEMPTS) -> None:
    status = response.status_code
    if status == requests.codes.ok:
        return
    asked_wait = response.headers.get("Retry-After", "")
    raise PassingError(
        f"HTTP status {status}" + (f", {said!r}" if said else ""),
        attempts=most_attempts if status in (408, 429) or status >= 500 else FEW_ATTEMPTS,
        wait_s=float(asked_wait) if re.fullmatch(r"[0-9]+", asked_wait) else 0,
    )


def _why(state: Any) -> PassingError:
    return state.outcome.exception()
