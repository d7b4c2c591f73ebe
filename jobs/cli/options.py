"""What several commands share: their catalog, and the reading of options."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache, wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

import catalog
from morphology.errors import InvalidInputError

until_the_end = ExitStack()  # of the command


@cache
def opened() -> "catalog.Catalog":
    """The catalog that the environment names."""
    until_the_end.callback(opened.cache_clear)
    return until_the_end.enter_context(catalog.connect())


def option(name: str, kind: Any, metavar: str | None, meaning: str, *flags: str, default: Any = None) -> Parameter:
    annotation: Any = Annotated[kind, typer.Option(*flags, metavar=metavar, help=meaning)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def with_options(
    command: Callable[..., None], into: str, options: Iterable[Parameter], read: Callable[[Any], Any] = dict
) -> Callable[..., None]:
    """Give a command these options. Its argument ``into`` is then those given, once ``read``."""
    options = list(options)

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {each.name: value for each in options if (value := arguments.pop(each.name)) != each.default}
        command(**arguments, **{into: read(given)})

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in signature(command).parameters.values()]
    place = list(signature(command).parameters).index(into)
    parameters[place : place + 1] = options
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def parse_pairs(pairs: list[str] | None, option: str) -> dict[str, str]:
    """The KEY=VALUE pairs given to an option."""
    parsed = {}
    for pair in pairs or []:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise InvalidInputError(f"{option} takes KEY=VALUE, not {pair!r}.")
        parsed[key] = value
    return parsed
