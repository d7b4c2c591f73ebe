"""Repairing a galaxy's mask with a brush."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from flask import Blueprint, abort, render_template, request
from numpy.typing import NDArray

from catalog.models import current_models
from jobs.exploring import views
from jobs.exploring.session import session
from jobs.reporting.galaxy_record import BandRecord, fresh_values, lines
from jobs.reporting.pictures import data_uri
from morphology.errors import InvalidInputError, MorphcatError
from morphology.models.errors import NotEnoughDataError
from morphology.preparation.flags import MorphFlag
from morphology.preparation.repairs import circles, repaired

if TYPE_CHECKING:
    from jobs.reporting.galaxy_maps import BandMaps

pages = Blueprint("repairing", __name__)

MOST_STROKES = 500
_MOST_DABS = 200_000
_COMPARED = "rp_arcsec r50_arcsec petro_mag q c1 a3 lotz_gini lotz_m20 sersic_n sersic_re_arcsec masked_share"
_RESIDUAL_PIX = 240


@pages.get("/galaxy/<int:galaxy_id>/mask")
def page(galaxy_id: int) -> str:
    record = _record(galaxy_id)
    maps = session().maps(galaxy_id, record.galaxy.band)
    layer = maps.whole["image"]
    return render_template(
        "mask.html",
        record=record,
        maps=maps,
        image=data_uri(views.shaded(maps, layer.pixels, boost=4)),
        size_pix=np.multiply(layer.pixels.shape, layer.step).tolist(),
        # From the cutout's pixels to the screen's axes, on which north is up and y grows downward.
        to_screen=(-views.axes_on_sky(maps)).T.ravel().tolist(),
    )


@pages.post("/galaxy/<int:galaxy_id>/mask/preview")
def preview(galaxy_id: int) -> dict[str, Any]:
    """The mask and values that the strokes would give, beside those without them. Nothing is stored."""
    record = _record(galaxy_id)
    after = before = session().maps(galaxy_id, record.galaxy.band)
    repair = _repair(record)
    if any(np.any(part) for part in repair.values()):
        with session().measuring:
            images = record.images()
            after = record.maps_of(replace(images, bands=repaired(images.bands, record.galaxy.band, **repair)))
    mask = after.whole["mask"].pixels[..., None]
    old, new = (lines("morphometry", _without_errors(maps), _COMPARED) for maps in (before, after))
    return {
        "mask": data_uri(np.dstack([np.broadcast_to(views.MASK_COLOUR, (*mask.shape[:2], 3)), 0.45 * mask])),
        "outlines": [
            (points / after.scale_arcsec + after.centre_pix).round(2).tolist() for points in after.outlines().values()
        ],
        "values": render_template(
            "_repaired.html",
            pairs=list(zip(old, new, strict=True)),
            flags=[MorphFlag.accounts(maps.fresh.flags, maps.fresh.flag_notes) for maps in (before, after)],
            residuals=[_residual(maps) for maps in (before, after)],
        ),
    }


@pages.post("/galaxy/<int:galaxy_id>/mask")
def keep(galaxy_id: int) -> dict[str, str]:
    """Store the strokes as a new version of the galaxy's input, and measure and classify that.

    If they are stored already, an explorer may have been killed before it had the values, so the rest is still done.
    """
    from jobs.masks import repair_mask
    from jobs.measuring.driver import measure
    from jobs.modelling.classifying import classify

    record, catalog = _record(galaxy_id), session().catalog
    galaxy = record.galaxy
    repair_mask(catalog, galaxy.name, band=galaxy.band, expected_checksum=galaxy.checksum, **_repair(record))
    try:
        with session().measuring:
            measure(catalog, galaxies=[galaxy.name], workers=1)
        with catalog.engine.connect() as connection:
            models = current_models(connection)
        for model in models:
            with suppress(NotEnoughDataError):  # a model may have nothing to say of this galaxy
                classify(catalog, model.name, where=f"galaxy_id = {galaxy_id}")
    except MorphcatError as error:
        return {"message": f"The repair is stored, but the galaxy's new values are not: {error}"}
    if set(record.stored) - set(_record(galaxy_id).stored):  # a current run is of an earlier algorithm, or it failed
        return {"message": "The repair is stored, but not all of its values are. `morphcat status` says what is left."}
    return {"message": ""}


def _record(galaxy_id: int) -> BandRecord:
    return BandRecord(session().catalog, session().name_of(galaxy_id), request.args.get("band"))


def _repair(record: BandRecord) -> dict[str, Any]:
    """The request's strokes as pixels to hide and to keep. A later stroke overrules an earlier one."""
    shape = record.galaxy.height_pix, record.galaxy.width_pix
    hide, kept = np.zeros((2, *shape), dtype=bool)
    try:
        given = request.get_json()
        if given["checksum"] != record.galaxy.checksum:
            abort(409, "This galaxy's image or mask was changed elsewhere. Reload the page: your strokes are kept.")
        if len(given["strokes"]) > MOST_STROKES:
            raise InvalidInputError(f"A repair has at most {MOST_STROKES} strokes. Keep these, and then go on.")
        for stroke in given["strokes"]:
            painted = circles(
                shape, _dabs(np.array(stroke["points"], dtype=float), float(stroke["radius"]), max(shape))
            )
            hide[painted], kept[painted] = not stroke["keep"], bool(stroke["keep"])
        return {"hide": hide, "keep": kept, "reset": bool(given.get("reset"))}
    except (KeyError, TypeError, IndexError, ValueError) as error:
        if isinstance(error, MorphcatError):
            raise
        abort(400, "A repair has a checksum and strokes, each with keep, a radius and points of x and y.")


def _dabs(points: NDArray[np.float64], radius_pix: float, side_pix: int) -> list[tuple[float, float, float]]:
    """Circles along a path, close enough together to leave a smooth edge."""
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    count = 3 * along[-1] / max(radius_pix, 0.5)
    if not (0.5 <= radius_pix <= side_pix and count <= _MOST_DABS and np.all(abs(points) < 100 * side_pix)):
        raise InvalidInputError("A stroke is too long, or its brush is smaller than a pixel or larger than the cutout.")
    x, y = (np.interp(np.linspace(0, along[-1], int(count) + 2), along, values) for values in points.T)
    return [(across, up, radius_pix) for across, up in zip(x.tolist(), y.tolist(), strict=True)]


def _without_errors(maps: "BandMaps") -> dict[str, Any]:
    return {name: value for name, value in fresh_values(maps).items() if not name.endswith("_err")}


def _residual(maps: "BandMaps") -> str | None:
    if "sersic_residual" not in maps.close:
        return None
    return data_uri(views.upright(maps, "sersic_residual", _RESIDUAL_PIX, "asinh", zoom=1, boost=1))
