"""Ferrari et al.'s analysis as a run: a linear discriminant between early and late types, and its index M_i."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from catalog import Catalog
from catalog.messages import log
from catalog.models import saving
from catalog.models.features import MORPHOMETRY_COLUMNS, Feature, parse_features, read_features
from catalog.models.labels import choose_source, commonest_labels, read_types
from catalog.models.samples import Ids, Sample, screen, unclassified
from catalog.models.stored import StoredDiscriminant, load_discriminant, load_mixture
from catalog.runs import promote_run
from catalog.schema.models import training_row
from jobs.modelling import fitting
from jobs.modelling.describing_discriminant import describe_discriminant
from morphology.errors import InvalidInputError
from morphology.models.discriminant import FEWEST_OF_A_TYPE, Training, check_training_set, rank_features
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import DiscriminantSettings


@dataclass(frozen=True, slots=True)
class FeatureSource:
    """Features, and the runs that they are read from."""

    features: tuple[Feature, ...]
    measurement: Row[Any] | None
    mixture: Row[Any] | None

    def read(self, connection: Connection, sample: Sample, keep_flagged: bool) -> tuple[Sample, NDArray[np.float64]]:
        """The galaxies that have every feature, and their values."""
        if self.measurement is not None:
            bands = list(dict.fromkeys(feature.band for feature in self.features if feature.band))
            sample = screen(connection, sample, self.measurement, bands, keep_flagged)
        values = read_features(connection, self.features, sample.input_ids, self.measurement, self.mixture)
        unknown = np.isnan(values)
        reasons = {f"without a value of {feature}": unknown[:, i] for i, feature in enumerate(self.features)}
        return sample.without(reasons), values[~unknown.any(axis=1)]


def fit_lda(
    catalog: Catalog, *, name: str | None = None, like: str | int | None = None, promote: bool = False, **choices: Any
) -> StoredDiscriminant:
    """Train and store a discriminant, and classify the galaxies with and without labels.

    ``choices`` are fields of DiscriminantSettings, and override the settings of the run named by ``like``. A fit that
    would repeat an earlier run adds any new galaxies to that run and returns it, unless it is given a new name. Raises
    NotEnoughDataError if the catalog lacks what the fit needs.
    """
    with catalog.engine.begin() as connection:
        settings = DiscriminantSettings.of(fitting.recorded_settings(connection, like, "lda") | choices)
        sample = fitting.candidates(connection, settings)
        settings, source = _resolved(connection, settings, sample)
        sample, values = source.read(connection, sample, settings.include_flagged)
        types = _visual_types(connection, settings, sample)
        taught = ~np.isnan(types)
        ids, features, is_late = sample.input_ids[taught], values[taught], types[taught] == 1
        check_training_set(features, is_late, [str(feature) for feature in source.features])
        log.info("%s %s have a type from %s.", sample.account(), f"{len(ids):,}", settings.labels)

        fingerprint = fitting.fingerprint_of(settings, ids, features, is_late)
        run = fitting.identical_run(connection, fingerprint, name)
        if run is None:
            run = _train(connection, settings, source, ids, features, is_late, name=name, fingerprint=fingerprint)
        model = load_discriminant(connection, run)
        rest = unclassified(connection, run, sample.input_ids)
        saving.assign_types(connection, run, model.discriminant, sample.input_ids[rest], values[rest], held_out=True)
        describe_discriminant(connection, model, source.measurement, sample.input_ids, values)
        return replace(model, run=promote_run(connection, run.run_id)) if promote else model


def _resolved(
    connection: Connection, settings: DiscriminantSettings, sample: Sample
) -> tuple[DiscriminantSettings, FeatureSource]:
    """The settings with each open choice made."""
    features = parse_features(settings.features, settings.bands or "r")
    labels = choose_source(connection, settings.labels, settings.early, settings.late)
    if labels is None:
        raise NotEnoughDataError(
            "The catalog has no visual labels to train on. Add some with `morphcat ingest labels TABLE --source NAME`."
        )
    measurement = mixture = bands = None
    if any(feature.name in MORPHOMETRY_COLUMNS for feature in features):
        measurement = fitting.source_run(connection, settings.measurement, "morphometry")
        bands = fitting.choose_bands(connection, measurement, sample, settings.bands, "r")
        features = parse_features(settings.features, bands)
    if highest := max(feature.component or 0 for feature in features):
        mixture = fitting.source_run(connection, settings.scores_from, "gmm", "--scores-from")
        if highest > (kept := len(load_mixture(connection, mixture).basis.shapes)):
            raise InvalidInputError(f"Run {mixture.name!r} has {kept} components, so there is no pc{highest}.")
    if (settings.select or 0) > len(features):
        raise InvalidInputError(f"--select is {settings.select}, and there are only {len(features)} features.")
    names: dict[str, Any] = {"measurement": measurement and measurement.name, "scores_from": mixture and mixture.name}
    return replace(settings, labels=labels, bands=bands, **names), FeatureSource(features, measurement, mixture)


def _visual_types(connection: Connection, settings: DiscriminantSettings, sample: Sample) -> NDArray[np.float64]:
    assert settings.labels is not None
    sample.require(2 * FEWEST_OF_A_TYPE, "A discriminant")
    types = read_types(connection, settings.labels, sample.input_ids, settings.early, settings.late)
    early, late = int((types == 0).sum()), int((types == 1).sum())
    if min(early, late) < FEWEST_OF_A_TYPE:
        raise NotEnoughDataError(
            f"A discriminant needs at least {FEWEST_OF_A_TYPE} early and {FEWEST_OF_A_TYPE} late types, and the labels "
            f"of {settings.labels!r} give {early:,} early and {late:,} late. {sample.account()} In the whole catalog "
            f"that source has {commonest_labels(connection, settings.labels)}. Add labelled galaxies, or say which "
            "labels mean each type with --early and --late."
        )
    return types


def _train(
    connection: Connection,
    settings: DiscriminantSettings,
    source: FeatureSource,
    ids: Ids,
    features: NDArray[np.float64],
    is_late: NDArray[np.bool_],
    *,
    name: str | None,
    fingerprint: str,
) -> Row[Any]:
    training = Training(equal_priors=settings.priors == "equal", select=settings.select, seed=settings.seed)
    discriminant = training.fit(features, is_late)
    validation = training.validate(features, is_late, settings.folds, settings.splits)
    per_feature = {
        "mic": rank_features(features, is_late, settings.seed),
        "mean_early": features[~is_late].mean(axis=0),
        "mean_late": features[is_late].mean(axis=0),
    }
    run = fitting.create_model_run(
        connection,
        "lda",
        settings,
        name=name,
        stem="lda",
        fingerprint=fingerprint,
        recipe=None if source.measurement is None else fitting.recipe_of(source.measurement),
        needs=[source.measurement, source.mixture],
    )
    split = validation.first_split
    saving.save_discriminant(connection, run, discriminant, source.features, per_feature, split.confusion)
    unseen = saving.type_columns(split.m_index, split.probability_late)
    out_of_fold = {f"out_of_fold_{column.removesuffix('_name')}": values for column, values in unseen.items()}
    saving.assign_types(connection, run, discriminant, ids, features, held_out=False, **out_of_fold)
    taught = {"visual_type": saving.TYPES[is_late.astype(int)], "fold": split.fold + 1, "features": features}
    saving.add_per_input(connection, training_row, run, ids, taught)
    saving.set_scores(connection, run, "fit", {"galaxies": len(ids), "early": (~is_late).sum(), "late": is_late.sum()})
    saving.set_scores(connection, run, "validation", validation.means, validation.spreads)
    return run
