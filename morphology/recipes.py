"""What a measurement run is told to do: its kind and its settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from typing import Any

from morphology.errors import InvalidInputError
from morphology.kinds import step_named
from morphology.preparation.settings import PreparationSettings

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True, slots=True)
class Recipe:
    kind: str
    preparation: PreparationSettings
    own: Any  # the settings of its kind
    reads: tuple["Recipe", ...]

    @staticmethod
    def of(kind: str, settings: Mapping[str, Any]) -> "Recipe":
        """The defaults, changed by those of ``settings`` that bear on this kind or on what it reads."""
        step, preparation = step_named(kind), _changed("preparation", PreparationSettings(), settings)
        reads = tuple(Recipe.of(each, settings) for each in step.reads)
        return Recipe(kind, preparation, _changed(kind, step.settings(), settings), reads)

    @staticmethod
    @cache
    def default(kind: str, preparation: PreparationSettings) -> "Recipe":
        return Recipe.of(kind, _keyed("preparation", preparation))

    @property
    def settings(self) -> dict[str, Any]:
        read = {key: value for each in self.reads for key, value in each.settings.items()}
        return _keyed("preparation", self.preparation) | read | _keyed(self.kind, self.own)


def check_settings(settings: Mapping[str, Any], kinds: list[str]) -> None:
    """Refuse a setting that none of these kinds would read, or a value that it cannot take."""
    known = dict.fromkeys(key for kind in kinds for key in Recipe.of(kind, settings).settings)
    for key in settings:
        if key not in known:
            raise InvalidInputError(
                f"{key!r} is not a setting of {' or '.join(kinds)}. The settings are {', '.join(known)}."
            )


def _keyed(group: str, settings: Any) -> dict[str, Any]:
    return {f"{group}.{name}": value for name, value in asdict(settings).items()}


def _changed(group: str, defaults: Any, settings: Mapping[str, Any]) -> Any:
    changes = {}
    for field in fields(defaults):
        if (key := f"{group}.{field.name}") in settings:
            kind, written = type(getattr(defaults, field.name)), str(settings[key])
            try:
                changes[field.name] = _TRUTH[written.lower()] if kind is bool else kind(written)
            except (KeyError, ValueError):
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
                raise InvalidInputError(f"{key} must be {wanted}, not {written!r}.") from None
    return replace(defaults, **changes)
