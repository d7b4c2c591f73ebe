"""Applying a stored model to galaxies that it has not classified."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog
from catalog.messages import log, progress
from catalog.models import saving
from catalog.models.coefficients import stream_vectors
from catalog.models.samples import NOT_MEASURED, Sample, galaxies_with_images, screen, unclassified
from catalog.models.stored import StoredDiscriminant, StoredMixture, load_mixture, load_model
from catalog.runs import current_run, needed_runs
from catalog.schema.models import model as model_table
from catalog.schema.runs import run as run_table
from catalog.schema.runs import run_dependency
from jobs.measuring.recipes import Recipe
from jobs.modelling.fitting import recipe_of, run_of_kind
from jobs.modelling.gmm import UNNORMALISABLE
from jobs.modelling.lda import FeatureSource
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import ModelSettings


@dataclass(frozen=True, slots=True)
class Classified:
    run_name: str
    added: Sample

    def __str__(self) -> str:
        if not len(self.added) and not self.added.left_out:
            return f"Run {self.run_name!r} has already classified every galaxy."
        return f"Run {self.run_name!r} classified {len(self.added):,} more galaxies{self.added.omissions()}."


def classify(
    catalog: Catalog, run: str | int, *, where: str | None = None, measurement: str | None = None
) -> Classified:
    """Add to a model run every usable galaxy that it lacks, or those that meet ``where``. The model is not changed.

    Only measurements made with the settings that the model was trained on are read. ``measurement`` names their run,
    which is otherwise found.
    """
    with catalog.engine.begin() as connection:
        model = load_model(connection, run)
        sample = galaxies_with_images(connection, ModelSettings(where=where).where)
        added = _extend(connection, model, sample, measurement)
        if not len(added) and sum(added.left_out.values()) == len(sample):
            raise NotEnoughDataError(f"Run {model.run.name!r} can classify none. {added.account()} {added.way_out()}")
    return Classified(model.run.name, added)


def _extend(
    connection: Connection, model: StoredMixture | StoredDiscriminant, sample: Sample, named: str | None
) -> Sample:
    wanted = Sample(sample.input_ids[unclassified(connection, model.run, sample.input_ids)])
    recipe = connection.scalar(select(model_table.c.measurement).where(model_table.c.run_id == model.run.run_id))
    source = _matching_run(connection, model.run, recipe, named) if recipe else None
    if isinstance(model, StoredMixture):
        assert source is not None
        added = _extend_mixture(connection, model, source, wanted)
    else:
        added = _extend_discriminant(connection, model, source, wanted)
    if source is not None:
        _refuse_other_measurements(connection, model.run, source, wanted, added)
        if len(added):
            needs = insert(run_dependency).values(run_id=model.run.run_id, needs_run_id=source.run_id)
            connection.execute(needs.on_conflict_do_nothing())
    return added


def _extend_mixture(connection: Connection, model: StoredMixture, source: Row[Any], sample: Sample) -> Sample:
    sample = screen(connection, sample, source, model.settings.bands or (), model.settings.include_flagged)
    parts = [(sample.input_ids[:0], np.empty((0, len(model.basis.shapes))))]
    with progress("Classes", len(sample)) as advance:
        for ids, vectors in stream_vectors(connection, source, model.settings, np.sort(sample.input_ids)):
            parts.append((ids, model.basis.scores(vectors)))
            advance(len(ids))
    ids, scores = map(np.concatenate, zip(*parts, strict=True))
    saving.assign_mixture(
        connection, model.run, model.class_names, ids, scores, model.probabilities(scores), held_out=True
    )
    return sample.without({UNNORMALISABLE: ~np.isin(sample.input_ids, ids)})


def _extend_discriminant(
    connection: Connection, model: StoredDiscriminant, source: Row[Any] | None, sample: Sample
) -> Sample:
    mixture = scoring_run(connection, model.run)
    if mixture is not None and len(scored := _extend(connection, load_mixture(connection, mixture), sample, None)):
        log.info("%s", Classified(mixture.name, scored))
    sample, values = FeatureSource(model.features, source, mixture).read(
        connection, sample, model.settings.include_flagged
    )
    saving.assign_types(connection, model.run, model.discriminant, sample.input_ids, values, held_out=True)
    return sample


def scoring_run(connection: Connection, run: Row[Any]) -> Row[Any] | None:
    """The mixture run whose scores a discriminant reads, if it reads any."""
    return next((needed for needed in needed_runs(connection, run) if needed.kind == "gmm"), None)


def _matching_run(connection: Connection, run: Row[Any], recipe: dict[str, Any], named: str | None) -> Row[Any]:
    """The measurement run made as the model's training rows were."""
    kind = recipe["kind"]
    query = (
        select(run_table).where(run_table.c.kind == kind).order_by(run_table.c.is_current.desc(), run_table.c.run_id)
    )
    offered = [run_of_kind(connection, named, kind, "--measurement")] if named else connection.execute(query).all()
    for candidate in offered:
        if _spelt_out(recipe_of(candidate)) == _spelt_out(recipe):
            return candidate
    if not offered:
        raise NotEnoughDataError(f"This catalog has no {kind} to classify. {_way_to(recipe, recipe['settings'])}")
    raise InvalidInputError(_mismatch(run, recipe, offered[0]))


def _refuse_other_measurements(
    connection: Connection, run: Row[Any], source: Row[Any], wanted: Sample, added: Sample
) -> None:
    """Say so if galaxies were passed over that the current run has measured, but in another way."""
    current = current_run(connection, source.kind)
    if NOT_MEASURED not in added.left_out or current is None or current.run_id == source.run_id:
        return
    other, own = (screen(connection, wanted, each, (), keep_flagged=True).input_ids for each in (current, source))
    if count := len(np.setdiff1d(other, own)):
        message = f"{count:,} galaxies cannot be classified. {_mismatch(run, recipe_of(source), current)}"
        if not len(added):
            raise InvalidInputError(message)
        log.warning(message)


def _spelt_out(recipe: dict[str, Any]) -> dict[str, Any]:
    """Every setting and the version. A setting newer than the run stands at its default."""
    defaults = Recipe.of(recipe["kind"], {}).settings
    return defaults | recipe["settings"] | {"algorithm version": recipe["algorithm_version"]}


def _mismatch(run: Row[Any], recipe: dict[str, Any], offered: Row[Any]) -> str:
    trained, found = _spelt_out(recipe), _spelt_out(recipe_of(offered))
    differing = [key for key in sorted(trained | found) if trained.get(key) != found.get(key)]
    differences = "; ".join(f"{key} is {found.get(key)}, not {trained.get(key)}" for key in differing)
    way_out = _way_to(recipe, {key: trained[key] for key in differing if key in trained})
    if trained["algorithm version"] != found["algorithm version"]:
        way_out = "Fit a new model on these measurements, or measure with the release of morphcat that the model used."
    return f"Run {run.name!r} was not trained on measurements like those of {offered.name!r}: {differences}. {way_out}"


def _way_to(recipe: dict[str, Any], settings: dict[str, Any]) -> str:
    options = "".join(f" --set {key}={value}" for key, value in settings.items())
    return f"Measure them with `morphcat measure --only {recipe['kind']}{options}`."
