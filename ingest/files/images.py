"""`ingest files`: the user's own images, from a table or a folder."""

import dataclasses
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from catalog import Catalog
from catalog.locks import held
from catalog.messages import log, progress
from catalog.refusals import clear_refusals
from ingest.counting import counted
from ingest.files.bands import Position, Reading, RowImage, bands_in_file
from ingest.files.fits_files import FileRef, OpenFiles
from ingest.files.folders import fits_files_in, rows_of_files, with_nearby_files
from ingest.files.grouping import ListedGalaxy, group_rows, position_of, with_stored_names
from ingest.files.headers import without_remarks
from ingest.files.names import is_same_band, last_word, parse_name
from ingest.files.options import Options, checked_value
from ingest.files.reporting import report_columns, report_refusals
from ingest.files.rows import COLUMNS, ImageRow, rows_of_table
from ingest.store import NewGalaxy, Stored, store_galaxies
from ingest.tables import TableSource, read_table
from ingest.tables.reading import NoTableError
from morphology.errors import InvalidInputError

FOLDER_TABLE = "images.csv"
DEFAULT_MIN_SNR, _SNR_RANGE = 15.0, (3.0, 1e6)
_FEWEST_STAMPS = 3  # one or two positions off their images are as likely mistakes

File = str | os.PathLike[str]
FileByBand = File | Mapping[str, File] | None
NumberByBand = float | Mapping[str, float] | None


def ingest_files(
    catalog: Catalog,
    source: "TableSource | Sequence[File]",
    *,
    detect: bool = False,
    min_snr: float | None = None,
    image: FileByBand | Sequence[File] = None,
    band: str | Sequence[str] | None = None,
    psf: FileByBand = None,
    psf_fwhm: NumberByBand = None,
    psf_beta: NumberByBand = None,
    psf_oversampling: NumberByBand = None,
    sigma: FileByBand = None,
    variance: FileByBand = None,
    weight: FileByBand = None,
    gain: NumberByBand = None,
    mask: FileByBand = None,
    segmentation: FileByBand = None,
    pixel_scale: NumberByBand = None,
    zeropoint: NumberByBand = None,
    extinction: NumberByBand = None,
    ebv: float | None = None,
    redshift: float | None = None,
    cutout_size: NumberByBand = None,
    main_band: str | None = None,
    centred: bool = False,
    replace: bool = False,
    columns: Mapping[str, str] | None = None,
) -> Stored:
    """Store the images that a table lists, those in a folder, or a single one.

    ``image`` is the mosaic, or those of several bands, on which the table's galaxies lie. The other options fill the
    blanks of every row, with angles in arcsec; a mapping gives each band its own. ``centred`` takes each galaxy to be
    at its image's centre whatever the WCS says. ``replace`` lets a galaxy take over the name of another.
    With ``detect``, the source is one or more mosaics or folders of them, whose galaxies are found down to a
    signal-to-noise ratio of ``min_snr``. Rows that cannot be used are refused one by one; if none can, this raises.
    """
    options = Options.checked(locals())
    mosaics = mosaic_rows(image)
    least_snr = _checked_cut(detect, min_snr, image=image, centred=centred, segmentation=segmentation, column=columns)
    if mosaics and centred:
        raise InvalidInputError("--centred would measure the middle of --image once for every row. Leave it out.")
    if band and len(mosaics) > 1:
        raise InvalidInputError("--band cannot name several images. Give each its own, as in --image g=FILE.")
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or (len(sources) > 1 and not detect):
        raise InvalidInputError("Give one table, folder or image, or with --detect, one or more mosaics.")
    listed = _list_mosaics(catalog, sources) if detect else _list_rows(catalog, sources[0], columns, mosaics)
    bands = band if isinstance(band, str | None) else ",".join(band)
    shared = {"band": bands, "redshift": options.by_band[None].get("redshift")}
    with catalog.engine.begin() as connection:
        rows = with_stored_names(connection, listed.rows)
        clear_refusals(connection, listed.origin)
    job = Reading(options, OpenFiles(catalog.cutouts.folder), centred, Counter())
    if _has_pixels_of_parent_frame(rows, job.files):
        log.warning("x and y lie off the rows' own stamps, so they are taken to be on another frame, and not used.")
        rows = [dataclasses.replace(row, pixel=None) for row in rows]
    rows = [_with_band_of_name(row.with_blanks(shared), job.files) for row in rows]

    reader, kept = _Reader(job, listed, main_band), Stored()
    with without_remarks(), closing(job.files), ExitStack() as stack:
        if detect:
            from ingest.files.detection.choosing import detect_rows

            # Two jobs on tiles that overlap would each add the galaxies that they share.
            stack.enter_context(held(catalog.engine, "detect", waiting_message="Waiting for another --detect job."))
            rows, kept = detect_rows(catalog, rows, job, main_band, least_snr, listed.refused)
        galaxies = group_rows(rows, listed.refused)
        with progress("Reading images", len(galaxies)) as advance:
            stored = store_galaxies(catalog, reader.read_all(galaxies, advance), listed.origin, replace=replace)
    stored = Stored.total([stored, kept])
    for note, count in job.notes.items():
        log.info("%s %s.", counted(count, "image"), note)
    for unseen in options.bands_unseen:
        log.warning("An option names band %s, but the images are in %s.", unseen, ", ".join(sorted(options.bands_seen)))
    refused = listed.refused | dict(stored.refused)
    report_refusals(catalog, listed.origin, refused)
    if not stored.galaxy_ids and refused:
        item, reason = next(iter(refused.items()))
        raise InvalidInputError(f"No image of {listed.origin} could be used. The first, {item}: {reason}")
    return dataclasses.replace(stored, refused=refused)


def read_galaxy(rows: list[ImageRow], job: Reading) -> tuple[NewGalaxy, dict[str, str]]:
    """The one galaxy of these rows, with no catalog, and why any band is left out. Raises if every one is."""
    listed, galaxy = _Listed(str(rows[0].image), rows), ListedGalaxy(rows[0].record, rows, False)
    with closing(job.files):
        for new in _Reader(job, listed, None).read_all([galaxy], lambda _: None):
            return new, listed.refused
    raise InvalidInputError(next(iter(listed.refused.values())))


def _checked_cut(detect: bool, min_snr: float | None, **of_tables: object) -> float:
    if detect and (given := [name for name, value in of_tables.items() if value]):
        raise InvalidInputError(f"--{given[0]} is for galaxies that you list, and --detect finds them. Leave one out.")
    if min_snr is not None and not (detect and _SNR_RANGE[0] <= min_snr <= _SNR_RANGE[1]):
        fault = "must be from {:g} to {:,.0f}".format(*_SNR_RANGE) if detect else "goes with --detect"
        raise InvalidInputError(f"--min-snr {fault}.")
    return min_snr or DEFAULT_MIN_SNR


def _with_band_of_name(row: ImageRow, files: OpenFiles) -> ImageRow:
    """The last word of ``M51_V.fits`` is its band, and no part of the galaxy's name, if its header says so too."""
    path, word = row.image.path, last_word(row.image.path)
    if row.band or row.on_mosaic or row.record.title or parse_name(path).band or not word:
        return row
    with warnings.catch_warnings(action="ignore"), suppress(InvalidInputError):
        band, *others = bands_in_file(row, files)
        if band and not others and (is_same_band(word, band) or band.casefold().endswith(word.casefold())):
            row = dataclasses.replace(row, band=band)
    files.release([path])
    return row


def _has_pixels_of_parent_frame(rows: list[ImageRow], files: OpenFiles) -> bool:
    """Whether each row has a file of its own, and even the row of median x or y lies beyond its edges."""
    placed = sorted(((max(row.pixel), row.image) for row in rows if row.pixel), key=lambda each: each[0])
    if len(dict(placed)) < _FEWEST_STAMPS or len({image for _, image in placed}) < len(placed) or rows[0].on_mosaic:
        return False
    farthest, image = placed[(len(placed) - 1) // 2]
    with warnings.catch_warnings(action="ignore"), suppress(InvalidInputError):
        return farthest > max(files.open(image.path).candidates(image.hdu, "image")[0].shape)
    return False


def mosaic_rows(image: FileByBand | Sequence[File]) -> list[ImageRow]:
    """What each row of the table takes from each image that they all lie on."""
    several = [image] if isinstance(image, str | os.PathLike) else image or []
    named = several.items() if isinstance(several, Mapping) else [(None, file) for file in several]
    files = [(band, checked_value("image", file)) for band, file in named]
    return [with_nearby_files(ImageRow(where=file.path.name, band=band, image=file)) for band, file in files]


@dataclass(frozen=True, slots=True)
class _Listed:
    origin: str
    rows: list[ImageRow]
    refused: dict[str, str] = field(default_factory=dict)  # the reason, by row
    has_redshifts: bool = False  # as a column, in which a blank cell says that there is none


def _list_mosaics(catalog: Catalog, sources: Sequence[object]) -> _Listed:
    """A pattern such as ``*.fits`` also gives weight maps and PSFs, which go with their images as in a folder."""
    paths, rows = [], []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            raise InvalidInputError("--detect takes the paths of mosaics, and no table.")
        paths.append(path := Path(os.path.normpath(Path(source).expanduser().absolute())))
        if path.is_dir():
            rows += rows_of_files(list(fits_files_in(path, avoiding=catalog.cutouts.folder)), path)[0]
        elif len(sources) == 1 or not parse_name(path).role:
            file = FileRef.parse(str(path), path.parent)
            rows.append(with_nearby_files(ImageRow(where=path.name, image=file)))
    if not rows:
        raise InvalidInputError(f"There is no FITS image to search in {', '.join(map(str, paths[:3]))}.")
    return _Listed(str(min(paths)), rows)


def _list_rows(
    catalog: Catalog, source: TableSource, columns: Mapping[str, str] | None, mosaics: list[ImageRow]
) -> _Listed:
    def alone(image: FileRef) -> _Listed:
        if mosaics:
            raise InvalidInputError(f"--image needs a table of the galaxies' positions, and {path} is an image.")
        return _Listed(str(path), [with_nearby_files(ImageRow(where=path.name, image=image))])

    if isinstance(source, str | os.PathLike):
        path = Path(os.path.normpath(Path(source).expanduser().absolute()))
        if (path / FOLDER_TABLE).is_file():
            source = path / FOLDER_TABLE
            log.info("Reading the folder's table, %s.", source)
        elif path.is_dir():
            if mosaics:
                raise InvalidInputError(f"--image needs a table of the galaxies' positions, and {path} is a folder.")
            rows, unused = rows_of_files(list(fits_files_in(path, avoiding=catalog.cutouts.folder)), path)
            if not rows:
                raise InvalidInputError(f"{path} holds no FITS images (.fits, .fit or .fts, compressed or not).")
            if unused:
                log.info("%s left out as no galaxy's image, such as %s.", counted(len(unused), "file"), unused[0])
            return _Listed(str(path), rows)
        elif not path.exists() and (image := FileRef.parse(str(path), path.parent)).path.is_file():
            return alone(image)
    try:
        table = read_table(source, columns, known=COLUMNS)
    except NoTableError:
        return alone(FileRef(path))
    rows, refused = rows_of_table(table, mosaics)
    report_columns(table)
    return _Listed(table.origin, rows, refused, "redshift" in table.used)


@dataclass(frozen=True, slots=True)
class _Reader:
    job: Reading
    listed: _Listed
    main_band: str | None

    def read_all(self, galaxies: list[ListedGalaxy], advance: Callable[[int], None]) -> Iterator[NewGalaxy]:
        last_user = {file.path: galaxy for galaxy in galaxies for row in galaxy.rows for file in row.files}
        for galaxy in galaxies:
            new = self._read(galaxy)
            paths = (file.path for row in galaxy.rows for file in row.files)
            self.job.files.release(path for path in paths if last_user[path] is galaxy)
            advance(1)
            if new.bands:
                yield new

    def _read(self, galaxy: ListedGalaxy) -> NewGalaxy:
        """The galaxy with those of its bands that can be used.

        The first sets the centre and size: the one that the pixel position is on, or else r if there is one.
        """
        record, bands, origins, psf_origins = galaxy.record, [], {}, {}
        position_deg, size_arcsec, reference = position_of(record), None, None
        images = self._open(galaxy, position_deg)
        by_pixel = position_deg is None and any(image.pixel for image in images)
        images.sort(key=lambda image: not image.pixel if by_pixel else image.band != "r")
        if by_pixel and images[0].row.on_mosaic:
            # The pixel is on the first mosaic, and without that one would be another place on the others.
            first, others, images = images[0], images[1:], []
            with self._trying(galaxy, first.row):
                position_deg = first.own_position()
                images = [first, *others] if first.row.image == galaxy.rows[0].image else []
        for image in images:
            with self._trying(galaxy, image.row):
                if reference:
                    _check_can_be_aligned(image, reference)
                shared_deg = position_deg if reference or position_deg else image.own_position()
                image.place(shared_deg)
                side_arcsec = image.row.cutout_size
                if not side_arcsec and (image.is_frame or (size_arcsec and by_pixel)):
                    side_arcsec = size_arcsec = size_arcsec or image.found_size_arcsec()
                band, psf_origins[image.band] = image.cut(side_arcsec)
                bands.append(band)
                origins[image.band] = image.plane.title
                position_deg, reference = shared_deg, reference or image

        from_image = record.ra is None and position_deg is not None
        if from_image and position_deg:
            record = dataclasses.replace(record, ra=position_deg[0], dec=position_deg[1])
        return NewGalaxy(
            record=record,
            bands=tuple(bands),
            origins=origins,
            psf_origins=psf_origins,
            position_from_image=from_image and not by_pixel,
            named_after_file=galaxy.named_after_file,
            redshift_blank=self.listed.has_redshifts and record.redshift is None,
            main_band=self.main_band,
        )

    def _open(self, galaxy: ListedGalaxy, position_deg: Position | None) -> list[RowImage]:
        opened: dict[str, RowImage] = {}
        for row in galaxy.rows:
            in_file = {}
            with self._trying(galaxy, row):
                in_file = bands_in_file(row, self.job.files)
            for band, chips in in_file.items():
                own_row = dataclasses.replace(row, where=f"{row.where}, band {band}") if len(in_file) > 1 else row
                with self._trying(galaxy, own_row):
                    image = RowImage(own_row, band, chips, position_deg, self.job)
                    if (first := opened.setdefault(image.band, image)).row != image.row:
                        raise InvalidInputError(
                            f"Band {image.band} of this galaxy is already given by {first.row.where}. "
                            "Give the images different names or bands in a table."
                        )
        return list(opened.values())

    @contextmanager
    def _trying(self, galaxy: ListedGalaxy, row: ImageRow) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            title = galaxy.record.title[:100]
            self.listed.refused[row.where if title in row.where else f"{row.where} ({title})"] = str(error)


def _check_can_be_aligned(image: RowImage, reference: RowImage) -> None:
    if reference.has_north != image.has_north:
        fault = "only one of them has a whole WCS"
    elif not image.has_north and image.row.on_mosaic and image.shape != reference.shape:
        fault = "they differ in size, and have no WCS"
    else:
        return
    raise InvalidInputError(f"Band {image.band} cannot be aligned with band {reference.band}: {fault}.")
