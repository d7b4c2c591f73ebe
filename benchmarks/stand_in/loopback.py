"""What the stand-ins share: a web server on the loopback address, and the faults that any server may commit."""

import contextlib
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest import mock

FAULTS = {
    "html": "an error page, with status 200",
    "line": "an error of one line, with status 200",
    "429": "status 429, with Retry-After",
    "500": "status 500",
    "503": "status 503",
    "404": "status 404",
    "hang": "no answer",
    "drop": "the connection closes halfway through the promised length",
    "cut": "the reply ends inside its last value, and looks whole to HTTP",
    "corrupt": "a byte in the middle is changed",
}


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: dict | None = None


NOT_FOUND = Reply(404, b"<html><body>Not found</body></html>")


@dataclass
class _Fault:
    kind: str
    match: str
    times: float
    after: int


class Loopback:
    """Serves while its ``with`` block lasts, and points this process and its children at itself meanwhile.

    A subclass fills ``environment`` and has an ``answer(path)``, which gives a Reply.
    """

    faults = FAULTS
    error_page = "<html><body><h1>Error</h1></body></html>\n"

    def __init__(self, port):
        self._faults = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self._patch = mock.patch.dict(os.environ, self.environment | {"no_proxy": "127.0.0.1"})
        self._patch.start()
        return self

    def __exit__(self, *_):
        self._patch.stop()
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, kind, match="", times=float("inf"), after=0):
        """Commit one of ``faults`` on requests whose query or path holds ``match``, once ``after`` have passed."""
        if kind not in self.faults:
            raise ValueError(f"{kind!r} is not one of {', '.join(self.faults)}")
        self._faults.append(_Fault(kind, match, times, after))

    def heal(self):
        self._faults.clear()

    def fault_for(self, subject):
        with self._lock:
            for fault in self._faults:
                if fault.match in subject and fault.times > 0:
                    fault.after -= 1
                    if fault.after < 0:
                        fault.times -= 1
                        return fault.kind
        return None

    def spoilt(self, reply, fault):
        """The reply as one of FAULTS leaves it; None for no answer."""
        body, middle = reply.body, len(reply.body) // 2
        match fault:
            case "html":
                return Reply(200, self.error_page.encode())
            case "line":
                return Reply(200, b"ERROR: the database is offline\n")
            case "429":
                return Reply(429, b"Too many requests", {"Retry-After": "0"})
            case "500" | "503" | "404":
                return Reply(int(fault), b"<html><body>Not available</body></html>")
            case "hang":
                self._closing.wait()
                return None
            case _ if reply.status != 200:
                return reply
            case "drop":
                return Reply(200, body[:middle], {"Content-Length": len(body)})
            case "cut":
                return Reply(200, body[:-4])
            case "corrupt":
                return Reply(200, body[:middle] + bytes([body[middle] ^ 0xFF]) + body[middle + 1 :])
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not (reply := self.server.stand_in.answer(self.path)):
            return
        with contextlib.suppress(ConnectionError):  # the client gave up
            self.send_response(reply.status)
            usual = {"Content-Type": "text/plain", "Content-Length": len(reply.body)}
            for name, value in (usual | (reply.headers or {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, *_):
        pass
