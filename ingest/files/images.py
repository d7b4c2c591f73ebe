"""`ingest files`: the user's own images, from a table or a folder."""

import filecmp
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from astropy import log as astropy_log

from catalog import Catalog
from catalog.bulk import driver
from catalog.messages import log, progress
from catalog.refusals import clear_refusals
from ingest.counting import counted
from ingest.files.bands import RowImage
from ingest.files.fits_files import FileRef, OpenFiles
from ingest.files.folders import fits_files_in, name_and_band, rows_of_files
from ingest.files.grouping import ListedGalaxy, group_rows, position_of
from ingest.files.reporting import report_columns, report_refusals
from ingest.files.rows import COLUMNS, ImageRow, checked_options, rows_of_table
from ingest.store import NewGalaxy, Stored, store_galaxies
from ingest.tables import TableSource, read_table
from ingest.tables.reading import NoTableError
from morphology.errors import InvalidInputError

FOLDER_TABLE = "images.csv"


def ingest_files(
    catalog: Catalog,
    source: TableSource,
    *,
    band: str | None = None,
    psf: str | os.PathLike[str] | None = None,
    psf_fwhm: float | None = None,
    psf_beta: float | None = None,
    sigma: str | os.PathLike[str] | None = None,
    mask: str | os.PathLike[str] | None = None,
    pixel_scale: float | None = None,
    zeropoint: float | None = None,
    redshift: float | None = None,
    cutout_size: float | None = None,
    centred: bool = False,
    replace: bool = False,
    columns: Mapping[str, str] | None = None,
) -> Stored:
    """Store the images that a table lists, those in a folder, or a single one.

    The options fill the blanks of every row, with angles in arcsec. ``centred`` takes each galaxy to be at its image's
    centre whatever the WCS says. ``replace`` lets a file take over a galaxy named after another file of the same name.
    Rows that cannot be used are refused one by one; if none can, this raises.
    """
    options = checked_options(locals())
    origin, rows, refused = _list_rows(catalog, source, columns)
    galaxies = group_rows([row.filled(options) for row in rows], refused)
    with catalog.engine.begin() as connection:
        clear_refusals(connection, origin)

    reader = _Reader(*_earlier(catalog, galaxies), refused, centred, replace)
    reading = progress("Reading images", len(galaxies))
    # astropy remarks on every imperfect header, some of it on stdout.
    with warnings.catch_warnings(action="ignore"), astropy_log.log_to_list(), reading as step:
        stored = store_galaxies(catalog, reader.read_all(galaxies, step), origin)
    reader.files.trim(keep=0)
    for note, count in reader.notes.items():
        log.info("%s %s.", counted(count, "image"), note)
    stored.refused = refused = refused | stored.refused
    report_refusals(catalog, origin, refused)
    if not stored.galaxy_ids:
        item, reason = next(iter(refused.items()))
        raise InvalidInputError(f"No image of {origin} could be used. The first, {item}: {reason}")
    return stored


def _list_rows(
    catalog: Catalog, source: TableSource, columns: Mapping[str, str] | None
) -> tuple[str, list[ImageRow], dict[str, str]]:
    """The source's name, its rows, and the reasons for those already refused."""
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.normpath(Path(source).expanduser().absolute()))
        if (path / FOLDER_TABLE).is_file():
            source = path / FOLDER_TABLE
            log.info("Reading the folder's table, %s.", source)
        elif path.is_dir():
            rows, unused = rows_of_files(list(fits_files_in(path, avoiding=catalog.cutouts.folder)), path)
            if not rows:
                raise InvalidInputError(f"{path} holds no FITS images (.fits, .fit or .fts, compressed or not).")
            if unused:
                log.info("%s left out as no galaxy's image, such as %s.", counted(len(unused), "file"), unused[0])
            return str(path), rows, {}
        elif not path.exists() and (image := FileRef.parse(str(path), path.parent)).path.is_file():
            return str(path), [ImageRow(where=path.name, image=image)], {}
    try:
        table = read_table(source, columns, known=COLUMNS)
    except NoTableError:
        return str(path), [ImageRow(where=path.name, image=FileRef(path))], {}
    rows, refused = rows_of_table(table)
    report_columns(table)
    return table.origin, rows, refused


def _earlier(catalog: Catalog, galaxies: list[ListedGalaxy]) -> tuple[set[str], dict[tuple[str, str], str | None]]:
    """What the catalog holds of the galaxies already: which have a position, and each band's origin."""
    query = """
        SELECT name, ra IS NOT NULL, band, origin
        FROM galaxy LEFT JOIN input USING (input_id) LEFT JOIN cutout USING (checksum) WHERE name = ANY (%b::text[])
    """
    titles = [galaxy.record.title.replace("\0", "") for galaxy in galaxies]
    with catalog.engine.begin() as connection:
        found = driver(connection).execute(query, (titles,)).fetchall()
    return {name for name, placed, _, _ in found if placed}, {(name, band): origin for name, _, band, origin in found}


@dataclass(eq=False)
class _Reader:
    placed: set[str]
    origins: dict[tuple[str, str], str | None]
    refused: dict[str, str]
    centred: bool
    may_replace: bool
    files: OpenFiles = field(default_factory=OpenFiles)
    notes: Counter[str] = field(default_factory=Counter)

    def read_all(self, galaxies: list[ListedGalaxy], advance: Callable[[int], None]) -> Iterator[NewGalaxy]:
        for galaxy in galaxies:
            if (new := self._read(galaxy)).bands:
                yield new
            self.files.trim()
            advance(1)

    def _read(self, galaxy: ListedGalaxy) -> NewGalaxy:
        """The galaxy with those of its bands that can be used. The first, r if it has one, sets the centre and size."""
        opened: dict[str, RowImage] = {}
        for row in galaxy.rows:
            with self._trying(galaxy, row):
                image = RowImage(row, self.files, position_of(galaxy.record), self.centred, self.notes)
                self._check_is_new(galaxy, image, opened.get(image.band))
                opened.setdefault(image.band, image)

        bands, origins, psf_origins = [], {}, {}
        position_deg, size_arcsec, reference = position_of(galaxy.record), None, None
        for image in sorted(opened.values(), key=lambda image: image.band != "r"):
            with self._trying(galaxy, image.row):
                if reference and (reference.wcs is None) != (image.wcs is None):
                    raise InvalidInputError(
                        f"Band {image.band} cannot be aligned with band {reference.band}: only one of them has a WCS."
                    )
                shared_deg = position_deg if reference or position_deg else image.position_of_middle()
                image.place(shared_deg)
                side_arcsec = image.row.cutout_size
                if image.is_frame and not side_arcsec:
                    side_arcsec = size_arcsec = size_arcsec or image.found_size_arcsec()
                band, psf_origins[image.band] = image.cut(side_arcsec)
                bands.append(band)
                origins[image.band] = image.plane.title
                position_deg, reference = shared_deg, reference or image

        record = galaxy.record
        if position_deg and record.ra is None and record.title not in self.placed:
            record = replace(record, ra=position_deg[0], dec=position_deg[1])
        return NewGalaxy(record=record, bands=tuple(bands), origins=origins, psf_origins=psf_origins)

    def _check_is_new(self, galaxy: ListedGalaxy, image: RowImage, same_band: RowImage | None) -> None:
        if same_band and same_band.row != image.row:
            raise InvalidInputError(
                f"Band {image.band} of this galaxy is already given by {same_band.row.where}. "
                "Give the images different names or bands in a table."
            )
        origin = self.origins.get((galaxy.record.title, image.band))
        if galaxy.named_after_file and not self.may_replace and origin:
            before, now = FileRef.parse(origin, Path()).path, image.row.image.path
            namesake = before != now and name_and_band(before, image.row.band)[0] == galaxy.record.title
            if namesake and before.is_file() and not filecmp.cmp(before, now):
                raise InvalidInputError(
                    f"The catalog's galaxy of this name came from another file, {before}. "
                    "Use --replace if it is the same galaxy, or name this one in a table."
                )

    @contextmanager
    def _trying(self, galaxy: ListedGalaxy, row: ImageRow) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            title = galaxy.record.title[:100]
            self.refused[row.where if title in row.where else f"{row.where} ({title})"] = str(error)
