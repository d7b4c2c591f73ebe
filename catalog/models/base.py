"""What a kind of model must give. Fitting, classifying, showing and carrying a run are written once, on this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from numpy.typing import NDArray
from sqlalchemy import Column, Connection, Table

from catalog.bulk import Columns
from catalog.models.samples import Ids, Sample
from catalog.models.stored import Rows
from catalog.runs import Run, current_run, find_run
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import ModelSettings


class Fitted(NamedTuple):
    """A new model, as the rows that store it."""

    rows: Mapping[Table, Rows]
    input_ids: Ids  # those that it was trained on
    per_input: Mapping[Table, Columns]  # training_row, and any other table with a row for each of them


class Plan(NamedTuple):
    """All that decides a fit, so that one which would repeat an earlier run need not be made."""

    settings: ModelSettings  # with each open choice made
    data: Sequence[NDArray[Any]]
    fit: Callable[[], Fitted]
    measurement: Run | None
    scores_from: Run | None = None  # another model, whose output it reads


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(ABC):
    """A subclass is a kind of model, and an instance one of its runs, rebuilt from its tables."""

    kind: ClassVar[str]
    purpose: ClassVar[str]  # the help of its `fit` command
    Settings: ClassVar[type[ModelSettings]]
    measurement_kind: ClassVar[str]
    own_tables: ClassVar[tuple[Table, ...]]  # those that hold no row per galaxy
    summary: ClassVar[dict[str, tuple[Column[Any], str]]]  # its columns of galaxy_summary, with their comments
    results: ClassVar[dict[str, str]]  # the queries, by title, that sum up the run :run
    details: ClassVar[dict[str, str]] = {}  # those that `runs show` adds
    stages: ClassVar[dict[str, str | None]]  # the presets that `build` fits, by title; None is the default fit

    run: Run
    settings: ModelSettings

    @classmethod
    @abstractmethod
    def plan(cls, connection: Connection, settings: Any, sample: Sample) -> Plan:
        """Read what a fit on these galaxies needs, or raise NotEnoughDataError."""

    @classmethod
    @abstractmethod
    def load(cls, connection: Connection, run: Run) -> Self: ...

    @abstractmethod
    def classify(self, connection: Connection, measurement: Run | None, sample: Sample) -> Sample:
        """Store the classes of the galaxies that it can speak for, and return those."""

    @abstractmethod
    def describe(self, connection: Connection, measurement: Run | None, input_ids: Ids) -> None:
        """Set the classes of these inputs against today's spectra and labels."""

    @abstractmethod
    def try_out(self) -> NDArray[Any]:
        """Apply the model once, so that imported parts which do not fit together fail now and not in `classify`."""

    @property
    def bands(self) -> tuple[str, ...]:
        """Those whose measurements it reads."""
        return self.settings.bands or ()

    def warnings(self, connection: Connection) -> list[str]:
        """What a reader should know of this kind's run before trusting its classes."""
        return []


def source_run(
    connection: Connection, name: str | int | None, kind: str, option: str = "--measurement", command: str = "measure"
) -> Run:
    """The run that an option names, or else the current one of its kind, which ``command`` would make."""
    found = current_run(connection, kind) if name is None else find_run(connection, name)
    if found is None:
        raise NotEnoughDataError(
            f"There is no current {kind} run to read. Run `morphcat {command}`, or `morphcat runs promote` one."
        )
    if found.kind != kind:
        raise InvalidInputError(f"{option} needs a {kind} run, and {found.name!r} is of kind {found.kind}.")
    return found
