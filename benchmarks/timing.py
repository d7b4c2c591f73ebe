"""Timing our code and a peer's on the same inputs."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    work: str
    inputs: str
    peer: str
    ours_ms: float
    peer_ms: float
    target: float  # the least ratio aimed for


def cpu_ms(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    """Mean CPU time of one call, after an untimed call that lets imports and compilation finish."""
    work(inputs[0])
    start = time.process_time()
    for item in inputs:
        work(item)
    return 1e3 * (time.process_time() - start) / len(inputs)


def print_comparisons(comparisons: Iterable[Comparison]) -> None:
    """Print a Markdown table, each row as it arrives."""
    print("| Work | Input | Peer | Peer [ms] | morphcat [ms] | Ratio | Target |\n|---|---|---|---|---|---|---|")
    for row in comparisons:
        ratio = row.peer_ms / row.ours_ms
        target = f"{row.target:g}" + ("" if ratio >= row.target else " (missed)")
        times = f"{row.peer_ms:.1f} | {row.ours_ms:.2f} | {ratio:.1f}"
        print(f"| {row.work} | {row.inputs} | {row.peer} | {times} | {target} |", flush=True)
