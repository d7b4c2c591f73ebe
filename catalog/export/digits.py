"""How many digits a number deserves in print."""

from collections.abc import Sequence
from decimal import Context, Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from catalog.queries import ResultColumn

ERROR_FIGURES, MEASURED_FIGURES, COMPUTED_FIGURES = 2, 4, 9
POSITION_DECIMALS = 6  # of a degree: 4 milliarcseconds

_LEAST_DECIMALS = {"phot.mag": 3, "src.redshift": 5, "pos;instr.pixel": 2}  # by the start of the UCD
_HELD_FIGURES = {"float32": 9, "float64": 17}
_LARGEST_WHOLE_EXPONENT = 8  # up to here, no digit before the point is rounded away
_MOST_PLAIN_DECIMALS = 9
_EXACT = Context(prec=40)


def decimals_for(number: Decimal, figures: int = ERROR_FIGURES) -> int:
    """The decimals that show so many figures of a number. A value is rounded as its error is."""
    return figures - 1 - number.adjusted()


def rounded_column(
    column: "ResultColumn", texts: Sequence[str | None], errors: Sequence[str | None] | None = None
) -> list[Decimal | None]:
    """Each float to two figures of its error, or else as suits the column. NULL and NaN give None."""
    is_error, most = column.ucd.startswith("stat.error"), _HELD_FIGURES[column.dtype]
    figures = ERROR_FIGURES if is_error else MEASURED_FIGURES if column.ucd else COMPUTED_FIGURES
    least = next((decimals for start, decimals in _LEAST_DECIMALS.items() if column.ucd.startswith(start)), None)

    def rounded(text: str | None, error_text: str | None) -> Decimal | None:
        if text is None or text == "NaN":
            return None
        if not (value := Decimal(text)).is_finite():
            return value
        if error_text and (error := Decimal(error_text)).is_normal(_EXACT) and error > 0:
            decimals = min(decimals_for(error), decimals_for(value, most)) if value else decimals_for(error)
        elif not column.ucd and decimals_in(value) == 0:  # such as a sum of counts
            return value
        elif column.is_position:
            decimals = POSITION_DECIMALS
        else:
            decimals = decimals_for(value, figures)
            decimals = min(decimals if least is None else max(decimals, least), decimals_in(value))
        if value.adjusted() <= _LARGEST_WHOLE_EXPONENT:
            decimals = max(decimals, 0)
        else:  # a huge error must not turn a huge value into 0
            decimals = max(decimals, decimals_for(value))
        return value.quantize(Decimal((0, (1,), -decimals)), context=_EXACT)

    return list(map(rounded, texts, errors or [None] * len(texts)))


def decimals_in(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def is_plain(number: Decimal) -> bool:
    """Whether it reads well without a power of ten."""
    if not number.is_finite():
        return True
    return decimals_in(number) >= 0 and (decimals_in(number) <= _MOST_PLAIN_DECIMALS or number.adjusted() >= -3)
