"""Sending SQL to SkyServer through astroquery, within the service's limits."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote_plus

from ingest.fetching.service import Service, UnavailableError, require_success
from ingest.sdss.replies import END_COLUMN, Column, gist_of, raise_if_refused, read_reply
from ingest.sdss.survey import RELEASE
from morphology.errors import InvalidInputError

LONGEST_QUERY = 1900
"""Characters of SQL, once escaped, that keep a URL under 2,000."""


def escaped_length(sql: str) -> int:
    return len(quote_plus(sql))


def select_sql(columns: Sequence[Column], rest: str, top: int | None = None) -> str:
    listed = ",".join([*(column.sql for column in columns), END_COLUMN])
    return f"SELECT {f'TOP {top} ' if top else ''}{listed} {rest}"


class SkyServer:
    def __init__(self) -> None:
        # It gives up on a query after 600 seconds, and allows 60 a minute.
        self._service = Service("sdss", "MORPHCAT_SKYSERVER_URL", "https://skyserver.sdss.org", timeout_s=620)
        self._answered_at: deque[float] = deque(maxlen=int(self._service.setting("QUERIES_PER_MINUTE", 55, least=1)))
        if not self._service.is_on_web:
            raise InvalidInputError("MORPHCAT_SKYSERVER_URL must begin with http:// or https://.")

    def select(self, columns: Sequence[Column], rest: str, top: int | None = None) -> list[tuple[Any, ...]]:
        """Whole, typed rows. The server may have dropped the last ones unannounced, so callers page by key."""
        sql = select_sql(columns, rest, top)
        if (excess := escaped_length(sql) - LONGEST_QUERY) > 0:
            raise InvalidInputError(f"The query is {excess} characters too long for SkyServer. Shorten --where.")
        what = f"SkyServer at {self._service.shown_url}"
        try:
            return self._service.retry(what, lambda: read_reply(self._send(sql), columns))
        except UnavailableError as error:
            raise UnavailableError(
                f"{error} Check the network and MORPHCAT_SKYSERVER_URL, then run the command again; nothing is lost."
            ) from None

    def _send(self, sql: str) -> str:
        from astroquery.sdss import SDSS, conf

        if len(self._answered_at) == self._answered_at.maxlen:
            time.sleep(max(self._answered_at[0] + 60 - time.monotonic(), 0))
        try:
            with conf.set_temp("skyserver_baseurl", self._service.url):
                timeout_s = self._service.timeout_s
                response = SDSS.query_sql_async(
                    sql, data_release=RELEASE, timeout=(min(timeout_s, 15), timeout_s), cache=False
                )
        finally:
            self._answered_at.append(time.monotonic())
        text = response.content.decode(errors="replace")
        if not response.ok:
            raise_if_refused(text)
            require_success(response, said=gist_of(text)[:200])
        return text
