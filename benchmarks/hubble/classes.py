"""Scores of the six classes and of their shares. `python -m training score` gives them galaxies that were left out.

``probabilities`` is [galaxy, condition, class], with NaN where there is no type, and ``truth`` is each galaxy's class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks.tables import print_table
from morphology.hubble.result import CLASSES, DWARF
from morphology.hubble.shares import Confusion

MIXES = {
    "Cluster": (0.30, 0.35, 0.15, 0.08, 0.04, 0.08),
    "Group": (0.15, 0.25, 0.22, 0.20, 0.14, 0.04),
    "Field": (0.05, 0.12, 0.22, 0.26, 0.33, 0.02),
}
DRAWS, DRAWN_GALAXIES = 1000, 300
_WORDS = (*CLASSES.values(), "Early")


def calibration_error(chances: NDArray[Any], happened: NDArray[np.bool_]) -> float:
    """The mean gap between probability and frequency, in ten bins of probability."""
    return float(np.abs(np.bincount(np.minimum(chances * 10, 9).astype(int), chances - happened)).sum() / len(chances))


def print_classes(probabilities: NDArray[Any], truth: NDArray[np.intp], conditions: Sequence[str]) -> None:
    rows = []
    for place, name in enumerate(conditions):
        typed = np.isfinite(probabilities[:, place, 0])
        own, true = probabilities[typed, place], truth[typed]
        called, early = own.argmax(axis=1), true <= 1
        errors = [calibration_error(own[:, kind], true == kind) for kind in range(len(CLASSES))]
        rows.append(
            [
                name,
                f"{np.mean(called == true):.0%}",
                f"{roc_auc_score(true[early] == 0, own[early, 0] / own[early, :2].sum(axis=1)):.3f}",
                f"{np.sum(called[true == DWARF] == DWARF)} of {np.sum(truth == DWARF)}",
                f"{np.mean(called[true != DWARF] == DWARF):.1%}",
                f"{max(errors):.3f} ({_WORDS[np.argmax(errors)]})",
            ]
        )
    scores = ["AUC of E against S0", "dSph called so", "Others called dSph", "Largest calibration error"]
    print_table(["Condition", "Likeliest class right", *scores], rows)


def drawn_shares(
    confusion: Confusion,
    probabilities: NDArray[Any],
    cells: NDArray[np.intp],
    truth: NDArray[np.intp],
    mix: Sequence[float],
    rng: np.random.Generator,
    resampled: bool,
) -> NDArray[np.float64]:
    """In one condition, [draw, fraction or low or high, share]. ``resampled`` takes each from other parent galaxies."""
    found, pools = [], [np.flatnonzero(truth == kind) for kind in range(len(mix))]
    for _ in range(DRAWS):
        parents = [rng.choice(pool, len(pool)) for pool in pools] if resampled else pools
        rows = np.concatenate([*map(rng.choice, parents, rng.multinomial(DRAWN_GALAXIES, mix))])
        rows = rows[np.isfinite(probabilities[rows, 0])]
        found.append(confusion.shares(probabilities[rows], cells[rows], np.ones(len(rows))))
    return np.array(found)


def print_shares(
    confusion: Confusion,
    probabilities: NDArray[Any],
    cells: NDArray[np.intp],
    truth: NDArray[np.intp],
    conditions: dict[str, int],
) -> None:
    """The first two conditions are one population's at two distances."""
    rng, errors, covers, widths, trends = np.random.default_rng(0), [], [], [], []
    for mix_name, mix in MIXES.items():
        true, seen = np.append(mix, mix[0] + mix[1]), []
        for name, place in conditions.items():
            own, title = (confusion, probabilities[:, place], cells[:, place], truth, mix, rng), f"{mix_name}, {name}"
            fixed, fresh = (drawn_shares(*own, resampled).swapaxes(0, 1) for resampled in (False, True))
            held = [((low <= true) & (true <= high)).mean(axis=0) for _, low, high in (fixed, fresh)]
            seen.append((fixed[0].mean(axis=0), np.median(fixed[2] - fixed[1], axis=0) / 2))
            errors.append([title, *(f"{each:+z.3f}" for each in seen[-1][0] - true)])
            covers.append([title, *(f"{a:.0%} ({b:.0%})" for a, b in zip(*held, strict=True))])
            widths.append([title, *(f"{each:.3f}" for each in seen[-1][1])])
        (near, near_width), (far, far_width) = seen[:2]
        trends.append([mix_name, *(f"{each:+z.2f}" for each in (far - near) / np.maximum(near_width, far_width))])
    print_table(["Mean error", *_WORDS], errors)
    print_table(["Intervals that hold the truth", *_WORDS], covers)
    print_table(["Median half-width", *_WORDS], widths)
    print_table(["Far less near, in half-widths", *_WORDS], trends)
