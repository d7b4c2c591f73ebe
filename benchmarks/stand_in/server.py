"""The stand-in for SDSS's two services, and the faults that only SkyServer commits."""

import csv
import io
import json
import re
from urllib.parse import parse_qs, urlsplit

from benchmarks.shared_data import DATA
from benchmarks.stand_in import loopback
from benchmarks.stand_in.contents import filled_database
from benchmarks.stand_in.crowd import add_crowd
from benchmarks.stand_in.database import QueryError, run
from benchmarks.stand_in.loopback import NOT_FOUND, Loopback, Reply

QUERY_PATH = "/dr17/en/tools/search/x_results.aspx"
LONGEST_URL = 2000
ERROR_PAGE = (
    "<html><head>\n<title>Skyserver Error</title>\n</head><body>\n<h2>An error occured</h2><h3>{}</h3></body></html>\n"
)

FAULTS = loopback.FAULTS | {
    "throttle": "SkyServer's refusal of a 61st query in a minute, with status 200",
    "slow": "SQL Server's time-out, with status 500",
    "down": "SQL Server out of reach, with status 500",
    "refusal": "an SQL error that is seldom seen, with status 500",
}
_DATABASE_ERRORS = {
    "slow": "Execution Timeout Expired. The timeout period elapsed prior to completion of the operation.",
    "down": "A network-related or instance-specific error occurred while establishing a connection to SQL Server.",
    "refusal": "Subquery returned more than 1 value.",
}


def archive_files():
    """The real files, by their paths under the archive's root."""
    files = {}
    for path in (DATA / "sdss").glob("*/*"):
        if found := re.fullmatch(r"frame-.-0*(\d+)-(\d)-\d+\.fits\.bz2", path.name):
            files[f"dr17/eboss/photoObj/frames/301/{found[1]}/{found[2]}/{path.name}"] = path
        elif found := re.fullmatch(r"(?:psField|fpM)-0*(\d+)-[ugriz]?(\d)-\d+\.fit(?:\.gz)?", path.name):
            files[f"dr17/eboss/photo/redux/301/{found[1]}/objcs/{found[2]}/{path.name}"] = path
    return files


class StandIn(Loopback):
    faults, error_page = FAULTS, ERROR_PAGE.format("")

    def __init__(self, port=0, crowd=0):
        super().__init__(port)
        self.database = filled_database()
        if crowd:
            add_crowd(self.database, crowd)
        self.files = archive_files()  # a test may add or remove entries
        self.row_limit = 500_000
        self.null_text = ""  # SkyServer has printed NULL both as nothing and as "null"
        self.queries = []  # every query received
        self.downloads = []  # the name of every file asked for
        self.environment = {"MORPHCAT_SKYSERVER_URL": self.url, "MORPHCAT_SAS_URL": f"{self.url}/sas"}
        self.environment |= {"MORPHCAT_SDSS_QUERIES_PER_MINUTE": "100000", "MORPHCAT_SDSS_RETRY_WAIT_S": "0.001"}

    def execute(self, sql, *parameters):
        """Read or change the tables, in SQLite's SQL."""
        with self._lock:
            return self.database.execute(sql, parameters).fetchall()

    def answer(self, path):
        url = urlsplit(path)
        parameters = parse_qs(url.query)
        if len("https://skyserver.sdss.org" + path) > LONGEST_URL:
            return Reply(404, b"<html><body>The length of the query string exceeds the limit.</body></html>")
        if url.path == QUERY_PATH and parameters.get("format") == ["csv"]:
            subject = parameters["cmd"][0]
            self.queries.append(subject)
            try:
                reply = Reply(200, self._answer_query(subject))
            except QueryError as error:
                return _database_error(str(error))
        else:
            subject = url.path
            self.downloads.append(subject.rpartition("/")[2])
            file = self.files.get(subject.removeprefix("/sas/"))
            reply = Reply(200, file.read_bytes()) if file else NOT_FOUND
        if (fault := self.fault_for(subject)) == "throttle":
            return Reply(200, b'error_message\n"ERROR: Maximum 60 queries allowed per minute. Rejected query: "\n')
        return _database_error(_DATABASE_ERRORS[fault]) if fault in _DATABASE_ERRORS else self.spoilt(reply, fault)

    def _answer_query(self, query):
        with self._lock:
            names, rows = run(self.database, query, self.row_limit)
        if self.null_text:
            rows = [[self.null_text if value is None else value for value in row] for row in rows]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([["#Table1"], names, *rows])
        return text.getvalue().encode()


def _database_error(message):
    """As SkyServer's web service answers when the database raises an error, in every format but HTML."""
    error = {"ErrorCode": 500, "ErrorType": "InternalServerError", "ErrorMessage": message, "LogMessageID": "0"}
    return Reply(500, json.dumps(error).encode(), {"Content-Type": "application/json"})
