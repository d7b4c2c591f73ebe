"""`ingest labels`: visual classes and T-types from the user's table."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from catalog import Catalog
from catalog.messages import log
from catalog.observations import store
from catalog.schema.observations import visual_label
from ingest.files.attaching import Attached, account, open_table
from ingest.files.matching import DEFAULT_RADIUS_ARCSEC, Matches, match_rows
from ingest.files.vocabulary import labels_of_stages, plain_label
from ingest.tables import TableSource, UserTable
from ingest.tables.table import Indices

GALAXY_ZOO_FLAGS = ("elliptical", "spiral", "uncertain")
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
) -> Attached:
    """Add or replace a source's label and T-type for each galaxy that the table matches.

    ``match`` is "id", "name" or "position" to use that alone, and ``radius`` is in arcsec. ``meanings`` translates the
    table's own codes, as in ``{"0": "elliptical"}``.
    """
    given = open_table(table, source, columns, ("label", "t_type", *GALAXY_ZOO_FLAGS))
    flagged = _uses_flags(given)
    if not flagged and not given.find("label") and not given.find("t_type"):
        raise given.missing("a label or a t_type", "label")
    matched = match_rows(catalog, given, match, radius)

    t_types = _t_types(given)
    written = (_flagged_words(given) if flagged else given.text("label")).dictionary_encode()
    words, codes = written.dictionary.to_pylist(), written.indices.fill_null(-1).to_numpy()
    translated = {word.casefold(): meaning for word, meaning in (meanings or {}).items()}
    plain = [plain_label(translated.get(word.casefold().removesuffix(".0"), word)) for word in words]
    labels = np.where(codes >= 0, np.array([*plain, None])[codes], labels_of_stages(t_types))

    rows = matched.usable_rows((codes >= 0) | np.isfinite(t_types))
    rows, distinct = _without_conflicts(matched, rows, labels, np.nan_to_num(t_types, nan=np.inf))
    values = {"galaxy_id": matched.galaxy_id[distinct], "source": source, "original": written.take(distinct).tolist()}
    with catalog.engine.begin() as connection:
        changed = store(connection, visual_label, values | {"label": labels[distinct], "t_type": t_types[distinct]})
    if tally := Counter(labels[distinct].tolist()).most_common(12):
        log.info("Labels: %s.", ", ".join(f"{count:,} {label or 'with a T-type only'}" for label, count in tally))
    return account(catalog, source, matched, rows, changed)


def _uses_flags(table: UserTable) -> bool:
    """Galaxy Zoo's flags outrank a column such as `type`, but not one that is called or chosen as the label."""
    has_label = "label" in table.chosen or table.headed("label")
    return not has_label and all(table.find(flag) for flag in GALAXY_ZOO_FLAGS[:2])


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
