"""The steps that every fit shares: its settings, its sample, and the record of its run."""

import hashlib
import json
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import ARRAY, Connection, Text, func, literal, select

from catalog import Catalog
from catalog.locks import lock_transaction
from catalog.messages import log
from catalog.models import StoredDiscriminant, StoredHubble, StoredMixture
from catalog.models.base import Model, Plan, held, source_run
from catalog.models.labels import require_sources
from catalog.models.samples import classified, galaxies_with_images, unclassified
from catalog.models.stored import add_per_input, identities, note_growth, record_of, record_withheld, replace_rows
from catalog.runs import Run, check_new_name, create_run, find_runs, promote_run
from catalog.schema.models import model as model_table
from catalog.schema.models import training_row
from catalog.schema.runs import run as run_table
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import ALGORITHM_VERSION

Kind = TypeVar("Kind", bound=Model)


def fit_gmm(catalog: Catalog, **choices: Any) -> StoredMixture:
    """Find classes without labels by a Gaussian mixture, store it as a run, and classify the galaxies that it used.

    ``choices`` are the options of `morphcat fit gmm`, as in ``name="nearby", where="redshift < 0.06", bands="gr"``.
    Raises NotEnoughDataError if the catalog lacks what the fit needs.
    """
    return fit(catalog, StoredMixture, **choices)


def fit_lda(catalog: Catalog, **choices: Any) -> StoredDiscriminant:
    """Learn early and late types from labels by a linear discriminant, store it as a run, and classify the galaxies.

    ``choices`` are the options of `morphcat fit lda`, as in ``labels="gz1", features="ferrari"``.
    """
    return fit(catalog, StoredDiscriminant, **choices)


def fit_hubble(catalog: Catalog, **choices: Any) -> StoredHubble:
    """Teach the Hubble model the catalog's own T-types, and type every galaxy.

    ``choices`` are the options of `morphcat fit hubble`, as in ``labels="mine", promote=True``.
    """
    return fit(catalog, StoredHubble, **choices)


def fit(
    catalog: Catalog,
    kind: type[Kind],
    *,
    name: str | None = None,
    preset: str | None = None,
    like: str | int | None = None,
    promote: bool = False,
    **choices: Any,
) -> Kind:
    """Fit, store, apply and describe a model of any kind.

    ``choices`` are fields of its settings. They override the preset, which overrides the settings of the run named by
    ``like``. A fit that would repeat an earlier run adds any new galaxies to that run and returns it, unless it is
    given a new name. Raises NotEnoughDataError if the catalog lacks what the fit needs.
    """
    presets = kind.Settings.presets
    if preset is not None and (preset := preset.strip().lower()) not in presets:
        raise InvalidInputError(f"There is no preset {preset!r}; choose {' or '.join(presets) or 'none'}.")
    with catalog.engine.begin() as connection:
        choices = _recorded_settings(connection, like, kind.kind) | (presets[preset][1] if preset else {}) | choices
        settings = kind.Settings.of(choices)
        if not len(sample := galaxies_with_images(connection, settings.where)):
            which = "in the catalog" if settings.where is None else f"that meets --where {settings.where!r}"
            raise NotEnoughDataError(f"No galaxy {which} has an image. Add some with `morphcat ingest`.")
        require_sources(connection, settings.labels)
        plan = kind.plan(connection, settings, sample)
        variant = preset or ("fit" if kind.is_shipped else None)  # the kind's own name is left to the shipped model
        run = store_plan(connection, kind, plan, name, variant and f"{kind.kind}-{variant}")
        model, rest = kind.load(connection, run), unclassified(connection, run, sample)
        record_withheld(connection, run, rest, model.classify(connection, plan.measurement, rest))
        model.describe(connection, plan.measurement, classified(connection, run))
        return kind.load(connection, promote_run(connection, run.run_id) if promote else run)


def store_plan(
    connection: Connection, kind: type[Model], plan: Plan, name: str | None, stem: str | None, mark: str = ""
) -> Run:
    """The run that a plan makes, or has made before. ``mark`` starts its fingerprint."""
    digest = hashlib.sha256(json.dumps([ALGORITHM_VERSION, asdict(plan.settings)], sort_keys=True).encode())
    for array in plan.data:
        digest.update(np.ascontiguousarray(array).data)
    if (earlier := identical_run(connection, fingerprint := mark + digest.hexdigest(), name)) is not None:
        if not mark:
            log.info("Run %r is already this very model, so no new run is made.", earlier.name)
        return earlier
    fitted, source = plan.fit(), plan.measurement
    run = create_run(
        connection,
        kind.kind,
        asdict(plan.settings),
        ALGORITHM_VERSION,
        name=name,
        stem=stem,
        seed=plan.settings.seed,
        needs=[needed.run_id for needed in (source, plan.scores_from) if needed],
    )
    names = func.unnest(literal(list(fitted.trained_names), ARRAY(Text))).column_valued()
    record = {"fingerprint": fingerprint, "imported": False, "measurement": source and recipe_of(source)}
    record["trained_names"] = connection.scalar(select(func.array_agg(func.name_digest(names))))
    for table, rows in {model_table: [record], **fitted.rows}.items():
        replace_rows(connection, table, run, rows)
    for table, columns in fitted.per_input.items():
        lasting = identities(connection, fitted.input_ids) if table is training_row else {}
        add_per_input(connection, table, run, fitted.input_ids, {**columns, **lasting})
    note_growth(connection, fitted.per_input, len(fitted.input_ids))
    return run


def _recorded_settings(connection: Connection, like: str | int | None, kind: str) -> dict[str, Any]:
    """The settings of the run that a fit is to be like; none if there is no such wish."""
    if like is None:
        return {}
    found = source_run(connection, like, kind, "--like")
    if record_of(connection, found).imported:
        raise InvalidInputError(
            f"Run {found.name!r} was imported, and its settings name another catalog's runs and labels. "
            "Read them with `morphcat runs show`, and give the ones you want."
        )
    return dict(found.settings)


def identical_run(connection: Connection, fingerprint: str, name: str | None) -> Run | None:
    """The run that this one would only repeat. If there is none, or a new name asks for a copy, the name is free."""
    lock_transaction(connection, f"model {fingerprint}")
    same = run_table.c.run_id.in_(select(model_table.c.run_id).where(model_table.c.fingerprint == fingerprint))
    for found in sorted(find_runs(connection, same), key=lambda run: not run.is_current):
        if name in (None, found.name):
            return held(connection, found)
    if name is not None:
        check_new_name(connection, name)
    return None


def recipe_of(measurement: Run) -> dict[str, Any]:
    """All that decides a measurement run's numbers."""
    return {key: getattr(measurement, key) for key in ("kind", "settings", "algorithm_version")}
