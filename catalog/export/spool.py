"""Batches that wait on the disk, for a format whose header depends on every row."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Generic, TypeVar

Batch = TypeVar("Batch")


@dataclass(frozen=True, slots=True)
class Spool(Generic[Batch]):
    """It can be read any number of times, by one loop at a time."""

    file: IO[bytes]

    def __iter__(self) -> Iterator[Batch]:
        end = self.file.seek(0, 2)
        self.file.seek(0)
        while self.file.tell() < end:
            yield pickle.load(self.file)


@contextmanager
def spooled(batches: Iterable[Batch], folder: Path) -> Iterator[Spool[Batch]]:
    """In a file with no name, on the disk of ``folder``: the usual temporary folder may be small, or in memory."""
    with TemporaryFile(dir=folder) as file:
        for batch in batches:
            pickle.dump(batch, file, pickle.HIGHEST_PROTOCOL)
        yield Spool(file)
