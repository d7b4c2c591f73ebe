"""Where SDSS is, and how patiently to ask it."""

import os
import re
from dataclasses import dataclass
from math import inf, nan
from typing import Self

from morphology.errors import InvalidInputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Services:
    skyserver_url: str
    sas_url: str  # or a mirror's folder
    cache_gb: float
    queries_per_minute: float
    retry_wait_s: float  # before the first retry; each later wait is twice the last
    query_timeout_s: float
    download_timeout_s: float

    @classmethod
    def from_environment(cls) -> Self:
        skyserver_url = _address("MORPHCAT_SKYSERVER_URL", "https://skyserver.sdss.org")
        if not is_web_address(skyserver_url):
            raise InvalidInputError("MORPHCAT_SKYSERVER_URL must begin with http:// or https://.")
        return cls(
            skyserver_url=skyserver_url,
            sas_url=_address("MORPHCAT_SAS_URL", "https://data.sdss.org/sas"),
            cache_gb=_number("MORPHCAT_SDSS_CACHE_GB", 2, least=0),
            queries_per_minute=_number("MORPHCAT_SDSS_QUERIES_PER_MINUTE", 55, least=1),  # SkyServer allows 60
            retry_wait_s=_number("MORPHCAT_SDSS_RETRY_WAIT_S", 1, least=0),
            query_timeout_s=_number("MORPHCAT_SDSS_TIMEOUT_S", 620, least=0.01),  # SkyServer gives up after 600
            download_timeout_s=_number("MORPHCAT_SDSS_TIMEOUT_S", 60, least=0.01),
        )


def is_web_address(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def without_login(url: str) -> str:
    """A URL that is fit to print."""
    return re.sub(r"(?<=://).*@", "", url)


def _address(variable: str, default: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/") or default


def _number(variable: str, default: float, least: float) -> float:
    text = os.environ.get(variable, "").strip()
    try:
        value = float(text or default)
    except ValueError:
        value = nan
    if not least <= value < inf:
        raise InvalidInputError(f"{variable} is {text!r}; give a number of at least {least:g}, or unset it.")
    return value
