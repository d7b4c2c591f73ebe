"""Carrying a model between catalogs as JSON: the rows of its tables, without any that name a galaxy."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, Table
from sqlalchemy.exc import DataError, IntegrityError, ProgrammingError

from catalog import Catalog
from catalog.models.saving import add_rows
from catalog.models.stored import StoredDiscriminant, StoredMixture, load_model, rows_of
from catalog.schema.models import PARAMETER_TABLES, SHARED_TABLES
from catalog.schema.models import model as model_table
from jobs.modelling.classifying import scoring_run
from jobs.modelling.fitting import create_model_run, identical_run
from morphology.errors import InvalidInputError
from morphology.models.settings import ALGORITHM_VERSION, DiscriminantSettings, MixtureSettings, ModelSettings
from morphology.shapelets.coefficients import coefficient_count

FORMAT = "morphcat model 1"
MAX_FILE_BYTES = 100_000_000


def export_run(catalog: Catalog, run: str | int, path: str | Path | None = None) -> dict[str, Any]:
    """A model as a JSON document, also written to ``path`` if one is given. It includes any mixture that it needs."""
    with catalog.engine.begin() as connection:
        document = _document(connection, load_model(connection, run).run)
    if path is not None:
        Path(path).expanduser().write_text(json.dumps(document) + "\n", encoding="utf-8")
    return document


def import_run(
    catalog: Catalog, source: str | Path | Mapping[str, Any], *, name: str | None = None
) -> StoredMixture | StoredDiscriminant:
    """Store an exported model, given as a file or a document. ``classify`` then applies it."""
    what = "The document" if isinstance(source, Mapping) else str(source)
    document = source if isinstance(source, Mapping) else _read(Path(source).expanduser())
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InvalidInputError(f"{what} is not in the format {FORMAT!r}. Make it with `morphcat runs export`.")
    with catalog.engine.begin() as connection:
        try:
            return _store(connection, document, name)
        except InvalidInputError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
        except (DataError, IntegrityError, ProgrammingError) as error:
            cause = str(error.orig).splitlines()[0]
        raise InvalidInputError(f"{what} does not hold a whole model ({cause}). Export it again.")


def _tables(kind: str) -> tuple[Table, ...]:
    return (*PARAMETER_TABLES[kind], *SHARED_TABLES)


def _document(connection: Connection, run: Row[Any]) -> dict[str, Any]:
    mixture = scoring_run(connection, run)
    return {
        "format": FORMAT,
        **{key: getattr(run, key) for key in ("name", "kind", "settings", "algorithm_version", "libraries")},
        "measurement": rows_of(connection, model_table, run)[0].measurement,
        "tables": {
            table.name: [
                {key: value for key, value in row._asdict().items() if key != "run_id"}
                for row in rows_of(connection, table, run)
            ]
            for table in _tables(run.kind)
        },
        "scores_from": mixture and _document(connection, mixture),
    }


def _read(path: Path) -> Any:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InvalidInputError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, larger than any exported model.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not JSON ({error}). Make it with `morphcat runs export`.") from None


def _store(connection: Connection, document: Mapping[str, Any], name: str | None) -> StoredMixture | StoredDiscriminant:
    if int(document["algorithm_version"]) > ALGORITHM_VERSION:
        raise InvalidInputError("The model comes from a later release of morphcat. Upgrade morphcat to import it.")
    fingerprint = hashlib.sha256(json.dumps(document, sort_keys=True, allow_nan=False).encode()).hexdigest()
    if (earlier := identical_run(connection, fingerprint, name)) is not None:
        return load_model(connection, earlier.run_id)
    kind, mixture = document["kind"], None
    settings: ModelSettings
    if kind == "gmm":
        settings = MixtureSettings.of(document["settings"])
    else:
        mixture = _store(connection, document["scores_from"], None).run if document["scores_from"] else None
        settings = replace(DiscriminantSettings.of(document["settings"]), scores_from=mixture and mixture.name)
    run = create_model_run(
        connection,
        kind,
        settings,
        name=name,
        stem=document["name"],
        fingerprint=fingerprint,
        recipe=document["measurement"],
        needs=[mixture],
        imported=document,
    )
    for table in _tables(kind):
        add_rows(connection, table, run, document["tables"][table.name])
    model = load_model(connection, run.run_id)
    _try_out(model, document["measurement"], mixture)
    return model


def _try_out(model: StoredMixture | StoredDiscriminant, recipe: Any, mixture: Row[Any] | None) -> None:
    """Apply the model once, so that parts which do not fit together fail now and not in `classify`."""
    if isinstance(model, StoredMixture):
        assert model.settings.order is not None
        blank = np.zeros((1, len(model.settings.bands or ()), coefficient_count(model.settings.order)))
        reads = "shapelets"
        with np.errstate(all="raise", under="ignore"):
            result = model.probabilities(model.basis.scores(blank))
    else:
        reads = "morphometry" if any(feature.band for feature in model.features) else ""
        if any(feature.component for feature in model.features) != (mixture is not None and mixture.kind == "gmm"):
            raise ValueError("its features and the mixture behind their scores do not agree")
        with np.errstate(all="raise"):
            result = model.discriminant.m_index(np.zeros((1, len(model.features))))
    if not np.isfinite(result).all():
        raise ValueError("a parameter is missing")
    if reads and (recipe["kind"] != reads or not recipe["settings"].keys() or not recipe["algorithm_version"]):
        raise ValueError(f"it does not say how its {reads} was measured")
