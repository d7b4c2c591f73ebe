"""Applying a stored model to galaxies that it has not classified."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from shlex import quote
from typing import Any

import numpy as np
from sqlalchemy import Connection, Integer, cast, select
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog
from catalog.messages import log
from catalog.models import MODEL_KINDS, load_model, refit_advice
from catalog.models.base import SHIPPED, Model, held, source_run
from catalog.models.samples import (
    NOT_MEASURED,
    Sample,
    TooFewGalaxiesError,
    galaxies_with_images,
    look_up,
    screen,
    unclassified,
)
from catalog.models.stored import record_of, record_withheld, scoring_run
from catalog.runs import Run, current_run, find_run, find_runs, promote_run
from catalog.schema.galaxies import bandpass, galaxy
from catalog.schema.models import hubble_type
from catalog.schema.runs import run_dependency
from catalog.voiding import with_ultraviolet
from jobs.modelling.fitting import recipe_of, store_plan
from morphology.errors import InvalidInputError
from morphology.hubble.result import PROBABILITIES
from morphology.kinds import MEASUREMENT_KINDS
from morphology.models.errors import NotEnoughDataError
from morphology.recipes import Recipe


@dataclass(frozen=True, slots=True)
class Classified:
    run_name: str
    added: Sample
    remarks: tuple[str, ...] = ()  # where galaxy_summary shows more or less than the count suggests

    def __str__(self) -> str:
        if not len(self.added) and not self.added.left_out:
            done = "has already classified every galaxy"
        else:
            noun = "galaxy" if len(self.added) == 1 else "galaxies"
            done = f"classified {len(self.added):,} more {noun}{self.added.omissions()}"
        return " ".join([f"Run {self.run_name!r} {done}.", *self.remarks])


def classify(
    catalog: Catalog,
    run: str | int,
    *,
    where: str | None = None,
    measurement: str | None = None,
    band: str | Sequence[str] | Mapping[str, str] | None = None,
) -> Classified:
    """Add to a model run every usable galaxy that it lacks, or those that meet ``where``. The model is not changed.

    ``run`` may also be a kind whose trained model comes in the package. Only measurements made with the settings that
    the model was trained on are read. ``measurement`` names their run, which is otherwise found. ``band`` says which
    band stands for each of the model's own, as {"r": "F814W"} or "r=F814W", or for a model of one band as "F814W".
    """
    with catalog.engine.begin() as connection:
        found = _shipped_run(connection, str(run), measurement) or held(connection, find_run(connection, run))
        model = load_model(connection, found.run_id)
        model = replace(model, chosen_bands=_chosen_bands(model, band))
        sample = galaxies_with_images(connection, where, by_name=False)
        added = _extend(connection, model, sample, measurement)
        stageless, ultraviolet = _partly_typed(connection, found, sample)
    if not (len(added) or stageless or ultraviolet) and added.left_out.total() == len(sample):
        raise TooFewGalaxiesError(f"Run {found.name!r} can classify none.", added, found.kind, found)
    remarks = {
        "Class probabilities, but no Hubble stage, are shown for {} flagged TYPE_FEATURELESS.": stageless,
        "No Hubble type is shown for {} seen in the rest-frame ultraviolet (TYPE_ULTRAVIOLET).": ultraviolet,
    }
    said = (
        words.format(f"{count:,} {'galaxy' if count == 1 else 'galaxies'}") for words, count in remarks.items() if count
    )
    return Classified(found.name, added, tuple(said))


def _partly_typed(connection: Connection, run: Run, sample: Sample) -> tuple[int, int]:
    """How many have Hubble class probabilities without a stage, and how many have theirs voided as ultraviolet."""
    rows = hubble_type.c
    is_blue = with_ultraviolet(rows.hubble_flags) != rows.hubble_flags
    query = (
        select(rows.input_id, cast(is_blue, Integer).label("is_blue"))
        .join(galaxy, galaxy.c.input_id == rows.input_id)
        .outerjoin(bandpass, bandpass.c.band == rows.hubble_band)
        .where(rows.run_id == run.run_id, rows[PROBABILITIES[0]].is_not(None), rows.hubble_type.is_(None) | is_blue)
    )
    found = look_up(connection, select(query.subquery()), sample.input_ids)["is_blue"]
    return int(np.sum(found == 0)), int(np.sum(found == 1))


def _shipped_run(connection: Connection, name: str, measurement: str | None) -> Run | None:
    """The run of the package's model, made if need be, if that is what the name means.

    It takes the place of a current run that holds an earlier release's model, or reads measurements no longer shown.
    """
    kind = MODEL_KINDS.get(name)
    if not (kind and kind.is_shipped) or not all(
        _is_shipped(connection, run) for run in find_runs(connection, name=name)
    ):
        return None
    source = source_run(connection, measurement, kind.measurement_kind)
    if source.algorithm_version != MEASUREMENT_KINDS[source.kind].version:
        raise NotEnoughDataError(f"Run {source.name!r} is older than the shipped model. Run `morphcat measure`.")
    run = store_plan(connection, kind, kind.shipped(connection, source), None, None, SHIPPED)
    shown = current_run(connection, kind.kind)
    if source.is_current and not run.is_current and (shown is None or _is_shipped(connection, shown)):
        return promote_run(connection, run.run_id)
    return run


def _is_shipped(connection: Connection, run: Run) -> bool:
    return run.kind in MODEL_KINDS and record_of(connection, run).fingerprint.startswith(SHIPPED)


def _chosen_bands(model: Model, band: str | Sequence[str] | Mapping[str, str] | None) -> dict[str, str]:
    if isinstance(band, Mapping):
        band = [f"{own}={other}" for own, other in band.items()]
    chosen = {}
    for pair in filter(None, ",".join([band] if isinstance(band, str) else band or ()).split(",")):
        own, _, other = (part.strip() for part in pair.rpartition("="))
        # A model of main bands has no band of its own to be named.
        own = model.bands[0] if len(model.bands) == 1 and (not own or model.settings.bands is None) else own
        if own not in model.bands or not other:
            raise InvalidInputError(
                f"Run {model.run.name!r} reads {', '.join(model.bands) or 'no band'}, so {pair!r} names none of its "
                "bands. Give its band and then yours, as in r=F814W."
            )
        chosen[own] = other
    if len({chosen.get(own, own) for own in model.bands}) < len(model.bands):
        raise InvalidInputError(f"Each of the bands {', '.join(model.bands)} needs another band to stand for it.")
    return chosen


def _extend(connection: Connection, model: Model, sample: Sample, named: str | None) -> Sample:
    try:
        model.check_whole(connection)
    except (ArithmeticError, LookupError, ValueError) as error:  # an earlier release let such a model be stored
        raise InvalidInputError(f"Run {model.run.name!r} is not whole ({error}). Delete it, and fit again.") from None
    wanted = unclassified(connection, model.run, sample)
    recipe = record_of(connection, model.run).measurement
    source = held(connection, _matching_run(connection, model.run, recipe, named)) if recipe else None
    scoring = scoring_run(connection, model.run)
    if scoring and len(scored := _extend(connection, load_model(connection, scoring.run_id), wanted, None)):
        log.info("%s", Classified(scoring.name, scored))
    added = model.classify(connection, source, wanted)
    record_withheld(connection, model.run, wanted, added)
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
    options = "".join(" --set " + quote(f"{key}={value}") for key, value in settings.items())
    return f"Measure them with `morphcat measure --only {recipe['kind']}{options}`."
