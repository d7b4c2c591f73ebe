"""`morphcat ingest files`, and the options that describe images."""

import re
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

import catalog
from jobs import api
from jobs.cli.options import option, parse_pairs, with_options
from jobs.cli.printing import say
from morphology.errors import InvalidInputError

Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=HEADING", help="Read a column under your own heading, as in ra=ALPHA."),
]


_BY_BAND = {
    "image": ("FILE", "The mosaic that the galaxies lie on. Repeat it for each band."),
    "psf": ("FILE", "PSF image. Without one, it is built from the image's stars."),
    "psf_fwhm": ("ARCSEC", "Seeing, for images with no PSF image and too few stars. Or by band: g=1.4,r=1.2."),
    "psf_beta": ("BETA", "Use a Moffat profile of this index and that seeing, stars or none."),
    "psf_oversampling": ("FACTOR", "How many times finer the PSF's pixels are, if its header does not say."),
    "sigma": ("FILE", "Noise of each pixel; none ignores the file's own."),
    "variance": ("FILE", "Variance of each pixel."),
    "weight": ("FILE", "Inverse variance of each pixel, on any scale."),
    "gain": ("G", "Electrons per image unit, for the galaxy's own noise if no map has it. By default it is measured."),
    "mask": ("FILE", "Non-zero where a pixel is bad; none ignores the file's own."),
    "segmentation": ("FILE", "Each source's number on its pixels. Other sources' are masked."),
    "pixel_scale": ("ARCSEC", "Side of a pixel, if the header does not say."),
    "zeropoint": ("MAG", "AB magnitude of one image unit, if the header does not say."),
    "extinction": ("MAG", "Galactic extinction in the band, in place of what --ebv gives."),
    "cutout_size": ("ARCSEC", "Side of the cutout, in place of one that suits the galaxy."),
}
_CENTRED = "The galaxy is at the image's centre, whatever the WCS says."
_OPTIONS = [
    *(option(name, list[str] | None, *words) for name, words in _BY_BAND.items()),
    option("detect", bool | None, None, "Find the galaxies on these mosaics, with no table.", "--detect"),
    option("min_snr", float | None, "S/N", "With --detect, the least signal-to-noise ratio to keep. [default: 15]"),
    option("band", str | None, "NAME", "Filter, if the header does not say; or a cube's, as in g,r,z."),
    option("main_band", str | None, "NAME", "The band to summarise, in place of the nearest to rest-frame r."),
    option("ebv", float | None, "E", "Galactic E(B-V) on the SFD map's scale, for each band's extinction."),
    option("redshift", float | None, "Z", "Redshift."),
    Parameter("columns", Parameter.KEYWORD_ONLY, default=None, annotation=Columns),
    option("centred", bool | None, None, _CENTRED, "--centred", "--centered"),
    option("replace", bool | None, None, "Let a galaxy take over the name of another.", "--replace"),
]


def with_image_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options. Its ``file_options`` are then those given, as ``ingest_files`` takes them."""
    return with_options(command, "file_options", _OPTIONS, _read)


def with_mosaic_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, with only those that describe an image."""
    return with_options(command, "file_options", (each for each in _OPTIONS if each.name in _BY_BAND), _read)


def with_options_for_one_galaxy(command: Callable[..., None]) -> Callable[..., None]:
    """The same, without those for a table or a catalog."""
    names = {*_BY_BAND, "band", "main_band", "redshift", "centred"} - {"extinction"}
    return with_options(command, "file_options", (each for each in _OPTIONS if each.name in names), _read)


def _read(given: dict[str, Any]) -> dict[str, Any]:
    given |= {name: _by_band(name, given[name]) for name in given.keys() & _BY_BAND}
    if "columns" in given:
        given["columns"] = parse_pairs(given["columns"], "--column")
    return given


def _by_band(name: str, words: list[str]) -> str | list[str] | dict[str, str]:
    """One value for every band, or each band's own. An archive's file may have an equals sign in its name."""
    flag = "--" + name.replace("_", "-")
    paired = [bool(re.match(r"[\w.'+-]+=", word)) and not Path(word.partition("[")[0]).is_file() for word in words]
    if all(paired):
        return parse_pairs([pair for word in words for pair in re.split(r",\s*(?=[\w.'+-]+=)", word)], flag)
    if any(paired) or (len(words) > 1 and name != "image"):
        raise InvalidInputError(f"{flag} is given more than once. Say the band of each, as in {flag} g={words[-1]}.")
    return words if name == "image" else words[0]


@with_image_options
def files(
    source: Annotated[
        list[str],
        typer.Argument(metavar="TABLE|FOLDER|MOSAIC...", help="A table of images, a folder, one image, or mosaics."),
    ],
    *,
    file_options: dict[str, Any],
) -> None:
    """Add your own FITS images.

    A table has a row per galaxy and image, and a column image; or with --image, a row per galaxy with ra and dec or
    x and y. It may also have name, redshift and a column for most options, which fill the cells that it leaves empty.
    Files and numbers may differ by band, as in --psf g=a.fits,r=b.fits.
    """
    with catalog.connect() as opened:
        say(api.ingest_files(opened, source, **file_options))
