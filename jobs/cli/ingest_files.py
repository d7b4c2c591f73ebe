"""`morphcat ingest files`, `labels` and `spectra`."""

from typing import Annotated

import typer

from jobs.cli.options import parse_pairs

Band = Annotated[str | None, typer.Option(help="Filter name. [default: the header's, or else r]")]
Psf = Annotated[str | None, typer.Option(metavar="FILE", help="PSF image, on the images' pixels.")]
PsfFwhm = Annotated[float | None, typer.Option(metavar="ARCSEC", help="Seeing, in place of a PSF image.")]
PixelScale = Annotated[float | None, typer.Option(metavar="ARCSEC", help="Side of a pixel. [default: the header's]")]
Zeropoint = Annotated[float | None, typer.Option(metavar="MAG", help="AB magnitude of one image unit.")]
Redshift = Annotated[float | None, typer.Option(metavar="Z", help="Redshift.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=HEADING", help="Read a column under your own heading, as in ra=ALPHA."),
]
Source = Annotated[str, typer.Option(metavar="NAME", help="The name to store these under, such as gz1.")]
Match = Annotated[str | None, typer.Option(metavar="id|name|position", help="Match by this alone. [default: all]")]
Radius = Annotated[float, typer.Option(metavar="ARCSEC", help="How far apart positions may be.")]


def files(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="TABLE|FOLDER", help="A table of images, a folder, or one image.")],
    band: Band = None,
    psf: Psf = None,
    psf_fwhm: PsfFwhm = None,
    psf_beta: Annotated[float | None, typer.Option(help="Make the seeing a Moffat of this index.")] = None,
    sigma: Annotated[str | None, typer.Option(metavar="FILE", help="Noise of each pixel.")] = None,
    mask: Annotated[str | None, typer.Option(metavar="FILE", help="Non-zero where a pixel is bad.")] = None,
    pixel_scale: PixelScale = None,
    zeropoint: Zeropoint = None,
    redshift: Redshift = None,
    cutout_size: Annotated[float | None, typer.Option(metavar="ARCSEC", help="Side of the cutout.")] = None,
    centred: Annotated[
        bool,
        typer.Option("--centred", "--centered", help="The galaxy is at the image's centre, whatever the WCS says."),
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Let a file displace another of its name.")] = False,
    columns: Columns = None,
) -> None:
    """Add your own FITS images.

    A table has a row per galaxy and band. It needs the column image, and may have name, band, psf or psf_fwhm, sigma,
    mask, pixel_scale, zeropoint, ra, dec and redshift. Options fill the cells that it leaves empty.
    """
    from catalog import connect
    from ingest.files import ingest_files

    with connect() as catalog:
        print(ingest_files(catalog, **context.params | {"columns": parse_pairs(columns, "--column")}))


def labels(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A name, SDSS ID or position, and label or t_type.")],
    source: Source,
    match: Match = None,
    radius: Radius = 3.0,
    meanings: Annotated[
        list[str] | None, typer.Option("--map", metavar="CODE=LABEL", help="What a code means, as in 0=elliptical.")
    ] = None,
    columns: Columns = None,
) -> None:
    """Add visual classes or T-types to the catalog's galaxies."""
    from catalog import connect
    from ingest.files import ingest_labels

    codes, headings = parse_pairs(meanings, "--map"), parse_pairs(columns, "--column")
    with connect() as catalog:
        print(ingest_labels(catalog, table, source, match=match, radius=radius, meanings=codes, columns=headings))


def spectra(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A name, SDSS ID or position, and any quantities.")],
    source: Source,
    match: Match = None,
    radius: Radius = 3.0,
    columns: Columns = None,
) -> None:
    """Add redshifts, spectral indices or stellar populations to the catalog's galaxies."""
    from catalog import connect
    from ingest.files import ingest_spectra

    headings = parse_pairs(columns, "--column")
    with connect() as catalog:
        print(ingest_spectra(catalog, table, source, match=match, radius=radius, columns=headings))
