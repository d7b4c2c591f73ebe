"""Kelly & McKay's analysis as a run: a basis for the shapelet coefficients, then a mixture of Gaussians."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from catalog import Catalog
from catalog.messages import log, progress
from catalog.models import saving
from catalog.models.coefficients import measured_order, stream_vectors
from catalog.models.labels import choose_source
from catalog.models.samples import Ids, Sample, screen
from catalog.models.stored import StoredMixture, load_mixture
from catalog.runs import promote_run
from catalog.schema.models import training_row
from jobs.modelling import fitting
from jobs.modelling.describing_mixture import describe_mixture
from morphology.errors import InvalidInputError
from morphology.models.basis import Basis, Clip, Moments, independent_components, principal_components
from morphology.models.errors import NotEnoughDataError
from morphology.models.mixture import (
    MOST_DIMENSIONS,
    choose_mixture,
    fewest_galaxies,
    richest_mixture,
    supported_dimensions,
)
from morphology.models.scores import subsample
from morphology.models.settings import DEFAULT_BANDS, MAX_COEFFICIENTS, PRESETS, USUAL_COMPONENTS, MixtureSettings
from morphology.shapelets.coefficients import coefficient_count

UNNORMALISABLE = "without coefficients, positive flux or a size to normalise by"


def fit_gmm(
    catalog: Catalog,
    *,
    name: str | None = None,
    preset: str | None = None,
    like: str | int | None = None,
    promote: bool = False,
    **choices: Any,
) -> StoredMixture:
    """Fit and store a mixture, and classify the galaxies that it was fitted on.

    ``choices`` are fields of MixtureSettings. They override the preset, which overrides the settings of the run named
    by ``like``. A fit that would repeat an earlier run returns that run, unless it is given a new name. Raises
    NotEnoughDataError if the catalog lacks what the fit needs.
    """
    if preset is not None and (preset := preset.strip().lower()) not in PRESETS:
        raise InvalidInputError(f"There is no preset {preset!r}; choose {' or '.join(PRESETS)}.")
    with catalog.engine.begin() as connection:
        choices = fitting.recorded_settings(connection, like, "gmm") | PRESETS.get(preset or "", {}) | choices
        settings = MixtureSettings.of(choices)
        source = fitting.source_run(connection, settings.measurement, "shapelets")
        sample = fitting.candidates(connection, settings)
        settings = _resolved(connection, settings, source, sample)
        sample = screen(connection, sample, source, settings.bands or (), settings.include_flagged)
        _require_enough(sample, settings)
        fingerprint = fitting.fingerprint_of(settings, sample.input_ids)
        run = fitting.identical_run(connection, fingerprint, name)
        if run is None:
            fit = _Fit(connection, source, settings, sample)
            run = fitting.create_model_run(
                connection,
                "gmm",
                settings,
                name=name,
                stem=f"gmm-{preset}" if preset else "gmm",
                fingerprint=fingerprint,
                recipe=fitting.recipe_of(source),
                needs=[source],
            )
            fit.save(run)
        describe_mixture(connection, load_mixture(connection, run), source)
        return load_mixture(connection, promote_run(connection, run.run_id) if promote else run)


def _resolved(connection: Connection, settings: MixtureSettings, source: Row[Any], sample: Sample) -> MixtureSettings:
    """The settings with each open choice made."""
    if settings.labels is not None:
        choose_source(connection, settings.labels)
    bands = fitting.choose_bands(connection, source, sample, settings.bands, DEFAULT_BANDS)
    measured = measured_order(connection, source)
    order = measured if settings.order is None else settings.order
    if order > measured:
        raise InvalidInputError(f"--order is {order}, and run {source.name!r} reaches only {measured}. Lower it.")
    if (length := len(bands) * coefficient_count(order)) > MAX_COEFFICIENTS:
        raise InvalidInputError(
            f"Order {order} in {len(bands)} bands gives {length:,} coefficients, and the limit is "
            f"{MAX_COEFFICIENTS:,}. Use a lower --order or fewer --bands."
        )
    # Some coefficients are fixed by the decomposition and the normalisation, so a short vector spans few dimensions.
    dimensions = settings.dimensions or (2 if settings.basis == "ica" or length < 4 * MOST_DIMENSIONS else None)
    if length <= (dimensions or 2):
        raise InvalidInputError(
            f"Order {order} leaves too few coefficients for {dimensions} dimensions. Use a higher order."
        )
    return replace(settings, measurement=source.name, bands=bands, order=order, dimensions=dimensions)


def _require_enough(sample: Sample, settings: MixtureSettings) -> None:
    fewest = fewest_galaxies(settings.classes or min(2, settings.max_classes), settings.dimensions or 2)
    sample.require(fewest, f"A mixture in bands {','.join(settings.bands or ())}")


class _Fit:
    """A fit that holds only a seeded subsample's coefficients in memory, and reads everyone's twice."""

    def __init__(self, connection: Connection, source: Row[Any], settings: MixtureSettings, sample: Sample) -> None:
        self.connection, self.source, self.settings, self.sample = connection, source, settings, sample
        pilot_ids, pilot = self._read_pilot()
        self.clip = Clip.of(pilot, settings.clip_sigmas)
        self.moments = Moments.of(vectors[~self.clip.rejects(vectors)] for _, vectors in self._everyone("Basis"))
        kept = ~self.clip.rejects(pilot)
        self.basis = self._basis(pilot[kept])
        shaping = kept | settings.fit_clipped
        self.mixture_ids = pilot_ids[shaping]
        leading = self.basis.scores(pilot)[shaping, : settings.dimensions]
        find = choose_mixture if settings.dimensions else richest_mixture
        self.choice = find(leading, settings.class_counts, settings.seed)
        self._classify_everyone()

    def _read_pilot(self) -> tuple[Ids, NDArray[np.float64]]:
        wanted = self.sample.input_ids[subsample(len(self.sample), self.settings.subsample, self.settings.seed)]
        batches = list(stream_vectors(self.connection, self.source, self.settings, wanted))
        ids = np.concatenate([wanted[:0], *(ids for ids, _ in batches)])
        _require_enough(
            Sample(wanted, self.sample.left_out).without({UNNORMALISABLE: ~np.isin(wanted, ids)}), self.settings
        )
        return ids, np.concatenate([vectors for _, vectors in batches])

    def _everyone(self, description: str) -> Iterator[tuple[Ids, NDArray[np.float64]]]:
        with progress(description, len(self.sample)) as advance:
            for batch in stream_vectors(self.connection, self.source, self.settings, np.sort(self.sample.input_ids)):
                yield batch
                advance(len(batch[0]))

    def _basis(self, pilot: NDArray[np.float64]) -> Basis:
        usual = max(USUAL_COMPONENTS, self.settings.dimensions or supported_dimensions(len(pilot)))
        basis = principal_components(self.moments, self.settings.components or usual)
        if len(basis.shapes) < (self.settings.dimensions or min(2, self.settings.components or 2)):
            raise NotEnoughDataError(
                f"The {self.moments.count:,} galaxies behind the basis differ in too few ways for a mixture. "
                "They may be copies of one image: add other galaxies."
            )
        return independent_components(basis, pilot, self.settings.seed) if self.settings.basis == "ica" else basis

    def _classify_everyone(self) -> None:
        classes = self.choice.best.classes
        parts, weighted = [], np.zeros(())
        for ids, vectors in self._everyone("Classes"):
            scores = self.basis.scores(vectors)
            probabilities = classes.probabilities(scores[:, : classes.means.shape[1]])
            weighted = weighted + np.tensordot(probabilities, vectors, axes=(0, 0))
            parts.append((ids, scores, probabilities, self.clip.rejects(vectors)))
        self.ids, self.scores, self.probabilities, self.clipped = map(np.concatenate, zip(*parts, strict=True))
        members = np.maximum(self.probabilities.sum(axis=0), np.finfo(float).tiny)
        self.mean_morphologies = weighted / members[:, None, None]
        self.sample = self.sample.without({UNNORMALISABLE: ~np.isin(self.sample.input_ids, self.ids)})
        log.info(self.sample.account())

    def save(self, run: Row[Any]) -> None:
        connection, bands = self.connection, self.settings.bands or ()
        saving.save_basis(connection, run, self.basis, self.moments, bands)
        saving.save_mixture(connection, run, self.choice, self.mean_morphologies, bands)
        names = saving.class_names(len(self.mean_morphologies))
        saving.assign_mixture(connection, run, names, self.ids, self.scores, self.probabilities, held_out=False)
        roles = {"clipped": self.clipped, "in_mixture": np.isin(self.ids, self.mixture_ids)}
        saving.add_per_input(connection, training_row, run, self.ids, roles)
        surest = self.probabilities.max(axis=1)
        counts = {
            "galaxies": len(self.ids),
            "left_out": sum(self.sample.left_out.values()),
            "clipped": self.clipped.sum(),
            "in_mixture": len(self.mixture_ids),
            "dimensions": self.choice.best.classes.means.shape[1],
            "classes": len(names),
            "posterior": self.choice.posteriors.max(),
            "hit_cap": self.choice.hit_cap,
            "share_above_0.9": np.mean(surest >= 0.9),
            "share_below_0.6": np.mean(surest <= 0.6),
        }
        saving.set_scores(connection, run, "fit", counts)
