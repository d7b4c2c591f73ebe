"""The maximal information coefficient of Reshef et al. (2011), by their approximation.

One axis is cut into rows of equal count, and the other into the columns that carry most information about the rows.
MIC is the largest such information over ln(min(rows, columns)), among grids of at most n^alpha cells.
"""

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.6
CLUMPS_PER_COLUMN = 15  # the paper's c: candidate cuts kept for each column allowed


def maximal_information(x: NDArray, y: NDArray) -> float:
    """MIC of two finite samples of equal length: 0 for a constant, and 1 for a noiseless function."""
    cells = max(len(x) ** ALPHA, 4.0)
    return min(max(_best_grid(x, y, cells), _best_grid(y, x, cells)), 1.0)


def _best_grid(across: NDArray, down: NDArray, cells: float) -> float:
    _, column_of = np.unique(across, return_inverse=True)
    _, level_of, level_counts = np.unique(down, return_inverse=True, return_counts=True)
    best, previous = 0.0, None
    for asked in range(2, int(cells / 2) + 1):
        row_of = _equal_parts(level_counts, asked)[level_of]
        rows = int(row_of.max()) + 1
        # Tied values can give the same rows again, and then fewer columns cannot do better.
        if rows < 2 or (previous is not None and np.array_equal(row_of, previous)):
            continue
        previous = row_of
        columns = int(cells / asked)
        table = np.bincount(column_of * rows + row_of, minlength=(column_of.max() + 1) * rows).reshape(-1, rows)
        information = _information_by_columns(_clumps(table, CLUMPS_PER_COLUMN * columns), columns)
        best = max(best, float((information / np.log(np.minimum(np.arange(2, columns + 1), rows))).max()))
    return best


def _equal_parts(counts: NDArray[np.intp], parts: int) -> NDArray[np.intp]:
    """The part of each of a run of unsplittable groups, filling each part to its share of what is left."""
    ends = np.cumsum(counts)
    middles = ends - counts / 2
    starts_part = np.zeros(len(counts), dtype=np.intp)
    first = 0
    for remaining in range(parts, 1, -1):
        used = ends[first] - counts[first]
        first = max(first + 1, int(np.searchsorted(middles, used + (ends[-1] - used) / remaining)))
        if first >= len(counts):
            break
        starts_part[first] = 1
    return np.cumsum(starts_part)


def _clumps(table: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
    """Merge neighbouring values that lie in one row, since no best cut parts them, and then merge down to a limit."""
    row = np.where((table > 0).sum(axis=1) == 1, table.argmax(axis=1), -1)
    table = np.add.reduceat(table, np.flatnonzero(np.r_[True, (row[1:] != row[:-1]) | (row[1:] < 0)]))
    if len(table) > limit:
        table = np.add.reduceat(table, np.unique(_equal_parts(table.sum(axis=1), limit), return_index=True)[1])
    return table


def _information_by_columns(table: NDArray[np.intp], columns: int) -> NDArray[np.float64]:
    """The most mutual information that 2, 3, ... ``columns`` columns can have with the rows, by dynamic programming."""
    running = np.vstack([np.zeros(table.shape[1], dtype=np.intp), np.cumsum(table, axis=0)])
    total = running.sum(axis=1)
    n_log_n = np.arange(total[-1] + 1) * np.log(np.maximum(np.arange(total[-1] + 1), 1))
    # cost[s, t] is n H(row) within a column that runs from cut s to cut t.
    cost = n_log_n[np.abs(total - total[:, None])]
    for in_row in running.T:
        cost -= n_log_n[np.abs(in_row - in_row[:, None])]
    cost[np.tril_indices(len(cost), -1)] = np.inf
    least, information = cost[0], []
    for _ in range(2, columns + 1):
        least = (least[:, None] + cost).min(axis=0)
        information.append((cost[0, -1] - least[-1]) / total[-1])
    return np.array(information)
