"""A command under `morphcat ingest` for each archive, with an option for each field of its request."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

import catalog
from ingest.fetching.request import Request
from jobs.cli.options import option, parse_pairs, with_options
from jobs.cli.printing import say


def options_of(archive: type[Request], *, for_build: bool = False) -> Iterator[Parameter]:
    kinds = get_type_hints(archive)
    for each in sorted(fields(archive), key=lambda each: each.name in Request.__annotations__):
        kind, words = each.metadata["kind"] or kinds[each.name], each.metadata
        kind = Path | None if kind == str | Path | None else kind  # typer takes no other union
        kind = list[str] | None if kind == Mapping[str, str] | None else kind
        flag = words["flag"] or "--" + each.name.replace("_", "-")
        if words["is_argument"]:
            argument: Any = Annotated[kind, typer.Argument(metavar=words["metavar"], help=words["help"])]
            yield Parameter(each.name, Parameter.KEYWORD_ONLY, default=each.default, annotation=argument)
        elif words["in_build"] or not for_build:
            yield option(each.name, kind, words["metavar"], words["help"], flag, default=each.default)


def command_for(archive: type[Request]) -> Callable[..., None]:
    def ingest(asked: dict[str, Any]) -> None:
        if "columns" in asked:
            asked["columns"] = parse_pairs(asked["columns"], "--column")
        with catalog.connect() as opened:
            say(archive(**asked).ingest(opened))

    ingest.__doc__ = archive.__doc__
    return with_options(ingest, "asked", options_of(archive))
