"""Noticing that a psField or mask, which an earlier run had to do without, is now in the archive."""

from contextlib import suppress
from functools import partial

from sqlalchemy import select

from catalog import Catalog
from catalog.schema.sdss import sdss_galaxy, sdss_member
from ingest.fetching.downloads import Files, UnusableFileError
from ingest.fetching.service import UnavailableError
from ingest.sdss.masks import read_bad_pixels
from ingest.sdss.psfs import read_psf_models
from ingest.sdss.survey import Field


def improvable_fields(catalog: Catalog, files: Files, membership: dict[str, int], bands: str) -> set[Field]:
    """The fields of a listing whose cutouts lack something that can now be had."""
    place = sdss_galaxy.c
    lacking = (
        select(place.run, place.camcol, place.field, place.psf_fallback, place.mask_missing)
        .join_from(sdss_galaxy, sdss_member, place.galaxy_id == sdss_member.c.galaxy_id)
        .where(*(sdss_member.c[name] == value for name, value in membership.items()))
        .where(place.psf_fallback | place.mask_missing)
        .distinct()
    )
    with catalog.engine.connect() as connection:
        fields = [(Field(*row[:3]), *row[3:]) for row in connection.execute(lacking)]
    improvable = set()
    with suppress(UnavailableError):  # the cutouts will do as they are
        for field, lacks_psf, lacks_mask in fields:
            with suppress(UnusableFileError):
                models = files.read(field.psf_path(), partial(read_psf_models, field=field)) if lacks_psf else {}
                if models.keys() >= set(bands):
                    improvable.add(field)
            with suppress(UnusableFileError):
                if lacks_mask:
                    for band in bands:
                        files.read(field.mask_path(band), partial(read_bad_pixels, field=field))
                    improvable.add(field)
    return improvable
