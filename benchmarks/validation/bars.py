"""Fitted bars against the truth, pyimfit and people's judgement. Prints the bars' tables in components.md."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import efigi, real_sets
from benchmarks.galaxies import PIXEL_SCALE_ARCSEC
from benchmarks.sersic_trials import robust_spread
from benchmarks.tables import print_table
from benchmarks.validation.barred_scenes import sample
from benchmarks.validation.components import IMFIT, column, fitted, percent

_BARRED, _UNBARRED, _FOR_PEER = 150, 200, 40


def drawn() -> None:
    """pyimfit is told that there is a bar, and starts near it."""
    rows, shapes = [], []
    for arms, armed in (("Without", False), ("With", True)):
        galaxies = sample(_BARRED, seed=7, barred=True, armed=armed)
        plain = sample(_UNBARRED, seed=7, barred=False, armed=armed)
        truths, found = [truth for truth, _ in galaxies], [fitted(band) for _, band in galaxies]
        true, ours = (np.c_[column(each, "bulge_to_total"), column(each, "bar_to_total")] for each in (truths, found))
        seen = [truth.on_the_sky() for truth in truths]
        theirs = [IMFIT(band, *start) for start, (_, band) in zip(seen[:_FOR_PEER], galaxies, strict=False)]
        kept, false = ours[:, 1] > 0, [fitted(band).bar_to_total > 0 for _, band in plain]
        rows.append([arms, "morphcat", percent(kept), percent(false), *_offsets(ours - true)])
        rows.append([arms, f"The first {_FOR_PEER}", "", "", *_offsets((ours - true)[:_FOR_PEER])])
        rows.append([arms, "pyimfit, on those", "", "", *_offsets(theirs - true[:_FOR_PEER])])

        bars = [bar for _, bar in seen]
        pulls = (ours - true) / np.c_[column(found, "bulge_to_total_err"), column(found, "bar_to_total_err")]
        length = column(found, "bar_radius_arcsec") / PIXEL_SCALE_ARCSEC / column(bars, "length_pix")
        turn = (column(found, "bar_angle_deg") - np.degrees(column(bars, "angle_rad")) + 90) % 180 - 90
        figures = (_spread(each[kept]) for each in (length, column(found, "bar_q") - column(bars, "q"), turn))
        shapes.append([arms, *figures, *(f"{robust_spread(each[kept]):.2f}" for each in pulls.T)])
    heads = ["B/T: median miss", "Bias", "Bar's share: median miss", "Bias"]
    print_table(["Arms", "Fit", "Bar kept", "False bars", *heads], rows)
    heads = ["Length over the truth", "Axis ratio less the truth", "Angle less the truth [°]"]
    print_table(["Arms", *heads, "Pulls of B/T", "Of the bar's share"], shapes)


def _offsets(offsets: np.ndarray) -> list[str]:
    return [text for each in offsets.T for text in (f"{np.median(abs(each)):.3f}", f"{np.median(each):+.3f}")]


def _spread(values: np.ndarray) -> str:
    return f"{np.median(values):.2f} ± {robust_spread(values):.2f}"


def judged() -> None:
    """The rules were chosen on every third EFIGI galaxy, and the Fourier modes' constants on every second."""
    table, rows = efigi.attributes(), []
    number, length = np.arange(len(table)), table["Bar_Length"]
    clear = (number % 3 > 0) & ((length == 0) | (length >= 0.5)) & (table["Inclination"] < 0.75)
    for condition in (efigi.NEAR, efigi.FAR):
        shares = column([fitted(efigi.observe(name, condition)) for name in table["PGCname"][clear]], "bar_to_total")
        rows.append(_agreement(f"EFIGI, {condition.name}", length[clear] > 0, shares))
        odd = number[clear] % 2 > 0
        rows.append(_agreement("Of those, the odd rows", (length[clear] > 0)[odd], shares[odd]))
    labels, bands = real_sets.spirals()
    votes = np.ma.filled(labels["gz2_p_bar"], np.nan)
    clear = (votes < 0.2) | (votes > 0.5)
    shares = column([fitted(band) for band in bands], "bar_to_total")
    rows.append(_agreement("Galaxy Zoo 2", votes[clear] > 0.5, shares[clear]))
    print_table(["Sample", "Barred", "Given a bar", "Unbarred", "Given a bar", "AUC of `bar_to_total`"], rows)


def _agreement(label: str, barred: np.ndarray, shares: np.ndarray) -> list[object]:
    shares = np.nan_to_num(shares)
    counts = (text for each in (barred, ~barred) for text in (each.sum(), percent(shares[each] > 0)))
    return [label, *counts, f"{roc_auc_score(barred, shares):.3f}"]


if __name__ == "__main__":
    drawn()
    judged()
