"""What a measurement run is told to do: its kind, settings and algorithm version."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from morphology.errors import InvalidInputError
from morphology.kinds import MEASUREMENT_KINDS
from morphology.preparation.settings import PreparationSettings

ALGORITHM_VERSIONS = {name: kind.version for name, kind in MEASUREMENT_KINDS.items()}
_DEFAULTS = {"preparation": PreparationSettings()} | {name: kind.settings() for name, kind in MEASUREMENT_KINDS.items()}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True, slots=True)
class Recipe:
    kind: str
    preparation: PreparationSettings
    own: Any  # the settings of its kind

    @classmethod
    def of(cls, kind: str, settings: Mapping[str, Any]) -> Self:
        """The defaults, changed by those of ``settings`` that bear on this kind."""
        return cls(kind, _changed("preparation", settings), _changed(kind, settings))

    @property
    def settings(self) -> dict[str, Any]:
        return _keyed("preparation", self.preparation) | _keyed(self.kind, self.own)


def check_settings(settings: Mapping[str, Any], kinds: list[str]) -> None:
    """Refuse a setting that none of these kinds would read, or a value that it cannot take."""
    known = [key for group in ("preparation", *kinds) for key in _keyed(group, _DEFAULTS[group])]
    for key in settings:
        if key not in known:
            raise InvalidInputError(
                f"{key!r} is not a setting of {' or '.join(kinds)}. The settings are {', '.join(known)}."
            )
    for kind in kinds:
        Recipe.of(kind, settings)


def _keyed(group: str, settings: Any) -> dict[str, Any]:
    return {f"{group}.{name}": value for name, value in asdict(settings).items()}


def _changed(group: str, settings: Mapping[str, Any]) -> Any:
    changes = {}
    for field in fields(_DEFAULTS[group]):
        if (key := f"{group}.{field.name}") in settings:
            kind, written = type(getattr(_DEFAULTS[group], field.name)), str(settings[key])
            try:
                changes[field.name] = _TRUTH[written.lower()] if kind is bool else kind(written)
            except (KeyError, ValueError):
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
                raise InvalidInputError(f"{key} must be {wanted}, not {written!r}.") from None
    return replace(_DEFAULTS[group], **changes)
