"""A stand-in for the Legacy Surveys' viewer, for Sesame and for IRSA's dust service.

The viewer's replies follow ``map/views.py`` of legacysurvey/imagine. The other two follow the replies that astropy
and astroquery keep for their tests. The positions of NAMES are real, and every E(B-V) is made up.
"""

import io
import math
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table

from benchmarks import efigi
from benchmarks.stand_in import sky
from benchmarks.stand_in.loopback import NOT_FOUND, Loopback, Reply

LAYERS = {"ls-dr9-north": "grz", "ls-dr9-south": "grz", "ls-dr10-south": "griz"}
NAMES = {"NGC 5866": (226.622917, 55.763222), "NGC 3642": (170.5750583, 59.0742417)}
LARGEST_SIDE_PIX = 3000

IN_THE_MILKY_WAY = (266.4, -29.0)  # with no brick near it, so the viewer raises an exception
BESIDE_THE_FOOTPRINT = (247.0, -24.0)  # with bricks, but no exposures

_EXCEPTION = Reply(500, b"<h1>Server Error (500)</h1>")
_DUST = """<?xml version="1.0"?>
<results status="ok"><result><desc>E(B-V) Reddening</desc><statistics>
  <refPixelValueSandF>\n {:.4f} (mag)\n </refPixelValueSandF>
  <refPixelValueSFD>\n {:.4f} (mag)\n </refPixelValueSFD>
</statistics></result></results>
"""


class LegacyStandIn(Loopback):
    def __init__(self, port=0):
        super().__init__(port)
        self.galaxies = []  # a test may add any of ``sky``'s
        self.names = dict(NAMES)
        self.ebv = 0.025
        self.lacking_bands = ""  # with no exposures anywhere
        self.requests = []  # the path and query of each
        self.sent_bytes = 0
        for service in ("LEGACY", "SESAME", "DUST"):
            self.environment |= {f"MORPHCAT_{service}_URL": self.url, f"MORPHCAT_{service}_RETRY_WAIT_S": "0.001"}

    def add_efigi(self, count):
        """Put that many of EFIGI's galaxies on the sky, north and south in turn, and give their names to Sesame.

        Returns a table of name, ra, dec, redshift and t_type. Only the names and the experts' types are real.
        """
        chosen = efigi.attributes()[np.random.default_rng(0).permutation(len(efigi.attributes()))[:count]]
        rows = []
        for index, (name, t_type) in enumerate(chosen.iterrows("PGCname", "T")):
            ra, dec = round(150 + 0.0731 * index, 5), round((45 if index % 2 else 5) + 0.0419 * (index % 50), 5)
            self.galaxies.append(sky.efigi_galaxy(ra, dec, name))
            self.names[name] = ra, dec
            rows.append((name, ra, dec, efigi.NEAR.redshift, t_type))
        return Table(rows=rows, names=("name", "ra", "dec", "redshift", "t_type"))

    def answer(self, path):
        self.requests.append(path)
        url = urlsplit(path)
        asked = {name: values[0] for name, values in parse_qs(url.query, keep_blank_values=True).items()}
        if url.path == "/cgi-bin/nph-sesame/SNV":
            reply = self._sesame(unquote(url.query))
        elif url.path == "/cgi-bin/DUST/nph-dust":
            reply = self._dust(asked.get("locstr", ""))
        elif url.path == "/viewer/coadd-psf/" or (url.path == "/viewer/cutout.fits" and "subimage" in asked):
            reply = self._viewer(asked, is_psf="psf" in url.path)
        else:
            reply = NOT_FOUND
        self.sent_bytes += len(reply.body)
        return self.spoilt(reply, self.fault_for(unquote(path)))

    def _sesame(self, name):
        known = {each.replace(" ", "").lower(): place for each, place in self.names.items()}
        if place := known.get(name.replace(" ", "").lower()):
            found = "#=S=Simbad (via url):    1\n%J {:.7f} {:+.7f} = (sexagesimal)".format(*place)
        else:
            found = f"#!V=VizieR (local): No table found for: {name}\n#!N=NED: ***Not recognized by NED: {name}"
        return Reply(200, f"# {name}    #Q1\n{found}\n\n#====Done====\n".encode())

    def _dust(self, place):
        try:
            SkyCoord(*map(float, place.split()), unit="deg")
        except (TypeError, ValueError):
            return Reply(200, b'<results status="error"><message>Invalid object name.</message></results>')
        return Reply(200, _DUST.format(0.86 * self.ebv, self.ebv).encode())

    def _viewer(self, asked, is_psf):
        if not asked.keys() >= {"ra", "dec"}:
            return Reply(400, b"Need ra and dec")
        if (layer := asked.get("layer")) not in LAYERS:
            return Reply(200, b"no such layer")
        ra, dec, is_north = float(asked["ra"]), float(asked["dec"]), layer.endswith("north")
        latitude = _galactic_latitude(ra, dec)
        if abs(latitude) < 14 or not (dec > 30 and latitude > 0 if is_north else dec < 35):
            return _EXCEPTION
        bands, own = asked.get("bands", LAYERS[layer]), LAYERS[layer]
        bands = bands if is_psf or set(bands) <= set(own) else own
        bands = [band for band in bands if band in own and band not in self.lacking_bands and abs(latitude) > 18]
        if is_psf:
            return _psfs(ra, dec, bands, is_north) if bands else Reply(200, b"no CCDs overlapping")
        side = min(int(asked.get("size", 256)), LARGEST_SIDE_PIX)
        cards = {"SURVEY": "DECaLS", "VERSION": layer.replace("ls-dr", "DR"), "IMAGETYP": "image"}
        pieces = (hdu for brick in sky.bricks_near(ra, dec) for hdu in self._pieces(brick, ra, dec, side, bands, cards))
        return _as_reply([fits.PrimaryHDU(header=fits.Header(cards)), *pieces])

    def _pieces(self, brick, ra, dec, side, bands, cards):
        """An image and its inverse variance in each band, clipped at the brick's edge."""
        starts = np.round(brick.pixel(ra, dec) + 1 - side / 2).astype(int) - 1
        (x0, y0), (x1, y1) = np.clip([starts, starts + side - 1], 0, sky.BRICK_PIX - 1).tolist()
        step, middle = sky.PIXEL_ARCSEC / 3600, (sky.BRICK_PIX + 1) / 2
        wcs = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": brick.ra, "CRVAL2": brick.dec}
        wcs |= {"CRPIX1": middle - x0, "CRPIX2": middle - y0, "CD1_1": -step, "CD1_2": 0.0, "CD2_1": 0.0, "CD2_2": step}
        for band in bands if x0 < x1 and y0 < y1 else ():
            planes = sky.pixels(brick, band, slice(y0, y1 + 1), slice(x0, x1 + 1), self.galaxies)
            for kind, plane in zip(("image", "invvar"), planes, strict=True):
                own = {"IMAGETYP": kind, "BRICK": brick.name, "BRICK_X0": x0, "BRICK_Y0": y0, "BAND": band}
                yield fits.ImageHDU(plane, fits.Header(cards | own | wcs))


def _psfs(ra, dec, bands, is_north):
    """An HDU for each band, starting at the primary. None states its scale."""
    is_real = math.dist((ra, dec), sky.REAL_GALAXY) < 0.01
    images = [
        fits.getdata(sky.REAL_PSFS, "grz".index(band)) if is_real and band != "i" else sky.psf(band, is_north)
        for band in bands
    ]
    listed = {"BANDS": "".join(bands)} | {f"BAND{index}": band for index, band in enumerate(bands)}
    first = fits.PrimaryHDU(images[0], fits.Header(listed | {"BAND": bands[0]}))
    others = (fits.ImageHDU(image, fits.Header({"BAND": band})) for band, image in zip(bands, images, strict=True))
    return _as_reply([first, *list(others)[1:]])


def _galactic_latitude(ra, dec):
    return float(SkyCoord(ra, dec, unit="deg").galactic.b.deg)


def _as_reply(hdus):
    fits.HDUList(hdus).writeto(file := io.BytesIO())
    return Reply(200, file.getvalue(), {"Content-Type": "image/fits"})
