"""Repairing a galaxy's mask with a brush."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from flask import Blueprint, abort, render_template
from numpy.typing import NDArray

from catalog.models import current_models
from jobs.exploring import views
from jobs.exploring.bodies import sent
from jobs.exploring.galaxy import record_of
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

_MOST_WORK, _WORK_OF_A_DAB = 2e8, 2000  # in pixels painted; the most takes a few seconds
_LARGEST_RADIUS_PIX = 128
_COMPARED = "rp_arcsec r50_arcsec petro_mag q c1 a3 lotz_gini lotz_m20 sersic_n sersic_re_arcsec masked_share"
_RESIDUAL_PIX = 240


@dataclass(frozen=True, slots=True)
class _Stroke:
    points: NDArray[np.float64]
    along_pix: NDArray[np.float64]  # from the first point to each
    radius_pix: float
    keep: bool

    @classmethod
    def parse(cls, given: Any) -> Self:
        try:
            points, radius_pix, keep = np.array(given["points"], float), float(given["radius"]), bool(given["keep"])
        except (KeyError, TypeError, ValueError, OverflowError):
            abort(400, "A stroke has keep, a radius and points of x and y.")
        if points.shape[1:] != (2,) or not np.all(abs(points) < 1e6):
            abort(400, "A stroke's points are pairs of x and y, on or near the cutout.")
        if not 0.5 <= radius_pix <= _LARGEST_RADIUS_PIX:
            abort(400, f"A brush's radius is from 0.5 to {_LARGEST_RADIUS_PIX} pixels.")
        along_pix = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        return cls(points, along_pix, radius_pix, keep)

    @property
    def count(self) -> int:
        """How many circles along the path leave a smooth edge."""
        return int(3 * self.along_pix[-1] / self.radius_pix) + 2

    def work(self, cutout_pixels: int) -> float:
        return cutout_pixels / 10 + self.count * (_WORK_OF_A_DAB + min((2 * self.radius_pix) ** 2, cutout_pixels))

    def dabs(self) -> list[list[float]]:
        places = np.linspace(0, self.along_pix[-1], self.count)
        x, y = (np.interp(places, self.along_pix, values) for values in self.points.T)
        return np.column_stack([x, y, np.full(self.count, self.radius_pix)]).tolist()


@pages.get("/galaxy/<int:galaxy_id>/mask")
def page(galaxy_id: int) -> str:
    record = record_of(galaxy_id)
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
    record = record_of(galaxy_id)
    repair = _repair(record)
    after = before = session().maps(galaxy_id, record.galaxy.band)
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

    record, catalog = record_of(galaxy_id), session().catalog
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
    if set(record.stored) - set(record_of(galaxy_id).stored):  # a current run is of an earlier algorithm, or it failed
        return {"message": "The repair is stored, but not all of its values are. `morphcat status` says what is left."}
    return {"message": ""}


def _repair(record: BandRecord) -> dict[str, Any]:
    """The request's strokes as pixels to hide and to keep. A later stroke overrules an earlier one."""
    given, shape = sent(checksum=str, strokes=list), (record.galaxy.height_pix, record.galaxy.width_pix)
    if given["checksum"] != record.galaxy.checksum:
        abort(409, "This galaxy's image or mask was changed elsewhere. Reload the page: your strokes are kept.")
    strokes = [_Stroke.parse(each) for each in given["strokes"]]
    if sum(stroke.work(prod(shape)) for stroke in strokes) > _MOST_WORK:
        raise InvalidInputError("That is too much paint for one repair. Undo a stroke, keep the rest, and then go on.")
    hide, kept = np.zeros((2, *shape), dtype=bool)
    for stroke in strokes:
        painted = circles(shape, stroke.dabs())
        hide[painted], kept[painted] = not stroke.keep, stroke.keep
    return {"hide": hide, "keep": kept, "reset": bool(given.get("reset"))}


def _without_errors(maps: "BandMaps") -> dict[str, Any]:
    return {name: value for name, value in fresh_values(maps).items() if not name.endswith("_err")}


def _residual(maps: "BandMaps") -> str | None:
    if "sersic_residual" not in maps.close:
        return None
    return data_uri(views.upright(maps, "sersic_residual", _RESIDUAL_PIX, "asinh", zoom=1, boost=1))
