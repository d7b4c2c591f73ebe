"""Telling the user which rows and columns were not used, and keeping the refusals for `status`."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

from catalog import Catalog
from catalog.messages import log
from catalog.refusals import record_refusals
from ingest.tables import UserTable
from ingest.tables.headings import key_of, listed_headings

MOST_RECORDED = 10_000
_MOST_SHOWN = 10


def report_refusals(catalog: Catalog, origin: str, refused: Mapping[str, str]) -> None:
    """Record the refused rows, and show the first few."""
    with catalog.engine.begin() as connection:
        record_refusals(connection, origin, dict(islice(refused.items(), MOST_RECORDED)))
    show_refusals(refused)


def show_refusals(refused: Mapping[str, str]) -> None:
    """The first few, with at most three that end in the same advice."""
    shown = Counter[str]()
    for item, reason in islice(refused.items(), MOST_RECORDED):
        if shown.total() < _MOST_SHOWN and shown[reason[-40:]] < 3:
            shown[reason[-40:]] += 1
            log.warning("Refused %s: %s", item, reason)
    if len(refused) > shown.total():
        which = "them" if len(refused) <= MOST_RECORDED else f"the first {MOST_RECORDED:,}"
        log.warning("%s more refused; `morphcat status --all` lists %s.", f"{len(refused) - shown.total():,}", which)


def report_columns(table: UserTable) -> None:
    """Say which columns were read under another name, or in preference to one of the same name, and which were not."""
    keys = Counter(key_of(column.heading) for column in table.columns)
    readings = [
        f"{name} from {column.heading!r}" + (" (of several so named)" if keys[key_of(column.heading)] > 1 else "")
        for name, column in table.used.items()
        if " " not in name
        if key_of(column.heading) != key_of(name) or (keys[key_of(name)] > 1 and name not in table.chosen)
    ]
    if readings:
        log.info("Reading %s.", ", ".join(readings))
    for note in table.notes:
        log.info("%s", note)
    if unused := table.unused():
        log.info("Columns not used: %s. --column NAME=HEADING reads one as another.", listed_headings(unused))
