"""Ferrari et al.'s analysis as a run: a linear discriminant between early and late types, and its index M_i."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import count, product
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from catalog.messages import log
from catalog.models import describing
from catalog.models.base import Answer, Fitted, Model, Plan, require, source_run
from catalog.models.features import Feature, parse_features, read_band, read_features, read_summary
from catalog.models.gmm import StoredMixture
from catalog.models.labels import ADD_LABELS, TYPES, commonest_labels, read_stages, read_types, type_columns
from catalog.models.packed import Ids
from catalog.models.samples import MAIN_BAND, Reason, Sample, Values, choose_bands
from catalog.models.stored import (
    as_rows,
    read_assigned,
    record_of,
    replace_rows,
    rows_of,
    score_rows,
    scores_of,
    scoring_run,
)
from catalog.runs import Run
from catalog.schema import models as tables
from morphology.errors import InvalidInputError
from morphology.models.conditions import Conditions
from morphology.models.discriminant import FEWEST_OF_A_TYPE, Discriminant, Training, check_training_set, rank_features
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import STANDARD_FEATURES, DiscriminantSettings
from morphology.models.trends import dispersion_at_re8, running_quartiles, theil_sen

FEWEST_IN_A_TREND = 10
MOST_VALIDATED = 1_000_000  # galaxies times splits; so large a sample scores alike however it is split
_STANDARDISE = "Raw indices follow depth and resolution. `FIT --features standard` uses indices that do not."
UNLIKE = Reason("unlike its training images in S/N and resolution", _STANDARDISE)
SWAYED = Reason("put in a class by S/N and resolution, not by shape", _STANDARDISE)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StoredDiscriminant(Model):
    kind = "lda"
    purpose = "Learn early and late types from visual labels: a linear discriminant, and its index M_i."
    Settings = DiscriminantSettings
    measurement_kind = "morphometry"
    stages: ClassVar = {"discriminant": None}
    recorded = (
        *("fit.galaxies", "fit.early", "fit.late"),
        *("validation.accuracy", "validation.balanced_accuracy", "validation.majority_baseline"),
        *(f"validation.{score}_{side}" for score in ("precision", "recall", "f1") for side in TYPES),
    )
    own_tables = (tables.lda_model, tables.lda_feature, tables.lda_confusion, tables.index_trend)
    summary: ClassVar = {
        "lda_class": (tables.assignment.c.class_name, "Class by the current discriminant."),
        "lda_probability": (tables.assignment.c.probability, "Probability of lda_class."),
        "m_index": (
            tables.assignment.c.m_index,
            "Morphometric index M_i by the current discriminant, negative for early types.",
        ),
        "lda_withheld": (tables.withheld.c.reason, "Why the current discriminant gave a measured galaxy no class."),
    }
    results: ClassVar = {
        "Features, by MIC": """
            SELECT feature, band, mic, weight / norm AS weight_in_m_index, mean_early, mean_late
            FROM lda_feature JOIN lda_model USING (run_id) WHERE run_id = :run ORDER BY mic DESC, position
        """,
        "Out-of-fold confusion matrix of the first split": """
            SELECT visual_type, sum(galaxies) FILTER (WHERE class_name = 'early') AS as_early,
                sum(galaxies) FILTER (WHERE class_name = 'late') AS as_late
            FROM lda_confusion WHERE run_id = :run GROUP BY visual_type ORDER BY visual_type
        """,
        "Out-of-fold scores, over {splits} seeded splits into {folds} folds": """
            SELECT name AS score, value AS mean, round(spread::numeric, 4)::float8 AS stddev
            FROM run_score WHERE run_id = :run AND topic = 'validation' ORDER BY name
        """,
        "Classes, with mean properties": describing.CLASS_MEANS,
    }

    settings: DiscriminantSettings
    features: tuple[Feature, ...]
    discriminant: Discriminant
    mixture: Run | None  # behind any scores among the features
    conditions: Conditions | None  # those that it can speak for, if it reads raw measurements

    def __repr__(self) -> str:
        return f"<Discriminant {self.run.name!r} on {', '.join(map(str, self.features))}>"

    @classmethod
    def plan(cls, connection: Connection, settings: DiscriminantSettings, sample: Sample) -> Plan:
        features = parse_features(settings.features, settings.bands or [MAIN_BAND])
        if not commonest_labels(connection, settings.labels):
            raise NotEnoughDataError(f"The catalog has no visual labels to train on. {ADD_LABELS}")
        measurement = mixture = bands = None
        stand_ins = {}
        if read := {feature.band for feature in features if feature.band}:
            measurement = source_run(connection, settings.measurement, cls.measurement_kind)
            bands = choose_bands(connection, measurement, sample, settings.bands, (), cls.kind)
            features = parse_features(settings.features, bands)
            if read == {MAIN_BAND}:  # the features are recorded under the commonest
                stand_ins, bands = {bands[0]: MAIN_BAND}, None
        if highest := max(feature.component or 0 for feature in features):
            kind = StoredMixture.kind
            mixture = source_run(connection, settings.scores_from, kind, "--scores-from", f"fit {kind}")
            if highest > (kept := len(StoredMixture.load(connection, mixture).basis.shapes)):
                raise InvalidInputError(f"Run {mixture.name!r} has {kept} components, so there is no pc{highest}.")
        if (settings.select or 0) > len(features):
            raise InvalidInputError(f"--select is {settings.select}, and there are only {len(features)} features.")
        source, scoring = (run.name if run else None for run in (measurement, mixture))
        settings = replace(settings, bands=bands, measurement=source, scores_from=scoring)

        flagged = settings.include_flagged
        sample, values = read_features(connection, features, sample, measurement, mixture, flagged, stand_ins)
        types = _visual_types(connection, settings, sample)
        taught = ~np.isnan(types)
        ids, values, is_late = sample.input_ids[taught], values[taught], types[taught] == 1
        check_training_set(values, is_late, [str(feature) for feature in features])
        log.info("%s %s have a visual type.", sample.account(), f"{len(ids):,}")
        settings = replace(settings, splits=min(settings.splits, max(MOST_VALIDATED // len(ids), 2)))
        images = _images(connection, measurement, features, stand_ins, ids, values)
        fit = partial(_fit, settings, features, ids, values, is_late, images)
        return Plan(settings, [ids, values, is_late], fit, measurement, mixture)

    @classmethod
    def load(cls, connection: Connection, run: Run) -> Self:
        features = rows_of(connection, tables.lda_feature, run)
        (plane,) = rows_of(connection, tables.lda_model, run)
        scores = rows_of(connection, tables.run_score, run)
        conditions = {row.name: row.value for row in scores if row.topic == "conditions"}
        return cls(
            run=run,
            settings=DiscriminantSettings.of(run.settings),
            features=tuple(Feature(row.feature, row.band) for row in features),
            discriminant=Discriminant(weights=np.array([row.weight for row in features]), intercept=plane.intercept),
            mixture=scoring_run(connection, run),
            conditions=Conditions(**conditions) if conditions else None,
        )

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(feature.band for feature in self.features if feature.band))

    def classify(self, connection: Connection, measurement: Run | None, sample: Sample) -> Sample:
        flagged, stand_ins = self.settings.include_flagged, self.stand_ins
        sample, values = read_features(connection, self.features, sample, measurement, self.mixture, flagged, stand_ins)
        images = _images(connection, measurement, self.features, stand_ins, sample.input_ids, values)
        if self.conditions and images:
            unlike = self.conditions.excludes(images.snr, images.resolution)
            swayed = self.conditions.decide(self.discriminant.m_index(values), images.drifts(self.discriminant))
            sample, values = sample.without({UNLIKE: unlike, SWAYED: swayed}), values[~(unlike | swayed)]
        return self.store(connection, sample, [Answer(sample.input_ids, _classes(self.discriminant, values))])

    def describe(self, connection: Connection, measurement: Run | None, input_ids: Ids) -> None:
        """What M_i follows: Hubble stage, S/N, age and velocity dispersion (Ferrari et al., sections VII and VIII)."""
        late, m_index = read_assigned(connection, self.run, input_ids).values()
        known = read_summary(connection, describing.PROPERTIES, input_ids) | {"m_index": m_index}
        known["t_type"] = read_stages(connection, self.settings.labels, input_ids)
        known["sigma_re8"] = dispersion_at_re8(known["velocity_dispersion"], known["sersic_re_arcsec"])
        chances, targets = {"early": 1 - late, "late": late}, {describing.EARLY_LATE: (m_index > 0).astype(float)}
        conditions = describing.store_classes(connection, self, measurement, input_ids, chances, known, targets)
        self._store_trends(connection, known | conditions)

    def _store_trends(self, connection: Connection, quantities: Values) -> None:
        from scipy.stats import spearmanr

        pairs = [("snr", "m_index"), *(("m_index", y) for y in ("t_type", "age_gyr", "sigma_re8", "eclass", "d4000"))]
        bins, scores = [], []
        for x_name, y_name in pairs:
            known = np.isfinite(quantities[x_name] + quantities[y_name])
            x, y = quantities[x_name][known], quantities[y_name][known]
            if len(x) < FEWEST_IN_A_TREND or not np.ptp(x) or not np.ptp(y):
                continue
            scores += score_rows("correlation", {x_name if y_name == "m_index" else y_name: spearmanr(x, y).statistic})
            for number, part in enumerate(running_quartiles(x, y), start=1):
                bins.append({"x": x_name, "y": y_name, "bin": number, **asdict(part)})
            if y_name == "t_type":
                scores += score_rows("t_type", {"galaxies": len(x), **asdict(theil_sen(x, y, self.settings.seed))})
        replace_rows(connection, tables.index_trend, self.run, bins)
        replace_rows(connection, tables.run_score, self.run, scores)

    def try_out(self, connection: Connection) -> NDArray[np.float64]:
        named = parse_features(self.settings.features, self.settings.bands or self.bands[:1] or [MAIN_BAND])
        require(self.features == named, "a feature")
        has_mixture = self.mixture is not None and self.mixture.kind == StoredMixture.kind
        require(any(feature.component for feature in self.features) == has_mixture, "the mixture behind its scores")
        require(len(rows_of(connection, tables.lda_confusion, self.run)) == len(TYPES) ** 2, "a cell of its confusion")
        # A fit records its images' conditions if it knows their S/N, and a file could have lost them all.
        if record_of(connection, self.run).imported and "correlation.snr" in scores_of(connection, self.run):
            is_exempt = self.run.algorithm_version == "1" or not any(feature.is_raw for feature in self.features)
            require(self.conditions or is_exempt, "the record of its images' S/N and resolution")
        return self.discriminant.m_index(np.zeros((1, len(self.features))))


class _Images(NamedTuple):
    """What galaxies' raw measurements owe to their images."""

    snr: NDArray[np.float64]
    resolution: NDArray[np.float64]  # the Petrosian radius over the PSF's FWHM
    gaps: NDArray[np.float64]  # (galaxies, features): each less its standardised value, or 0 if there is no such column

    def drifts(self, discriminant: Discriminant) -> NDArray[np.float64]:
        return self.gaps @ discriminant.weights / np.linalg.norm(discriminant.weights)


def _images(
    connection: Connection,
    measurement: Run | None,
    features: tuple[Feature, ...],
    stand_ins: Mapping[str, str],
    input_ids: Ids,
    values: NDArray[np.float64],
) -> _Images | None:
    """None if no feature is raw. The conditions are those of the first raw feature's band."""
    bands = list(dict.fromkeys(feature.band for feature in features if feature.band and feature.is_raw))
    if measurement is None or not bands:
        return None
    names = ["snr", "rp_arcsec", "psf_fwhm_arcsec", *STANDARD_FEATURES]
    found = {band: read_band(connection, measurement, stand_ins.get(band, band), names, input_ids) for band in bands}
    gaps = np.zeros_like(values)
    for index, feature in enumerate(features):
        if feature.band and (standard := f"{feature.name}_std") in STANDARD_FEATURES:
            gaps[:, index] = values[:, index] - found[feature.band][standard]
    first = found[bands[0]]
    return _Images(first["snr"], first["rp_arcsec"] / first["psf_fwhm_arcsec"], gaps)


def _visual_types(connection: Connection, settings: DiscriminantSettings, sample: Sample) -> NDArray[np.float64]:
    sample.require(2 * FEWEST_OF_A_TYPE, "A discriminant", StoredDiscriminant.kind)
    types = read_types(connection, settings.labels, sample.input_ids, settings.early, settings.late)
    early, late = int((types == 0).sum()), int((types == 1).sum())
    if min(early, late) < FEWEST_OF_A_TYPE:
        raise NotEnoughDataError(
            f"A discriminant needs at least {FEWEST_OF_A_TYPE} early and {FEWEST_OF_A_TYPE} late types, and the labels "
            f"give {early:,} early and {late:,} late. {sample.account()} In the whole catalog they are "
            f"{commonest_labels(connection, settings.labels)}. Add labelled galaxies, or say which labels mean each "
            f"type: `morphcat fit {StoredDiscriminant.kind} --early LABELS --late OTHERS`."
        )
    return types


def _fit(
    settings: DiscriminantSettings,
    features: tuple[Feature, ...],
    ids: Ids,
    values: NDArray,
    is_late: NDArray[np.bool_],
    images: _Images | None,
) -> Fitted:
    training = Training(equal_priors=settings.priors == "equal", select=settings.select, seed=settings.seed)
    plane, tested = training.fit(values, is_late), training.validate(values, is_late, settings.folds, settings.splits)
    visual, unseen = TYPES[is_late.astype(int)], type_columns(tested.probability_late) | {"m_index": tested.m_index}
    conditions = images and Conditions.of(images.snr, images.resolution, images.drifts(plane))
    cells = Counter(zip(visual, unseen["class_name"], strict=True))
    rows = {
        tables.lda_model: [{"intercept": plane.intercept, "norm": np.linalg.norm(plane.weights)}],
        tables.lda_feature: as_rows(
            position=count(1),
            feature=[feature.name for feature in features],
            band=[feature.band for feature in features],
            weight=plane.weights,
            mic=rank_features(values, is_late, settings.seed),
            mean_early=values[~is_late].mean(axis=0),
            mean_late=values[is_late].mean(axis=0),
        ),
        tables.lda_confusion: [
            {"visual_type": truth, "class_name": given, "galaxies": cells[truth, given]}
            for truth, given in product(TYPES, TYPES)
        ],
        tables.run_score: score_rows("fit", {"galaxies": len(ids), "early": (~is_late).sum(), "late": is_late.sum()})
        + score_rows("validation", tested.means, tested.spreads)
        + score_rows("conditions", asdict(conditions) if conditions else {}),
    }
    out_of_fold = {f"out_of_fold_{column.removesuffix('_name')}": given for column, given in unseen.items()}
    per_input = {
        tables.assignment: _classes(plane, values) | out_of_fold | {"held_out": False},
        tables.training_row: {"visual_type": visual, "fold": tested.fold + 1, "features": values},
    }
    return Fitted(rows, ids, per_input)


def _classes(discriminant: Discriminant, values: NDArray[np.float64]) -> dict[str, Any]:
    """A discriminant's output as the class, probability and m_index that are stored."""
    return type_columns(discriminant.probability_late(values)) | {"m_index": discriminant.m_index(values)}
