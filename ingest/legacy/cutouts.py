"""One galaxy's pixels, noise and PSFs from the survey's viewer, read as `ingest files` would read the same replies."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from math import ceil, cos, radians, sin
from pathlib import Path
from tempfile import TemporaryDirectory

from astropy.io import fits

from ingest.cutting import locate
from ingest.fetching.downloads import CorruptFileError, Files, UnusableFileError
from ingest.fetching.targets import Target
from ingest.files.bands import Reading
from ingest.files.extent import half_width_pix
from ingest.files.fits_files import FileRef, FitsFile
from ingest.files.images import read_galaxy
from ingest.files.rows import ImageRow
from ingest.legacy.request import OFF_THE_FOOTPRINT, LegacyRequest
from ingest.store import NewGalaxy
from morphology.errors import InvalidInputError

PIXEL_ARCSEC = 0.262
FIRST_HALF_WIDTH_PIX, LARGEST_HALF_WIDTH_PIX = 128, 1024
SMALLEST_ARCSEC, LARGEST_ARCSEC = 5, round(2 * LARGEST_HALF_WIDTH_PIX * PIXEL_ARCSEC)

_NORTH, _SOUTH, _NORTH_FROM_DEG = "ls-dr9-north", "ls-dr10-south", 32.375  # DR10 kept the north of DR9
_GALACTIC_POLE_DEG = (192.85948, 27.12825)
_TRUSTED_WINDOWS = 1.5  # a galaxy that wants no more than this ends well inside the window that it was sized in
_READING = threading.Lock()  # the filters of warnings are shared by all threads


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Order:
    """What to ask for one target."""

    target: Target
    wanted_bands: str
    size_arcsec: float | None

    @property
    def layer(self) -> str:
        """The layer that joins both would send a brick twice where they overlap, and not say whose the PSF is."""
        ra, dec, pole_ra, pole_dec = map(radians, (*self.target.position_deg, *_GALACTIC_POLE_DEG))
        is_above_the_plane = sin(dec) * sin(pole_dec) + cos(dec) * cos(pole_dec) * cos(ra - pole_ra) > 0
        return _NORTH if is_above_the_plane and self.target.position_deg[1] >= _NORTH_FROM_DEG else _SOUTH

    @property
    def bands(self) -> str:
        return self.wanted_bands.replace("i", "") if self.layer == _NORTH else self.wanted_bands

    @property
    def half_width_pix(self) -> int | None:
        return ceil(self.size_arcsec / PIXEL_ARCSEC / 2) if self.size_arcsec else None

    @property
    def origin(self) -> str:
        """As its cutouts record it. A stored band of the same origin need not be fetched again."""
        size = f", {self.size_arcsec:g} arcsec wide" if self.size_arcsec else ""
        ra, dec = self.target.position_deg
        return f"{LegacyRequest.origin} ({self.layer}) at {ra:.6f} {dec:+.6f}{size}"

    def query(self, bands: str) -> str:
        ra, dec = self.target.position_deg
        return f"ra={ra:.6f}&dec={dec:.6f}&layer={self.layer}&bands={bands}"


def fetch_galaxy(files: Files, order: Order) -> NewGalaxy:
    """The galaxy in those of its bands that cover it. Raises UnusableFileError if none does."""
    if not order.bands:
        raise UnusableFileError("The position is in the Legacy Surveys' north, which has no i band.")
    if order.size_arcsec and not SMALLEST_ARCSEC <= order.size_arcsec <= LARGEST_ARCSEC:
        limit = SMALLEST_ARCSEC if order.size_arcsec < SMALLEST_ARCSEC else LARGEST_ARCSEC
        raise UnusableFileError(f"Its cutout_size is {order.size_arcsec:g} arcsec, and the limit is {limit}.")
    psfs, covered = files.read(f"viewer/coadd-psf/?{order.query(order.bands)}", _whole_fits)
    bands = "".join(band for band in order.bands if band in covered)
    with TemporaryDirectory(prefix="morphcat-") as folder:
        image, psf = Path(folder, "subimage.fits"), Path(folder, "psf.fits")
        psf.write_bytes(psfs)

        def download(bands: str, half_width: int) -> None:
            path = f"viewer/cutout.fits?{order.query(bands)}&size={2 * half_width + 1}&subimage"
            image.write_bytes(files.read(path, _whole_fits)[0])

        half_width, window = order.half_width_pix, FIRST_HALF_WIDTH_PIX
        while half_width is None:  # one band tells the size, in a window that doubles until it holds the galaxy
            download("r" if "r" in bands else bands[:1], window)
            with _reading(folder), closing(FitsFile(image, Path(folder))) as file:
                plane = file.candidates(None, "image")[0]
                if plane.header.wcs is None:
                    raise InvalidInputError("it has no WCS.")
                wanted = half_width_pix(plane, locate(plane.header.wcs, *order.target.position_deg))
            if wanted <= _TRUSTED_WINDOWS * window or 2 * window >= LARGEST_HALF_WIDTH_PIX:
                half_width = min(wanted, LARGEST_HALF_WIDTH_PIX)
            window *= 2
        download(bands, half_width)
        with _reading(folder):
            row = ImageRow(record=order.target.record, image=FileRef(image), psf=FileRef(psf))
            new, _ = read_galaxy([row], Reading.of({}, Path(folder)))
    changes = {band: origin.partition(".fits")[2].partition(",") for band, origin in new.psf_origins.items()}
    return replace(
        new,
        origins=dict.fromkeys(new.origins, order.origin),
        psf_origins={band: f"The viewer's coadded PSF{comma}{rest}" for band, (_, comma, rest) in changes.items()},
    )


@contextmanager
def _reading(folder: str) -> Iterator[None]:
    try:
        with _READING, warnings.catch_warnings(action="ignore"):
            yield
    except InvalidInputError as error:
        fault = str(error).replace(f"{folder}/", "").partition(". ")[0].rstrip(".")  # the advice is for one's own files
        raise UnusableFileError(
            f"The survey's image cannot be used, as at the edge of its footprint: {fault}."
        ) from None


def _whole_fits(content: bytes) -> tuple[bytes, set[str]]:
    """A reply that holds images, and their bands. The viewer sends some errors as plain text, with status 200."""
    if content and not content.startswith(b"SIMPLE"):
        said = " ".join(content[:200].decode(errors="replace").split())
        cause = OFF_THE_FOOTPRINT if "overlap" in said else "it sent no image"
        raise UnusableFileError(f"The survey's viewer answered {said!r}: {cause}.")
    try:
        with _READING, warnings.catch_warnings(action="ignore"), fits.open(io.BytesIO(content)) as hdus:
            bands = {hdu.header["BAND"] for hdu in hdus if hdu.size}
            place = hdus[-1].fileinfo()
    except Exception as error:  # astropy raises a dozen unrelated types on a damaged file
        raise CorruptFileError("it cannot be read as FITS") from error
    if place["datLoc"] + place["datSpan"] != len(content):
        raise CorruptFileError("it is cut short")
    if not bands:
        raise UnusableFileError(f"The survey's viewer sent no pixels: {OFF_THE_FOOTPRINT}.")
    return content, bands
