"""Carrying a model between catalogs as JSON: the rows of its tables, without any that name a galaxy.

The galaxies that it was trained on go as digests of their names, so that no catalog marks them as held out.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError, StatementError

from catalog import Catalog
from catalog.models import MODEL_KINDS, describing, load_model
from catalog.models.base import Model, require
from catalog.models.stored import record_of, replace_rows, rows_of, scores_of, scoring_run
from catalog.runs import Run, create_run
from catalog.schema.models import model as model_table
from catalog.schema.models import training_row
from jobs.modelling.fitting import identical_run
from morphology.errors import InvalidInputError
from morphology.models.settings import ALGORITHM_VERSION
from morphology.recipes import Recipe

FORMAT = "morphcat model 2"
FORMATS_READ = ("morphcat model 1", FORMAT)
MAX_FILE_BYTES = 100_000_000


def export_run(catalog: Catalog, run: str | int, path: str | Path | None = None) -> dict[str, Any]:
    """A model as a JSON document, also written to ``path`` if one is given. It includes any mixture that it needs."""
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        document = _document(connection, load_model(connection, run).run)
    if path is not None:
        Path(path).expanduser().write_text(json.dumps(document) + "\n", encoding="utf-8")
    return document


def import_run(catalog: Catalog, source: str | Path | Mapping[str, Any], *, name: str | None = None) -> Model:
    """Store an exported model, given as a file or a document. ``classify`` then applies it."""
    what = "The document" if isinstance(source, Mapping) else str(source)
    document = source if isinstance(source, Mapping) else _read(Path(source).expanduser())
    if not isinstance(document, Mapping) or document.get("format") not in FORMATS_READ:
        raise InvalidInputError(f"{what} is not in the format {FORMAT!r}. Make it with `morphcat runs export`.")
    with catalog.engine.begin() as connection:
        try:
            return _store(connection, document, name)
        except (InvalidInputError, OperationalError):
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
        except StatementError as error:
            cause = str(error.orig).splitlines()[0]
        raise InvalidInputError(f"{what} does not hold a whole model ({cause}). Export it again.")


def _document(connection: Connection, run: Run) -> dict[str, Any]:
    mixture, record = scoring_run(connection, run), record_of(connection, run)
    digest = func.name_digest(training_row.c.trained_name)
    trained = connection.scalars(select(digest).where(training_row.c.run_id == run.run_id)).all()
    document = {
        "format": FORMAT,
        **{key: getattr(run, key) for key in ("name", "kind", "settings", "algorithm_version", "libraries")},
        "measurement": record.measurement,
        "trained_names": [f"{number:x}" for number in sorted({*trained, *(record.trained_names or ())})],
        "tables": {
            table.name: [
                {key: value for key, value in row._asdict().items() if key != "run_id"}
                for row in rows_of(connection, table, run)
            ]
            for table in (*MODEL_KINDS[run.kind].own_tables, *describing.TABLES)
        },
        "scores_from": mixture and _document(connection, mixture),
    }
    return document | {"checksum": _checksum(document)}


def _checksum(document: Mapping[str, Any]) -> str:
    """Of all but the name. It does not depend on how a program orders keys or writes whole numbers."""
    content = json.dumps({key: document[key] for key in document.keys() - {"name", "checksum"}})
    return hashlib.sha256(json.dumps(json.loads(content, parse_int=float), sort_keys=True).encode()).hexdigest()


def _read(path: Path) -> Any:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InvalidInputError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, larger than any exported model.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not JSON ({error}). Make it with `morphcat runs export`.") from None


def _store(connection: Connection, document: Mapping[str, Any], name: str | None) -> Model:
    if int(document["algorithm_version"]) > ALGORITHM_VERSION:
        raise InvalidInputError("The model comes from a later release of morphcat. Upgrade morphcat to import it.")
    # A file of an earlier release has no checksum, so its parts are also checked against each other.
    if "checksum" in document and document["checksum"] != _checksum(document):
        raise ValueError("it has been changed since it was exported")
    fingerprint = hashlib.sha256(json.dumps(document, sort_keys=True, allow_nan=False).encode()).hexdigest()
    if (earlier := identical_run(connection, fingerprint, name)) is not None:
        return load_model(connection, earlier.run_id)
    kind, recipe, scoring = MODEL_KINDS[document["kind"]], document["measurement"], document["scores_from"]
    needed = _store(connection, scoring, None).run if scoring else None
    settings = kind.Settings.of(document["settings"] | ({"scores_from": needed.name} if needed else {}))
    if "checksum" not in document:
        own = recipe and replace(Recipe.of(recipe["kind"], {}), reads=())  # what it reads had no settings then
        measuring = own.settings.keys() - recipe["settings"].keys() if recipe else set()
        unset = measuring | asdict(settings).keys() - document["settings"].keys()
        require(not unset, f"the setting {min(unset, default='')}")
    require("trained_names" in document or document["format"] != FORMAT, "its list of training galaxies")
    run = create_run(
        connection,
        kind.kind,
        asdict(settings),
        document["algorithm_version"],
        name=name,
        stem=document["name"],
        seed=settings.seed,
        needs=[needed.run_id] if needed else [],
        libraries=document["libraries"],
    )
    trained = [int(digest, 16) for digest in document.get("trained_names", ())] or None
    record = {"fingerprint": fingerprint, "imported": True, "measurement": recipe, "trained_names": trained}
    replace_rows(connection, model_table, run, [record])
    # The first format lacks the tables that came after it.
    stored = document["tables"] if document["format"] == FORMAT else defaultdict(list, document["tables"])
    for table in (*kind.own_tables, *describing.TABLES):
        replace_rows(connection, table, run, stored[table.name])
    model, reads = kind.load(connection, run), kind.measurement_kind
    model.check_whole(connection)
    unscored = set(kind.recorded) - scores_of(connection, run).keys()
    require(not unscored, f"the score {min(unscored, default='')}")
    if model.bands and (recipe["kind"] != reads or not recipe["settings"].keys() or not recipe["algorithm_version"]):
        raise ValueError(f"it does not say how its {reads} was measured")
    return model
