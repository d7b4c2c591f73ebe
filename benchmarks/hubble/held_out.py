"""Scores on EFIGI's galaxies near, far and deep, each from networks that saw no copy of it."""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.efigi import CONDITIONS
from benchmarks.hubble.fitting import fit_standard, fit_types
from benchmarks.hubble.sample import Sample, labels
from benchmarks.tables import print_table
from morphology.hubble.model import LATE_ABOVE, withheld
from morphology.hubble.result import FEATURE_COUNT, HubbleTypes
from morphology.models.discriminant import Training
from morphology.morphometry.standard import STANDARDISED, standardised

FOLDS = 10
NEAR, FAR, DEEP = range(3)
_NAMES = [condition.name for condition in CONDITIONS]
_GROUPS = {"E": (-6, -4), "S0": (-3, 0), "Sa-Sb": (1, 3), "Sbc-Scd": (4, 6), "Sd-Sdm": (7, 8), "Sm-Im": (9, 10)}


def folds_of(sample: Sample) -> NDArray[np.intp]:
    return np.random.default_rng(0).permutation(len(sample.test_flags)) % FOLDS


def held_out_types(sample: Sample) -> HubbleTypes:
    """Each array is [galaxy, condition]."""
    folds, parts = folds_of(sample), []
    for fold in range(FOLDS):
        model, out = fit_types(sample, np.flatnonzero(folds != fold)), folds == fold
        parts.append(
            model.predict(sample.test_features[out].reshape(-1, FEATURE_COUNT), sample.test_flags[out].ravel())
        )
    places = folds.argsort(kind="stable").argsort()
    joined = {each.name: np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(HubbleTypes)}
    return HubbleTypes(**{name: a.reshape(len(folds), len(_NAMES), *a.shape[1:])[places] for name, a in joined.items()})


def print_stages(types: HubbleTypes) -> None:
    truth = labels()["T"]
    typed, misses = np.isfinite(types.t), types.t - truth[:, None]
    late, is_late = types.prob_late > 0.5, truth[:, None] > LATE_ABOVE
    sure = np.abs(types.prob_late - 0.5) > 0.45
    unseen = np.arange(truth.size) % 3 == 0  # features and recipes were compared on the other two thirds

    def share(among: NDArray[np.bool_], of: NDArray[np.bool_]) -> list[str]:
        return [f"{value:.1%}" for value in (among & of).sum(axis=0) / of.sum(axis=0)]

    def rms(values: NDArray[np.float64]) -> list[str]:
        return [f"{value:.2f}" for value in np.sqrt(np.nanmean(values**2, axis=0))]

    rows = {
        "Given a type": share(typed, np.ones_like(typed)),
        "Scatter in T": rms(misses),
        "The same, on the third kept out of the design": rms(misses[unseen]),
        "Mean error in T": [f"{value:+.2f}" for value in np.nanmean(misses, axis=0)],
        "Errors within `hubble_t_err`": share(np.abs(misses) <= types.t_err, typed),
        "Errors within twice that": share(np.abs(misses) <= 2 * types.t_err, typed),
        "Early or late right": share(late == is_late, typed),
        "`prob_late` under 0.05 or over 0.95": share(sure, typed),
        "Of those, right": share(late == is_late, sure),
        "Change side from near": share(late != late[:, [NEAR]], typed & typed[:, [NEAR]]),
        "Rms change in T from near": rms(types.t - types.t[:, [NEAR]]),
        "Flagged as unfamiliar": share(types.flags != 0, typed),
    }
    print_table(["", *_NAMES], ([name, *values] for name, values in rows.items()))
    groups = {name: (truth >= low) & (truth <= high) for name, (low, high) in _GROUPS.items()}
    print_table(
        ["Experts' type", "Galaxies", *(f"Typed, {name}" for name in _NAMES), *(f"Mean error, {n}" for n in _NAMES)],
        (
            [name, among.sum(), *share(typed[among], np.ones_like(typed[among]))]
            + [f"{value:+.1f}" for value in np.nanmean(misses[among], axis=0)]
            for name, among in groups.items()
        ),
    )


def print_traits(types: HubbleTypes) -> None:
    known, typed = labels(), np.isfinite(types.t)
    bar, inclination, anything = known["Bar_Length"], known["Inclination"], np.ones(len(typed), bool)
    traits = {
        "AUC of `prob_barred`": (types.prob_barred, bar >= 0.5, ((bar == 0) | (bar >= 0.5)) & (inclination < 0.75)),
        "AUC of `prob_disturbed`": (types.prob_disturbed, known["Perturbation"] >= 0.5, anything),
        "AUC of `prob_edge_on`": (types.prob_edge_on, inclination == 1, anything),
    }
    rows = []
    for name, (probability, truth, among) in traits.items():
        chosen = (typed & among[:, None]).T
        rows.append(
            [name, *(f"{roc_auc_score(truth[c], p[c]):.3f}" for p, c in zip(probability.T, chosen, strict=True))]
        )
    ratios = []
    for likeness, chosen in zip(types.likeness.swapaxes(0, 1), typed.T, strict=True):
        stages, nearest = known["T"][chosen], KDTree(likeness[chosen]).query(likeness[chosen], 11)[1][:, 1:]
        ratios.append(np.abs(stages[nearest] - stages[:, None]).mean() / np.abs(stages - stages[:, None]).mean())
    rows.append(["Mean difference in T of the ten most alike, over that of any two", *(f"{r:.2f}" for r in ratios)])
    print_table(["", *_NAMES], rows)


def print_standard(sample: Sample) -> None:
    """How still the standardised indices hold, and a discriminant on them that is trained near."""
    folds, is_late = folds_of(sample), labels()["T"] > LATE_ABOVE
    usable = withheld(sample.test_features.reshape(-1, FEATURE_COUNT), sample.test_flags.ravel()).reshape(-1, 3) == 0
    values, late = np.empty((*usable.shape, len(STANDARDISED))), np.empty(usable.shape, bool)
    for fold in range(FOLDS):
        out = folds == fold
        indices = standardised(sample.test_features, fit_standard(sample, np.flatnonzero(~out))).astype(np.float64)
        taught = ~out & usable[:, NEAR]
        discriminant = Training().fit(indices[taught, NEAR], is_late[taught])
        values[out], late[out] = indices[out], discriminant.m_index(indices[out]) > 0
    values[~usable] = np.nan
    medians, spreads = np.nanmedian(values, axis=0), np.nanstd(values[:, NEAR], axis=0)
    misses = np.sqrt(np.nanmean((values - sample.reference[: len(folds), None]) ** 2, axis=0))
    print_table(
        ["Index", "Median", "Spread", "Median's move, in spreads", *(f"Rms from the reference, {n}" for n in _NAMES)],
        (
            [
                f"`{name}_std`",
                f"{medians[NEAR, k]:.3f}",
                f"{spreads[k]:.3f}",
                f"{np.ptp(medians[:, k]) / spreads[k]:.2f}",
            ]
            + [f"{miss:.3f}" for miss in misses[:, k]]
            for k, name in enumerate(STANDARDISED)
        ),
    )
    both = usable & usable[:, [NEAR]]
    accuracies = [balanced_accuracy_score(is_late[c], said[c]) for said, c in zip(late.T, usable.T, strict=True)]
    changes = ((late != late[:, [NEAR]]) & both).sum(axis=0) / both.sum(axis=0)
    rows = [["Balanced accuracy", *(f"{a:.3f}" for a in accuracies)], ["Change class", *(f"{c:.1%}" for c in changes)]]
    print_table(["A discriminant trained near", *_NAMES], rows)
