"""Write docs/schema.md from the comments in a new catalog."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from catalog import Catalog, descriptions
from catalog.schema.measurements import RESULT_TABLES
from catalog.summary import SUMMARY_COLUMNS
from morphology.kinds import MEASUREMENT_KINDS
from morphology.topics import Topic
from morphology.voiding import field_topics
from scripts.revision import scratch_catalog

PAGE = Path(__file__).resolve().parents[1] / "docs" / "schema.md"
_INTRODUCTION = """# Schema

Made by `make schema-page` from the comments in the database; `morphcat sql --describe [TABLE]` prints the same.
Everything is in the PostgreSQL schema `morphcat`. Units are in square brackets. A value that could not be measured
is NULL, never NaN or -99.
"""
_FLAGS = """
    SELECT name, value, concerns, CASE WHEN rules_out THEN 'yes' ELSE '' END, coalesce(voids, ''), meaning
    FROM flag ORDER BY value
"""
_VOIDING = "These are the columns that flags void, each with its error. Morphometry's flags can void any of them.\n"


def schema_page(catalog: Catalog) -> str:
    relations = catalog.query(descriptions.RELATIONS)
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
            if (lacking := [column[0] for column in values if column not in own]) in ([], ["flag_notes"]):
                parts.append(f"Has the columns of [{table}](#{table}){', less `flag_notes`' * bool(lacking)}.\n")
                own = [column for column in own if column not in values]
        parts.append(_table(("Column", "Type", "Meaning"), own))
    header = ("Flag", "Value", "Concerns", "Rules out", "Voids", "Meaning")
    parts += ["## Flags\n", _table(header, map(tuple, catalog.query(_FLAGS)))]
    parts += [_VOIDING, *(f"- **{topic.words}**: {_columns_of(topic)}" for topic in Topic), ""]
    functions = [(name, meaning) for name, kind, meaning in relations if kind == "function"]
    parts += ["## Functions\n", _table(("Function", "Gives"), functions), "## Tables\n"]
    for name, meaning in tables:
        parts += [f"### {name}\n", f"{meaning}\n", _table(("Column", "Type", "Meaning"), columns[name])]
    return "\n".join(parts)


def _columns_of(topic: Topic) -> str:
    fields = [(column.name, column.topic) for column in SUMMARY_COLUMNS if column.source not in MEASUREMENT_KINDS]
    fields += [pair for kind in MEASUREMENT_KINDS.values() for pair in field_topics(kind.result).items()]
    return ", ".join(f"`{name}`" for name, own in fields if own & topic and not name.endswith("_err"))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header)]
    lines += [[f"`{first}`", *(str(cell).replace("<", "&lt;") for cell in rest)] for first, *rest in rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


if __name__ == "__main__":
    with scratch_catalog() as new:
        PAGE.write_text(schema_page(new))
