"""Short ways to ask the stand-in for galaxies, and to read them back."""

import bz2
import io
from functools import cache

from astropy.io import fits

from benchmarks.stand_in import FIELD_CONE
from benchmarks.stand_in.contents import spec_id
from ingest.sdss.request import SdssRequest, ingest_sdss
from tests.shared_data import DATA
from tests.support import rows

FIELD_FOLDER = DATA / "sdss" / "000094-1-0012"


def ingest(catalog, **options):
    """The real field's seven brightest galaxies in r, unless told otherwise."""
    cone = {} if options.keys() & {"sample", "cone", "ids"} else {"cone": FIELD_CONE, "max_r_mag": 17.77}
    return ingest_sdss(catalog, SdssRequest(**{"bands": "r"} | cone | options))


def objid_of(sdss, rank):
    """The real field's galaxy of this rank in brightness, from 0."""
    return sdss.execute("SELECT bestObjID FROM SpecObjAll WHERE specObjID = ?", str(spec_id(377, rank + 1)))[0][0]


def cutouts(catalog):
    """Each stored galaxy's bands, by objID."""
    stored = rows(catalog, "SELECT objid, checksum FROM galaxy JOIN input USING (input_id)")
    return {objid: catalog.cutouts.read(checksum) for objid, checksum in stored}


def r_frame():
    """The real field's r frame, as astropy reads it."""
    return fits.open(io.BytesIO(r_frame_bytes()))


@cache
def r_frame_bytes():
    return bz2.decompress((FIELD_FOLDER / "frame-r-000094-1-0012.fits.bz2").read_bytes())
