"""`morphcat sql`."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from jobs.cli.options import opened
from jobs.cli.printing import print_table
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from catalog.queries import Result, ResultColumn


def sql(
    query: Annotated[str | None, typer.Argument(help="The SQL, or - to read it from stdin.")] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", help="table, csv, ecsv, votable, fits, parquet, mrt or latex. [default: by the ending]"
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write to this file.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Allow the SQL to change the catalog.")] = False,
    describe: Annotated[
        bool, typer.Option("--describe", help="List the tables and functions, or the columns of the table named.")
    ] = False,
) -> None:
    """Query the catalog. Most questions need only the view galaxy_summary."""
    from catalog import descriptions
    from catalog.export.files import writer_for
    from catalog.export.text import TEXT_WRITERS
    from catalog.messages import log
    from catalog.queries import run_query

    parameters = [query] if describe and query else None
    if describe:
        query = descriptions.COLUMNS if query else descriptions.RELATIONS
    if not (query := sys.stdin.read() if query == "-" else query) or not query.strip():
        raise InvalidInputError("Give a query, such as `morphcat sql 'SELECT name, c1 FROM galaxy_summary LIMIT 5'`.")
    to_file, shown = writer_for(output, kind) if output else None, (kind or "table").lower()
    if not to_file and shown not in ("table", *TEXT_WRITERS):
        raise InvalidInputError(
            f"--format takes table, {', '.join(TEXT_WRITERS)}; or, with -o FILE, fits, parquet, mrt or latex."
        )

    with run_query(opened().engine, query, parameters, write=write) as result:
        if not result.columns:
            return
        if to_file:
            to_file(result)
            log.info("Wrote %s rows to %s", f"{result.rows_read:,}", output)
        elif shown == "table":
            print_result(result)
        else:
            cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # as in a file, whatever the locale
            TEXT_WRITERS[shown](result, sys.stdout)


def print_result(result: "Result") -> None:
    """Print a table; a long one comes in pages, each with its header."""
    for batch in result.batches():
        rows = [[_shown(column, text) for column, text in zip(result.columns, row, strict=True)] for row in batch]
        print_table([column.name for column in result.columns], rows)


def _shown(column: "ResultColumn", text: str | None) -> Any:
    from decimal import Decimal

    if text is None or column.is_vector or column.dtype == "string":
        return text
    # A Decimal lines up as a number and keeps every digit.
    return text == "t" if column.dtype == "bool" else Decimal(text)
