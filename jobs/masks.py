"""Overruling a galaxy's mask, and writing its mask, model and residual as FITS."""

from dataclasses import dataclass
from dataclasses import replace as changed
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from catalog import Catalog
from catalog.cutout_format import encode
from catalog.cutouts import checksum_of, replacing
from catalog.export.files import writable
from catalog.reconstruction import find_band
from catalog.runs import current_run
from ingest.store import rewrite_bands
from jobs.mask_marks import Mark, Marks, cutout_header, marked_pixels
from morphology.errors import InvalidInputError, MorphcatError
from morphology.images import BandImage, GalaxyImages
from morphology.morphometry.result import Morphometry
from morphology.preparation.repairs import marked, repaired
from morphology.preparation.result import PreparedGalaxy
from morphology.recipes import Recipe

_CARDS = {
    "SKY": ("sky", "taken off IMAGE"),
    "SKYSIGMA": ("sky_sigma", "noise of one pixel"),
    "PETRORAD": ("rp_arcsec", "[arcsec] Petrosian radius"),
    "SERSICN": ("sersic_n", "index of MODEL"),
    "SERSICRE": ("sersic_re_arcsec", "[arcsec] half-light radius of MODEL"),
}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class MaskPreview:
    """One band's morphometry, with its maps, under the stored mask and the repaired one. Voided values are NaN."""

    band: str
    before: Morphometry
    after: Morphometry


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class _Galaxy:
    """A stored galaxy, the band in question, and the settings of the current runs."""

    galaxy_id: int
    images: GalaxyImages
    index: int
    recipes: dict[str, Recipe]

    @property
    def band(self) -> BandImage:
        return self.images.bands[self.index]

    def prepared(self) -> PreparedGalaxy:
        from morphology.preparation.prepare import prepare_galaxy

        return prepare_galaxy(self.images, self.recipes["morphometry"].preparation)

    def measured(self, prepared: PreparedGalaxy) -> Morphometry:
        from morphology.morphometry.measure import measure_maps
        from morphology.voiding import voided

        return voided(measure_maps(prepared, self.recipes["morphometry"])[self.index])

    def with_repair(
        self, hide: Marks = None, keep: Marks = None, edited: Mark | None = None, reset: bool = False
    ) -> "_Galaxy":
        hidden, kept = marked_pixels("hide", hide, self.band), marked_pixels("keep", keep, self.band)
        if edited is not None:
            start = self.with_repair(reset=reset)
            wanted, mask = marked_pixels("edited", edited, self.band), start.prepared().bands[self.index].mask
            hidden, kept = hidden | (wanted & ~mask & ~kept), kept | (mask & ~wanted & ~hidden)
        bands = repaired(self.images.bands, self.band.band, hide=hidden, keep=kept, reset=reset)
        return changed(self, images=changed(self.images, bands=bands))


def preview_mask(catalog: Catalog, name: str | int, *, band: str | None = None, **repair: Any) -> MaskPreview:
    """Measure a galaxy before and after a repair, and store nothing. The arguments are those of ``repair_mask``."""
    galaxy = _read(catalog, name, band)
    before, after = (each.measured(each.prepared()) for each in (galaxy, galaxy.with_repair(**repair)))
    return MaskPreview(band=galaxy.band.band, before=before, after=after)


def repair_mask(
    catalog: Catalog,
    name: str | int,
    *,
    band: str | None = None,
    hide: Marks = None,
    keep: Marks = None,
    edited: Mark | None = None,
    reset: bool = False,
    expected_checksum: str | None = None,
) -> bool:
    """Overrule a galaxy's mask in every band, as a new version of its input. Returns whether that changed anything.

    Parameters
    ----------
    band
        The band whose cutout the marks are on; by default the one that ``galaxy_summary`` shows.
    hide, keep
        Pixels that are not the galaxy's, and pixels that are. Each is a mark or a list of marks: an array of the
        cutout's shape, a circle (x, y, radius) in its pixels from 0, a DS9 region file or a FITS image.
        They add to earlier repairs, and overrule those where they differ.
    edited
        The whole mask as it should be, such as an export whose MASK was painted over.
    reset
        Drop the earlier repairs first.
    expected_checksum
        Refuse if the stored cutout is no longer this one.
    """
    galaxy = _read(catalog, name, band)

    def change(bands: tuple[BandImage, ...]) -> tuple[BandImage, ...]:
        names = [each.band for each in bands]
        if galaxy.band.band not in names or expected_checksum not in (None, checksum_of(encode(bands))):
            raise MorphcatError(f"The images or mask of {str(name)!r} have changed meanwhile. Look at it again.")
        now = changed(galaxy, images=changed(galaxy.images, bands=bands), index=names.index(galaxy.band.band))
        return now.with_repair(hide, keep, edited, reset).images.bands

    return rewrite_bands(catalog, galaxy.galaxy_id, change)


def export_maps(
    catalog: Catalog, name: str | int, path: str | Path, *, band: str | None = None, replace: bool = False
) -> Path:
    """Write one band's image, mask, models and residuals as the extensions of a FITS file, each with the WCS."""
    from morphology.components.drawing import component_images
    from morphology.measuring import Measurer

    path = check_export(path, replace)
    galaxy = _read(catalog, name, band)
    prepared, source = galaxy.prepared(), galaxy.band
    result = galaxy.measured(prepared)
    maps = result.maps
    assert maps is not None
    planes = {"IMAGE": maps.image, "MASK": maps.mask, "MODEL": maps.model, "RESIDUAL": maps.residual}
    planes |= {"REGION": maps.region, "FILLED": maps.filled}
    planes |= {"HIDE": marked(source.hide, maps.mask.shape), "KEEP": marked(source.keep, maps.mask.shape)}
    components = Measurer(prepared).results(galaxy.recipes["components"])[galaxy.index]
    if parts := component_images(components, prepared.bands[galaxy.index]):
        planes |= {part.upper(): image for part, image in parts.items()}
        planes["COMPONENTS_RESIDUAL"] = maps.image - sum(parts.values()) - components.sky_offset

    primary, header = fits.PrimaryHDU(), cutout_header(source)
    primary.header["OBJECT"] = str(name).encode("unicode_escape").decode()
    primary.header["LONGSTRN"] = "OGIP 1.0"
    primary.header["FILTER"], primary.header["FLAGS"] = source.band, (result.flags, "MorphFlag bits")
    for key, (column, comment) in _CARDS.items():
        if isfinite(value := getattr(result, column)):
            primary.header[key] = value, comment
    units = [
        fits.ImageHDU(plane.astype(np.uint8 if plane.dtype == np.bool_ else np.float32), header, name=title)
        for title, plane in planes.items()
        if plane is not None
    ]
    with replacing(path) as partial, partial.open("wb") as file:
        fits.HDUList([primary, *units]).writeto(file)
    return path


def check_export(path: str | Path, replace: bool) -> Path:
    """The whole path of a file that may be written. One that exists may hold a mask painted by hand."""
    path = writable(path, (".fits", ".fit"))
    if path.exists() and not replace:
        raise InvalidInputError(f"{path} exists. Give another name, or --replace.")
    return path


def _read(catalog: Catalog, name: str | int, band: str | None) -> _Galaxy:
    with catalog.engine.connect() as connection:
        found = find_band(connection, name, band)
        runs = {kind: current_run(connection, kind) for kind in ("morphometry", "components")}
    bands = catalog.cutouts.read(found.checksum)
    return _Galaxy(
        galaxy_id=found.galaxy_id,
        images=GalaxyImages(bands=bands, redshift=found.redshift),
        index=[each.band for each in bands].index(found.band),
        recipes={kind: Recipe.of(kind, {} if run is None else run.settings) for kind, run in runs.items()},
    )
