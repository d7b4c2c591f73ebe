"""A galaxy's page and its pictures."""

import numpy as np
from flask import Blueprint, Response, abort, render_template, request

from catalog.similarity import nearest_galaxies
from jobs.exploring import browsing, plots, views
from jobs.exploring.selection import requested
from jobs.exploring.session import session
from jobs.reporting.galaxy_record import BandRecord, visual_type
from jobs.reporting.gallery import LARGE_PIX, THUMBNAIL_PIX, portraits
from jobs.reporting.pictures import encoded
from morphology.errors import MorphcatError

pages = Blueprint("galaxy", __name__)

_SIMILAR = 20
_BANDS = "SELECT band FROM galaxy JOIN input USING (input_id) JOIN cutout USING (checksum) WHERE galaxy.galaxy_id = :id"
_LAYERS = {
    "image": "Image",
    "sersic": "Sérsic model",
    "components": "Components",
    "shapelets": "Shapelets",
    "mask": "Mask, Rₚ and region",
    "sersic_residual": "Image − Sérsic",
    "components_residual": "Image − components",
}


def record_of(galaxy_id: int) -> BandRecord:
    """In the address's band, which comes along from the last galaxy; or in the main band if this one lacks it."""
    name, band = session().name_of(galaxy_id), request.args.get("band")
    has_band = band in (row["band"] for row in session().rows(_BANDS, id=galaxy_id))
    return BandRecord(session().catalog, name, band if has_band else None)


@pages.get("/galaxy/<int:galaxy_id>")
def page(galaxy_id: int) -> str:
    record = record_of(galaxy_id)
    maps, problem = None, ""
    try:
        maps = record.maps = session().maps(galaxy_id, record.galaxy.band)
    except MorphcatError as error:  # the stored values are still worth seeing
        if "morphometry" not in record.stored:
            raise
        problem = str(error)
    ids = requested().ids()
    place = next(iter(np.flatnonzero(ids == galaxy_id).tolist()), None)
    return render_template(
        "galaxy.html",
        record=record,
        maps=maps,
        problem=problem,
        layers=_LAYERS,
        stretches=views.STRETCHES,
        profile=maps and plots.profile(maps.profile_plot()),
        isophotes=[plots.profile(plot) for plot in record.profiles.plots().values() if plot.shown],
        columns=session().columns,
        visual_type=visual_type,
        place=place,
        ids=ids,
        gallery_page=None if place is None else place // browsing.PAGE + 1,
    )


@pages.get("/galaxy/<int:galaxy_id>/similar")
def similar(galaxy_id: int) -> str:
    with session().catalog.engine.connect() as connection:
        try:
            nearest = nearest_galaxies(connection, session().name_of(galaxy_id), _SIMILAR)
        except MorphcatError as error:
            return render_template("_similar.html", tiles=[], why_not=str(error))
    found = browsing.tiles(row["galaxy_id"] for row in nearest)
    return render_template("_similar.html", tiles=found, why_not="No other galaxy has a Hubble type.")


@pages.get("/galaxy/<int:galaxy_id>/colour.jpg")
def colour(galaxy_id: int) -> Response:
    """A browser may keep one whose address has its cutout's checksum. Galaxies' numbers recur in other catalogs."""
    with session().catalog.engine.connect() as connection:
        portrait = portraits(connection, [min(galaxy_id, 2**63 - 1)]).get(galaxy_id)
    if portrait is None:
        abort(404, "The galaxy has no image.")
    picture, _ = portrait.picture(
        session().catalog.cutouts,
        LARGE_PIX if "large" in request.args else THUMBNAIL_PIX,
        _within("width", 1e-3, 1e6) if "width" in request.args else None,
        _zoom(),
        _boost(),
    )
    kept = {"Cache-Control": "private, max-age=600"} if "v" in request.args else {}
    return Response(encoded(picture, "jpeg"), mimetype="image/jpeg", headers=kept)


@pages.get("/galaxy/<int:galaxy_id>/<layer>.png")
def layer(galaxy_id: int, layer: str) -> Response:
    maps, stretch = session().maps(galaxy_id, request.args.get("band")), request.args.get("stretch", "asinh")
    if layer not in maps.close or stretch not in views.STRETCHES:
        abort(404, "The galaxy has no such picture.")
    return Response(encoded(views.upright(maps, layer, LARGE_PIX, stretch, _zoom(), _boost())), mimetype="image/png")


def _zoom() -> float:
    return 2 ** _within("zoom", -3, 3)


def _boost() -> float:
    return 2 ** _within("brightness", -6, 8)


def _within(name: str, low: float, high: float) -> float:
    return float(np.clip(np.nan_to_num(request.args.get(name, 0.0, float)), low, high))
