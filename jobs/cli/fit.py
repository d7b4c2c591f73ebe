"""`morphcat fit gmm`, `morphcat fit lda` and `morphcat classify`."""

from collections.abc import Callable
from shlex import quote
from typing import Annotated, Any

import typer

from jobs.cli.runs import RunName, print_run

app = typer.Typer(help="Fit a model and store it as a run.", no_args_is_help=True)


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _switch(name: str, help: str) -> Any:
    return typer.Option(f"--{name}/--no-{name}", help=help, show_default=False)


Name = Annotated[str | None, _option("TEXT", "Name the run. [default: gmm, gmm-2, ...; lda, lda-2, ...]")]
Where = Annotated[str | None, _option("SQL", "Use only galaxies that meet this condition on galaxy_summary.")]
Labels = Annotated[str | None, _option("SOURCE", "The source of visual labels. [default: the one with most]")]
Like = Annotated[str | None, _option("RUN", "Start from that run's recorded settings.")]
Measurement = Annotated[str | None, _option("RUN", "The measurement run to read. [default: the current one]")]
Flagged = Annotated[bool | None, _switch("include-flagged", "Also use galaxies that a flag rules out.")]
Seed = Annotated[int | None, _option("N", "Seed of the random numbers. [default: 0]")]
Promote = Annotated[bool, typer.Option("--promote", help="Show this run in galaxy_summary.")]


@app.command()
def gmm(
    context: typer.Context,
    name: Name = None,
    preset: Annotated[
        str | None, _option("kelly", "Kelly & McKay's choices: one flux for all of ugriz, in 2 dimensions.")
    ] = None,
    bands: Annotated[str | None, _option("gri", "Bands, as letters or with commas. [default: gri]")] = None,
    where: Where = None,
    labels: Labels = None,
    basis: Annotated[str | None, _option("pca|ica", "Principal or independent components. [default: pca]")] = None,
    normalisation: Annotated[
        str | None, _option("band|total", "Unit flux in each band, or in all together. [default: band]")
    ] = None,
    keep_size: Annotated[bool | None, _switch("keep-size", "Put physical size back in the coefficients.")] = None,
    order: Annotated[int | None, _option("N", "Highest shapelet order used. [default: all]")] = None,
    components: Annotated[int | None, _option("N", "Components kept in the basis. [default: 10 to 20]")] = None,
    dimensions: Annotated[
        int | None, _option("N", "Components that the mixture uses. [default: 2 to 20, by sample size]")
    ] = None,
    classes: Annotated[int | None, _option("N", "Fix the number of classes. [default: by BIC]")] = None,
    max_classes: Annotated[int | None, _option("N", "Most classes that BIC may choose. [default: 6]")] = None,
    clip_sigmas: Annotated[float | None, _option("X", "Keep outliers out of the basis. [default: 10]")] = None,
    fit_clipped: Annotated[bool | None, _switch("fit-clipped", "Let those outliers shape the mixture.")] = None,
    subsample: Annotated[
        int | None, _option("N", "Most galaxies that the mixture is fitted to. [default: 20000]")
    ] = None,
    include_flagged: Flagged = None,
    measurement: Measurement = None,
    seed: Seed = None,
    like: Like = None,
    promote: Promote = False,
) -> None:
    """Find classes without labels: a mixture of Gaussians on components of the shapelets."""
    from jobs.modelling import fit_gmm

    _fit(fit_gmm, context)


@app.command()
def lda(
    context: typer.Context,
    name: Name = None,
    labels: Labels = None,
    features: Annotated[
        str | None, _option("LIST", "ferrari, wide, or columns such as c1,g.a3,pc2,u_r. [default: ferrari]")
    ] = None,
    bands: Annotated[str | None, _option("r", "Bands of the features that name none. [default: r]")] = None,
    where: Where = None,
    early: Annotated[str | None, _option("LIST", "Labels that mean an early type, such as E,S0.")] = None,
    late: Annotated[str | None, _option("LIST", "Labels that mean a late type.")] = None,
    priors: Annotated[str | None, _option("frequency|equal", "Priors of the types. [default: frequency]")] = None,
    select: Annotated[int | None, _option("N", "Keep the N features of highest MIC, chosen in each fold.")] = None,
    folds: Annotated[int | None, _option("N", "Folds of the cross-validation. [default: 10]")] = None,
    splits: Annotated[int | None, _option("N", "Seeded splits that the scores average. [default: 20]")] = None,
    scores_from: Annotated[str | None, _option("RUN", "The mixture behind pc1, pc2... [default: current]")] = None,
    include_flagged: Flagged = None,
    measurement: Measurement = None,
    seed: Seed = None,
    like: Like = None,
    promote: Promote = False,
) -> None:
    """Learn early and late types from visual labels: a linear discriminant, and its index M_i."""
    from jobs.modelling import fit_lda

    _fit(fit_lda, context)


def _fit(fit: Callable[..., Any], context: typer.Context) -> None:
    """Pass on the options that were given, each of which is named as its setting is."""
    from catalog import connect
    from catalog.messages import log

    with connect() as catalog:
        run = fit(catalog, **{name: value for name, value in context.params.items() if value is not None}).run
        print_run(catalog, run.name, brief=True)
    if not run.is_current:
        log.info("galaxy_summary still shows another run. `morphcat runs promote %s` changes that.", quote(run.name))


def classify(
    run: RunName,
    where: Where = None,
    measurement: Annotated[str | None, _option("RUN", "The measurement run to read. [default: as trained on]")] = None,
) -> None:
    """Apply a stored model to the galaxies it has not classified."""
    from catalog import connect
    from jobs.modelling import classify

    with connect() as catalog:
        print(classify(catalog, run, where=where, measurement=measurement))
