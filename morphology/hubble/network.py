"""A small neural network, as the numbers that define it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Network:
    """Two hidden layers of rectified linear units. Each layer's last row is its bias."""

    low: NDArray[np.float32]  # each feature is held within the range that was trained on
    high: NDArray[np.float32]
    mean: NDArray[np.float32]
    spread: NDArray[np.float32]
    first: NDArray[np.float32]
    second: NDArray[np.float32]
    last: NDArray[np.float32]

    @classmethod
    def among(cls, parameters: Mapping[str, NDArray[Any]], prefix: str = "") -> Self:
        return cls(**{each.name: parameters[prefix + each.name] for each in fields(cls)})

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        values = np.maximum(features, self.low)
        np.minimum(values, self.high, out=values)
        values -= self.mean
        values /= self.spread
        for layer in (self.first, self.second):
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return values @ self.last[:-1] + self.last[-1]
