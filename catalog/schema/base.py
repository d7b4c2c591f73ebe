"""What every table is declared with."""

from functools import partial
from typing import Any

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    DateTime,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    func,
)

from morphology.columns import CODE, IDENTIFIER, Description, Nature

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    }
)

_NATURE_OF_TYPE: dict[type, tuple[Nature, ...]] = {Boolean: (CODE,), DateTime: (Nature("time.epoch"),)}


def table(name: str, comment: str, *parts: Any) -> Table:
    return Table(name, metadata, *parts, comment=comment)


def optional(name: str, kind: Any, meaning: str, *extras: Any, nullable: bool = True, **options: Any) -> Column[Any]:
    """A column that is NULL where its value is not known.

    The extras are its Nature and its label, if it has them, and then SQLAlchemy's own, such as a ForeignKey.
    """
    stated: list[Any] = [each for each in extras if isinstance(each, Nature | str)]
    described = Description(
        meaning, *(stated or _NATURE_OF_TYPE.get(kind if isinstance(kind, type) else type(kind), ()))
    )
    options |= {"comment": described.comment, "info": {"description": described}}
    return Column(name, kind, *extras[len(stated) :], nullable=nullable, **options)


required = partial(optional, nullable=False)
key = partial(required, primary_key=True)


def real(name: str, meaning: str, *extras: Any) -> Column[Any]:
    """A measured number, which may not be known."""
    return optional(name, REAL, meaning, *extras)


def description_of(column: ColumnElement[Any]) -> Description:
    """What was declared of a table's column, or of the one that a view's column is taken from."""
    return next(iter(column.base_columns)).info["description"]


def galaxy_key(**options: Any) -> Column[Any]:
    reference = ForeignKey("galaxy.galaxy_id", ondelete="CASCADE")
    return required("galaxy_id", BigInteger, "The galaxy.", IDENTIFIER, reference, **options)


def input_key(**options: Any) -> Column[Any]:
    comment = "The version of the galaxy's pixels, calibration and redshift."
    reference = ForeignKey("input.input_id", ondelete="CASCADE")
    # The index is for a removal's cascade.
    return required("input_id", BigInteger, comment, IDENTIFIER, reference, index=True, **options)


def run_key(**options: Any) -> Column[Any]:
    return required("run_id", Integer, "The run.", IDENTIFIER, ForeignKey("run.run_id", ondelete="CASCADE"), **options)


def timestamp(name: str, comment: str) -> Column[Any]:
    return required(name, DateTime(timezone=True), comment, server_default=func.now())
