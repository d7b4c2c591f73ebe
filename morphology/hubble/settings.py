"""The appearance has no choices, since a model can only read features that were measured as its own were."""

from dataclasses import dataclass

ALGORITHM_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class AppearanceSettings:
    pass
