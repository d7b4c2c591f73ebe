"""The options that fill the blanks of every row, each for all bands or band by band."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ingest.files.fits_files import NO_FILE, FileRef
from ingest.files.rows import FILES, NUMBERS, ImageRow
from ingest.tables.units import REDSHIFT
from morphology.errors import InvalidInputError

# Other ways of giving one thing: a row that has any takes none from the options.
_ALTERNATIVES = (("psf", "psf_fwhm"), ("sigma", "variance", "weight"))


@dataclass(slots=True)
class Options:
    by_band: dict[str | None, dict[str, Any]]  # and under None, for every band
    bands_seen: set[str] = field(default_factory=set)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Options":
        """Those of these arguments that were given, as ``ImageRow`` holds them."""
        by_band: dict[str | None, dict[str, Any]] = {None: {}}
        for name, values in given.items():
            if name in (*FILES, *NUMBERS) and name != "image" and values is not None:
                if name in ("redshift", "ebv") and isinstance(values, Mapping):
                    raise InvalidInputError(f"A galaxy has one {name}, in every band. Give one number.")
                for band, value in values.items() if isinstance(values, Mapping) else [(None, values)]:
                    by_band.setdefault(band, {})[name] = checked_value(name, value)
        for options in by_band.values():
            for names in _ALTERNATIVES:
                if len(both := [_flag(name) for name in names if name in options]) > 1:
                    raise InvalidInputError(f"Give {both[0]} or {both[1]}, not both.")
        return cls(by_band)

    def fill(self, row: ImageRow, band: str) -> ImageRow:
        """The row with options in its blanks. A row's own PSF, as a file or a width, outranks either option."""
        self.bands_seen.add(band)
        for options in (self.by_band.get(band, {}), self.by_band[None]):
            taken = {name for names in _ALTERNATIVES if any(getattr(row, each) for each in names) for name in names}
            if options.get("sigma") == NO_FILE:
                row = replace(row, sigma=NO_FILE, variance=None, weight=None)
            if options.get("mask") == NO_FILE:
                row = replace(row, mask=NO_FILE)
            row = row.with_blanks({name: value for name, value in options.items() if name not in taken})
        return row

    @property
    def bands_unseen(self) -> list[str]:
        return [band for band in self.by_band if band and band not in self.bands_seen]


def checked_value(name: str, value: Any) -> Any:
    if name in FILES:
        if str(value) == "none" and name in ("sigma", "mask"):
            return NO_FILE
        file = FileRef.parse(str(value), Path.cwd())
        if not file.path.is_file():
            raise InvalidInputError(f"{_flag(name)}: there is no file {file.path}.")
        return file
    unit, (low, high) = NUMBERS[name]
    unit = "" if unit == REDSHIFT else unit
    try:
        number = float(value.to_value(unit) if hasattr(value, "to_value") else value)
    except (TypeError, ValueError):
        raise InvalidInputError(f"{_flag(name)} must be a number{unit and ' of ' + unit}, not {value!r}.") from None
    if not low <= number <= high:
        raise InvalidInputError(f"{_flag(name)} must be from {low:g} to {f'{high:g} {unit}'.strip()}, not {number:g}.")
    return number


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
