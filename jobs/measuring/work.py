"""What passes between the driver and its workers."""

import hashlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import morphology
from catalog.cutouts import CutoutStore
from morphology.recipes import Recipe


@dataclass(frozen=True, slots=True)
class Order:
    """One galaxy to measure."""

    input_id: int
    name: str
    checksum: str
    redshift: float | None
    recipes: tuple[Recipe, ...]


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str  # cutout, error, crash or timeout
    reason: str


Outcome = dict[str, list[tuple[Any, ...]] | Failure]
"""By kind: its rows, which hold its ``stored_fields``, or why there are none."""
Finished = tuple[list[Order], list[Outcome]]
Batch = TypeVar("Batch")


@dataclass(frozen=True, slots=True)
class Job:
    """What all the orders of one `measure` share."""

    token: str
    cutouts: CutoutStore
    timeout_s: float


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def hand_out(
    batches: Iterator[Batch], submit: Callable[[Batch], Future[Any]], workers: Callable[[], int]
) -> Iterator[tuple[Batch, Any]]:
    """Yield each batch with its result as it finishes. Only a few batches a worker are held at any time."""
    sent: dict[Future[Any], Batch] = {}
    while sent := sent | {submit(orders): orders for orders in islice(batches, max(0, 2 * workers() + 1 - len(sent)))}:
        for future in wait(sent, timeout=2, return_when=FIRST_COMPLETED).done:  # the workers may change meanwhile
            yield sent.pop(future), future.result()


@cache
def code_version() -> str:
    """Equal on two machines only if they hold the same science, even between releases."""
    sources = sorted(Path(morphology.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{version('morphcat')} ({digest[:10]})"
