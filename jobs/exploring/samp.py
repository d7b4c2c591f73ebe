"""Sending a table to programs such as TOPCAT and Aladin, through the SAMP hub on this machine.

pyvo's own clients look for the internet, may listen on a public address, and wait for ever. So only its proxy of the
hub is used, over a connection that gives up.
"""

import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.parsers.expat import ExpatError
from xmlrpc.client import Error, Fault, ServerProxy, Transport
from xmlrpc.server import SimpleXMLRPCRequestHandler, SimpleXMLRPCServer

from jobs.reporting.words import listed, shortened
from morphology.errors import MorphcatError

HUB_WAIT_S, PROGRAM_WAIT_S = 3, 20
TABLES_KEPT = 5
_LOAD = "table.load.votable"
_LOOPBACK = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "::1": "[::1]"}  # so that no name is looked up
_NO_HUB = "No SAMP hub is running on the explorer's machine. Start TOPCAT or Aladin there, and send again."
_HUBS_FAULTS = (OSError, Error, HTTPException, ExpatError)
_PREFIX = "morphcat-samp-"
_STALE_S = 24 * 3600


class SampError(MorphcatError):
    """No program has been given the table."""


class Sender:
    """A program is given a file's name, and no address of the explorer, which would need its token.

    It may read the file later, so the last few stay, for this account alone, until `close`.
    """

    def __init__(self) -> None:
        self._folders: deque[Path] = deque()
        self._sending = threading.Lock()

    def send(self, name: str, write: Callable[[Path], None]) -> str:
        """Have ``write`` make a VOTable, if any program will take it. Returns what became of it, in words."""
        with self._sending, _registered() as (hub, key):
            names = {each: _name(hub.get_metadata(key, each), each) for each in hub.get_subscribed_clients(key, _LOAD)}
            if not names:
                raise SampError("A SAMP hub is running, but no program on it takes tables. Start TOPCAT or Aladin.")
            try:
                write(path := self._new_folder() / "selection.vot")
            except OSError as error:  # which is no fault of the hub's
                raise SampError(f"The table could not be written to {gettempdir()}: {error.strerror}.") from error
            given = {"url": path.as_uri(), "table-id": path.parent.name, "name": name}
            troubles = _deliver(hub, key, list(names), {"samp.mtype": _LOAD, "samp.params": given})
        took = [names[each] for each, trouble in troubles.items() if not trouble]
        told = [f"{names[each]} {trouble}" for each, trouble in troubles.items() if trouble]
        if not took:
            raise SampError(" ".join(told))
        return " ".join([f"Sent {name} to {listed(took)}.", *told])

    def close(self) -> None:
        self._keep(0)

    def _new_folder(self) -> Path:
        self._keep(TABLES_KEPT - 1)
        for left in Path(gettempdir()).glob(f"{_PREFIX}*"):  # by an explorer that was killed
            with suppress(OSError):
                if (facts := left.lstat()).st_uid == os.getuid() and time.time() - facts.st_mtime > _STALE_S:
                    shutil.rmtree(left)
        self._folders.append(Path(mkdtemp(prefix=_PREFIX)))
        return self._folders[-1]

    def _keep(self, count: int) -> None:
        while len(self._folders) > count:
            shutil.rmtree(self._folders.popleft(), ignore_errors=True)


@contextmanager
def _registered() -> Iterator[tuple[Any, str]]:
    """The hub, and our key there."""
    url, secret = _lock_file()
    hub = _proxy(url)
    try:
        key = hub.register(secret)["samp.private-key"]
    except _HUBS_FAULTS as error:  # the lock file has outlived its hub
        raise SampError(_NO_HUB) from error
    try:
        hub.declare_metadata(key, {"samp.name": "morphcat", "samp.description.text": "A galaxy morphology catalog"})
        yield hub, key
    except _HUBS_FAULTS as error:
        raise SampError("The SAMP hub stopped answering. Start it again, and send again.") from error
    finally:
        with suppress(*_HUBS_FAULTS):
            hub.unregister(key)


def _lock_file() -> tuple[str, str]:
    """The hub's address and secret. Neither the file nor the hub is sought on another machine."""
    path = Path.home() / ".samp"
    if named := os.environ.get("SAMP_HUB"):
        if not named.startswith("std-lockurl:file:"):
            raise SampError("SAMP_HUB must name a file on this machine, as in std-lockurl:file:///home/me/.samp.")
        path = Path(url2pathname(urlsplit(named.removeprefix("std-lockurl:")).path))
    try:
        entries = dict(line.strip().partition("=")[::2] for line in path.read_text("latin-1").splitlines())
        url, secret = urlsplit(entries["samp.hub.xmlrpc.url"].replace("\\", "")), entries["samp.secret"]
        port = url.port or 80
    except (OSError, KeyError, ValueError) as error:
        raise SampError(_NO_HUB) from error
    if url.hostname not in _LOOPBACK:
        raise SampError(
            f"The SAMP hub's lock file names the host {url.hostname}, and morphcat sends only to 127.0.0.1. Start "
            "TOPCAT or Aladin with -Djsamp.localhost=127.0.0.1, or export the selection as a VOTable."
        )
    return f"http://{_LOOPBACK[url.hostname]}:{port}{url.path or '/'}", secret


class _Listening(SimpleXMLRPCRequestHandler):
    timeout = HUB_WAIT_S
    protocol_version = "HTTP/1.0"  # one request to a connection


def _deliver(hub: Any, key: str, programs: list[str], message: dict[str, Any]) -> dict[str, str]:
    """What went wrong with each program, to follow its name; empty if it has the table.

    The replies come to a port of our own, since pyvo's hub can lose a quick one that is waited for with callAndWait.
    """
    troubles: dict[str, str] = {}

    def hear(given_key: Any, program: Any, _tag: Any, reply: Any) -> str:
        if given_key == key and program in programs:
            troubles[program] = _trouble(reply)
        return ""

    with SimpleXMLRPCServer(("127.0.0.1", 0), _Listening, logRequests=False) as server:
        server.register_function(hear, "samp.client.receiveResponse")
        hub.set_xmlrpc_callback(key, f"http://127.0.0.1:{server.server_address[1]}/")
        for program in programs:
            try:
                hub.call(key, program, "table", message)
            except (Fault, TimeoutError):
                troubles[program] = "could not be reached."
        deadline = time.monotonic() + PROGRAM_WAIT_S
        while len(troubles) < len(programs) and (left_s := deadline - time.monotonic()) > 0:
            server.timeout = left_s
            server.handle_request()
    silence = f"did not answer in {PROGRAM_WAIT_S} s. It may still be loading the table."
    return {program: troubles.get(program, silence) for program in programs}


def _trouble(reply: dict[str, Any]) -> str:
    if reply.get("samp.status") in ("samp.ok", "samp.warning"):
        return ""
    reason = str(reply.get("samp.error", {}).get("samp.errortxt", "it gave no reason"))
    return f"could not load the table: {shortened(reason, 200).strip().removesuffix('.')}."


def _name(metadata: dict[str, Any], otherwise: str) -> str:
    return shortened(str(metadata.get("samp.name") or otherwise), 40)


def _proxy(url: str) -> Any:
    from pyvo.samp import SAMPHubProxy

    class Impatient(Transport):
        def make_connection(self, host: Any) -> HTTPConnection:
            return HTTPConnection(host, timeout=HUB_WAIT_S)

    hub = SAMPHubProxy()
    hub.proxy = ServerProxy(url, Impatient())
    return hub
