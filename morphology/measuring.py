"""Running kinds of measurement on a galaxy, each after those that it reads."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from morphology.columns import described_fields
from morphology.kinds import MEASUREMENT_KINDS, completing, step_named
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.voiding import voided

_function = cache(resolve_name)


class Measurer:
    """A prepared galaxy, and the steps that have been taken on it."""

    def __init__(self, galaxy: PreparedGalaxy) -> None:
        self.galaxy = galaxy
        self._done: dict[Recipe, Any] = {}

    def results(self, recipe: Recipe, **options: Any) -> tuple[Any, ...]:
        """A kind's rows, with the columns that other kinds complete. ``options`` go to its function."""
        rows = self._run(recipe, **options) if options else self._once(recipe)
        for other in completing(recipe.kind):
            names = described_fields(MEASUREMENT_KINDS[other].result).keys() - {"flags"}
            pairs = zip(rows, self._once(Recipe.default(other, recipe.preparation)), strict=True)
            rows = tuple(replace(row, **{name: getattr(more, name) for name in names}) for row, more in pairs)
        return rows

    def _once(self, recipe: Recipe) -> Any:
        if recipe not in self._done:
            self._done[recipe] = self._run(recipe)
        return self._done[recipe]

    def _run(self, recipe: Recipe, **options: Any) -> Any:
        read = {each.kind: self._once(each) for each in recipe.reads}
        return _function(step_named(recipe.kind).function)(self.galaxy, recipe.own, **read, **options)


def measure_kind(
    galaxy: PreparedGalaxy,
    kind: str,
    settings: Any,
    raw: bool = False,
    reading: Mapping[str, Any] | None = None,
    **options: Any,
) -> tuple[Any, ...]:
    """One kind's rows, less what their flags void unless ``raw``. ``reading`` has the settings of what it reads."""
    recipe = Recipe.default(kind, PreparationSettings())
    reads = tuple(replace(each, own=(reading or {}).get(each.kind) or each.own) for each in recipe.reads)
    rows = Measurer(galaxy).results(replace(recipe, own=settings, reads=reads), **options)
    return rows if raw else tuple(map(voided, rows))
