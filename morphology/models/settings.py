"""Choices in fitting a model. None stands for a choice that is made from the catalog.

Each is declared once, with its limits and its help, and the command line makes its options from these fields.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np

from morphology.checks import require_number
from morphology.errors import InvalidInputError

ALGORITHM_VERSION = 2

MAX_CLASSES = 12
MAX_DIMENSIONS = 30
MAX_COMPONENTS = 100
MAX_COEFFICIENTS = 2500  # of all bands together
MAX_SUBSAMPLE = 200_000
MAX_FEATURES = 100

USUAL_COMPONENTS = 10
DEFAULT_BANDS = ("g", "r", "i")
FERRARI_FEATURES = ("c1", "a3", "s3", "entropy", "sigma_psi")
STANDARD_FEATURES = tuple(f"{name}_std" for name in FERRARI_FEATURES)
FEATURE_SETS = {"standard": STANDARD_FEATURES, "ferrari": FERRARI_FEATURES, "wide": (*FERRARI_FEATURES, "q")}
_FLAGGED_HELP = "Also use galaxies that a flag rules out of default samples."
_LABELS_HELP = "Sources of visual labels, in order of precedence. [default: as galaxy_summary shows them]"
_LETTER_BANDS = "ugrizy"  # from blue to red

Tidy = Callable[[str, Any], Any]
"""From an option's name and a value as given to the value's one spelling. It refuses what the option cannot take."""


def setting(default: Any, metavar: str, help: str, tidy: Tidy = lambda _, value: value) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": help, "tidy": tidy})


def whole(default: int | None, least: int, most: int, help: str) -> Any:
    def tidy(option: str, value: Any) -> int:
        require_number(option, value, least, most, whole=True)
        return int(value)

    return setting(default, "N", help, tidy)


def _choice(choices: tuple[str, ...], help: str) -> Any:
    """The first is the default."""

    def tidy(option: str, value: Any) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise InvalidInputError(f"{option} is {value!r}; choose {' or '.join(choices)}.")
        return word

    return setting(choices[0], "|".join(choices), help, tidy)


def _positive(option: str, value: Any) -> float:
    require_number(option, value, 1e-6)
    return float(value)


def _words(option: str, value: Any) -> tuple[str, ...]:
    parts = value.split(",") if isinstance(value, str) else value
    if not (words := tuple(dict.fromkeys(word for part in parts if (word := str(part).strip())))):
        raise InvalidInputError(f"{option} is empty. Give names separated by commas, or leave it out.")
    return words


def _bands(option: str, value: Any) -> tuple[str, ...]:
    bands = _words(option, tuple(value) if set(value) <= set(_LETTER_BANDS) else value)
    return tuple(sorted(bands, key=_LETTER_BANDS.index)) if set(bands) <= set(_LETTER_BANDS) else bands


def _features(option: str, value: Any) -> tuple[str, ...]:
    return _words(option, [name for word in _words(option, value) for name in FEATURE_SETS.get(word.lower(), [word])])


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What every kind of model is told. Equal choices compare equal however they were spelt."""

    presets: ClassVar[dict[str, tuple[str, dict[str, Any]]]] = {}  # the help and the choices of each, by name

    measurement: str | None = setting(None, "RUN", "The measurement run to read. [default: the current one]")
    bands: tuple[str, ...] | None = setting(None, "r", "The bands to read. [default: each galaxy's main band]", _bands)
    where: str | None = setting(None, "SQL", "Use only galaxies that meet this condition on galaxy_summary.")
    labels: str | None = setting(None, "LIST", _LABELS_HELP, lambda _, value: ",".join(np.atleast_1d(value)))
    seed: int = whole(0, 0, 2**32 - 1, "Seed of the random numbers.")

    @classmethod
    def of(cls, choices: dict[str, Any]) -> Self:
        known = [each.name for each in fields(cls)]
        if unknown := [name for name in choices if name not in known]:
            raise InvalidInputError(f"There is no setting {unknown[0]!r}. The settings are {', '.join(known)}.")
        return cls(**choices)

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                object.__setattr__(self, each.name, each.metadata["tidy"](option(each.name), value))


@dataclass(frozen=True, kw_only=True)
class MixtureSettings(ModelSettings):
    presets: ClassVar = {
        "kelly": (
            "Kelly & McKay's choices: one flux for all of ugriz, in 2 dimensions.",
            {"bands": "ugriz", "normalisation": "total", "dimensions": 2, "fit_clipped": True},
        )
    }

    bands: tuple[str, ...] | None = setting(None, "gri", "Bands, as letters or with commas. [default: gri]", _bands)
    include_flagged: bool = setting(False, "", _FLAGGED_HELP)
    normalisation: str = _choice(("band", "total"), "Unit flux in each band, or in their total as in Kelly & McKay.")
    keep_size: bool = setting(False, "", "Divide by sqrt(g1 g2) in kpc, which puts size and inclination back.")
    order: int | None = whole(None, 0, 60, "Highest shapelet order used. [default: all that were measured]")
    clip_sigmas: float = setting(10.0, "X", "Keep outliers out of the basis.", _positive)
    basis: str = _choice(("pca", "ica"), "Principal or independent components.")
    components: int | None = whole(None, 1, MAX_COMPONENTS, "Components kept in the basis. [default: 10 to 20]")
    dimensions: int | None = whole(None, 1, MAX_DIMENSIONS, "Components in the mixture. [default: 2 to 20, by sample]")
    classes: int | None = whole(None, 1, MAX_CLASSES, "Fix the number of classes. [default: by BIC]")
    max_classes: int = whole(6, 1, MAX_CLASSES, "Most classes that BIC may choose.")
    fit_clipped: bool = setting(False, "", "Let galaxies that were clipped from the basis shape the mixture.")
    subsample: int = whole(20_000, 100, MAX_SUBSAMPLE, "Most galaxies behind the clip's limits, ICA and the mixture.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.components is not None:
            object.__setattr__(self, "components", max(self.components, self.dimensions or 1))

    @property
    def class_counts(self) -> range:
        return range(self.classes or 1, (self.classes or self.max_classes) + 1)


@dataclass(frozen=True, kw_only=True)
class DiscriminantSettings(ModelSettings):
    features: tuple[str, ...] = setting("standard", "LIST", "standard, ferrari, wide, or c1,g.a3,pc2,u_r.", _features)
    include_flagged: bool = setting(False, "", _FLAGGED_HELP)
    scores_from: str | None = setting(None, "RUN", "The mixture behind pc1, pc2... [default: the current one]")
    early: tuple[str, ...] | None = setting(None, "LIST", "Labels that mean an early type, such as E,S0.", _words)
    late: tuple[str, ...] | None = setting(None, "LIST", "Labels that mean a late type.", _words)
    priors: str = _choice(("equal", "frequency"), "Priors of the types.")
    select: int | None = whole(None, 1, MAX_FEATURES, "Keep the N features of highest MIC, chosen in each fold.")
    folds: int = whole(10, 2, 100, "Folds of the cross-validation.")
    splits: int = whole(20, 1, 100, "Seeded repeats of the cross-validation, which the scores average.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.early is None) != (self.late is None):
            raise InvalidInputError("Give --early and --late together, so that both types are defined.")
        if both := {word.lower() for word in self.early or ()} & {word.lower() for word in self.late or ()}:
            raise InvalidInputError(f"The label {min(both)!r} is in both --early and --late. Keep it in one.")


@dataclass(frozen=True, kw_only=True)
class HubbleSettings(ModelSettings):
    folds: int = whole(5, 2, 100, "Folds of the cross-validation.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.bands or ()) > 1:
            raise InvalidInputError("A Hubble type is read from one band. Give one, or none for each main band.")


def option(setting: str) -> str:
    """A setting's name on the command line."""
    return "--" + setting.replace("_", "-")
