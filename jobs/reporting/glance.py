"""The short figure of `look`: one row of panels, over a few lines."""

from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from textwrap import wrap
from typing import Any

from matplotlib.figure import Figure

from jobs.reporting.charts import styled
from jobs.reporting.galaxy_maps import BandMaps
from jobs.reporting.galaxy_panels import GalaxyPanels
from jobs.reporting.output import writing
from morphology.images import GalaxyImages

# The layout, in inches.
_SIDE, _COLUMN, _MARGIN, _LINE = 2.5, 3.95, 0.7, 0.19
_CHARACTERS_ACROSS, _DPI = 170, 100


def glance(images: GalaxyImages, band: str, rows: Mapping[str, Mapping[str, Any]], words: str) -> Figure:
    """``rows`` has the band's row of each kind of measurement."""
    panels = GalaxyPanels(BandMaps(images, band, {}, rows)).in_brief()
    lines = [part for line in words.splitlines() for part in wrap(line, _CHARACTERS_ACROSS, subsequent_indent=" " * 9)]
    bottom = _MARGIN + _LINE * len(lines)
    width, height = len(panels) * _COLUMN - 0.4, bottom + _SIDE + 0.35
    with styled():
        figure = Figure((width, height), _DPI)
        for place, draw in enumerate(panels):
            draw(figure.add_axes(((_MARGIN + place * _COLUMN) / width, bottom / height, _SIDE / width, _SIDE / height)))
        figure.text(_MARGIN / width, 0.1 / height, "\n".join(lines), family="monospace", size=10, va="bottom")
    return figure


def save(figure: Figure, path: Path) -> None:
    with styled(), writing(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower())


def as_data_url(figure: Figure) -> str:
    with styled():
        figure.savefig(picture := BytesIO(), format="png")
    return f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"
