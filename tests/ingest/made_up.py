"""A survey that does not exist, with file conventions, IDs and an archive of its own."""

import io
from dataclasses import dataclass

from astropy.io import fits

from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from ingest.conventions import Survey
from ingest.fetching.downloads import CorruptFileError
from ingest.fetching.job import running
from ingest.fetching.request import Request, option
from ingest.store import NewGalaxy
from morphology.images import BandImage

PIXEL_ARCSEC = 0.5


@dataclass(frozen=True, kw_only=True)
class MoonRequest(Request):
    """Add galaxies from the Far Side Survey."""

    name, origin = "moon", "Far Side DR1"
    url_variable, default_url = "MORPHCAT_MOON_URL", "http://127.0.0.1:9"

    ids: str = option("", "LIST", "The survey's IDs, with commas.")

    def ingest(self, catalog):
        records = [GalaxyRecord(ids={self.name: each}) for each in self.ids.split(",")]
        with running(catalog, self) as job:
            job.count(taken=len(records))

            def start(pool, record):
                return [pool.submit(job.files.read, f"cutout?id={record.ids[self.name]}", read_cutout)]

            def store(record, bands):
                job.store([NewGalaxy(record=record, bands=tuple(bands), origins={"g": self.origin})])

            with progress("Fetching galaxies", len(records)) as advance:
                job.fetch(records, start, store, lambda record: [record.title], advance)
        return job.outcome


def read_cutout(content):
    if not content.startswith(b"SIMPLE") or len(content) % 2880:
        raise CorruptFileError("it is not a whole FITS file")
    with fits.open(io.BytesIO(content)) as (image, psf):
        return BandImage(band="g", image=image.data, psf=psf.data, pixel_scale_arcsec=PIXEL_ARCSEC)


class Moon(Survey):
    archive = MoonRequest
    file_names = (r"FS(?P<field>\d+)(?P<own>)~(?P<band>)(?P<role>[a-z]*)",)
    band_cards = ("GLASS",)

    def band(self, header, written):
        return {"GREEN": "g"}.get(written) if self._wrote(header) else None

    def zeropoint_mag(self, header, band, pixel_scale_arcsec):
        return header.number("MOONZP")

    def weight_form(self, header):
        return "sigma" if self._wrote(header) else None

    def bad_bits(self, flags, name, image, band):
        return 0b10 if self._wrote(flags) else None

    def psf_scale_arcsec(self, psf, image):
        return PIXEL_ARCSEC / 2 if self._wrote(psf) else None

    def _wrote(self, header):
        return header.text("TELESCOP") == "Far Side"
