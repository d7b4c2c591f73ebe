"""MkDocs' hook for the pages that are made when the site is built: the commands, the API, and the top folder's two."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import morphcat
import morphology
from jobs.cli.main import app
from morphology.flags import DescribedFlag

ROOT = Path(__file__).resolve().parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {
        "overview.md": _from_top_folder("README.md"),
        "CHANGELOG.md": _from_top_folder("CHANGELOG.md"),
        "commands.md": "\n\n".join(_commands(typer.main.get_command(app))),
        "api.md": "\n\n".join(_api()),
        "iframe-worker.js": (ROOT / "scripts/search_from_disk.js").read_text(),  # the name that the theme looks for
        "wide.css": ".md-grid { max-width: 76rem } td:first-child code { white-space: nowrap } "
        "@media (max-width: 45em) { pre > code { white-space: pre-wrap } }",
    }
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def _from_top_folder(name: str) -> str:
    return (ROOT / name).read_text().replace("](docs/", "](")


def _commands(command: Any, name: str = "morphcat", parent: Any = None) -> Iterator[str]:
    """The help of a command, and of those under it."""
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=90, max_content_width=90)
    depth = len(context.command_path.split())
    yield f"{'#' * depth} {context.command_path if parent else 'Commands'}"
    yield f"```text\n{command.get_help(context)}\n```"
    for each in command.list_commands(context) if hasattr(command, "list_commands") else ():
        if not (inner := command.get_command(context, each)).hidden:
            yield from _commands(inner, each, context)


def _api() -> Iterator[str]:
    yield "# Python API\n\nEvery name here is in `morphcat`. The [guide](guide/python.md) has examples."
    sections: dict[str, list[Any]] = {"Catalogs and commands": [], "Functions of arrays": [], "Classes": []}
    catalogs, arrays, classes = sections.values()
    for name in morphcat.__all__:
        thing = getattr(morphcat, name)
        (classes if inspect.isclass(thing) else arrays if name in morphology.__all__ else catalogs).append(thing)
    for title, things in sections.items():
        yield f"## {title}"
        for thing in things:
            yield from _entry(thing)


def _entry(thing: Any) -> Iterator[str]:
    """The docstring; and a table of flags or fields, whose meanings mkdocstrings cannot see."""
    directive = f"::: {thing.__module__}.{thing.__name__}\n    options:\n      "
    if inspect.isclass(thing) and issubclass(thing, DescribedFlag):
        yield directive + "members: false"
        yield _table("Flag", {flag.name: flag.account(None) for flag in thing})
    elif dataclasses.is_dataclass(thing):
        yield directive + "filters: ['!^_']"
        yield _table("Field", dict(_fields(thing)))
    else:
        yield directive + "filters: ['!^_']\n      merge_init_into_class: true"


def _fields(result: Any) -> Iterator[tuple[str, str]]:
    """Each field's meaning is in its description, its help or the comment beside it."""
    source = "".join(inspect.getsource(each) for each in result.__mro__ if dataclasses.is_dataclass(each))
    comments = dict(re.findall(r"^    (\w+): .*  # (.*)", source, re.MULTILINE))
    for field in dataclasses.fields(result):
        if described := field.metadata.get("description"):
            yield field.name, described.comment
        elif not field.name.startswith("_"):
            has_default = isinstance(field.default, str | int | float)
            meaning = field.metadata.get("help") or comments.get(field.name, "")
            yield field.name + (f" = {field.default!r}" if has_default else ""), meaning


def _table(heading: str, meanings: dict[Any, str]) -> str:
    rows = (f"| `{name}` | {meaning.replace('|', '&#124;')} |" for name, meaning in meanings.items())
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *rows])
