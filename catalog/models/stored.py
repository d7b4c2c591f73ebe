"""Models rebuilt from their tables."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, Table, select

from catalog.models.features import Feature
from catalog.runs import find_run
from catalog.schema import models as tables
from morphology.errors import InvalidInputError
from morphology.models.basis import Basis
from morphology.models.discriminant import Discriminant
from morphology.models.gaussians import GaussianClasses
from morphology.models.settings import DiscriminantSettings, MixtureSettings


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class StoredMixture:
    """Arrays of coefficients end in (bands, coefficients), with the bands in the order of ``settings.bands``."""

    run: Row[Any]
    settings: MixtureSettings  # with the dimensions and components that the fit arrived at
    basis: Basis
    class_names: tuple[str, ...]
    classes: GaussianClasses  # on the leading scores
    mean_morphologies: NDArray[np.float64]  # one for each class
    blue_and_red: GaussianClasses | None  # the quadratic discriminant of u - r, if there were colours

    def probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """(galaxies, classes), from scores on the basis."""
        return self.classes.probabilities(scores[:, : self.settings.dimensions])

    def __repr__(self) -> str:
        return f"<Mixture {self.run.name!r} of {', '.join(self.class_names)}>"


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class StoredDiscriminant:
    run: Row[Any]
    settings: DiscriminantSettings
    features: tuple[Feature, ...]
    discriminant: Discriminant

    def __repr__(self) -> str:
        return f"<Discriminant {self.run.name!r} on {', '.join(map(str, self.features))}>"


def load_model(connection: Connection, run: str | int) -> StoredMixture | StoredDiscriminant:
    """The model of a run, given by name or number."""
    found = find_run(connection, run)
    if found.kind == "gmm":
        return load_mixture(connection, found)
    if found.kind == "lda":
        return load_discriminant(connection, found)
    raise InvalidInputError(
        f"Run {found.name!r} measures {found.kind} and is not a model. `morphcat runs list` shows the gmm and lda runs."
    )


def load_mixture(connection: Connection, run: Row[Any]) -> StoredMixture:
    settings = MixtureSettings.of(run.settings)
    bands = settings.bands or ()
    parts = {(row.component, row.band): row for row in rows_of(connection, tables.component_band, run)}
    grid = [[parts[number, band] for band in bands] for number in range(1, len(parts) // len(bands) + 1)]
    classes = sorted(rows_of(connection, tables.mixture_class, run), key=lambda row: row.position)
    means = {(row.class_name, row.band): row.coefficients for row in rows_of(connection, tables.class_morphology, run)}
    colours = rows_of(connection, tables.colour_class, run)
    return StoredMixture(
        run=run,
        settings=replace(settings, dimensions=len(classes[0].mean), components=len(grid)),
        basis=Basis(
            projections=np.array([[part.projection for part in line] for line in grid], dtype=float),
            shapes=np.array([[part.coefficients for part in line] for line in grid], dtype=float),
        ),
        class_names=tuple(row.class_name for row in classes),
        classes=_gaussians(classes),
        mean_morphologies=np.array([[means[row.class_name, band] for band in bands] for row in classes], dtype=float),
        blue_and_red=_gaussians(colours) if colours else None,
    )


def load_discriminant(connection: Connection, run: Row[Any]) -> StoredDiscriminant:
    features = rows_of(connection, tables.lda_feature, run)
    (plane,) = rows_of(connection, tables.lda_model, run)
    return StoredDiscriminant(
        run=run,
        settings=DiscriminantSettings.of(run.settings),
        features=tuple(Feature(row.feature, row.band) for row in features),
        discriminant=Discriminant(weights=np.array([row.weight for row in features]), intercept=plane.intercept),
    )


def rows_of(connection: Connection, table: Table, run: Row[Any]) -> list[Row[Any]]:
    """A run's rows of a small table, in the order of its key."""
    return list(connection.execute(select(table).where(table.c.run_id == run.run_id).order_by(*table.primary_key)))


def scores_of(connection: Connection, run: Row[Any]) -> dict[str, float]:
    """A model run's summary numbers, by topic.name."""
    return {f"{row.topic}.{row.name}": row.value for row in rows_of(connection, tables.run_score, run)}


def _gaussians(rows: list[Row[Any]]) -> GaussianClasses:
    return GaussianClasses(
        weights=np.array([row.weight for row in rows], dtype=float),
        means=np.array([row.mean for row in rows], dtype=float),
        covariances=np.array([row.covariance for row in rows], dtype=float),
    )
