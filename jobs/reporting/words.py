"""Numbers and names as people read them."""

from collections.abc import Sequence
from decimal import Decimal
from math import inf, isfinite

from catalog.export.digits import decimals_for


def number(value: float | None, digits: int = 3) -> str:
    """So many significant digits, with a true minus sign; a dash for an unknown value."""
    if value is None or not isfinite(value):
        return "–"
    if 10 ** (digits - 1) <= abs(value) < 1e9 or value == 0:
        return minus(f"{value:z,.0f}")
    return minus(f"{value:#.{digits}g}".removesuffix("."))


def with_error(value: float | None, error: float | None) -> str:
    """A value and its error, both rounded to two figures of the error."""
    if value is None or error is None or not 0 < error < inf:
        return number(value)
    decimals = min(max(decimals_for(Decimal(str(error))), 0), 6)
    return minus(f"{value:z.{decimals}f} ± {error:.{decimals}f}")


def minus(text: str) -> str:
    return text.replace("-", "−")


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def shortened(words: str, most: int) -> str:
    words = "".join(character if character.isprintable() else " " for character in words)
    return words if len(words) <= most else f"{words[: most - 1]}…"


def place_words(ra: float | None, dec: float | None, redshift: float | None) -> list[str]:
    parts = [] if ra is None or dec is None else [f"RA {ra:.5f}°, Dec {dec:+.5f}°"]
    return [*map(minus, parts if redshift is None else [*parts, f"z = {redshift:.4f}"])]
