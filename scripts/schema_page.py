"""Write docs/schema.md from the comments in a new catalog."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from catalog import Catalog, descriptions
from catalog.schema.measurements import RESULT_TABLES
from scripts.revision import scratch_catalog

PAGE = Path(__file__).resolve().parents[1] / "docs" / "schema.md"
_INTRODUCTION = """# Schema

Made by `make schema-page` from the comments in the database; `morphcat sql --describe [TABLE]` prints the same.
Everything is in the PostgreSQL schema `morphcat`. Units are in square brackets. A value that could not be measured
is NULL, never NaN or -99.
"""


def schema_page(catalog: Catalog) -> str:
    relations = catalog.query(descriptions.RELATIONS)
    flags = catalog.query("SELECT name, value, concerns, rules_out, meaning FROM flag ORDER BY value")
    parts = [_INTRODUCTION, "## Views\n"]
    columns = {
        name: [tuple(row) for row in catalog.query(descriptions.COLUMNS, [str(name)])]
        for name, kind, _ in relations
        if kind != "function"
    }
    tables = [(name, meaning) for name, kind, meaning in relations if kind == "table"]
    for name, _, meaning in relations[relations["kind"] == "view"]:
        parts += [f"### {name}\n", f"{meaning}\n"]
        own = columns[name]
        for table in (*RESULT_TABLES, "colour", "best_spectrum", "best_label", "assignment"):
            values = [column for column in columns[table] if not column[0].endswith("_id")]
            if all(column in own for column in values):
                parts.append(f"Has the columns of [{table}](#{table}).\n")
                own = [column for column in own if column not in values]
        parts.append(_table(("Column", "Type", "Meaning"), own))
    rows = [
        (name, value, concerns, "yes" * bool(rules_out), meaning) for name, value, concerns, rules_out, meaning in flags
    ]
    parts += ["## Flags\n", _table(("Flag", "Value", "Concerns", "Rules out", "Meaning"), rows)]
    functions = [(name, meaning) for name, kind, meaning in relations if kind == "function"]
    parts += ["## Functions\n", _table(("Function", "Gives"), functions), "## Tables\n"]
    for name, meaning in tables:
        parts += [f"### {name}\n", f"{meaning}\n", _table(("Column", "Type", "Meaning"), columns[name])]
    return "\n".join(parts)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header)]
    lines += [[f"`{first}`", *(str(cell).replace("<", "&lt;") for cell in rest)] for first, *rest in rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


if __name__ == "__main__":
    with scratch_catalog() as new:
        PAGE.write_text(schema_page(new))
