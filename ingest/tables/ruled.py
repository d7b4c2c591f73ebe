"""Tables whose columns are marked by a rule of dashes, so that a cell may hold spaces or nothing."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.tables.table import Indices, flags, matches

_COLUMN_RULE = re.compile(r"(?=.*[-=]{3}) *[-=]+( +[-=]+)+ *")


def with_tabs(lines: pa.Array, filled: Indices, searched: int) -> pa.Array:
    """The lines with tabs between their columns, if a rule marks those and the rows keep to it."""
    at = next((index for index in filled[:searched].tolist() if _COLUMN_RULE.fullmatch(lines[index].as_py())), None)
    if at is None:
        return lines
    cuts = [dashes.start() for dashes in re.finditer(r"[-=]+", lines[at].as_py())][1:]
    cells = [pc.utf8_slice_codeunits(lines, start, end) for start, end in pairwise([0, *cuts, None])]
    aligned = np.all([matches(pc.utf8_slice_codeunits(lines, cut - 1, cut), r"^\pZ?$") for cut in cuts], axis=0)
    aligned &= ~matches(lines, "\t")
    cells = [pc.utf8_trim_whitespace(column) for column in cells]
    whole = np.all([flags(pc.not_equal(column, "")) for column in cells], axis=0)
    below = filled[filled > at]
    if 2 * aligned[below].sum() <= below.size or not (aligned & whole)[below].any():
        return lines
    # A row that strays across a gap is split at its spaces, and refused if that gives too many cells.
    strays = pc.binary_join(pc.ascii_split_whitespace(pc.utf8_trim_whitespace(lines)), "\t")
    return pc.if_else(aligned, pc.binary_join_element_wise(*cells, "\t"), strays)
