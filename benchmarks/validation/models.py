"""The tables of docs/validation/models.md.

python -m benchmarks.validation.models [known] [sky] [stamps] [califa]
"""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from benchmarks.large_catalog import fill
from benchmarks.scratch import rows, scratch_catalog, value
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from catalog import Catalog
from ingest.files.images import ingest_files
from ingest.files.labels import ingest_labels
from ingest.files.vocabulary import plain_label
from ingest.simulated.storing import ingest_simulated
from jobs.api import fit_gmm, fit_lda
from jobs.measuring.driver import measure
from morphology.models.colour import USUAL_CUT, best_cut
from morphology.models.discriminant import Training, rank_features
from morphology.models.mixture import choose_mixture
from morphology.models.trends import theil_sen

GALAXIES = 1500
_SCORES = "SELECT name, value FROM run_score WHERE run_id = %s AND topic = %s"
_TRUTH = """
    SELECT t_type, original ~ '^(red|blue) ', u_r, class_name
    FROM classes JOIN visual_label USING (galaxy_id) JOIN (SELECT galaxy_id, u_r FROM galaxy_summary) AS colours
    USING (galaxy_id) WHERE run_id = %s
"""
_NULL_TEST = (
    "SELECT max(auc) FROM null_score WHERE (run_id, target, predictors) = (%s, 'early/late', 'redshift+seeing')"
)
_COLUMNS = ["Galaxies", "Classes in dimensions", "All", "Off-colour", "E", "S0", "Sa, Sab", "Sb on", "Rand", "Null AUC"]
_STAGES = {"E": -5, "E-S0": -3, "S0": -2, "S0-a": 0, "Sa": 1, "Sab": 2, "Sb": 3, "Sbc": 4, "Sc": 5, "Scd": 6, "Sd": 7}
_STAGES |= {"Sm": 9, "I": 10}
_STAR_RP_PIX = 20  # the published rows have no Rp between 13 and 29 pixels; those below measured a star


def _scores(catalog: Catalog, model: Any, topic: str) -> dict[str, float]:
    return dict(rows(catalog, _SCORES, model.run.run_id, topic))


def gaussians(classes: int, count: int, seed: int, dimensions: int = 2) -> NDArray[np.float64]:
    """Points from elongated Gaussians of unequal weight, on a ring."""
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * np.arange(classes) / classes
    means = np.zeros((classes, dimensions))
    means[:, 0], means[:, 1] = 6 * np.cos(angles), 6 * np.sin(angles)
    roots = np.eye(dimensions) * 0.8 + rng.uniform(-0.3, 0.3, (classes, dimensions, dimensions))
    weights = rng.uniform(1, 2, classes)
    member = rng.choice(classes, count, p=weights / weights.sum())
    return means[member] + np.einsum("nij,nj->ni", roots[member], rng.normal(size=(count, dimensions)))


def known() -> None:
    def recovered(classes: int, count: int) -> str:
        fits = (choose_mixture(gaussians(classes, count, seed), range(1, 7), 0) for seed in range(10))
        return f"{sum(len(fit.best.classes.weights) == classes for fit in fits)} of 10"

    counts = range(1, 6)
    table = ([f"{count:,}", *(recovered(classes, count) for classes in counts)] for count in (100, GALAXIES))
    print_table(["Points", *(f"{classes} Gaussian{'s' * (classes > 1)}" for classes in counts)], table)

    with scratch_catalog() as catalog:
        fill(catalog, GALAXIES)
        types = [row[0] for row in rows(catalog, "SELECT d4000 < 1.65 FROM spectrum ORDER BY galaxy_id")]
        label = "UPDATE visual_label SET label = (%s::text[])[galaxy_id]"
        scores: dict[str, list[float]] = {"frequency": [], "equal": []}
        for seed in range(10):
            rows(
                catalog,
                label,
                np.where(np.random.default_rng(seed).permutation(types), "spiral", "elliptical").tolist(),
            )
            for priors, found in scores.items():
                found.append(_scores(catalog, fit_lda(catalog, priors=priors), "validation")["balanced_accuracy"])
    table = (
        [priors, f"{np.mean(found):.3f}", f"{min(found):.3f} to {max(found):.3f}"] for priors, found in scores.items()
    )
    print_table(["Priors", "Balanced accuracy on shuffled labels", "Range over 10 shuffles"], table)


def _right(truth: list[tuple[Any, ...]], classes: NDArray[Any]) -> list[str]:
    """The shares that are right when each class is taken as its majority type."""
    stage, off_colour = (np.array([row[index] for row in truth]) for index in (0, 1))
    late = stage > 0
    right = np.array([late[classes == name].mean() > 0.5 for name in classes]) == late
    groups = (slice(None), off_colour, stage == -5, stage == -2, (stage == 1) | (stage == 2), stage >= 3)
    return [f"{right[group].mean():.1%}" for group in groups]


def _judged(catalog: Catalog, choices: dict[str, Any]) -> list[str]:
    """A row of the tables: the fit with these choices, against the truth and against four more seeds."""
    models = [fit_gmm(catalog, seed=each, **choices) for each in range(5)]
    pairs = combinations([model.run.name for model in models], 2)
    rand = min(value(catalog, "SELECT adjusted_rand_index(%s, %s)", *pair) for pair in pairs)
    found, auc = rows(catalog, _TRUTH, models[0].run.run_id), value(catalog, _NULL_TEST, models[0].run.run_id)
    shape = f"{len(models[0].class_names)} in {models[0].settings.dimensions}"
    right = _right(found, np.array([row[3] for row in found]))
    return [f"{len(found):,}", shape, *right, f"{rand:.2f}", f"{auc:.2f}" if auc else ""]


@contextmanager
def _measured_sky(seed: int) -> Iterator[Catalog]:
    with scratch_catalog() as catalog:
        ingest_simulated(catalog, GALAXIES, seed)
        measure(catalog, only="shapelets")
        yield catalog


def sky() -> None:
    with _measured_sky(1) as catalog:
        (paper,) = measure(catalog, only="shapelets", settings={"shapelets.route": "paper"})
        fits: dict[str, dict[str, Any]] = {
            "Default": {},
            "`--dimensions 2`": {"dimensions": 2},
            "`--basis ica`": {"basis": "ica"},
            "`--preset kelly`": {"preset": "kelly"},
            "`paper` route": {"measurement": paper.run.name},
            "`paper` route, `--preset kelly --keep-size`": {
                "measurement": paper.run.name,
                "preset": "kelly",
                "keep_size": True,
            },
        }
        table = [[title, *_judged(catalog, choices)] for title, choices in fits.items()]
        found = rows(catalog, _TRUTH, fit_gmm(catalog).run.run_id)
    u_r, late = np.array([row[2] for row in found]), np.array([row[0] > 0 for row in found])
    for title, cut in (("", USUAL_CUT), (", the best cut", best_cut(u_r, late))):
        table.append([f"u - r = {cut:.2f}{title}", f"{len(found):,}", "", *_right(found, u_r < cut), "", ""])
    print_table(["Sky 1", *_COLUMNS], table)


def stamps() -> None:
    with scratch_catalog() as catalog:
        ingest_files(catalog, DATA / "stamps" / "images.csv")
        ingest_labels(catalog, DATA / "stamps" / "labels.csv", "gz1")
        measure(catalog, settings={"shapelets.resolution": "2arcsec"}, workers=1)
        counts = (
            "galaxy_id IN (SELECT galaxy_id FROM input JOIN cutout USING (checksum) WHERE origin LIKE '%/counts/%')"
        )
        table = []
        for where in (None, counts):
            for features in ("standard", "ferrari", "wide"):
                model = fit_lda(catalog, labels="gz1", features=features, where=where)
                fit, scores = _scores(catalog, model, "fit"), _scores(catalog, model, "validation")
                sample = ["`counts` folder" if where else "All", f"{fit['early']:.0f} + {fit['late']:.0f}"]
                names = ("balanced_accuracy", "accuracy", "majority_baseline")
                table.append([*sample, f"`{features}`", *(f"{scores[name]:.3f}" for name in names)])
        print_table(["Stamps", "Early + late", "Features", "Balanced accuracy", "Accuracy", "Majority baseline"], table)

        labels = """
            SELECT format('%%s + %%s', coalesce(sum(galaxies) FILTER (WHERE label = 'elliptical'), 0),
                coalesce(sum(galaxies) FILTER (WHERE label = 'spiral'), 0))
            FROM class_label WHERE run_id = %s GROUP BY class_name ORDER BY class_name
        """
        mixtures = [fit_gmm(catalog, dimensions=dimensions) for dimensions in (None, 2)]
        table = [
            [m.settings.dimensions, "; ".join(row[0] for row in rows(catalog, labels, m.run.run_id))] for m in mixtures
        ]
        print_table(["Dimensions", "Ellipticals + spirals in each class"], table)


def califa_sample() -> dict[str, NDArray[Any]]:
    """Morfometryka's r-band values for the CALIFA galaxies, with their visual types."""
    with (DATA / "morfometryka" / "labels.csv").open() as file:
        labels = {row["name"]: row for row in csv.DictReader(file)}
    with (DATA / "morfometryka" / "CALIFA-JMA-gri.mfmtk").open() as file:
        measured = [row for row in csv.DictReader(file) if float(row["Rp_r"] or 0) > _STAR_RP_PIX]
    seen = [labels[row["rootname65_r"]] for row in measured]
    features = [[float(row[f"{name}_r"]) for name in ("C1", "A3", "S3", "H", "sigma_psi")] for row in measured]
    return {
        "features": np.array(features),
        "q": np.array([float(row["b_r"]) / float(row["a_r"]) for row in measured]),
        "hubble": np.array([plain_label(row["hubble"]) for row in seen]),
        "zoo": np.array([plain_label(row["gz1_class"]) for row in seen]),
        "stage": np.array([_STAGES.get(re.sub("A?B", "", row["hubble"]), np.nan) for row in seen]),
        "efigi": np.array([float(row["efigi_T"] or "nan") for row in seen]),
    }


def califa() -> None:
    sample = califa_sample()
    five, six = sample["features"], np.column_stack([sample["features"], sample["q"]])
    tasks = {
        "Hubble type: E against spirals": ("hubble", ["elliptical"], ["spiral"]),
        "Hubble type: E and S0 against later": ("hubble", ["elliptical", "lenticular"], ["spiral", "irregular"]),
        "Galaxy Zoo 1": ("zoo", ["elliptical"], ["spiral"]),
    }
    scored, lines, ranked = [], [], []
    for title, (source, early, late) in tasks.items():
        taught = np.isin(sample[source], early + late)
        is_late = np.isin(sample[source], late)[taught]
        means, wide = (Training().validate(features[taught], is_late, 10, 20).means for features in (five, six))
        names = ("accuracy", "majority_baseline", "balanced_accuracy", "recall_early", "recall_late")
        numbers = [f"{score:.3f}" for score in (*(means[name] for name in names), wide["balanced_accuracy"])]
        scored.append([title, f"{(~is_late).sum()} + {is_late.sum()}", *numbers])
        ranked.append([title, *(f"{mic:.2f}" for mic in rank_features(five[taught], is_late, 0))])
        m_index = Training().fit(five[taught], is_late).m_index(five)
        for key, origin in (("stage", "Hubble type"), ("efigi", "EFIGI")):
            typed = sample[key] <= 10
            x, y = m_index[typed], sample[key][typed]
            line = theil_sen(x, y, 0)
            fitted = f"T = {line.slope:.1f} M_i {line.intercept:+.1f}".replace("+", "+ ").replace(" -", " - ")
            lines.append([title, origin, typed.sum(), fitted, f"{line.scatter:.1f}", f"{spearmanr(x, y)[0]:.2f}"])
    header = ["Accuracy", "Majority baseline", "Balanced accuracy", "Early recall", "Late recall", "Balanced, with q"]
    print_table(["Labels", "Early + late", *header], scored)
    print_table(["Trained on", "T from", "Galaxies", "Theil-Sen line", "Robust sigma of T", "Spearman"], lines)
    print_table(["MIC with", "C1", "A3", "S3", "H", "sigma_psi"], ranked)


def main() -> None:
    studies = {study.__name__: study for study in (known, sky, stamps, califa)}
    for name in sys.argv[1:] or studies:
        studies[name]()


if __name__ == "__main__":
    main()
