"""Many galaxies' pictures on one sheet, for those without a browser."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from catalog import Catalog
from catalog.conditions import matching_galaxies
from catalog.cutouts import DamagedCutoutError
from jobs.reporting.charts import GREY, styled
from jobs.reporting.gallery import captions, portraits
from jobs.reporting.output import FIGURE_ENDINGS, output_path, writing
from jobs.reporting.words import number, shortened
from morphology.errors import InvalidInputError

MOST_ON_A_SHEET = 400
_COLUMNS, _SIDE_PIX = 10, 192
_SIDE, _GAP, _CAPTION, _HEADING = 1.6, 0.08, 0.36, 0.6  # in inches


def contact_sheet(catalog: Catalog, where: str, output: str | Path | None = None, *, limit: int = 100) -> Path:
    """Write the pictures of the first galaxies that meet an SQL condition on galaxy_summary, and return the path.

    They are in the catalog's order, unless the condition ends in ORDER BY.
    """
    if not 1 <= limit <= MOST_ON_A_SHEET:
        raise InvalidInputError(f"A sheet holds 1 to {MOST_ON_A_SHEET} galaxies, not {limit}.")
    path = output_path(catalog, output, f"sheet_{sha256(where.encode()).hexdigest()[:8]}", FIGURE_ENDINGS)
    with catalog.engine.connect() as connection:
        matching = matching_galaxies(connection, where)
        if "order by" not in " ".join(where.lower().split()):
            matching.sort()
        rows, pictured = captions(connection, matching[:limit]), portraits(connection, matching[:limit])
    if not rows:
        raise InvalidInputError(f"No galaxy meets the condition {where!r}. Try it on galaxy_summary in SQL.")

    lines, columns = -(-len(rows) // _COLUMNS), min(max(len(rows), 5), _COLUMNS)
    width, height = columns * (_SIDE + _GAP) + _GAP, lines * (_SIDE + _CAPTION) + _HEADING
    count = f"{len(rows):,}" if len(rows) == len(matching) else f"The first {len(rows):,} of {len(matching):,}"
    title = (
        f"{count} {'SIMULATED ' * rows[0]['simulated']}{'galaxy' if len(matching) == 1 else 'galaxies'} where {where}"
    )
    with styled(), writing(path) as partial:
        figure = Figure((width, height))
        inches: dict[str, Any] = {"transform": figure.dpi_scale_trans}
        figure.text(_GAP, height - 0.38, shortened(title, 16 * columns), size=12, weight="bold", **inches)
        for index, row in enumerate(rows):
            line, column = divmod(index, _COLUMNS)
            x, y = _GAP + column * (_SIDE + _GAP), height - _HEADING - line * (_SIDE + _CAPTION) - _SIDE
            figure.text(x, y - 0.14, shortened(row["name"], 24), size=8, **inches)
            figure.text(x, y - 0.28, shortened(row["type"], 28), size=7.5, color=GREY, **inches)
            try:
                portrait = pictured[row["galaxy_id"]]
                picture, width_arcsec = portrait.picture(catalog.cutouts, _SIDE_PIX)
            except (KeyError, DamagedCutoutError):
                figure.text(x + _SIDE / 2, y + _SIDE / 2, "No image", ha="center", color=GREY, **inches)
                continue
            axes = figure.add_axes((x / width, y / height, _SIDE / width, _SIDE / height))
            axes.imshow(picture, interpolation="none")
            axes.set_axis_off()
            figure.text(x + 0.05, y + 0.06, f"{number(width_arcsec, 2)}″", size=7, color="white", **inches)
        figure.savefig(partial, dpi=120, format=path.suffix[1:].lower())
    return path
