"""One galaxy's figure: what the measurements saw, and what they gave."""

from pathlib import Path
from textwrap import wrap

from matplotlib.figure import Figure

from catalog import Catalog
from jobs.reporting.charts import styled
from jobs.reporting.galaxy_record import BandRecord
from jobs.reporting.output import FIGURE_ENDINGS, file_word, output_path, writing

# The layout, in inches.
_WIDTH, _SIDE, _COLUMN, _ROW, _MARGIN, _LINE = 16.4, 2.6, 4.05, 3.45, 0.7, 0.2
_TABLE_COLUMNS = (
    ("Hubble type", "Classes", "Shapelets", "Colours"),
    ("Light", "2D Sérsic fit", "Isophotes"),
    ("Morfometryka's indices", "Components", "Hubble class"),
    ("The literature's indices", "Bar and arms", "At its redshift"),
)
_CHARACTERS_ACROSS = 210


def show_galaxy(catalog: Catalog, name: str | int, band: str | None = None, output: str | Path | None = None) -> Path:
    """Write ``galaxy_figure`` as PNG, PDF or SVG, by default among the catalog's reports, and return its path."""
    record = BandRecord(catalog, name, band)
    stem = f"galaxy_{file_word(f'{record.galaxy.name}.{record.galaxy.band}', record.galaxy.galaxy_id)}"
    path = output_path(catalog, output, stem, FIGURE_ENDINGS)
    with styled(), writing(path) as partial:
        _figure(record).savefig(partial, dpi=120, format=path.suffix[1:].lower())
    return path


def galaxy_figure(catalog: Catalog, name: str | int, band: str | None = None) -> Figure:
    """One band of a galaxy, by default the one that galaxy_summary shows, with its stored values and flags.

    The mask, profile and models are made afresh, with the current run's settings. Nothing is stored.
    """
    with styled():
        return _figure(BandRecord(catalog, name, band))


def _figure(record: BandRecord) -> Figure:
    from jobs.reporting.galaxy_panels import GalaxyPanels  # brings in the measuring kernels, which a report can skip

    panels = GalaxyPanels(record.maps).all(record.stored.get("shapelets", {}), record.profiles)
    tables = record.tables()
    columns = [[heading for heading in headings if heading in tables] for headings in _TABLE_COLUMNS]
    top = 0.9 + len(panels) // len(columns) * _ROW
    table_lines = max(sum(len(tables[heading]) + 1.4 for heading in headings) for headings in columns)
    remarks = [line for remark in record.remarks() for line in wrap(remark, _CHARACTERS_ACROSS)]
    height = top + _LINE * (table_lines + len(remarks) + 1.5)
    figure = Figure((_WIDTH, height))

    def write(x: float, down: float, words: str, **style: object) -> None:
        figure.text(x / _WIDTH, 1 - down / height, words, {"size": 10, **style})

    write(_MARGIN, 0.4, record.title(), size=14, weight="bold")
    for index, draw in enumerate(panels):
        row, column = divmod(index, len(_TABLE_COLUMNS))
        left, bottom = _MARGIN + column * _COLUMN, height - 0.9 - _SIDE - row * _ROW
        draw(figure.add_axes((left / _WIDTH, bottom / height, _SIDE / _WIDTH, _SIDE / height)))

    for column, headings in enumerate(columns):
        left, down = _MARGIN + column * _COLUMN, top
        for heading in headings:
            write(left, down, heading, weight="bold")
            for line, (label, value, *_) in enumerate(tables[heading], start=1):
                write(left, down + line * _LINE, label)
                write(left + 3.35, down + line * _LINE, value, ha="right")
            down += _LINE * (len(tables[heading]) + 1.4)
    write(_MARGIN, top + table_lines * _LINE, "Flags", weight="bold")
    for line, remark in enumerate(remarks, start=1):
        write(_MARGIN, top + (table_lines + line) * _LINE, remark)
    return figure
