"""The appearances of several copies of many galaxies, and the sets of them that the Hubble model learns from."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.model import withheld
from morphology.hubble.result import FEATURE_COUNT

_WELL_SEEN = slice(1, 4)  # of a drawn galaxy's copies: a S/N of about 45 to 9 a pixel


class Copies(NamedTuple):
    features: NDArray[np.float32]  # [galaxy, copy, feature]
    flags: NDArray[np.int64]  # [galaxy, copy]

    @classmethod
    def stacked(cls, galaxies: Iterable[tuple[NDArray[Any], NDArray[Any]]]) -> Self:
        """From the features and flags of each galaxy's copies."""
        return cls(*map(np.array, zip(*galaxies, strict=True)))

    def of(self, index: Any) -> Self:
        return type(self)(self.features[index], self.flags[index])

    @property
    def rows(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """As ``HubbleModel.predict`` takes them."""
        return self.features.reshape(-1, FEATURE_COUNT), self.flags.ravel()

    def each(self, function: Callable[..., NDArray[Any]]) -> NDArray[Any]:
        """A function of ``rows``, as [galaxy, copy, ...]."""
        values = function(*self.rows)
        return values.reshape(*self.flags.shape, *values.shape[1:])


class Lessons(NamedTuple):
    real: Copies  # of labelled galaxies
    cluttered: Copies  # the first of those copies again, with clutter
    flattened: Copies  # of dwarfs that were made from real spheroids
    drawn: Copies  # of featureless galaxies, from the deepest to the shallowest
    is_dwarf: NDArray[np.bool_]  # of each drawn galaxy
    knotted: Copies  # of drawn dwarfs with knots, which makes them irregulars
    dwarfs: Copies  # of real dwarf spheroidals
    flattened_from: NDArray[np.intp]  # the row in ``real`` of each galaxy in ``flattened``

    def of(self, real: NDArray[np.bool_], dwarfs: NDArray[np.bool_]) -> Self:
        """With only these real galaxies, and what was made from them."""
        flattened = real[self.flattened_from]
        return self._replace(
            real=self.real.of(real),
            cluttered=self.cluttered.of(real),
            flattened=self.flattened.of(flattened),
            flattened_from=(np.cumsum(real) - 1)[self.flattened_from[flattened]],
            dwarfs=self.dwarfs.of(dwarfs),
        )

    def when_well_seen(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """From [drawn galaxy, copy, ...], each galaxy's mean over its well seen copies, or NaN if none has a type."""
        typed = self.drawn.of(np.s_[:, _WELL_SEEN]).each(withheld) == 0
        kept = np.where(typed.T, values[:, _WELL_SEEN].T, np.nan)
        return np.ma.masked_invalid(kept).mean(axis=-2).filled(np.nan).T.astype(np.float32)
