"""The kinds of model, each a module with a subclass of Model, and what they share."""

from shlex import quote

from sqlalchemy import Connection

from catalog.models.base import Model
from catalog.models.gmm import StoredMixture
from catalog.models.lda import StoredDiscriminant
from catalog.models.stored import record_of
from catalog.runs import Run, current_run, find_run
from morphology.errors import InvalidInputError

MODEL_KINDS: dict[str, type[Model]] = {each.kind: each for each in (StoredMixture, StoredDiscriminant)}


def load_model(connection: Connection, run: str | int) -> Model:
    """The model of a run, given by name or number."""
    found = find_run(connection, run)
    if found.kind not in MODEL_KINDS:
        raise InvalidInputError(
            f"Run {found.name!r} measures {found.kind} and is not a model. "
            f"`morphcat runs list` shows the {' and '.join(MODEL_KINDS)} runs."
        )
    return MODEL_KINDS[found.kind].load(connection, found)


def refit_advice(connection: Connection, *runs: Run) -> list[str]:
    """How to refit each of these models, by default the current ones, that reads another algorithm than the views."""
    advice = []
    for run in runs or [run for kind in MODEL_KINDS if (run := current_run(connection, kind))]:
        record = record_of(connection, run)
        newer = record.measurement and current_run(connection, record.measurement["kind"])
        if newer and newer.algorithm_version != record.measurement["algorithm_version"]:
            like = "" if record.imported else f" --like {quote(run.name)}"
            advice.append(
                f"Run {run.name!r} reads {newer.kind} made by another algorithm than that of {newer.name!r}. "
                f"`morphcat fit {run.kind}{like} --measurement {quote(newer.name)} --promote` refits it."
            )
    return advice
