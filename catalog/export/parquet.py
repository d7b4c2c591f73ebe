"""Parquet with true NULLs, which astropy can read exactly too.

Astropy turns integers with a NULL into floats, which ruins an ID. So a column of integers, booleans or text that has
NULLs is also written the way astropy writes masked ones, as NAME.data and NAME.mask, and astropy reads those instead.
"""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from astropy.table.meta import get_yaml_from_table
from astropy.table.serialize import SerializedColumn

from catalog.export.spool import spooled
from catalog.export.tables import BLANKS, arrow_batches, arrow_schema, astropy_table
from catalog.queries import Result

_ROW_GROUP_BYTES = 64 << 20


def write_parquet(result: Result, path: Path) -> None:
    """The rows wait in a temporary file, since the schema depends on which columns turn out to have NULLs."""
    schema = arrow_schema(result)
    widths = {column.name: 1 for column in result.columns if column.dtype == "string"}
    masked: dict[str, str] = {}
    with spooled(arrow_batches(result), path.parent) as batches:
        for batch in batches:
            for name, width in widths.items():
                widths[name] = max(width, pc.max(pc.utf8_length(batch[name])).as_py() or 0)
            masked |= {c.name: c.dtype for c in result.columns if batch[c.name].null_count and "float" not in c.dtype}

        widths |= {f"{name}.data": width for name, width in widths.items()}
        notes = {f"table::len::{name}": str(width) for name, width in widths.items()}
        notes["table_meta_yaml"] = _astropy_header(result, masked)
        final = _with_masks(schema.empty_table(), masked).schema.with_metadata(notes)
        with pyarrow.parquet.ParquetWriter(path, final) as writer:
            group: list[pa.RecordBatch] = []
            for batch in batches:
                if sum(held.nbytes for held in group) > _ROW_GROUP_BYTES:
                    writer.write_table(_with_masks(pa.Table.from_batches(group), masked))
                    group = []
                group.append(batch)
            writer.write_table(_with_masks(pa.Table.from_batches(group, schema), masked))


def _with_masks(table: pa.Table, masked: dict[str, str]) -> pa.Table:
    for name, dtype in masked.items():
        values, place = table[name], table.column_names.index(name)
        table = table.add_column(place, f"{name}.mask", values.is_null())
        table = table.add_column(place, f"{name}.data", values.fill_null(BLANKS.get(dtype, 0)))
    return table


def _astropy_header(result: Result, masked: dict[str, str]) -> str:
    """The YAML in which astropy looks for units, descriptions, provenance and masks."""
    table = astropy_table(result, arrow_schema(result).empty_table())
    recipes = {}
    for name in masked:
        parts = {part: SerializedColumn(name=f"{name}.{part}") for part in ("data", "mask")}
        recipes[name] = {"__class__": "astropy.table.column.MaskedColumn", **parts}
        table[f"{name}.data"], table[f"{name}.mask"] = table[name], table[name].astype(bool)
    if recipes:
        table.meta["__serialized_columns__"] = recipes
    return "\n".join(get_yaml_from_table(table))
