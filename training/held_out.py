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
from benchmarks.hubble.classes import print_classes, print_shares
from benchmarks.hubble.distant import DISTANT
from benchmarks.tables import print_table
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import LATE_ABOVE, HubbleModel, too_poor
from morphology.hubble.network import Network
from morphology.hubble.result import DWARF, NOISE, RESOLUTION, HubbleTypes
from morphology.hubble.shares import Confusion, cells_of
from morphology.hubble.standard import STANDARDISED, standardised
from morphology.models.discriminant import Training
from morphology.preparation.flags import MorphFlag
from training.classes import class_of, learn_dwarfs
from training.fitting import fit_standard, fit_types
from training.sample import VARIANTS, Sample, labels

FOLDS = 10
NEAR = 0
_NAMES = [condition.name for condition in CONDITIONS]
_EVERY_NAME = [*_NAMES, *VARIANTS, *DISTANT]
_MAIN = slice(len(_NAMES))
_GROUPS = {"E": (-6, -4), "S0": (-3, 0), "Sa-Sb": (1, 3), "Sbc-Scd": (4, 6), "Sd": (7, 7), "Sdm-Im": (8, 10)}


def folds_of(sample: Sample) -> NDArray[np.intp]:
    """Of each scored galaxy."""
    on_sequence, dwarfs = len(sample.reference), len(sample.lessons.dwarfs.flags)
    return np.append(np.random.default_rng(0).permutation(on_sequence), np.arange(dwarfs)) % FOLDS


def print_types(sample: Sample) -> None:
    models = _fitted_without_each(folds_of(sample), fit_types, sample)
    types = _held_out_types(sample, models)
    on_sequence = HubbleTypes(
        **{each.name: getattr(types, each.name)[: len(sample.reference)] for each in fields(types)}
    )
    print_stages(on_sequence)
    print_traits(on_sequence)
    truth = np.append(class_of(labels()["T"]), np.full(len(sample.lessons.dwarfs.flags), DWARF))
    print_classes(types.classes, truth, _EVERY_NAME)
    print_drawn_alone(sample, Network.among(models[0].parameters))
    # Each galaxy is corrected by its own fold's table, so the folds' tables are laid end to end.
    tables = {name: np.vstack([model.parameters[name] for model in models]) for name in Confusion.ARRAYS}
    cells = cells_of(np.exp(sample.scored.features[..., RESOLUTION]), np.exp(-sample.scored.features[..., NOISE]))
    cells += len(models[0].parameters[Confusion.ARRAYS[0]]) * folds_of(sample)[:, None]
    print_shares(Confusion(tables), types.classes, cells, truth, {"near": 0, "far": 1, "JWST at z = 2.2": -2})


def _held_out_types(sample: Sample, models: list[HubbleModel]) -> HubbleTypes:
    """Each array is [galaxy, one of ``scored_images``]."""
    folds = folds_of(sample)
    parts = [model.predict(*sample.scored.of(folds == fold).rows) for fold, model in enumerate(models)]
    shape, places = sample.scored.flags.shape, folds.argsort(kind="stable").argsort()
    joined = {each.name: np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(HubbleTypes)}
    return HubbleTypes(**{name: each.reshape(*shape, *each.shape[1:])[places] for name, each in joined.items()})


def print_drawn_alone(sample: Sample, stages: Network) -> None:
    """A network that knew dwarfs only by their being drawn would put the real ones no higher than any real galaxy."""
    folds, rng = folds_of(sample), np.random.default_rng(0)
    is_dwarf = np.arange(len(folds)) >= len(sample.reference)
    lessons = sample.lessons.of(folds[~is_dwarf] % 2 == 0, folds[is_dwarf] < 0)
    network = learn_dwarfs(lessons._replace(flattened=lessons.dwarfs), stages, rng)
    scores = network(sample.scored.features[:, _MAIN])[..., 0].T
    unseen = ((folds % 2 == 1) | is_dwarf) & np.isfinite(scores)
    areas = [roc_auc_score(is_dwarf[kept], each[kept]) for each, kept in zip(scores, unseen, strict=True)]
    print_table(
        ["", *_NAMES], [["AUC of real dwarf spheroidals, by a network that saw only drawn ones", *_figures(areas)]]
    )


def print_stages(types: HubbleTypes) -> None:
    truth = labels()["T"]
    typed, misses, moves = np.isfinite(types.t), types.t - truth[:, None], types.t - types.t[:, [NEAR]]
    late, is_late = types.prob_late > 0.5, truth[:, None] > LATE_ABOVE
    sure = np.abs(types.prob_late - 0.5) > 0.45
    scores = {
        "Given a stage": _shares(typed, np.ones_like(typed)),
        "Scatter in T": _figures(np.sqrt(np.nanmean(misses**2, axis=0))),
        "Median `hubble_t_err`": _figures(np.nanmedian(types.t_err, axis=0)),
        "Within one error": _shares(np.abs(misses) <= types.t_err, typed),
        "Within two errors": _shares(np.abs(misses) <= 2 * types.t_err, typed),
        "Early or late right": _shares(late == is_late, typed),
        "`prob_late` under 0.05 or over 0.95": _shares(sure, typed),
        "Of those, right": _shares(late == is_late, sure),
        "Change side from near": _shares(late != late[:, [NEAR]], np.isfinite(moves)),
        "Mean change in T": _figures(np.nanmean(moves, axis=0), "+.2f"),
        "Rms change in T": _figures(np.sqrt(np.nanmean(moves**2, axis=0))),
        "Flagged as unfamiliar": _shares(types.flags & HubbleFlag.TYPE_UNFAMILIAR.value != 0, typed),
    }
    print_table(["", *_NAMES], ([name, *values[_MAIN]] for name, values in scores.items()))
    shown = ("Given a stage", "Scatter in T", "Mean change in T", "Within one error", "Early or late right")
    columns = [scores[name][len(_NAMES) :] for name in shown]
    print_table(["Condition", *shown], zip(_EVERY_NAME[len(_NAMES) :], *columns, strict=True))
    rows = []
    for name, (low, high) in _GROUPS.items():
        among = (truth >= low) & (truth <= high)
        given, biases = _figures(typed[among].mean(axis=0), ".1%"), _figures(np.nanmean(misses[among], axis=0), "+.1f")
        rows.append([name, among.sum(), ", ".join(given[_MAIN]), ", ".join(biases[_MAIN])])
    print_table(["Experts' type", "Galaxies", "Given a stage near, far, deep", "Mean error in T"], rows)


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
    features, flags = sample.scored.of(np.s_[: len(sample.reference), _MAIN])
    folds, is_late = folds_of(sample), labels()["T"] > LATE_ABOVE
    usable = ~too_poor(features) & (flags & MorphFlag.ruling_out() == 0)  # as in a default sample
    values, late = np.empty((*usable.shape, len(STANDARDISED))), np.empty(usable.shape, bool)
    for fold, network in enumerate(_fitted_without_each(folds, fit_standard, sample)):
        out = folds[: len(features)] == fold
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
    return Parallel(n_jobs=-1)(delayed(fit)(sample, folds != fold) for fold in range(FOLDS))


def _shares(among: NDArray[np.bool_], of: NDArray[np.bool_]) -> list[str]:
    return _figures((among & of).sum(axis=0) / of.sum(axis=0), ".1%")


def _figures(values: Iterable[float], form: str = ".2f") -> list[str]:
    return [format(value, form) for value in values]
