"""Cutting one band of all the galaxies in a field."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ingest.cutting import Placement, stamp_around
from ingest.fetching.downloads import Files
from ingest.sdss.frames import ASTROMETRIC_COLOURS
from ingest.sdss.psfs import PsfModel, mean_psf
from ingest.sdss.scans import Scan
from ingest.sdss.survey import FIELD_STEP_ROWS, FRAME_SHAPE, ZEROPOINT_MAG
from ingest.sdss.targets import FieldWork, Target
from morphology.errors import InvalidInputError
from morphology.images import BandImage

HALF_WIDTH_RADII = 3.5  # measurements reach 2 Petrosian radii, and the sky is found beyond
GALAXY_RADII = 2.0
HALF_WIDTH_LIMITS_PIX = (48, 1024)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Cutout:
    band: BandImage
    flags: dict[str, bool]  # sdss_galaxy's


def cut_band(
    files: Files, work: FieldWork, band: str, psf_models: Callable[[], dict[str, PsfModel]]
) -> list[Cutout | InvalidInputError]:
    """Each target's cutout, or the reason that it has none."""
    scan = Scan(files, work.field, band, work.calibration[band])
    psf_model = psf_models().get(band)
    outcomes: list[Cutout | InvalidInputError] = []
    for target in work.targets:
        try:
            outcomes.append(_cut(scan, work, target, band, psf_model))
        except InvalidInputError as error:
            outcomes.append(InvalidInputError(f"Field {work.field}, band {band}: {error}"))
    return outcomes


def _cut(scan: Scan, work: FieldWork, target: Target, band: str, psf_model: PsfModel | None) -> Cutout:
    ra, dec = target.row.ra, target.row.dec
    placement = scan.frame.locate(ra, dec, target.colour_mag(ASTROMETRIC_COLOURS[band]))
    least, most = HALF_WIDTH_LIMITS_PIX
    half_width = min(max(ceil(HALF_WIDTH_RADII * target.radius_pix), least), most)
    reach = GALAXY_RADII * target.radius_pix

    height, width = FRAME_SHAPE
    rows_before, rows_after = _rows_to_join(scan, placement, reach)
    joined = replace(placement, y_pix=placement.y_pix + rows_before)
    stamp = stamp_around((rows_before + height + rows_after, width), joined, half_width)
    image, mask, sigma = scan.cut(slice(stamp.rows.start - rows_before, stamp.rows.stop - rows_before), stamp.columns)

    own_psf = psf_model.at(placement.x_pix, placement.y_pix) if psf_model else None
    x_pix, y_pix = stamp.placement.x_pix, stamp.placement.y_pix
    return Cutout(
        band=BandImage(
            band=band,
            image=image,
            sigma=sigma,
            mask=mask,
            psf=_field_psf(work, band) if own_psf is None else own_psf,
            x_pix=x_pix,
            y_pix=y_pix,
            radec_deg=(ra, dec),
            to_sky=placement.to_sky,
            pixel_scale_arcsec=placement.pixel_scale_arcsec,
            zeropoint_mag=ZEROPOINT_MAG,
            extinction_mag=target.photometry[band].extinction_mag,
            moments=target.moments(band),
        ),
        flags={
            "psf_fallback": own_psf is None,
            "mask_missing": mask is None,
            "edge_completed": rows_before + rows_after > 0,
            "edge_truncated": min(x_pix, y_pix, *(np.subtract(image.shape, (y_pix, x_pix)) - 1).tolist()) < reach,
        },
    )


def _rows_to_join(scan: Scan, placement: Placement, reach_pix: float) -> tuple[int, int]:
    """Rows gained before and after the frame. Another field is worth fetching for the galaxy, but not for its sky."""
    if not placement.is_on(FRAME_SHAPE):
        return 0, 0
    before = placement.y_pix - reach_pix < 0 and scan.reaches(-1)
    after = placement.y_pix + reach_pix > FRAME_SHAPE[0] - 1 and scan.reaches(1)
    return FIELD_STEP_ROWS * before, FIELD_STEP_ROWS * after


def _field_psf(work: FieldWork, band: str) -> NDArray[np.float32]:
    row = work.calibration[band]
    if row.psf_width_arcsec is None:
        raise InvalidInputError("There is no usable psField, and the Field table has no PSF either.")
    return mean_psf(row.psf_width_arcsec, row.psf_sigma1, row.psf_sigma2, row.psf_outer_peak)
