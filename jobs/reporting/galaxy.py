"""One galaxy's figure: what the measurements saw, and what they gave."""

from pathlib import Path
from textwrap import wrap

from matplotlib.figure import Figure

from catalog import Catalog
from jobs.reporting.charts import styled
from jobs.reporting.galaxy_record import BandRecord
from jobs.reporting.output import file_word, output_path

# The layout, in inches.
_WIDTH, _SIDE, _COLUMN, _ROW, _MARGIN, _LINE = 16.4, 2.6, 4.05, 3.45, 0.7, 0.2
_TABLE_COLUMNS = (("Light",), ("Indices",), ("2D Sérsic fit",), ("Shapelets", "Classes"))
_TABLE_LINES = 12
_CHARACTERS_ACROSS = 210


def show_galaxy(catalog: Catalog, name: str | int, band: str | None = None, output: str | Path | None = None) -> Path:
    """Write ``galaxy_figure`` as PNG, PDF or SVG, by default among the catalog's reports, and return its path."""
    record = BandRecord(catalog, name, band)
    stem = f"galaxy_{file_word(f'{record.galaxy.name}.{record.galaxy.band}', record.galaxy.galaxy_id)}"
    path = output_path(catalog, output, stem, (".png", ".pdf", ".svg"))
    with styled():
        _figure(record).savefig(path, dpi=120)
    return path


def galaxy_figure(catalog: Catalog, name: str | int, band: str | None = None) -> Figure:
    """One band of a galaxy, by default the one that galaxy_summary shows, with its stored values and flags.

    The mask, profile and Sérsic model are made afresh, with the current run's settings. Nothing is stored.
    """
    with styled():
        return _figure(BandRecord(catalog, name, band))


def _figure(record: BandRecord) -> Figure:
    from jobs.reporting.galaxy_panels import GalaxyPanels  # brings in the measuring kernels, which a report can skip

    remarks = [line for remark in record.remarks() for line in wrap(remark, _CHARACTERS_ACROSS)]
    height = 0.9 + 2 * _ROW + _LINE * (_TABLE_LINES + len(remarks) + 1.5)
    figure = Figure((_WIDTH, height))

    def write(x: float, down: float, words: str, **style: object) -> None:
        figure.text(x / _WIDTH, 1 - down / height, words, {"size": 10, **style})

    write(_MARGIN, 0.4, record.title(), size=14, weight="bold")
    panels = GalaxyPanels(record)
    drawn = [panels.image, panels.mask, panels.profile, panels.polar]
    for index, draw in enumerate([*drawn, panels.model, panels.residual, panels.reconstruction, panels.coefficients]):
        row, column = divmod(index, len(_TABLE_COLUMNS))
        left, bottom = _MARGIN + column * _COLUMN, height - 0.9 - _SIDE - row * _ROW
        draw(figure.add_axes((left / _WIDTH, bottom / height, _SIDE / _WIDTH, _SIDE / height)))

    top, tables = 0.9 + 2 * _ROW, record.tables()
    for column, headings in enumerate(_TABLE_COLUMNS):
        left, down = _MARGIN + column * _COLUMN, top
        for heading in headings:
            write(left, down, heading, weight="bold")
            for line, (label, value) in enumerate(tables[heading], start=1):
                write(left, down + line * _LINE, label)
                write(left + 3.35, down + line * _LINE, value, ha="right")
            down += _LINE * (len(tables[heading]) + 1.4)
    write(_MARGIN, top + _TABLE_LINES * _LINE, "Flags", weight="bold")
    for line, remark in enumerate(remarks, start=_TABLE_LINES + 1):
        write(_MARGIN, top + line * _LINE, remark)
    return figure
