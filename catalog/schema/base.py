"""What every table is declared with."""

from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Integer, MetaData, func

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    }
)


def required(name: str, kind: Any, comment: str, *extras: Any, **options: Any) -> Column[Any]:
    """A NOT NULL column. The comment gives its meaning, with any unit in square brackets."""
    return Column(name, kind, *extras, comment=comment, nullable=False, **options)


def optional(name: str, kind: Any, comment: str, *extras: Any, **options: Any) -> Column[Any]:
    """A column that is NULL where its value is not known."""
    return Column(name, kind, *extras, comment=comment, nullable=True, **options)


def galaxy_key(**options: Any) -> Column[Any]:
    return required(
        "galaxy_id", BigInteger, "The galaxy.", ForeignKey("galaxy.galaxy_id", ondelete="CASCADE"), **options
    )


def input_key(**options: Any) -> Column[Any]:
    comment = "The version of the galaxy's pixels, calibration and redshift."
    reference = ForeignKey("input.input_id", ondelete="CASCADE")
    return required("input_id", BigInteger, comment, reference, index=True, **options)  # for a removal's cascade


def run_key(**options: Any) -> Column[Any]:
    return required("run_id", Integer, "The run.", ForeignKey("run.run_id", ondelete="CASCADE"), **options)


def timestamp(name: str, comment: str) -> Column[Any]:
    return required(name, DateTime(timezone=True), comment, server_default=func.now())
