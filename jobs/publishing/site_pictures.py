"""The pictures of a release's site, which are the explorer's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from catalog.cutouts import CutoutStore
from jobs.reporting.gallery import Portrait
from jobs.reporting.pictures import encoded

PICTURES_A_FOLDER = 1000

Sitters = Mapping[int, Portrait | None]
"""By a galaxy's row in the release; None if it has no images."""


def draw_pictures(cutouts: CutoutStore, folder: Path, sides: Sequence[int], sitters: Sitters) -> dict[int, float]:
    """Returns the width in arcseconds of each galaxy's picture, for those that could be drawn."""
    widths = {}
    for place, portrait in sitters.items():
        if portrait is None:
            continue
        try:
            pictures = {side: portrait.picture(cutouts, side) for side in sides}
        except Exception:  # whatever is wrong with one galaxy's images costs only its picture
            continue
        (own := folder / str(place // PICTURES_A_FOLDER)).mkdir(parents=True, exist_ok=True)
        for side, (picture, widths[place]) in pictures.items():
            (own / f"{place}-{side}.jpg").write_bytes(encoded(picture, "jpeg"))
    return widths
