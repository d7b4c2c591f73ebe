"""The fitted numbers that ship with the package: plain arrays, with no code in them."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

FITTED = files(__package__) / "fitted"


@cache
def fitted(name: str) -> dict[str, NDArray[Any]]:
    """The arrays of ``types`` or of ``standard``. They are shared, so they must not be changed."""
    with (FITTED / f"{name}.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return {key: arrays[key].astype(np.float32) for key in arrays}
