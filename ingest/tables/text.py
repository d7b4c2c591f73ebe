"""Tables saved as text: finding the headings, the separator and the units. Libraries split the rows."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.tables.headings import HEADINGS, key_of, keys_for
from ingest.tables.ruled import with_tabs
from ingest.tables.table import NUMBER, Column, Indices, UserTable, check_row_count, matches
from ingest.tables.units import is_unit
from morphology.errors import InvalidInputError

SEPARATORS = (",", "\t", ";", "|", " ")
_LINES_SEARCHED = 40
_LINES_COMPARED = 8
_MOST_COMMENTS = 1000
_BOX_WITHIN = 10_000  # characters
_KNOWN_KEYS = {key for name in HEADINGS for key in keys_for(name) if len(key) > 1}
_ALSO_CELLS = {"elliptical", "spiral", "uncertain"}

# A spreadsheet's error values begin with # too.
_COMMENT, _ERROR_VALUE = r"^\s*(#|```)", r"^\s*#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!)"
_BLANK = r'^[\s,;|"\x1a]*$'
_RULE = r"^[-=+|:\s]*[-=]{3}[-=+|:\s]*$|^\(\d+ rows?\)\s*$"  # or psql's last line
_IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])
_BOX_AS_ASCII = dict.fromkeys(range(0x2500, 0x2580), "-") | dict.fromkeys(map(ord, "│┃║┆"), "|")
_THREE_FIELDS = r"([-+]?\d+)\s+(\d+)\s+(\d+\.?\d*)"
_BARE_LISTS = {"objid": r"\d{18,19}|\d\.\d+[eE]\+?1[78]", "image": r"(?i)[^,;\t]+\.(fits?|fts)(\.(gz|bz2|fz))?"}


def read_text(text: str, origin: str, wanted: Collection[str]) -> UserTable:
    """Read delimited or spaced text. ``wanted`` are further headings by which to know the header line."""
    if "│" in text[:_BOX_WITHIN]:
        text = text.translate(_BOX_AS_ASCII)
    lines = pc.split_pattern(pa.array([text]), "\n").flatten()
    filled, comments = _filled_lines(lines)
    if not filled.size:
        raise InvalidInputError(f"{origin} is empty.")

    lines = with_tabs(lines, filled, _LINES_SEARCHED)
    line, separator, headings = _find_header(lines, filled, _KNOWN_KEYS | set(map(key_of, wanted)) - _ALSO_CELLS)
    body, units = filled[filled > line], [""] * len(headings)
    while body.size and all(map(is_unit, cells := _split_line(lines[body[0]].as_py(), separator))):
        if len(cells) == len(units):
            units = [unit or cell.strip("()[]-=:+ ") for unit, cell in zip(units, cells, strict=True)]
        body = body[1:]
    body = np.setdiff1d(body, _odd_lines(lines, _RULE), assume_unique=True)
    body, notes = _with_hashed_rows(lines, body, comments[comments > line], separator, len(headings))
    check_row_count(body.size, origin)
    remarks = comments[~np.isin(comments, body) & (comments != line)]
    is_unbroken = body.size and body[-1] - body[0] == body.size - 1
    rows = lines.slice(body[0], body.size) if is_unbroken else lines.take(body)
    if separator == " " and body.size:
        rows = _joined_positions(rows, headings)
        rows = pc.utf8_trim_whitespace(pc.replace_substring(rows, "\t", " "))
    if '"' in text and matches(rows, '"').any():
        rows, body = _split_quoted(rows, body, separator, len(headings), origin)
    else:  # the csv module would double the time of a large table
        rows = pc.ascii_split_whitespace(rows) if separator == " " else pc.split_pattern(rows, separator)
    starts, widths = rows.offsets.to_numpy()[:-1], np.diff(rows.offsets.to_numpy())

    def load(index: int) -> pa.Array:
        return rows.values.take(pa.array(starts + index, mask=widths <= index))

    return UserTable(
        columns=[Column(name, partial(load, i), units[i]) for i, name in enumerate(headings) if name],
        row_numbers=body + 1,
        row_word="line",
        decimal_comma=separator == ";",
        problems=dict(_ragged(rows, widths, headings)),
        comments=lines.take(np.union1d(filled[filled < line], remarks)[:_MOST_COMMENTS]).to_pylist(),
        notes=notes,
    )


def _odd_lines(lines: pa.Array, pattern: str) -> Indices:
    """Those that match, among the few that open with neither a letter nor a digit."""
    _, offsets, content = lines.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(lines) + 1, 4 * lines.offset)
    is_plain = bounds[1:] > bounds[:-1]
    is_plain[is_plain] = _IS_ALPHANUMERIC[np.frombuffer(content, np.uint8)[bounds[:-1][is_plain]]]
    doubtful = np.flatnonzero(~is_plain)
    return doubtful[matches(lines.take(doubtful), pattern)]


def _filled_lines(lines: pa.Array) -> tuple[Indices, Indices]:
    """The lines that are neither blank nor comments, and the comments."""
    skipped = _odd_lines(lines, f"{_COMMENT}|{_BLANK}")
    skipped = skipped[~matches(lines.take(skipped), _ERROR_VALUE)]
    return np.delete(np.arange(len(lines)), skipped), skipped[matches(lines.take(skipped), _COMMENT)]


def _with_hashed_rows(
    lines: pa.Array, body: Indices, comments: Indices, separator: str, width: int
) -> tuple[Indices, list[str]]:
    """``#12`` opens a row, unless the other rows open with numbers. A comment that looks like a row is mentioned."""
    unspaced = comments[matches(lines.take(comments), r"^\s*#[^\s#]")].tolist()
    alike = np.array([at for at in unspaced if len(_split_line(lines[at].as_py(), separator)) == width], np.int64)
    firsts = [_split_line(line, separator)[0] for line in lines.take(body[:_LINES_SEARCHED]).to_pylist()]
    are_numbered = bool(firsts) and all(re.match(NUMBER, cell.split(":")[0]) for cell in firsts)
    named = matches(lines.take(alike), r"^\s*#\d") & (not are_numbered)
    left = alike[~named]
    note = f"Lines that open with # were skipped as comments, such as line {left[:1].sum() + 1}. Quote such a name."
    return np.union1d(body, alike[named]) if named.any() else body, [note] * bool(left.size)


def _joined_positions(lines: pa.Array, headings: list[str]) -> pa.Array:
    """Spaced rows with ``12 30 00 -00 15 00`` under two headings, as ``12:30:00 -00:15:00``."""
    pairs = map(" ".join, pairwise(map(key_of, headings)))
    at = next((i for i, pair in enumerate(pairs) if re.fullmatch(r"ra\w* de\w*", pair)), None)
    if at is None or len(_split_line(lines[0].as_py(), " ")) != len(headings) + 4:
        return lines
    pattern = rf'^(\s*(?:(?:"[^"]*"|\S+)\s+){{{at}}}){_THREE_FIELDS}\s+{_THREE_FIELDS}'
    return pc.replace_substring_regex(lines, pattern, r"\1\2:\3:\4 \5:\6:\7")


def _find_header(lines: pa.Array, filled: Indices, known: set[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known headings, above rows of the same width; -1 for a bare list."""
    opening = {index: lines[index].as_py() for index in filled[: _LINES_SEARCHED + _LINES_COMPARED].tolist()}
    first = int(filled[0])
    comments = [index for index in range(first) if index < _LINES_SEARCHED or index >= first - _LINES_SEARCHED]
    split = {gap: {index: _split_line(line, gap) for index, line in opening.items()} for gap in SEPARATORS}

    bare = [(-1, ",", [name]) for name, pattern in _BARE_LISTS.items() if re.fullmatch(pattern, opening[first].strip())]
    gap = next((gap for gap in SEPARATORS if len(split[gap][first]) > 1), ",")
    best, best_score = bare[0] if bare else (first, gap, split[gap][first]), (False, False, 0, False, 0.0)
    for index in [*list(opening)[:_LINES_SEARCHED], *reversed(comments)]:
        for gap in SEPARATORS:
            headings = split[gap][index] if index in opening else _split_line(lines[index].as_py().lstrip("# "), gap)
            if not (count := len(known.intersection(map(key_of, headings)))):
                continue
            below = [cells for at, cells in split[gap].items() if at > index][:_LINES_COMPARED]
            fitting = [_width(headings) <= len(cells) and _width(cells) <= len(headings) for cells in below]
            share = float(np.mean(fitting)) if below else 0.5
            score = (True, count > 1 or share >= 0.5, count * (share > 0), index in opening, share)
            if (index in opening or share >= 0.5) and score > best_score:
                best, best_score = (index, gap, headings), score
    return best


def _split_line(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _width(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _split_quoted(
    lines: pa.Array, indices: Indices, separator: str, width: int, origin: str
) -> tuple[pa.Array, Indices]:
    """Each row's cells, and the index of the line that it starts on. pyarrow.csv would drop rows of another width."""
    reader = csv.reader((f"{line}\n" for line in lines.to_pylist()), delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > starts[-1] + 1 and (len(cells) != width or cells[-1].endswith("\n")):
                break
            rows.append("\0".join(cells))  # a string a row takes far less memory than one a cell
            starts.append(reader.line_num)
    if starts[-1] < len(lines):
        raise InvalidInputError(f'Line {indices[starts[-1]] + 1} of {origin} opens a quote (") and never closes it.')
    return pc.split_pattern(pa.array(rows), "\0"), indices[starts[:-1]]


def _ragged(rows: pa.Array, widths: Indices, headings: list[str]) -> Iterator[tuple[int, str]]:
    """A row of another width may have its cells under the wrong headings, or be cut short."""
    named = _width(headings)
    ragged = np.flatnonzero((widths < named) | (widths > len(headings)))
    advice = "Give every column a cell, and put quotes round a value that holds the separator."
    for row, cells in zip(ragged.tolist(), rows.take(ragged).to_pylist(), strict=True):
        # An empty cell too many is harmless only if most rows have it: alone, it betrays a split value.
        if len(cells) < named or _width(cells) > named or 2 * ragged.size <= len(widths):
            yield row, f"It has {len(cells)} cells under {named} headings. {advice}"
