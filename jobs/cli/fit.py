"""`morphcat fit`, with a command for each kind of model, and `morphcat classify`."""

from dataclasses import fields
from inspect import Parameter
from shlex import quote
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from jobs import api
from jobs.cli.options import opened, option, with_options
from jobs.cli.printing import say
from jobs.cli.runs import RunName, print_run

Where = Annotated[str | None, typer.Option(metavar="SQL", help="Only the rows of galaxy_summary that meet this.")]
Labels = Annotated[
    str | None, typer.Option(metavar="LIST", help="Sources of visual labels, in order. [default: as the summary shows]")
]
StandIns = Annotated[
    list[str] | None,
    typer.Option("--band", metavar="OWN=YOURS", help="The band that stands for one of the model's, such as r=F814W."),
]
Measurement = Annotated[str | None, typer.Option(metavar="RUN", help="The run to read. [default: as trained on]")]


class _Kinds(TyperGroup):
    """The kinds are looked up only when one is wanted, so that other commands' help need not import SQLAlchemy."""

    def list_commands(self, ctx: Any) -> list[str]:
        from catalog.models import MODEL_KINDS

        return list(MODEL_KINDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        from catalog.models import MODEL_KINDS

        return _command(MODEL_KINDS[cmd_name]) if cmd_name in MODEL_KINDS else None


app = typer.Typer(cls=_Kinds, help="Fit a model and store it as a run.", no_args_is_help=True)


def _command(kind: Any) -> Any:
    """A kind's command, with an option for each of its settings."""
    usual = f"{kind.kind}-fit" if kind.is_shipped else kind.kind
    options = [_option("name", "TEXT", f"Name the run. [default: {usual}, {usual}-2, ...]")]
    if presets := kind.Settings.presets:
        options.append(_option("preset", "|".join(presets), " ".join(words for words, _ in presets.values())))
    options += [_option(f.name, f.metadata["metavar"], f.metadata["help"], f.default) for f in fields(kind.Settings)]
    options.append(_option("like", "RUN", "Start from that run's recorded settings."))
    options.append(_option("promote", "", "Show this run in galaxy_summary."))

    def run(given: dict[str, Any]) -> None:
        """Pass on the options that were given, each of which is named as its setting is."""
        from catalog.messages import log
        from jobs.modelling.fitting import fit

        made = fit(opened(), kind, **given).run
        print_run(made.name, brief=True)
        if not made.is_current:
            log.info("galaxy_summary shows another run. `morphcat runs promote %s` changes that.", quote(made.name))

    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(kind.kind, help=kind.purpose)(with_options(run, "given", options))
    return typer.main.get_command(single)


def _option(name: str, metavar: str, help: str, default: Any = None) -> Parameter:
    """A switch has no metavar. The default is only shown, since --like and --preset may stand in for it."""
    if not metavar:
        word = name.replace("_", "-")
        return option(name, bool | None, None, help, f"--{word}/--no-{word}")
    value = {"N": int, "X": float}.get(metavar, str)
    return option(name, value | None, metavar, help if default is None else f"{help} [default: {default}]")


def classify(run: RunName, where: Where = None, measurement: Measurement = None, band: StandIns = None) -> None:
    """Apply a stored model to the galaxies it has not classified. `classify hubble` applies the shipped one."""
    say(api.classify(opened(), run, where=where, measurement=measurement, band=band))
