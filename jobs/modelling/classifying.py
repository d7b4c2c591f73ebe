"""Applying a stored model to galaxies that it has not classified."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog
from catalog.messages import log
from catalog.models import load_model, refit_advice
from catalog.models.base import Model, source_run
from catalog.models.samples import NOT_MEASURED, Sample, TooFewGalaxiesError, galaxies_with_images, screen, unclassified
from catalog.models.stored import record_of, scoring_run
from catalog.runs import Run, current_run, find_runs
from catalog.schema.runs import run_dependency
from jobs.measuring.recipes import Recipe
from jobs.modelling.fitting import recipe_of
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError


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
        sample = galaxies_with_images(connection, where)
        added = _extend(connection, model, sample, measurement)
        if not len(added) and added.left_out.total() == len(sample):
            raise TooFewGalaxiesError(f"Run {model.run.name!r} can classify none.", added)
    return Classified(model.run.name, added)


def _extend(connection: Connection, model: Model, sample: Sample, named: str | None) -> Sample:
    wanted = unclassified(connection, model.run, sample)
    recipe = record_of(connection, model.run).measurement
    source = _matching_run(connection, model.run, recipe, named) if recipe else None
    scoring = scoring_run(connection, model.run)
    if scoring and len(scored := _extend(connection, load_model(connection, scoring.run_id), wanted, None)):
        log.info("%s", Classified(scoring.name, scored))
    added = model.classify(connection, source, wanted)
    if source is not None:
        _refuse_other_measurements(connection, model.run, source, wanted, added)
        if len(added):
            needs = insert(run_dependency).values(run_id=model.run.run_id, needs_run_id=source.run_id)
            connection.execute(needs.on_conflict_do_nothing())
    return added


def _matching_run(connection: Connection, run: Run, recipe: dict[str, Any], named: str | None) -> Run:
    """The measurement run made as the model's training rows were."""
    kind = recipe["kind"]
    every = sorted(find_runs(connection, kind=kind), key=lambda each: not each.is_current)
    offered = [source_run(connection, named, kind)] if named else every
    for candidate in offered:
        if _spelt_out(recipe_of(candidate)) == _spelt_out(recipe):
            return candidate
    if not offered:
        raise NotEnoughDataError(f"This catalog has no {kind} to classify. {_way_to(recipe, recipe['settings'])}")
    raise InvalidInputError(_mismatch(connection, run, recipe, offered[0]))


def _refuse_other_measurements(connection: Connection, run: Run, source: Run, wanted: Sample, added: Sample) -> None:
    """Say so if galaxies were passed over that the current run has measured, but in another way."""
    current = current_run(connection, source.kind)
    if NOT_MEASURED not in added.left_out or current is None or current.run_id == source.run_id:
        return
    other, own = (screen(connection, wanted, each, (), keep_flagged=True).input_ids for each in (current, source))
    if count := len(np.setdiff1d(other, own)):
        message = f"{count:,} galaxies cannot be classified. {_mismatch(connection, run, recipe_of(source), current)}"
        if not len(added):
            raise InvalidInputError(message)
        log.warning(message)


def _spelt_out(recipe: dict[str, Any]) -> dict[str, Any]:
    """Every setting and the version. A setting newer than the run stands at its default."""
    defaults = Recipe.of(recipe["kind"], {}).settings
    return defaults | recipe["settings"] | {"algorithm version": recipe["algorithm_version"]}


def _mismatch(connection: Connection, run: Run, recipe: dict[str, Any], offered: Run) -> str:
    trained, found = _spelt_out(recipe), _spelt_out(recipe_of(offered))
    differing = [key for key in sorted(trained | found) if trained.get(key) != found.get(key)]
    differences = "; ".join(f"{key} is {found.get(key)}, not {trained.get(key)}" for key in differing)
    way_out = _way_to(recipe, {key: trained[key] for key in differing if key in trained})
    if trained["algorithm version"] != found["algorithm version"]:
        way_out = " ".join(refit_advice(connection, run)) or "Fit a new model on these measurements."
    return f"Run {run.name!r} was not trained on measurements like those of {offered.name!r}: {differences}. {way_out}"


def _way_to(recipe: dict[str, Any], settings: dict[str, Any]) -> str:
    options = "".join(f" --set {key}={value}" for key, value in settings.items())
    return f"Measure them with `morphcat measure --only {recipe['kind']}{options}`."
