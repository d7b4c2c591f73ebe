"""The two tables that explain the others: what each flag means, and why values are missing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from catalog.queries import Result, ResultColumn, TextRow, described
from catalog.reasons import explaining_bits, flags_of, unflagged_reason
from catalog.summary import SummaryColumn
from jobs.publishing.tables import ReleaseTable
from morphology.all_flags import ALL_FLAGS
from morphology.columns import CODE, COUNT, IDENTIFIER, NOTE, Description

_FLAG_COLUMNS = {
    "bit": Description("The flag is raised where (flags >> bit) & 1 is 1.", CODE),
    "name": Description("The flag's name.", IDENTIFIER),
    "concerns": Description("The measurement that it casts doubt on.", NOTE),
    "meaning": Description("What it means.", NOTE),
    "voids": Description("The values that are then left out, if any.", NOTE),
    "rules_out": Description("True if morphcat leaves such a galaxy out of its models' samples.", CODE),
}
_MISSING_COLUMNS = {
    "table_name": Description("The table.", IDENTIFIER),
    "column_name": Description("A column that lacks some values.", IDENTIFIER),
    "missing": Description("How many rows lack it.", COUNT),
    "flagged": Description("How many of those have one of the flags in flag_names.", COUNT),
    "flag_columns": Description("The columns in which to look for those flags.", IDENTIFIER),
    "flag_names": Description("The flags that void it, or say that it could not be worked out.", NOTE),
    "not_measured": Description("How many others were not measured or classified, or failed to be.", COUNT),
    "otherwise": Description("Why the rest lack it.", NOTE),
}
_ADVICE = re.compile(r" [^.`]*`[^`]*`[^.]*\.")  # a reader has no catalog to run a command on
_FLAGS = sorted(ALL_FLAGS)


def flag_table(provenance: dict[str, Any]) -> Result:
    rows = [(f.value.bit_length() - 1, f.name, f.concerns, f.meaning, f.voids.words, f.rules_out) for f in _FLAGS]
    return _table(_FLAG_COLUMNS, rows, provenance)


def missing_table(rows: Sequence[tuple[Any, ...]], provenance: dict[str, Any]) -> Result:
    return _table(_MISSING_COLUMNS, rows, provenance)


def _table(columns: dict[str, Description], rows: Sequence[tuple[Any, ...]], provenance: dict[str, Any]) -> Result:
    dtypes = dict.fromkeys(("bit", "missing", "flagged", "not_measured"), "int64") | {"rules_out": "bool"}
    plain = [ResultColumn(name=name, dtype=dtypes.get(name, "string"), description="") for name in columns]
    texts: list[TextRow] = [tuple("ft"[item] if isinstance(item, bool) else str(item) for item in row) for row in rows]
    return Result(columns=list(map(described, plain, columns.values())), provenance=provenance, source=iter([texts]))


def count_nulls(layout: ReleaseTable, batches: Iterable[pa.RecordBatch]) -> NDArray[np.int64]:
    """For each column: its NULLs, those that a flag accounts for, and the others that were not measured."""
    counts = np.zeros((len(layout.columns), 3), np.int64)
    bits = [explaining_bits(column) for column in layout.columns]
    for batch in batches:
        for i, column in enumerate(layout.columns):
            if not batch[i].null_count:
                continue
            null, own = np.asarray(batch[i].is_null()), _own_flags(layout, column)
            flagged = np.zeros_like(null)
            for name in ("flags", *own) if bits[i] else ():
                flagged |= null & (np.asarray(batch[name].fill_null(0)) & bits[i] != 0)
            unmeasured = null & ~flagged & (np.asarray(batch[own[0]].is_null()) if own else False)
            counts[i] += null.sum(), flagged.sum(), unmeasured.sum()
    return counts


def missing_rows(layout: ReleaseTable, counts: NDArray[np.int64]) -> Iterator[tuple[Any, ...]]:
    """A row for each column that has NULLs."""
    for column, (null, flagged, unmeasured) in zip(layout.columns, counts.tolist(), strict=True):
        if not null or column.description.nature == NOTE or column.name.endswith("flag_names"):
            continue
        bits = explaining_bits(column)
        places = dict.fromkeys(["flags", *_own_flags(layout, column)] if bits else [])
        names = " ".join(str(flag.name) for flag in _FLAGS if flag.value & bits)
        otherwise = _otherwise(layout, column) if null > flagged + unmeasured else ""
        yield layout.name, column.name, null, flagged, " ".join(places), names, unmeasured, otherwise


def _own_flags(layout: ReleaseTable, column: SummaryColumn) -> Sequence[str]:
    return flags_of(column.source) if layout.name == "galaxies" else ()


def _otherwise(layout: ReleaseTable, column: SummaryColumn) -> str:
    names = {each.name for each in layout.columns}
    if (withheld := f"{column.source}_withheld") in names:
        return f"The model did not classify the galaxy. If it tried, {withheld} says why."
    if layout.name == "images":
        return "It was not given with the image."
    reason = _ADVICE.sub("", unflagged_reason(column))
    if layout.name in ("components", "colours") and column.name.startswith(("bulge_", "disc_", "bar_", "nucleus_")):
        reason = f"The model in best_model may lack this part, or give it too little light. If not: {reason}"
    if column.source in ("morphometry", "components", "profiles") and column.description.nature.unit.startswith("mag"):
        reason += " A magnitude needs a zero point."
    if column.source in ("profiles", "multiband"):
        reason += f" See null_notes in {column.source}.fits."
    return reason
