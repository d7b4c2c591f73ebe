"""From stored features to a Hubble stage, its error, and the chances of each class and of a bar and other traits."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphology.errors import InvalidInputError
from morphology.hubble.classes import OF_CLASSES, class_probabilities, class_scores, is_unsettled
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.network import Network
from morphology.hubble.result import (
    AXIS_RATIO,
    CLASSES,
    DWARF,
    DWARF_NAME,
    FEATURE_COUNT,
    HIDDEN,
    NOISE,
    RESOLUTION,
    HubbleTypes,
)
from morphology.hubble.stored import fitted
from morphology.preparation.flags import MorphFlag
from morphology.topics import Topic

LATE_ABOVE = 0.5  # experts' stages are whole numbers, and 0 is the latest early one
EARLIEST, LATEST = -6.0, 10.0
# Each word holds from its stage to the next one's, once the stage is rounded.
_WORDS = {
    **{-6: "E", -3: "E-S0", -2: "S0", 0: "S0/a", 1: "Sa", 2: "Sab", 3: "Sb"},
    **{4: "Sbc", 5: "Sc", 6: "Scd", 7: "Sd", 8: "Sdm", 9: "Sm", 10: "Im"},
}
POOREST_RESOLUTION, POOREST_DEPTH = 2.0, 0.3  # about where the training images end
_OBSCURING = MorphFlag.voiding(Topic.HUBBLE_TYPE)
_MUCH_HIDDEN, _MOST_HIDDEN = 0.35, 0.85  # a point counts as hidden if the one opposite is
_UNFAMILIAR_WIDENING = 1.5
_BLENDED_WIDENING = 1.7  # the misses on EFIGI's blended copies, over the errors that they would otherwise get
_ERROR_KNOTS = (-4.0, -1.0, 2.0, 5.0, 8.0)
_ROWS_AT_ONCE = 2048  # what they need stays in the processor's cache


@dataclass(frozen=True, slots=True, eq=False)
class HubbleModel:
    """``parameters`` holds the fields of a ``Network``, and these, of which most weight its outputs and a constant.

    ``stage``; ``odds``, the log-odds of a bar, a disturbance and an edge-on disc; ``likeness``; ``error``, which
    weights ``error_terms``; ``late_slope``, the log-odds of being late one error above the divide; ``axes``,
    ``variances`` and ``strangest``, the trained galaxies' principal components and how far they stray; ``versions``,
    of preparation and of the appearance; and ``trained_on``, the PGC numbers of the galaxies that the network saw.
    The arrays of the classes begin with ``OF_CLASSES``. A model of release 0.2 has none, and gives dwarfs a stage.
    """

    parameters: Mapping[str, NDArray[np.float32]]

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        """From what ``to_json`` gave. Every model has the shipped one's arrays, in the same shapes."""
        parameters, has_classes = {}, any(name.startswith(OF_CLASSES) for name in document)
        for name, shipped in shipped_model().parameters.items():
            if name.startswith(OF_CLASSES) and not has_classes:
                continue
            try:
                parameters[name] = values = np.array(document.get(name), np.float32)
            except (TypeError, ValueError):
                values = np.array(np.nan)
            if (values.shape != shipped.shape and (name != "trained_on" or values.ndim != 1)) or not np.isfinite(
                values
            ).all():
                raise InvalidInputError(
                    f"These are not the numbers of this release's Hubble model: {name!r} must be finite, and of the "
                    f"shape {shipped.shape}. The model is damaged, or reads other features; fit it again."
                )
        return cls(parameters)

    def to_json(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self.parameters.items()}

    @property
    def digest(self) -> str:
        return sha256(b"".join(self.parameters[name].tobytes() for name in sorted(self.parameters))).hexdigest()[:16]

    @property
    def has_classes(self) -> bool:
        return any(name.startswith(OF_CLASSES) for name in self.parameters)

    def predict(self, features: ArrayLike, flags: ArrayLike) -> HubbleTypes:
        """Types from [galaxy, feature] and the flags of each ``Appearance``. A row of NaN was not measured."""
        features = np.asarray(features, np.float32)
        reasons = withheld(features, flags)
        with np.errstate(invalid="ignore"):  # a broken row is withheld already
            outputs, strangeness, classes, unsettled = self.read(features)
        denied = reasons != 0
        outputs[denied] = strangeness[denied] = classes[denied] = np.nan
        numbers = self.parameters
        t = np.clip(outputs @ numbers["stage"], EARLIEST, LATEST).astype(np.float64)
        # Errors were learnt on the network's own scale of stages, which is its first output.
        t_err = np.exp(error_terms(outputs[:, 0], features, strangeness) @ numbers["error"])
        unfamiliar = strangeness > numbers["strangest"]
        cut, blended = (np.asarray(flags, np.int64) & bit.value != 0 for bit in (MorphFlag.EDGE, MorphFlag.BLENDED))
        partial = (cut | blended | (features[:, HIDDEN] > _MUCH_HIDDEN)) & ~denied
        widening = np.select([blended, unfamiliar], [_BLENDED_WIDENING, _UNFAMILIAR_WIDENING], 1.0)
        t_err *= widening
        barred, disturbed, edge_on = _probability((outputs @ numbers["odds"]).T / widening)
        prob_late = _probability(numbers["late_slope"] * (t - LATE_ABOVE) / t_err)
        # A dwarf spheroidal is on neither side, so as far as this may be one, its side is an even chance.
        prob_late += (0.5 - prob_late) * np.nan_to_num(classes[:, DWARF])
        is_dwarf = classes.argmax(axis=1) == DWARF
        featureless = unsettled & ~(is_dwarf | denied)
        for values in (t, t_err, prob_late):
            values[is_dwarf | featureless] = np.nan
        reasons |= featureless * HubbleFlag.TYPE_FEATURELESS.value
        return HubbleTypes(
            t=t,
            t_err=t_err,
            names=np.where(is_dwarf, DWARF_NAME, type_names(t)),
            prob_late=prob_late,
            prob_barred=barred,
            prob_disturbed=disturbed,
            prob_edge_on=edge_on,
            classes=classes,
            flags=reasons | unfamiliar * HubbleFlag.TYPE_UNFAMILIAR.value | partial * HubbleFlag.TYPE_PARTIAL.value,
            likeness=outputs @ numbers["likeness"],
        )

    def read(self, features: NDArray[np.float32]) -> tuple[NDArray[Any], ...]:
        """The network's outputs with a column of ones, strangeness, the classes' probabilities and ``is_unsettled``."""
        network = Network.among(self.parameters)
        classes, unsettled = np.full((len(features), len(CLASSES)), np.nan), np.zeros(len(features), bool)
        outputs = np.ones((len(features), network.last.shape[1] + 1), np.float32)
        strangeness = np.empty(len(features), np.float32)
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            outputs[rows, :-1] = network(features[rows])
            strangeness[rows] = strangeness_of(features[rows], self.parameters)
            if self.has_classes:
                scores = class_scores(features[rows], self.parameters)
                evidence, unsettled[rows] = (
                    np.hstack([scores[:, :2], outputs[rows]]),
                    is_unsettled(scores[:, 2], features[rows]),
                )
                classes[rows] = class_probabilities(evidence, features[rows], self.parameters[f"{OF_CLASSES}odds"])
        return outputs, strangeness, classes, unsettled


def shipped_model() -> HubbleModel:
    """The model that was trained on EFIGI's galaxies."""
    return HubbleModel(fitted("types"))


def type_names(t: NDArray[np.float64]) -> NDArray[np.object_]:
    """The word for each stage from -6 to 10, or None for NaN."""
    words = np.array([None, *_WORDS.values()], object)
    return words[np.where(np.isnan(t), 0, np.searchsorted(list(_WORDS), t + 0.5))]


def too_poor(features: NDArray[np.float32]) -> Any:
    """Whether each galaxy is unmeasured, or smaller or fainter than those trained on."""
    resolved, deep = features[..., RESOLUTION] >= log(POOREST_RESOLUTION), features[..., NOISE] <= -log(POOREST_DEPTH)
    return ~(resolved & deep & np.isfinite(features).all(axis=-1))


def withheld(features: NDArray[np.float32], flags: ArrayLike) -> NDArray[np.int64]:
    """For each galaxy the ``HubbleFlag`` for which no model can type its image, or 0."""
    bits = np.asarray(flags, np.int64)
    if bits.ndim != 1 or features.shape != (bits.size, FEATURE_COUNT):
        raise InvalidInputError(
            f"The features have the shape {features.shape} and the flags {bits.shape}; "
            f"give a row of {FEATURE_COUNT} features and one set of flags for each galaxy."
        )
    obscured = (bits & _OBSCURING != 0) | (features[:, HIDDEN] > _MOST_HIDDEN)
    return np.select(
        [bits & MorphFlag.STAR_LIKE.value != 0, too_poor(features), obscured],
        [HubbleFlag.TYPE_STAR.value, HubbleFlag.TYPE_TOO_POOR.value, HubbleFlag.TYPE_OBSCURED.value],
    ).astype(np.int64)


def instructive(features: NDArray[np.float32], flags: ArrayLike) -> NDArray[np.bool_]:
    """Whether each image is fit to learn from: it gets a type, and the light in it is the galaxy's own."""
    return (withheld(features, flags) == 0) & (np.asarray(flags, np.int64) & MorphFlag.BLENDED.value == 0)


def strangeness_of(features: NDArray[np.float32], numbers: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """Mahalanobis's distance from the trained galaxies, near 1 for most. The last variance serves all lesser axes."""
    scaled = features - numbers["mean"]
    scaled /= numbers["spread"]
    along, variances = (scaled @ numbers["axes"]) ** 2, numbers["variances"]
    rest = np.maximum(np.einsum("ij,ij->i", scaled, scaled) - along.sum(axis=1), 0)
    return np.sqrt((along @ (1 / variances[:-1]) + rest / variances[-1]) / FEATURE_COUNT)


def error_terms(t: NDArray[Any], features: NDArray[np.float32], strangeness: NDArray[Any]) -> NDArray[np.float64]:
    """What the log of a stage's error is linear in. The last term is a constant."""
    near_knots = [np.interp(t, _ERROR_KNOTS, row) for row in np.eye(len(_ERROR_KNOTS))]
    resolution, noise = features[:, RESOLUTION], features[:, NOISE]
    conditions = [resolution, noise, np.maximum(noise + 2, 0) ** 2, features[:, HIDDEN], features[:, AXIS_RATIO]]
    return np.array([*near_knots, *conditions, np.maximum(strangeness, 0.9), np.ones(len(t))]).T


def _probability(log_odds: NDArray[Any]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds.astype(np.float64))
