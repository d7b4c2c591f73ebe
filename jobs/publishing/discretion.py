"""Keeping local paths, secrets and the names of accounts and machines out of a release."""

import getpass
import os
import re
import socket
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from catalog import Catalog
from catalog.bulk import driver
from catalog.models import MODEL_KINDS
from catalog.schema.observations import SURVEY_SOURCES
from catalog.summary import SUMMARY_COLUMNS
from morphology.kinds import MEASUREMENT_KINDS

WITHHELD = "[withheld]"

_SECRET = r"pass(?:word|wd|phrase)|pwd|secret|token|api[_-]?key|credential"
_PATH = r"(?:~[\w.-]*|/[\w.~-][^/\n]*?)/[\w.~-]|[a-z]:\\\w+\\"
_SURELY_PRIVATE = rf"""
    (?<![^\s'"=(]) (?:{_PATH})
    | \b[a-z][a-z0-9+]*://[^\s/]*@  # a URL with an account
    | (?<![a-z])(?:{_SECRET})s? ["']? \s* [=:]
"""
_PERHAPS_PRIVATE = rf"""
    (?<![\w<>)\]/]) (?:{_PATH} | \.\.?/\w) | \b[a-z][a-z0-9+]*://
    | (?<!\S) [^\s/]* / \S* \.(?:fits?|fz|gz|csv|ecsv|txt|json|vot|xml|parquet|reg|psf)\b  # a file in some folder
    | (?<![\w.+-]) [\w.+-]+@[a-z][\w.-]+  # an account at a machine
    | \bbearer\s
"""
# Nothing tells where a path with spaces ends, so all that follows the start of one goes too.
_IN_DATA = re.compile(rf"(?isx)(?:{_SURELY_PRIVATE}).*")
_IN_PROSE = re.compile(rf"(?isx)(?:{_SURELY_PRIVATE}|{_PERHAPS_PRIVATE}).*")
_SQL_PARTS = re.compile(
    r"""(?sx) (?P<comment> --[^\n]* | /\*.*\*/ )
    | (?<!\w)[eE]'(?:[^'\\]|\\.|'')*' | '(?:[^']|'')*' | "[^"]*" | (?P<tag>\$\w*\$).*?(?P=tag)"""
)
_OUR_OWN_WORDS = {"morphcat", "localhost", *MEASUREMENT_KINDS, *MODEL_KINDS, *SURVEY_SOURCES}  # which betray no one
_OUR_OWN_WORDS |= {column.name for column in SUMMARY_COLUMNS}


class Discretion:
    def __init__(self, catalog: Catalog, connection: Connection) -> None:
        server, machine = driver(connection).info, socket.gethostname()
        words = [server.user, server.host, server.password, machine, machine.partition(".")[0]]
        words += [*catalog.address.secrets.values(), str(catalog.home)]
        words += [value for name, value in os.environ.items() if re.search(_SECRET, name, re.I) and len(value) >= 8]
        with suppress(KeyError, OSError):  # an account need not have a name
            words.append(getpass.getuser())
        private = sorted({word for word in words if len(word) > 1} - _OUR_OWN_WORDS, key=len, reverse=True)
        self._words = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(map(re.escape, private))})(?![^\W_])")

    @staticmethod
    def datum(text: str) -> str:
        """A galaxy's name, a class or a note, which must stay as it is unless it plainly is private."""
        return _IN_DATA.sub(WITHHELD, text)

    def prose(self, text: str) -> str:
        """The name of a run or a source, or a setting, where anything doubtful is withheld."""
        return self._words.sub(WITHHELD, _IN_PROSE.sub(WITHHELD, text))

    def condition(self, sql: str) -> str:
        """Without its comments, or any quoted text that has something private in it."""

        def screened(part: re.Match[str]) -> str:
            if part["comment"]:
                return " "
            return part[0] if self.prose(part[0]) == part[0] else f"'{WITHHELD}'"

        return self._words.sub(WITHHELD, _SQL_PARTS.sub(screened, sql)).strip("; \t\r\n")

    def settings(self, value: Any, key: str = "") -> Any:
        """Any JSON."""
        if isinstance(value, dict):
            return {name: self.settings(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [self.settings(each, key) for each in value]
        if isinstance(value, str):
            return self.condition(value) if key == "where" else self.prose(value)
        return value
