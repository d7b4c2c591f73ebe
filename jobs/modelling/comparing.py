"""Comparing two runs, through the SQL functions that users can call themselves."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from catalog import Catalog
from catalog.models import MODEL_KINDS
from catalog.runs import Run
from catalog.schema.measurements import RESULT_TABLES
from jobs.modelling.showing import Tables, astropy_tables, fresh_runs, select_rows
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from astropy.table import Table

MEASURED_SAMPLE = 5000


def compare(
    catalog: Catalog, a: str | int, b: str | int, *, moved: int | None = 20, band: str | None = None
) -> dict[str, "Table"]:
    """Compare two model runs or two measurement runs, and return the tables of `morphcat runs compare` by title.

    At most ``moved`` galaxies that changed class are listed. ``band`` compares measurements in that band only.
    """
    with fresh_runs(catalog, a, b) as (connection, first, second):
        return astropy_tables(comparison(connection, first, second, moved, band))


def comparison(connection: Connection, first: Run, second: Run, moved: int | None, band: str | None = None) -> Tables:
    def called(function: str, **more: Any) -> list[dict[str, Any]]:
        arguments = ", ".join(f":{name}" for name in ("a", "b", *more))
        return select_rows(connection, f"SELECT * FROM {function}({arguments})", a=first.name, b=second.name, **more)

    measured = first.kind in RESULT_TABLES
    if first.kind != second.kind and (measured or second.kind in RESULT_TABLES):
        raise InvalidInputError(
            f"Run {first.name!r} is of kind {first.kind} and {second.name!r} of kind {second.kind}. "
            "Compare two models, or two measurement runs of one kind."
        )
    if band is not None and not measured:
        raise InvalidInputError("--band concerns measurement runs, and these are models. Leave it out.")
    tables = {"Settings that differ": called("compare_settings"), "Galaxies": called("compare_galaxies")}
    if measured:
        changes = called("compare_measurements", band=band, most=MEASURED_SAMPLE)
        changes = [row for row in changes if row["pairs"] + row["gained"] + row["lost"]]
        if band is not None and not changes:
            raise InvalidInputError(f"The runs share no measurement in band {band!r}. Choose another, or leave it out.")
        title = f"B - A, on at most {MEASURED_SAMPLE:,} galaxies"
        return tables | {title: changes, "Flags": called("compare_flags", band=band)}

    cells = called("compare_classes")
    (agreement,) = select_rows(
        connection,
        "SELECT adjusted_rand(CAST(:class_a AS text[]), CAST(:class_b AS text[]), CAST(:galaxies AS bigint[]))"
        " AS adjusted_rand_index",
        **{name: [cell[name] for cell in cells] for name in ("class_a", "class_b", "galaxies")},
    )
    for title, matched in (("stayed", True), ("moved", False)):
        agreement[title] = sum(cell["galaxies"] for cell in cells if cell["matched"] == matched)
    return tables | {
        "Classes": cells,
        "Agreement": [agreement] if cells else [],
        **{
            title: called(function) if first.kind == second.kind == kind.kind else []
            for kind in MODEL_KINDS.values()
            for title, function in kind.differences.items()
        },
        "Scores": called("compare_scores"),
        "Galaxies that moved, surest first": called("moved_galaxies", most=moved) if agreement["moved"] else [],
    }
