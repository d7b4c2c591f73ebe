"""Two services that any archive's targets may need: Sesame for a name's position, and IRSA for Galactic dust."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar

import requests

from ingest.fetching.service import (
    ATTEMPTS,
    FEW_ATTEMPTS,
    OUTAGE,
    PassingError,
    Service,
    UnavailableError,
    require_success,
)
from morphology.errors import InvalidInputError

T = TypeVar("T")


class _Lookup(Service):
    """A service that a job can do without. Once it seems to be down, it is asked no more."""

    def __init__(self, name: str, default_url: str) -> None:
        self._name, self._variable = name, f"MORPHCAT_{name.upper()}_URL"
        super().__init__(name, self._variable, default_url, timeout_s=30)
        if not self.is_on_web:
            raise InvalidInputError(f"{self._variable} must begin with http:// or https://.")
        self._failures: list[str] = []  # since the last answer

    def _ask(self, attempt: Callable[[], T]) -> T:
        if len(failures := self._failures) < OUTAGE:
            try:
                answer = self.retry(f"The {self._name} service at {self.shown_url}", attempt)
            except UnavailableError as error:
                failures.append(f"{error} Check the network and {self._variable}.")
            else:
                self._failures = []
                return answer
        raise UnavailableError(failures[-1])


class Sesame(_Lookup):
    """The names that it finds are kept in a file under ``home``, a line to each."""

    def __init__(self, home: Path) -> None:
        super().__init__("Sesame", "https://cds.unistra.fr")
        self._file, self._known = home / "names-cache" / "sesame.jsonl", dict[str, tuple[float, float]]()
        for line in self._file.read_bytes().splitlines() if self._file.is_file() else ():
            with suppress(ValueError):  # a line that a kill cut short
                name, ra, dec = json.loads(line)
                self._known[name] = ra, dec

    def position_deg(self, name: str) -> tuple[float, float]:
        if name not in self._known:
            if not (found := self._ask(lambda: self._resolved(name))):
                raise InvalidInputError(
                    f"Sesame did not find the name {name!r} in SIMBAD, NED or VizieR. Correct it, or give a position."
                )
            self._known[name] = found
            with suppress(OSError):
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._file.open("a") as file:
                    print(json.dumps([name, *found]), file=file)
        return self._known[name]

    def _resolved(self, name: str) -> tuple[float, float] | None:
        from astropy.coordinates import name_resolve
        from astropy.utils.data import conf

        try:
            with (
                name_resolve.sesame_url.set([f"{self.url}/cgi-bin/nph-sesame/"]),  # and so not astropy's mirror
                name_resolve.sesame_database.set("all"),
                conf.set_temp("remote_timeout", self.timeout_s),
            ):
                found = name_resolve.get_icrs_coordinates(name)
        except (name_resolve.NameResolveError, OSError, HTTPException, ValueError) as error:
            if str(error).startswith("Unable to find"):
                return None
            # The rest of astropy's text has the URL, and so any password.
            said = re.search(r"/SNV\?\S*: (.+)", str(error))
            problem = said[1] if said and self.url == self.shown_url else "no whole reply came"
            raise PassingError(problem, attempts=ATTEMPTS if self.has_answered else FEW_ATTEMPTS) from None
        return float(found.ra.deg), float(found.dec.deg)


class Dust(_Lookup):
    """Safe to share between threads."""

    def __init__(self) -> None:
        super().__init__("dust", "https://irsa.ipac.caltech.edu")
        self.lacking: list[str] = []  # why, for each position that got no value

    def ebv_mag(self, ra: float, dec: float) -> float | None:
        """E(B-V) on the scale of Schlegel, Finkbeiner & Davis's map, if it can be had."""
        try:
            return self._ask(lambda: self.unless_abandoned(lambda: self._looked_up(ra, dec)))
        except UnavailableError as error:
            self.lacking.append(str(error))
            return None

    def _looked_up(self, ra: float, dec: float) -> float:
        asked = {"locstr": f"{ra:.5f} {dec:.5f}", "regSize": "2.0"}  # the least map that it will cut
        reply = requests.get(f"{self.url}/cgi-bin/DUST/nph-dust", asked, timeout=self.timeout_s)
        require_success(reply, most_attempts=FEW_ATTEMPTS)
        if value := re.search(r"<refPixelValueSFD>\s*(\d+\.\d+)\s*\(mag\)", reply.text):
            return float(value[1])
        said = " ".join(re.sub(r"<[^>]*>", " ", reply.text[:1000]).split())[:200]
        raise PassingError(f"its reply has no E(B-V), only {said!r}", attempts=FEW_ATTEMPTS)
