"""Labels that are given one at a time, and the record by which each can be undone."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select

from catalog.locks import lock_transaction
from catalog.observations import set_label
from catalog.schema.observations import label_edit, visual_label

Label = Mapping[str, Any]

NO_LABEL: Label = {"label": None, "t_type": None, "original": None}


def edit_label(connection: Connection, tab: str, source: str, galaxy_id: int, label: Label) -> tuple[int, Label]:
    """Set or clear a label. Returns the edit's number, and the label that it replaced."""
    former = set_label(connection, source, galaxy_id, **label)
    row = {"tab": tab, "source": source, "galaxy_id": galaxy_id, **label}
    row |= {f"former_{name}": value for name, value in former.items()}
    return connection.execute(insert(label_edit).values(row).returning(label_edit.c.edit_id)).scalar_one(), former


def undo_edit(connection: Connection, source: str, galaxy_id: int, edit_id: int) -> tuple[bool, Label]:
    """Forget an edit, and put back what it replaced unless the label has been set since, even to the same value.

    Returns whether it is undone, as it is if this is asked twice, and the label as it now stands.
    """
    lock_transaction(connection, "galaxies")
    key = {"source": source, "galaxy_id": galaxy_id}
    own = select(*(visual_label.c[name] for name in NO_LABEL)).filter_by(**key)
    now = dict(connection.execute(own).mappings().first() or NO_LABEL)
    forgetting = delete(label_edit).filter_by(edit_id=edit_id, **key).returning(label_edit)
    if (edit := connection.execute(forgetting).mappings().first()) is None:
        return True, now
    later = select(label_edit).filter_by(**key).where(label_edit.c.edit_id > edit_id)
    if now != {name: edit[name] for name in NO_LABEL} or connection.scalar(select(exists(later))):
        return False, now
    former = {name: edit[f"former_{name}"] for name in NO_LABEL}
    set_label(connection, source, galaxy_id, **former)
    return True, former
