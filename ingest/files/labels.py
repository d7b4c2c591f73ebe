"""`ingest labels`: visual classes and T-types from the user's table."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.messages import log
from catalog.observations import check_source, sources_galaxies, store
from catalog.reading import read_columns
from catalog.schema.observations import visual_label
from ingest.files import matching
from ingest.files.attaching import Attached, account, settle
from ingest.files.matching import DEFAULT_RADIUS_ARCSEC, Matches, match_rows
from ingest.files.rows import cells_of
from ingest.files.vocabulary import labels_of_stages, plain_label
from ingest.tables import TableSource, UserTable, read_table
from ingest.tables.table import Indices

GALAXY_ZOO_FLAGS = ("elliptical", "spiral", "uncertain")
_WORD_COLUMNS = ("label", *GALAXY_ZOO_FLAGS)
COLUMNS = ("label", "t_type", *GALAXY_ZOO_FLAGS)
T_TYPE_RANGE = (-10.0, 15.0)
_UNTYPED_CODES = (90, 98, 99)  # RC3's and Nair & Abraham's non-Magellanic irregular, peculiar and unknown


def ingest_labels(
    catalog: Catalog,
    table: TableSource,
    source: str,
    *,
    match: str | None = None,
    radius: float = DEFAULT_RADIUS_ARCSEC,
    meanings: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    replace: bool = False,
) -> Attached:
    """Add or replace a source's label and T-type for each galaxy that the table matches.

    ``match`` is "id", "name" or "position" to use that alone, and ``radius`` is in arcsec. ``meanings`` translates the
    table's own codes, as in ``{"0": "elliptical"}``. A blank row clears its galaxy's label. Galaxies that the table
    leaves out keep theirs, unless ``replace`` makes the source exactly this table.
    """
    check_source(source)
    given = read_table(table, columns, known=(*matching.COLUMNS, *COLUMNS))
    flagged = _uses_flags(given)
    if not flagged and not given.find("label") and not given.find("t_type"):
        raise given.missing("a label or a t_type", "label")
    with catalog.engine.begin() as connection:
        matched = match_rows(connection, given, match, radius)
        values, has_value = _read_labels(given, flagged, meanings, np.flatnonzero(matched.galaxy_id))
        stages = np.where(np.isnan(values["t_type"]), np.inf, values["t_type"])
        rows, distinct = _without_conflicts(matched, matched.usable_rows(has_value), values["label"], stages)
        had = sources_galaxies(connection, visual_label, source)
        as_before = _as_before(connection, source, matched, values) if had.size and not replace else had[:0]
        new = distinct[~np.isin(matched.galaxy_id[distinct], as_before)]
        cells = {name: column[new] for name, column in values.items()} | matched.positions_matched(new)
        changed = store(connection, visual_label, {"galaxy_id": matched.galaxy_id[new], "source": source, **cells})
        labelled = np.concatenate([matched.galaxy_id[distinct], as_before])
        gone = settle(connection, visual_label, source, matched, had, labelled, replace)
    if tally := Counter(values["label"][distinct].tolist()).most_common(12):
        log.info("Labels: %s.", ", ".join(f"{count:,} {label or 'with a T-type only'}" for label, count in tally))
    return account(catalog, source, matched, rows, had, changed, gone)


def label_rows(table: UserTable) -> list[dict[str, Any] | None]:
    """Each row's values for visual_label, or None where it has neither a label nor a T-type."""
    values, has_value = _read_labels(table, _uses_flags(table), None, np.arange(len(table)))
    rows = zip(values["label"].tolist(), cells_of(values["t_type"]), values["original"].tolist(), strict=True)
    return [dict(zip(values, row, strict=True)) if has else None for row, has in zip(rows, has_value, strict=True)]


def _read_labels(
    given: UserTable, flagged: bool, meanings: Mapping[str, str] | None, rows: Indices
) -> tuple[dict[str, NDArray[Any]], NDArray[np.bool_]]:
    """The values of every row, and whether it has any. Words are read only in these ``rows``."""
    t_types = _t_types(given)
    if flagged:
        cells = _flagged_words(given).take(rows)
    else:
        cells = column.at(rows).text if (column := given.find("label")) else pa.nulls(rows.size, pa.string())
    written = cells.dictionary_encode()
    words, codes = written.dictionary.to_pylist(), written.indices.fill_null(-1).to_numpy()
    translated = {word.casefold(): meaning for word, meaning in (meanings or {}).items()}
    plain = [plain_label(translated.get(word.casefold().removesuffix(".0"), word)) for word in words]
    (labels, originals), has_value = np.empty((2, len(given)), object), np.isfinite(t_types)
    labels[rows] = np.where(codes >= 0, np.array([*plain, None])[codes], labels_of_stages(t_types[rows]))
    originals[rows] = np.array([*words, None])[codes]
    has_value[rows] |= codes >= 0
    return {"label": labels, "t_type": t_types, "original": originals}, has_value


def _as_before(connection: Connection, source: str, matched: Matches, values: dict[str, NDArray[Any]]) -> Indices:
    """The galaxies to which a table of labels alone, or of T-types alone, gives what they have. They keep the other."""
    has_stages, has_words = (bool(matched.table.used.keys() & names) for names in (["t_type"], _WORD_COLUMNS))
    if has_stages and has_words:
        return np.empty(0, np.int64)
    other, compared = ("original", ["t_type"]) if has_stages else ("t_type", ["label", "original"])
    query = select(*(visual_label.c[name] for name in ("galaxy_id", *compared))).filter_by(source=source)
    earlier = read_columns(connection, query.where(visual_label.c[other].is_not(None)).order_by("galaxy_id"))
    rows = matched.usable_rows(np.isin(matched.galaxy_id, earlier["galaxy_id"]))
    place = np.searchsorted(earlier["galaxy_id"], matched.galaxy_id[rows])
    if has_stages:
        same = np.isclose(values["t_type"][rows], earlier["t_type"][place], equal_nan=True)
    else:
        same = values["label"][rows] == earlier["label"][place]
        same |= ~values["original"][rows].astype(bool) & ~earlier["original"][place].astype(bool)
    return np.setdiff1d(matched.galaxy_id[rows], matched.galaxy_id[rows[~same]])


def _uses_flags(table: UserTable) -> bool:
    """Galaxy Zoo's flags outrank a column such as `type`, but not one that is called or chosen as the label."""
    has_label = "label" in table.chosen or table.headed("label")
    return not has_label and all(flag in table.chosen or table.headed(flag) for flag in GALAXY_ZOO_FLAGS[:2])


def _t_types(table: UserTable) -> NDArray[np.float64]:
    t_types = table.numbers("t_type")
    t_types[np.isin(t_types, _UNTYPED_CODES)] = np.nan
    low, high = T_TYPE_RANGE
    if column := table.find("t_type"):
        table.refuse((t_types < low) | (t_types > high), column, f"but a T-type must be from {low:g} to {high:g}.")
    return t_types


def _flagged_words(table: UserTable) -> pa.Array:
    """Each row's class, from columns of 0 and 1. A galaxy with no flag set is uncertain."""
    values = np.array([table.numbers(flag) for flag in GALAXY_ZOO_FLAGS])
    for flag, cells in zip(GALAXY_ZOO_FLAGS, values, strict=True):
        if column := table.find(flag):
            table.refuse(np.isfinite(cells) & (cells != 0) & (cells != 1), column, "but a flag must be 0 or 1.")
            table.refuse((cells == 1) & ((values == 1).sum(axis=0) > 1), column, "and so is another class's flag.")
    codes = np.where((values == 1).any(axis=0), (values == 1).argmax(axis=0), GALAXY_ZOO_FLAGS.index("uncertain"))
    return pa.array(GALAXY_ZOO_FLAGS).take(pa.array(codes, mask=np.isnan(values).all(axis=0)))


def _without_conflicts(matched: Matches, rows: Indices, *values: NDArray[np.generic]) -> tuple[Indices, Indices]:
    """Refuse the rows that disagree about one galaxy. Returns the other rows, and one of them for each galaxy."""
    _, first, group = np.unique(matched.galaxy_id[rows], return_index=True, return_inverse=True)
    leaders = rows[first][group]
    differs = np.any([column[rows] != column[leaders] for column in values], axis=0)
    dissenter = np.full(first.size, -1)
    dissenter[group[differs]] = rows[differs]
    disputed = dissenter[group] >= 0
    others = np.where(differs, leaders, dissenter[group])
    for row, other in zip(rows[disputed].tolist(), others[disputed].tolist(), strict=True):
        matched.table.problems[row] = f"It and {matched.table.where(other)} give one galaxy different labels. Keep one."
    return rows[~disputed], rows[first][dissenter < 0]
