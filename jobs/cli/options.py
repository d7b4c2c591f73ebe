"""Reading options that several commands share."""

from morphology.errors import InvalidInputError


def parse_pairs(pairs: list[str] | None, option: str) -> dict[str, str]:
    """The KEY=VALUE pairs given to an option."""
    parsed = {}
    for pair in pairs or []:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise InvalidInputError(f"{option} takes KEY=VALUE, not {pair!r}.")
        parsed[key] = value
    return parsed
