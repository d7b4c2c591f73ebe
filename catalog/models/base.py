"""What a kind of model must give. Fitting, classifying, showing and carrying a run are written once, on this."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from shlex import quote
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, Connection, Table, select

from catalog.bulk import Columns
from catalog.locks import lock_transaction
from catalog.models.packed import Ids
from catalog.models.samples import MAIN_BAND, Reason, Sample
from catalog.models.stored import Rows, add_per_input, note_growth, trained_on
from catalog.runs import Run, current_run, find_run, find_runs
from catalog.schema.models import assignment
from catalog.schema.runs import run as run_table
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.models.settings import ModelSettings
from morphology.topics import Topic

SHIPPED = "shipped:"  # starts the fingerprint of a run that holds the package's own model


class Fitted(NamedTuple):
    """A new model, as the rows that store it."""

    rows: Mapping[Table, Rows]
    input_ids: Ids  # those that it was trained on
    per_input: Mapping[Table, Columns]  # training_row, and any other table with a row for each of them
    trained_names: Sequence[str] = ()  # for a model that was trained outside the catalog


class Answer(NamedTuple):
    """What a model makes of some galaxies."""

    input_ids: Ids  # those that it gives a class
    classes: Columns  # their columns of assignment
    more: Mapping[Table, tuple[Ids, Columns]] = {}  # rows for its own tables
    withheld: Mapping[Reason, Ids] = {}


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
    topic: ClassVar[Topic] = Topic.NOTHING  # the flags that void this void those columns
    results: ClassVar[dict[str, str]]  # the queries, by title, that sum up the run :run
    details: ClassVar[dict[str, str]] = {}  # those that `runs show` adds
    differences: ClassVar[dict[str, str]] = {}  # the SQL functions, by title, that compare two runs of this kind
    stages: ClassVar[dict[str, str | None]]  # the presets that `build` fits, by title; None is the default fit
    recorded: ClassVar[tuple[str, ...]] = ()  # the scores, as topic.name, that every release's fit has stored
    is_shipped: ClassVar[bool] = False  # a trained model comes in the package, and `classify KIND` applies it

    run: Run
    settings: ModelSettings
    chosen_bands: Mapping[str, str] = field(default_factory=dict)  # what the user lets stand for its own

    @classmethod
    @abstractmethod
    def plan(cls, connection: Connection, settings: Any, sample: Sample) -> Plan:
        """Read what a fit on these galaxies needs, or raise NotEnoughDataError."""

    @classmethod
    def shipped(cls, connection: Connection, measurement: Run) -> Plan:
        """The model that comes in the package, for reading this run."""
        raise NotImplementedError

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
    def try_out(self, connection: Connection) -> NDArray[Any]:
        """Check the parts against each other, with ``require``, and apply the model once."""

    def check_whole(self, connection: Connection) -> None:
        """Raise ValueError if a part is missing, or the parts do not fit together."""
        with np.errstate(all="raise", under="ignore"):
            require(np.isfinite(self.try_out(connection)).all(), "a parameter")

    @property
    def bands(self) -> tuple[str, ...]:
        """Those whose measurements it reads."""
        return self.settings.bands or ()

    @property
    def stand_ins(self) -> Mapping[str, str]:
        """The band that is read for each of its own, where that is another. A model told no band reads the main one."""
        return (dict.fromkeys(self.bands, MAIN_BAND) if self.settings.bands is None else {}) | dict(self.chosen_bands)

    def store(self, connection: Connection, sample: Sample, answers: Iterable[Answer]) -> Sample:
        """Store the answers about a sample as they come, and return those that have a class."""
        if not len(sample):
            return sample
        swaps = ",".join(f"{own}={other}" for own, other in self.chosen_bands.items()) or None
        seen, grown, lost = np.sort(trained_on(connection, self.run, sample)), set(), defaultdict(list)
        for answer in answers:
            held_out = np.searchsorted(seen, answer.input_ids) == np.searchsorted(seen, answer.input_ids, "right")
            classes = answer.input_ids, {**answer.classes, "held_out": held_out, "stand_ins": swaps}
            for table, (input_ids, columns) in {assignment: classes, **answer.more}.items():
                add_per_input(connection, table, self.run, input_ids, columns)
                grown.add(table)
            for reason, input_ids in answer.withheld.items():
                lost[reason].append(input_ids)
        note_growth(connection, grown, len(sample))
        return sample.without({reason: np.isin(sample.input_ids, np.concatenate(ids)) for reason, ids in lost.items()})

    def warnings(self, connection: Connection) -> list[str]:
        """What a reader should know of this kind's run before trusting its classes."""
        return []


def require(is_there: Any, part: str) -> None:
    if not is_there:
        raise ValueError(f"{part} is missing")


def source_run(
    connection: Connection, name: str | int | None, kind: str, option: str = "--measurement", command: str = "measure"
) -> Run:
    """The run that an option names, or else the current one of its kind, which ``command`` would make."""
    found = current_run(connection, kind) if name is None else find_run(connection, name)
    if found is None:
        others = find_runs(connection, kind=kind)
        command = f"runs promote {quote(others[-1].name)}" if others else command
        raise NotEnoughDataError(f"There is no current {kind} run to read. Run `morphcat {command}`.")
    if found.kind != kind:
        raise InvalidInputError(f"{option} needs a {kind} run, and {found.name!r} is of kind {found.kind}.")
    return held(connection, found)


def held(connection: Connection, run: Run) -> Run:
    """Keep a run from being deleted, and galaxies from being removed, until the transaction ends."""
    lock_transaction(connection, "models", shared=True)
    row = select(run_table.c.run_id).where(run_table.c.run_id == run.run_id).with_for_update(read=True, key_share=True)
    if connection.scalar(row) is None:
        raise InvalidInputError(f"Run {run.name!r} has just been deleted. `morphcat runs list` shows the others.")
    return run
