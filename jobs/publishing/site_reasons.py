"""Why values are missing, for every galaxy of a release.

The SQL function why_null has the rules, and takes milliseconds for one value. So it is asked once for all the galaxies
that are in the same circumstances, and what is one galaxy's own is taken out of its answer.
"""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from catalog.reasons import flags_of, row_mark
from catalog.schema.galaxies import galaxy as galaxies
from catalog.summary import SUMMARY_COLUMNS, SummaryColumn
from catalog.triggers.colours import COLOUR_BANDS
from jobs.reporting.galaxy_record import flags_in
from morphology.all_flags import ALL_FLAGS
from morphology.flags import DescribedFlag
from morphology.preparation.flags import MorphFlag
from morphology.voiding import GAPS, topic_bits

Reason = str | tuple[DescribedFlag, ...]

CIRCUMSTANCES = """ROW(
    main_band,
    ARRAY(SELECT (band, zeropoint_mag IS NULL) FROM input JOIN cutout USING (checksum) WHERE input_id = g.input_id),
    ARRAY(SELECT run_id FROM failure WHERE run_id = ANY (:runs) AND input_id = g.input_id),
    ARRAY(SELECT (run_id, reason) FROM withheld WHERE run_id = ANY (:runs) AND input_id = g.input_id),
    ARRAY(
        SELECT (blue_band, blue_mag IS NULL, red_mag IS NULL) FROM colours
        WHERE run_id = ANY (:runs) AND input_id = g.input_id
    )
)::text"""
"""What why_null reads of galaxy g, beside its row of the summary and its notes."""

_COLUMNS = {column.name: column for column in SUMMARY_COLUMNS}
_FLAGS = {str(flag.name): flag for flag in ALL_FLAGS}
_GAP_BITS = sum(flag.value for flag in GAPS)
_OWN_NOTE = "\0"
# A failure's message may hold a path, and the reader of a release has no catalog to run commands on.
_NOT_FOR_READERS = re.compile(r"(?s)(?<=easuring it failed):.*|\n.*|\. [^.`]*`(?:morphcat|ingest) .*")


@dataclass(frozen=True, slots=True)
class Galaxy:
    row: Mapping[str, Any]  # of the summary
    circumstances: str
    notes: Mapping[str, str]  # by the name of a flag, or of a column that could not be measured


class Reasons:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[Hashable, Reason] = {}

    def why_null(self, galaxy: Galaxy, name: str) -> Reason:
        """The flags that account for it, or else words."""
        if (column := _COLUMNS.get(name)) is None:
            return ""
        row, note = galaxy.row, galaxy.notes.get(name)
        raised = row["flags"] or 0
        for own in flags_of(column.source):
            raised |= row[own] or 0
        if voiding := flags_in(raised & topic_bits(column.topic)):
            return voiding
        case: Hashable = name
        if (mark := row_mark(column.source)) or name in COLOUR_BANDS or name == "colour_source":
            undefined = galaxy.notes.get(str(MorphFlag.INDEX_UNDEFINED.name))  # it lists the columns that it concerns
            lacking = row["flags"] is None, row.get(mark) is None, row.get(column.angular or "") is None
            case = name, galaxy.circumstances, lacking, raised & _GAP_BITS, undefined, note is None
        if case not in self._known:
            self._known[case] = self._asked(galaxy, column)
        return note or "" if self._known[case] == _OWN_NOTE else self._known[case]

    def _asked(self, galaxy: Galaxy, column: SummaryColumn) -> Reason:
        asked = select(func.why_null(galaxies.c.name, column.name))  # the release may have withheld its name
        answer = self._connection.scalar(asked.where(galaxies.c.galaxy_id == galaxy.row["galaxy_id"])) or ""
        if answer == galaxy.notes.get(column.name):
            return _OWN_NOTE
        if answer.partition(":")[0] in _FLAGS:
            return tuple(_FLAGS[name] for name in re.findall(r"(?m)^(\w+):", answer) if name in _FLAGS)
        words = _NOT_FOR_READERS.sub("", answer)
        return words and words.removesuffix(".") + "."
