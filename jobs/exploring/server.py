"""Serving the explorer on this machine's loopback address."""

import logging
import math
import socket
import threading
import webbrowser
from typing import Any, Self

from waitress import wasyncore
from waitress.server import create_server

from catalog import Catalog
from catalog.messages import log
from jobs.exploring.app import create_app
from jobs.exploring.guard import Guard
from jobs.exploring.session import Session
from morphology.errors import InvalidInputError

USUAL_PORT = 8642
_LOOPBACK = "127.0.0.1"
_THREADS = 8  # a browser opens six connections
_MOST_REQUEST_BYTES = 4 * 2**20


class Explorer:
    """An explorer that runs beside the program that made it, such as a notebook, until it is closed.

    ``url`` opens it. Without a ``port`` it takes the usual one, or any other if that is taken.
    """

    def __init__(self, catalog: Catalog, port: int | None = None) -> None:
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self._guard, self._session = Guard(self.port), Session(catalog)
        self.url = self._address(self._guard.secret)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of thumbnails always queues
        self._sockets: dict[int, Any] = {}
        self._server: Any = create_server(
            create_app(self._session, self._guard),
            map=self._sockets,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=_MOST_REQUEST_BYTES,
        )
        self._stopped = threading.Event()  # a thread whose join was cut short by Ctrl-C passes for dead
        threading.Thread(target=self._serve, daemon=True).start()
        self._session.warm_up()

    def _serve(self) -> None:
        try:
            self._server.run()
        finally:
            self._stopped.set()

    def open_browser(self) -> bool:
        """Open the explorer in the default browser.

        Other accounts can read a browser's command line, so it is given a secret that works only once.
        """
        return webbrowser.open(self._address(self._guard.single_use_secret()))

    def wait(self) -> None:
        self._stopped.wait()

    def close(self) -> None:
        """Finish the requests in hand, and stop listening."""
        if not self._stopped.is_set():
            self._server.task_dispatcher.shutdown(timeout=math.inf)  # a repair may be stored, and not yet measured
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
            self.wait()
            self._session.sender.close()
            self._session.describer.finish()

    def _address(self, secret: str) -> str:
        return f"http://{_LOOPBACK}:{self.port}/?token={secret}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def explore(catalog: Catalog, port: int | None = None, *, browser: bool = True) -> None:
    """Print the explorer's address, open it in a browser, and serve it until Ctrl-C."""
    with Explorer(catalog, port) as explorer:
        try:
            print(explorer.url, flush=True)
            log.info("Exploring %s. Ctrl-C stops it. Keep the address to yourself: it can edit labels.", catalog.home)
            log.info("From another machine, first run: ssh -L %d:%s:%d HOST", explorer.port, _LOOPBACK, explorer.port)
            if browser:  # some browsers do not return until they are closed
                threading.Thread(target=explorer.open_browser, daemon=True).start()
            explorer.wait()
        except KeyboardInterrupt:
            log.info("Stopping, once any repair in hand is measured and any new labels are counted.")


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InvalidInputError(f"A port is a number up to 65535, not {port}.")
    try:
        return socket.create_server((_LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_LOOPBACK, 0))
        raise InvalidInputError(f"Cannot listen on port {port}: {error.strerror}. Give another, or none.") from None
