"""Scores on EFIGI's galaxies, each from networks that saw no copy of it."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.efigi import CONDITIONS
from benchmarks.tables import print_table
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import LATE_ABOVE, too_poor
from morphology.hubble.result import HubbleTypes
from morphology.hubble.standard import STANDARDISED, standardised
from morphology.models.discriminant import Training
from morphology.preparation.flags import MorphFlag
from training.fitting import fit_standard, fit_types
from training.sample import VARIANTS, Sample, labels

FOLDS = 10
NEAR = 0
_NAMES = [condition.name for condition in CONDITIONS]
_MAIN = slice(len(_NAMES))
_GROUPS = {"E": (-6, -4), "S0": (-3, 0), "Sa-Sb": (1, 3), "Sbc-Scd": (4, 6), "Sd": (7, 7), "Sdm-Im": (8, 10)}


def folds_of(sample: Sample) -> NDArray[np.intp]:
    return np.random.default_rng(0).permutation(len(sample.reference)) % FOLDS


def held_out_types(sample: Sample) -> HubbleTypes:
    """Each array is [galaxy, one of ``scored_images``]."""
    folds, parts = folds_of(sample), []
    for fold, model in enumerate(_fitted_without_each(folds, fit_types, sample)):
        parts.append(model.predict(*sample.scored.of(folds == fold).rows))
    shape, places = sample.scored.flags.shape, folds.argsort(kind="stable").argsort()
    joined = {each.name: np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(HubbleTypes)}
    return HubbleTypes(**{name: each.reshape(*shape, *each.shape[1:])[places] for name, each in joined.items()})


def print_stages(types: HubbleTypes) -> None:
    truth = labels()["T"]
    typed, misses, moves = np.isfinite(types.t), types.t - truth[:, None], types.t - types.t[:, [NEAR]]
    late, is_late = types.prob_late > 0.5, truth[:, None] > LATE_ABOVE
    sure = np.abs(types.prob_late - 0.5) > 0.45
    unseen = np.arange(truth.size) % 3 == 0  # features and recipes were compared on the other two thirds
    scores = {
        "Given a type": _shares(typed, np.ones_like(typed)),
        "Scatter in T": _figures(np.sqrt(np.nanmean(misses**2, axis=0))),
        "The same, on the third kept out of the design": _figures(np.sqrt(np.nanmean(misses[unseen] ** 2, axis=0))),
        "Median `hubble_t_err`": _figures(np.nanmedian(types.t_err, axis=0)),
        "Within one error": _shares(np.abs(misses) <= types.t_err, typed),
        "Within two errors": _shares(np.abs(misses) <= 2 * types.t_err, typed),
        "Early or late right": _shares(late == is_late, typed),
        "`prob_late` under 0.05 or over 0.95": _shares(sure, typed),
        "Of those, right": _shares(late == is_late, sure),
        "Change side from near": _shares(late != late[:, [NEAR]], np.isfinite(moves)),
        "Mean change in T": _figures(np.nanmean(moves, axis=0), "+.2f"),
        "Rms change in T": _figures(np.sqrt(np.nanmean(moves**2, axis=0))),
        "Flagged as maybe a dwarf": _shares(types.flags & HubbleFlag.TYPE_MAYBE_DWARF.value != 0, typed),
        "Flagged as unfamiliar": _shares(types.flags & HubbleFlag.TYPE_UNFAMILIAR.value != 0, typed),
    }
    print_table(["", *_NAMES], ([name, *values[_MAIN]] for name, values in scores.items()))
    shown = ("Given a type", "Scatter in T", "Mean change in T", "Within one error", "Early or late right")
    columns = [scores[name][len(_NAMES) :] for name in shown]
    print_table(["Near, but", *shown], zip(VARIANTS, *columns, strict=True))
    rows = []
    for name, (low, high) in _GROUPS.items():
        among = (truth >= low) & (truth <= high)
        given, biases = _figures(typed[among].mean(axis=0), ".1%"), _figures(np.nanmean(misses[among], axis=0), "+.1f")
        rows.append([name, among.sum(), ", ".join(given[_MAIN]), ", ".join(biases[_MAIN])])
    print_table(["Experts' type", "Galaxies", "Given a type near, far, deep", "Mean error in T"], rows)


def print_traits(types: HubbleTypes) -> None:
    known, typed = labels(), np.isfinite(types.t).T[_MAIN]
    bar, inclination = known["Bar_Length"], known["Inclination"]
    traits = {
        "prob_barred": (bar >= 0.5, ((bar == 0) | (bar >= 0.5)) & (inclination < 0.75)),
        "prob_disturbed": (known["Perturbation"] >= 0.5, True),
        "prob_edge_on": (inclination == 1, True),
    }
    rows = []
    for name, (truth, among) in traits.items():
        areas = [roc_auc_score(truth[each], getattr(types, name)[each, k]) for k, each in enumerate(typed & among)]
        rows.append([f"AUC of `{name}`", *_figures(areas, ".3f")])
    ratios = []
    for k, each in enumerate(typed):
        likeness, stages = types.likeness[each, k], known["T"][each]
        nearest = KDTree(likeness).query(likeness, 11)[1][:, 1:]
        ratios.append(np.abs(stages[nearest] - stages[:, None]).mean() / np.abs(stages - stages[:, None]).mean())
    rows.append(["Mean difference in T of the ten most alike, over that of any two", *_figures(ratios)])
    print_table(["", *_NAMES], rows)


def print_standard(sample: Sample) -> None:
    """How still the standardised indices hold, and a discriminant on them that is trained near."""
    features, flags = sample.scored.of(np.s_[:, _MAIN])
    folds, is_late = folds_of(sample), labels()["T"] > LATE_ABOVE
    usable = ~too_poor(features) & (flags & MorphFlag.ruling_out() == 0)  # as in a default sample
    values, late = np.empty((*usable.shape, len(STANDARDISED))), np.empty(usable.shape, bool)
    for fold, network in enumerate(_fitted_without_each(folds, fit_standard, sample)):
        out = folds == fold
        indices = standardised(features, network).astype(np.float64)
        taught = ~out & usable[:, NEAR]
        discriminant = Training(equal_priors=True).fit(indices[taught, NEAR], is_late[taught])
        values[out], late[out] = indices[out], discriminant.m_index(indices[out]) > 0
    values[~usable] = np.nan
    medians, spreads = np.nanmedian(values, axis=0), np.nanstd(values[:, NEAR], axis=0)
    misses = np.nanmedian(np.abs(values - sample.reference[:, None]), axis=0)
    print_table(
        ["Column", "Median", "Spread", "Median's largest move, in spreads", "Median miss near, far, deep"],
        zip(
            (f"`{name}_std`" for name in STANDARDISED),
            _figures(medians[NEAR], ".3f"),
            _figures(spreads, ".3f"),
            _figures(np.ptp(medians, axis=0) / spreads),
            (", ".join(_figures(each, ".3f")) for each in misses.T),
            strict=True,
        ),
    )
    accuracies = [balanced_accuracy_score(is_late[each], late[each, k]) for k, each in enumerate(usable.T)]
    changes = _shares(late != late[:, [NEAR]], usable & usable[:, [NEAR]])
    rows = [["Balanced accuracy", *_figures(accuracies, ".3f")], ["Change class", *changes]]
    print_table(["A discriminant trained near", *_NAMES], rows)


def _fitted_without_each(folds: NDArray[np.intp], fit: Callable[..., Any], sample: Sample) -> list[Any]:
    return Parallel(n_jobs=-1)(delayed(fit)(sample, np.flatnonzero(folds != fold)) for fold in range(FOLDS))


def _shares(among: NDArray[np.bool_], of: NDArray[np.bool_]) -> list[str]:
    return _figures((among & of).sum(axis=0) / of.sum(axis=0), ".1%")


def _figures(values: Iterable[float], form: str = ".2f") -> list[str]:
    return [format(value, form) for value in values]
