"""The kinds of model, each a module with a subclass of Model, and what they share."""

from collections.abc import Iterable
from shlex import quote

from sqlalchemy import Connection, text

from catalog.models import describing
from catalog.models.base import SHIPPED, Model, held
from catalog.models.gmm import StoredMixture
from catalog.models.hubble import StoredHubble
from catalog.models.lda import StoredDiscriminant
from catalog.models.samples import classified
from catalog.models.stored import record_of, rows_of
from catalog.runs import Run, current_run, find_run, needed_runs
from catalog.schema.models import description
from morphology.errors import InvalidInputError

MODEL_KINDS: dict[str, type[Model]] = {each.kind: each for each in (StoredHubble, StoredMixture, StoredDiscriminant)}


def load_model(connection: Connection, run: str | int) -> Model:
    """The model of a run, given by name or number."""
    found = find_run(connection, run)
    if found.kind not in MODEL_KINDS:
        raise InvalidInputError(
            f"Run {found.name!r} measures {found.kind} and is not a model. "
            f"`morphcat runs list` shows the {', '.join(MODEL_KINDS)} runs."
        )
    return MODEL_KINDS[found.kind].load(connection, found)


def current_models(connection: Connection) -> list[Run]:
    return [run for kind in MODEL_KINDS if (run := current_run(connection, kind))]


def is_stale(connection: Connection, run: Run) -> bool:
    """Whether labels or classes have changed since a model run was described. An import's describe others."""
    if run.kind not in MODEL_KINDS or record_of(connection, run).imported:
        return False
    return [row.digest for row in rows_of(connection, description, run)] != [describing.digest(connection, run)]


def refresh_descriptions(connection: Connection, runs: Iterable[Run] | None = None) -> None:
    """Set any stale ones of these runs, by default the current models, against today's labels, if allowed to write."""
    may_write = "has_table_privilege('description', 'INSERT') AND current_setting('transaction_read_only') = 'off'"
    if not connection.scalar(text(f"SELECT {may_write}")):
        return
    for run in current_models(connection) if runs is None else runs:
        if is_stale(connection, run) and len(input_ids := classified(connection, held(connection, run))):
            model = load_model(connection, run.run_id)
            read = (needed for needed in needed_runs(connection, run) if needed.kind == model.measurement_kind)
            model.describe(connection, next(read, None), input_ids)


def refit_advice(connection: Connection, *runs: Run) -> list[str]:
    """How to refit each of these models, by default the current ones, that reads another algorithm than the views."""
    advice = []
    for run in runs or current_models(connection):
        record = record_of(connection, run)
        newer = record.measurement and current_run(connection, record.measurement["kind"])
        if newer and newer.algorithm_version != record.measurement["algorithm_version"]:
            like = "" if record.imported else f" --like {quote(run.name)}"
            refit = f"`morphcat fit {run.kind}{like} --measurement {quote(newer.name)} --promote` refits it."
            if record.fingerprint.startswith(SHIPPED):
                refit = f"`morphcat classify {run.kind}` applies this release's model."
            advice.append(f"Run {run.name!r} reads {newer.kind} by another algorithm than {newer.name!r} has. {refit}")
    return advice
