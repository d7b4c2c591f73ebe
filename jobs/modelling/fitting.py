"""The steps that every fit shares: its settings, its source, and the record of its run."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select

from catalog.locks import lock_transaction
from catalog.messages import log
from catalog.models.samples import Sample, bands_of, galaxies_with_images
from catalog.models.saving import add_rows
from catalog.runs import check_new_name, create_run, current_run, find_run
from catalog.schema.models import model
from catalog.schema.runs import run
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import ALGORITHM_VERSION, ModelSettings


def recorded_settings(connection: Connection, like: str | int | None, kind: str) -> dict[str, Any]:
    """The settings of the run that a fit is to be like; none if there is no such wish."""
    if like is None:
        return {}
    found = run_of_kind(connection, like, kind, "--like")
    if connection.scalar(select(model.c.imported).where(model.c.run_id == found.run_id)):
        raise InvalidInputError(
            f"Run {found.name!r} was imported, and its settings name another catalog's runs and labels. "
            "Read them with `morphcat runs show`, and give the ones you want."
        )
    return dict(found.settings)


def run_of_kind(connection: Connection, name: str | int, kind: str, option: str) -> Row[Any]:
    found = find_run(connection, name)
    if found.kind != kind:
        raise InvalidInputError(f"{option} needs a {kind} run, and {found.name!r} is of kind {found.kind}.")
    return found


def source_run(connection: Connection, name: str | None, kind: str, option: str = "--measurement") -> Row[Any]:
    """The run named, or else the current one of its kind."""
    if name is not None:
        return run_of_kind(connection, name, kind, option)
    if (current := current_run(connection, kind)) is None:
        command = "fit gmm" if kind == "gmm" else "measure"
        raise NotEnoughDataError(
            f"There is no current {kind} run to read. Run `morphcat {command}`, or `morphcat runs promote` one."
        )
    return current


def candidates(connection: Connection, settings: ModelSettings) -> Sample:
    sample = galaxies_with_images(connection, settings.where)
    if not len(sample):
        which = "in the catalog" if settings.where is None else f"that meets --where {settings.where!r}"
        raise NotEnoughDataError(f"No galaxy {which} has an image. Add some with `morphcat ingest`.")
    return sample


def choose_bands(
    connection: Connection, source: Row[Any], sample: Sample, asked: Sequence[str] | None, preferred: Sequence[str]
) -> tuple[str, ...]:
    """Those asked for; else the preferred ones that are common in the sample; else the commonest."""
    counts = bands_of(connection, source, sample)
    if not counts:
        raise NotEnoughDataError(f"Run {source.name!r} has measured none of these galaxies. Run `morphcat measure`.")
    if missing := [band for band in asked or () if band not in counts]:
        raise NotEnoughDataError(
            f"Run {source.name!r} has no band {' or '.join(missing)} for these galaxies, only {', '.join(counts)}. "
            "Choose among those with --bands."
        )
    commonest = next(iter(counts))
    return tuple(asked or [band for band in preferred if 2 * counts.get(band, 0) >= counts[commonest]] or [commonest])


def fingerprint_of(settings: ModelSettings, *training: NDArray[Any]) -> str:
    digest = hashlib.sha256(json.dumps([ALGORITHM_VERSION, asdict(settings)], sort_keys=True).encode())
    for array in training:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def identical_run(connection: Connection, fingerprint: str, name: str | None) -> Row[Any] | None:
    """The run that this one would only repeat. If there is none, or a new name asks for a copy, the name is free."""
    lock_transaction(connection, f"model {fingerprint}")
    query = select(run).join(model, model.c.run_id == run.c.run_id).where(model.c.fingerprint == fingerprint)
    for found in connection.execute(query.order_by(run.c.is_current.desc(), run.c.run_id)).all():
        if name in (None, found.name):
            log.info("Run %r is already this very model, so no new run is made.", found.name)
            return found
    if name is not None:
        check_new_name(connection, name)
    return None


def recipe_of(measurement: Row[Any]) -> dict[str, Any]:
    """All that decides a measurement run's numbers."""
    return {key: getattr(measurement, key) for key in ("kind", "settings", "algorithm_version")}


def create_model_run(
    connection: Connection,
    kind: str,
    settings: ModelSettings,
    *,
    name: str | None,
    stem: str,
    fingerprint: str,
    recipe: Mapping[str, Any] | None,
    needs: Iterable[Row[Any] | None],
    imported: Mapping[str, Any] | None = None,
) -> Row[Any]:
    """Add the rows of run and model. ``imported`` gives the algorithm version and libraries of a fit made elsewhere."""
    created = create_run(
        connection,
        kind,
        asdict(settings),
        imported["algorithm_version"] if imported else ALGORITHM_VERSION,
        name=name,
        stem=stem,
        seed=settings.seed,
        needs=[needed.run_id for needed in needs if needed is not None],
        libraries=imported["libraries"] if imported else None,
    )
    row = {"fingerprint": fingerprint, "imported": imported is not None, "measurement": recipe}
    add_rows(connection, model, created, [row])
    return created
