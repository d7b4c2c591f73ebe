"""The ReadMe that CDS asks for, and its data file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from catalog.export.fits import BLOCK_BYTES
from catalog.export.mrt import DOUBLE_RULE, RULE, WIDTH, FixedTable, wrapped
from jobs.publishing.methods import sample_sentences
from jobs.publishing.papers import Paper

DATA = "galaxies.dat"

_ABOUT = (
    "Positions are ICRS. A value is blank if it is not known or a flag voids it, so any that is given can be used. "
    "missing.fits says why each column has blanks, and flags.fits what each flag means. Here a value is rounded to two "
    "figures of its error; the FITS tables have every digit. methods.txt gives the settings, and whom to cite."
)


def write_data(folder: Path, table: FixedTable) -> None:
    with (folder / DATA).open("w", encoding="ascii", newline="") as file:
        file.writelines(f"{line}\n" for line in table.lines())


def write_readme(
    folder: Path,
    table: FixedTable,
    provenance: dict[str, Any],
    files: Mapping[str, tuple[int | None, str]],
    papers: Sequence[Paper],
) -> None:
    """``files`` has the rows, if it is a table, and the meaning of each other file."""

    def opening() -> Iterator[str]:
        yield from wrapped(provenance["title"])
        yield DOUBLE_RULE
        yield from wrapped(provenance["title"])
        if provenance["authors"]:
            yield from wrapped("; ".join(provenance["authors"]), " " * 4)
        yield from (DOUBLE_RULE, "ADC_Keywords: Galaxy catalogs ; Morphology ; Galaxies, photometry")
        yield from ["Keywords: SIMULATED data"] * bool(provenance["simulated_galaxies"])
        yield from ("", "Description:")
        for paragraph in (" ".join(sample_sentences(provenance)), _ABOUT):
            yield from (*wrapped(paragraph, " " * 4), "")

    def summary() -> Iterator[str]:
        yield from ("File Summary:", RULE, " FileName        Lrecl  Records   Explanations", RULE)
        yield f"{'ReadMe':16} {WIDTH:5} {'.':>8}   This file"
        yield f"{DATA:16} {table.width:5} {table.rows:8}   One row per galaxy, as in galaxies.fits"
        for name, (rows, meaning) in files.items():
            length, records = (
                (".", ".") if rows is None else (BLOCK_BYTES, (folder / name).stat().st_size // BLOCK_BYTES)
            )
            counted = "" if rows is None else f" ({rows:,} rows)"
            yield from wrapped(meaning + counted, f"{name:16} {length:>5} {records:>8}   ", 34)
        yield from (RULE, "")

    def ending() -> Iterator[str]:
        yield from (RULE, "", "References:")
        for paper in papers:
            yield from wrapped(paper.line, " " * 4, 8)
        signed = f"morphcat {provenance['morphcat']}  {provenance['date'][:10]}"
        yield from (DOUBLE_RULE, "(End)" + signed.rjust(WIDTH - 5))

    lines = [*opening(), *summary(), *table.description(DATA), *ending()]
    (folder / "ReadMe").write_text("".join(f"{line}\n" for line in lines), "ascii")
