"""Comparing two runs, through the SQL functions that users can call themselves."""

from typing import Any

from sqlalchemy import Connection, Row

from catalog import Catalog
from catalog.runs import find_run
from catalog.schema.measurements import RESULT_TABLES
from jobs.modelling.showing import Tables, select_rows
from morphology.errors import InvalidInputError

MEASURED_SAMPLE = 5000


def compare(catalog: Catalog, a: str | int, b: str | int, *, moved: int | None = 20, band: str | None = None) -> Tables:
    """Tables by title, each a list of rows. At most ``moved`` galaxies are listed; ``band`` limits measurements."""
    with catalog.engine.begin() as connection:
        first, second = find_run(connection, a), find_run(connection, b)
        measured = first.kind in RESULT_TABLES
        if first.kind != second.kind and (measured or second.kind in RESULT_TABLES):
            raise InvalidInputError(
                f"Run {first.name!r} is of kind {first.kind} and {second.name!r} of kind {second.kind}. "
                "Compare two models, or two measurement runs of one kind."
            )
        if band is not None and not measured:
            raise InvalidInputError("--band concerns measurement runs, and these are models. Leave it out.")
        names = {"a": first.name, "b": second.name}
        tables = {
            "Settings that differ": select_rows(connection, "SELECT * FROM compare_settings(:a, :b)", **names),
            "Galaxies": select_rows(connection, "SELECT * FROM compare_galaxies(:a, :b)", **names),
        }
        return tables | (
            _measurements(connection, names, band) if measured else _models(connection, first, second, moved)
        )


def _measurements(connection: Connection, names: dict[str, str], band: str | None) -> Tables:
    query = "SELECT * FROM compare_measurements(:a, :b, :band, :most) WHERE pairs + gained + lost > 0"
    changes = select_rows(connection, query, band=band, most=MEASURED_SAMPLE, **names)
    if band is not None and not changes:
        raise InvalidInputError(f"The two runs share no measurement in band {band!r}. Choose another, or leave it out.")
    return {
        f"B - A, on at most {MEASURED_SAMPLE:,} galaxies": changes,
        "Flags": select_rows(connection, "SELECT * FROM compare_flags(:a, :b, :band)", band=band, **names),
    }


def _models(connection: Connection, first: Row[Any], second: Row[Any], moved: int | None) -> Tables:
    def called(function: str, **more: Any) -> list[dict[str, Any]]:
        arguments = ", ".join(f":{name}" for name in ("a", "b", *more))
        return select_rows(connection, f"SELECT * FROM {function}({arguments})", a=first.name, b=second.name, **more)

    cells = called("compare_classes")
    agreement = select_rows(
        connection,
        "SELECT adjusted_rand(CAST(:a AS text[]), CAST(:b AS text[]), CAST(:n AS bigint[])) AS adjusted_rand_index",
        **{
            key: [cell[name] for cell in cells] for key, name in (("a", "class_a"), ("b", "class_b"), ("n", "galaxies"))
        },
    )[0]
    for title, matched in (("stayed", True), ("moved", False)):
        agreement[title] = sum(cell["galaxies"] for cell in cells if cell["matched"] == matched)
    return {
        "Classes": cells,
        "Agreement": [agreement] if cells else [],
        "Angles between the subspaces": called("subspace_angles") if first.kind == second.kind == "gmm" else [],
        "Scores": called("compare_scores"),
        "Galaxies that moved, surest first": called("moved_galaxies", most=moved) if agreement["moved"] else [],
    }
