"""The stand-in's web server, and the faults it can be told to commit."""

import contextlib
import csv
import io
import json
import os
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qs, urlsplit

from benchmarks.shared_data import DATA
from benchmarks.stand_in.contents import filled_database
from benchmarks.stand_in.crowd import add_crowd
from benchmarks.stand_in.database import QueryError, run

QUERY_PATH = "/dr17/en/tools/search/x_results.aspx"
LONGEST_URL = 2000
ERROR_PAGE = (
    "<html><head>\n<title>Skyserver Error</title>\n</head><body>\n<h2>An error occured</h2><h3>{}</h3></body></html>\n"
)

FAULTS = {
    "html": "an error page, with status 200",
    "line": "an error of one line, with status 200",
    "throttle": "SkyServer's refusal of a 61st query in a minute, with status 200",
    "429": "status 429, with Retry-After",
    "503": "status 503",
    "404": "status 404",
    "slow": "SQL Server's time-out, with status 500",
    "down": "SQL Server out of reach, with status 500",
    "refusal": "an SQL error that is seldom seen, with status 500",
    "hang": "no answer",
    "drop": "the connection closes halfway through the promised length",
    "cut": "the reply ends inside its last value, and looks whole to HTTP",
    "corrupt": "a byte in the middle is changed",
}
_DATABASE_ERRORS = {
    "slow": "Execution Timeout Expired. The timeout period elapsed prior to completion of the operation.",
    "down": "A network-related or instance-specific error occurred while establishing a connection to SQL Server.",
    "refusal": "Subquery returned more than 1 value.",
}


@dataclass
class _Fault:
    kind: str
    match: str
    times: float
    after: int


def archive_files():
    """The real files, by their paths under the archive's root."""
    files = {}
    for path in (DATA / "sdss").glob("*/*"):
        if found := re.fullmatch(r"frame-.-0*(\d+)-(\d)-\d+\.fits\.bz2", path.name):
            files[f"dr17/eboss/photoObj/frames/301/{found[1]}/{found[2]}/{path.name}"] = path
        elif found := re.fullmatch(r"(?:psField|fpM)-0*(\d+)-[ugriz]?(\d)-\d+\.fit(?:\.gz)?", path.name):
            files[f"dr17/eboss/photo/redux/301/{found[1]}/objcs/{found[2]}/{path.name}"] = path
    return files


class StandIn:
    """Serves while its ``with`` block lasts, and points this process and its children at itself meanwhile."""

    def __init__(self, port=0, crowd=0):
        self.database = filled_database()
        if crowd:
            add_crowd(self.database, crowd)
        self.files = archive_files()  # a test may add or remove entries
        self.row_limit = 500_000
        self.null_text = ""  # SkyServer has printed NULL both as nothing and as "null"
        self.queries = []  # every query received
        self.downloads = []  # the name of every file asked for
        self._faults = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {"MORPHCAT_SKYSERVER_URL": self.url, "MORPHCAT_SAS_URL": f"{self.url}/sas"}
        self.environment |= {"MORPHCAT_SDSS_QUERIES_PER_MINUTE": "100000", "MORPHCAT_SDSS_RETRY_WAIT_S": "0.001"}
        self._patch = mock.patch.dict(os.environ, self.environment | {"no_proxy": "127.0.0.1"})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self._patch.start()
        return self

    def __exit__(self, *_):
        self._patch.stop()
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def execute(self, sql, *parameters):
        """Read or change the tables, in SQLite's SQL."""
        with self._lock:
            return self.database.execute(sql, parameters).fetchall()

    def fail(self, kind, match="", times=float("inf"), after=0):
        """Commit one of FAULTS on requests whose query or path holds ``match``, once ``after`` of them have passed."""
        if kind not in FAULTS:
            raise ValueError(f"{kind!r} is not one of {', '.join(FAULTS)}")
        self._faults.append(_Fault(kind, match, times, after))

    def heal(self):
        self._faults.clear()

    def _fault_for(self, subject):
        with self._lock:
            for fault in self._faults:
                if fault.match in subject and fault.times > 0:
                    fault.after -= 1
                    if fault.after < 0:
                        fault.times -= 1
                        return fault.kind
        return None

    def _answer_query(self, query):
        with self._lock:
            names, rows = run(self.database, query, self.row_limit)
        if self.null_text:
            rows = [[self.null_text if value is None else value for value in row] for row in rows]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([["#Table1"], names, *rows])
        return text.getvalue().encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with contextlib.suppress(ConnectionError):  # the client gave up
            self._answer(self.server.stand_in)

    def log_message(self, *_):
        pass

    def _answer(self, stand_in):
        url = urlsplit(self.path)
        parameters = parse_qs(url.query)
        if len("https://skyserver.sdss.org" + self.path) > LONGEST_URL:
            return self._send(404, b"<html><body>The length of the query string exceeds the limit.</body></html>")
        if url.path == QUERY_PATH and parameters.get("format") == ["csv"]:
            subject = parameters["cmd"][0]
            stand_in.queries.append(subject)
            try:
                body = stand_in._answer_query(subject)
            except QueryError as error:
                return self._send_error(str(error))
        else:
            subject = url.path
            stand_in.downloads.append(subject.rpartition("/")[2])
            file = stand_in.files.get(subject.removeprefix("/sas/"))
            body = file and file.read_bytes()

        match stand_in._fault_for(subject):
            case "html":
                self._send(200, ERROR_PAGE.format("").encode())
            case "line":
                self._send(200, b"ERROR: the database is offline\n")
            case "throttle":
                self._send(200, b'error_message\n"ERROR: Maximum 60 queries allowed per minute. Rejected query: "\n')
            case "429":
                self._send(429, b"Too many requests", {"Retry-After": "0"})
            case "503" | "404" as status:
                self._send(int(status), b"<html><body>Not available</body></html>")
            case "slow" | "down" | "refusal" as kind:
                self._send_error(_DATABASE_ERRORS[kind])
            case "hang":
                stand_in._closing.wait()
            case _ if body is None:
                self._send(404, b"<html><body>Not found</body></html>")
            case "drop":
                self._send(200, body[: len(body) // 2], {"Content-Length": len(body)})
            case "cut":
                self._send(200, body[:-4])
            case "corrupt":
                middle = len(body) // 2
                self._send(200, body[:middle] + bytes([body[middle] ^ 0xFF]) + body[middle + 1 :])
            case _:
                self._send(200, body)

    def _send_error(self, message):
        """As SkyServer's web service answers when the database raises an error, in every format but HTML."""
        error = {"ErrorCode": 500, "ErrorType": "InternalServerError", "ErrorMessage": message, "LogMessageID": "0"}
        self._send(500, json.dumps(error).encode(), {"Content-Type": "application/json"})

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Type": "text/plain", "Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
