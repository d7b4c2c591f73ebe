"""Choices in fitting a model. None stands for a choice that is made from the catalog."""

from dataclasses import dataclass, fields
from math import isfinite
from numbers import Integral, Real
from typing import Any, Self

from morphology.errors import InvalidInputError

ALGORITHM_VERSION = 1

MAX_CLASSES = 12
MAX_DIMENSIONS = 30
MAX_COMPONENTS = 100
MAX_COEFFICIENTS = 2500  # of all bands together
MAX_SUBSAMPLE = 200_000
MAX_FEATURES = 100

USUAL_COMPONENTS = 10
DEFAULT_BANDS = ("g", "r", "i")
PRESETS: dict[str, dict[str, Any]] = {
    "kelly": {"bands": "ugriz", "normalisation": "total", "dimensions": 2, "fit_clipped": True}
}
FERRARI_FEATURES = ("c1", "a3", "s3", "entropy", "sigma_psi")
FEATURE_SETS = {"ferrari": FERRARI_FEATURES, "wide": (*FERRARI_FEATURES, "q")}
_SURVEY_BANDS = "ugrizy"


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What both kinds of model are told. Equal choices compare equal however they were spelt."""

    measurement: str | None = None  # the run to read; by default the current one
    bands: tuple[str, ...] | None = None
    where: str | None = None  # an SQL condition on galaxy_summary
    include_flagged: bool = False  # also use galaxies that a flag rules out of default samples
    labels: str | None = None  # the source of visual labels; by default the one with most
    seed: int = 0

    @classmethod
    def of(cls, choices: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in choices if name not in known]:
            raise InvalidInputError(f"There is no setting {unknown[0]!r}. The settings are {', '.join(known)}.")
        return cls(**choices)

    def __post_init__(self) -> None:
        self._whole("seed", 0, 2**32 - 1)
        if self.where is not None and not self.where.strip():
            raise InvalidInputError('--where is empty. Give a condition such as "redshift < 0.05", or leave it out.')
        if isinstance(self.bands, str) and set(self.bands) <= set(_SURVEY_BANDS):
            self._set("bands", tuple(self.bands))
        self._words("bands")
        if self.bands and all(band in set(_SURVEY_BANDS) for band in self.bands):
            self._set("bands", tuple(sorted(self.bands, key=_SURVEY_BANDS.index)))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _whole(self, name: str, least: int, most: int) -> None:
        if (value := getattr(self, name)) is None:
            return
        if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
            raise InvalidInputError(f"{option(name)} is {value!r}; give a whole number from {least} to {most}.")
        self._set(name, int(value))

    def _choice(self, name: str, *choices: str) -> None:
        if (value := str(getattr(self, name)).strip().lower()) not in choices:
            raise InvalidInputError(f"{option(name)} is {getattr(self, name)!r}; choose {' or '.join(choices)}.")
        self._set(name, value)

    def _words(self, name: str) -> None:
        if (value := getattr(self, name)) is None:
            return
        parts = value.split(",") if isinstance(value, str) else value
        if not (words := tuple(dict.fromkeys(word for part in parts if (word := str(part).strip())))):
            raise InvalidInputError(f"{option(name)} is empty. Give names separated by commas, or leave it out.")
        self._set(name, words)


@dataclass(frozen=True, kw_only=True)
class MixtureSettings(ModelSettings):
    normalisation: str = "band"  # unit flux in each band, or in their "total" as in Kelly & McKay
    keep_size: bool = False  # divide by sqrt(g1 g2) in kpc, which puts size and inclination back
    order: int | None = None  # the highest shapelet order used; by default all that were measured
    clip_sigmas: float = 10.0
    basis: str = "pca"
    components: int | None = None  # kept in the basis; by default 10, or as many as the mixture may use
    dimensions: int | None = (
        None  # the leading components that the mixture is fitted on; by default as the sample allows
    )
    classes: int | None = None  # by default chosen by BIC
    max_classes: int = 6
    fit_clipped: bool = False  # let galaxies that were clipped from the basis shape the mixture
    subsample: int = 20_000  # the most galaxies behind the clip's limits, ICA and the mixture

    def __post_init__(self) -> None:
        super().__post_init__()
        self._choice("normalisation", "band", "total")
        self._choice("basis", "pca", "ica")
        self._whole("order", 0, 60)
        self._whole("components", 1, MAX_COMPONENTS)
        self._whole("dimensions", 1, MAX_DIMENSIONS)
        if self.components is not None:
            self._set("components", max(self.components, self.dimensions or 1))
        self._whole("classes", 1, MAX_CLASSES)
        self._whole("max_classes", 1, MAX_CLASSES)
        self._whole("subsample", 100, MAX_SUBSAMPLE)
        if not isinstance(self.clip_sigmas, Real) or not isfinite(self.clip_sigmas) or self.clip_sigmas <= 0:
            raise InvalidInputError(f"--clip-sigmas is {self.clip_sigmas!r}; give a positive number.")
        self._set("clip_sigmas", float(self.clip_sigmas))

    @property
    def class_counts(self) -> range:
        return range(self.classes or 1, (self.classes or self.max_classes) + 1)


@dataclass(frozen=True, kw_only=True)
class DiscriminantSettings(ModelSettings):
    features: tuple[str, ...] = FERRARI_FEATURES  # columns, pc1 and so on, or the name of a set
    scores_from: str | None = None  # the mixture run behind pc1, pc2...; by default the current one
    early: tuple[str, ...] | None = None  # the labels that mean an early type
    late: tuple[str, ...] | None = None
    priors: str = "frequency"  # or "equal"
    select: int | None = None  # keep only this many features, those of highest MIC
    folds: int = 10
    splits: int = 20  # seeded repeats of the cross-validation

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("features", "early", "late"):
            self._words(name)
        self._set("features", [name for word in self.features for name in FEATURE_SETS.get(word.lower(), [word])])
        self._words("features")
        if (self.early is None) != (self.late is None):
            raise InvalidInputError("Give --early and --late together, so that both types are defined.")
        if both := {word.lower() for word in self.early or ()} & {word.lower() for word in self.late or ()}:
            raise InvalidInputError(f"The label {min(both)!r} is in both --early and --late. Keep it in one.")
        self._choice("priors", "frequency", "equal")
        self._whole("select", 1, MAX_FEATURES)
        self._whole("folds", 2, 100)
        self._whole("splits", 1, 100)


def option(setting: str) -> str:
    """A setting's name on the command line."""
    return "--" + setting.replace("_", "-")
