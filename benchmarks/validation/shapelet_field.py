"""Shapelets of the real galaxies of SDSS field 94-1-12, ingested from the loopback stand-in, and of NGC 5332."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SEEING_ARCSEC, ZEROPOINT_MAG, read_pixels
from benchmarks.shared_data import DATA
from benchmarks.stand_in import FIELD_CONE, StandIn
from catalog import Catalog
from ingest.files.psfs import psf_of_width
from ingest.sdss.request import SdssRequest, ingest_sdss
from jobs.measuring.driver import measure
from morphology import decompose, reconstruct

FAINTEST_MAG = 19


def measure_field(catalog: Catalog, route: str = "matched") -> None:
    """Make a run at 2 arcseconds the current one."""
    with StandIn():
        ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE, max_r_mag=20))
    settings = {"shapelets.resolution": "2arcsec", "shapelets.route": route}
    measure(catalog, only="shapelets", settings=settings, workers=1, promote=True)


def stored_rows(catalog: Catalog, faintest_mag: float = FAINTEST_MAG) -> dict[str, dict[str, dict]]:
    """Each galaxy's rows by band, brightest galaxy first, with SDSS's model magnitude less its extinction."""
    query = """
        SELECT s.*, shapelet_flux(s.coefficients) AS sql_flux, p.model_mag - p.extinction_mag AS sdss_mag
        FROM current_shapelets s
        JOIN photometry p USING (galaxy_id, band)
        JOIN photometry r ON r.galaxy_id = s.galaxy_id AND r.band = 'r'
        WHERE r.model_mag <= %s
        ORDER BY r.model_mag
    """
    galaxies: dict[str, dict[str, dict]] = {}
    with catalog.engine.begin() as connection:
        for row in connection.exec_driver_sql(query, (faintest_mag,)).mappings():
            galaxies.setdefault(row["name"], {})[row["band"]] = dict(row)
    return galaxies


def colour_offsets(galaxies: dict[str, dict[str, dict]], blue: str, red: str) -> np.ndarray:
    """Our colour less SDSS's. No flux in a band counts as infinitely faint, so that no galaxy leaves the median."""
    fluxes, magnitudes = (
        np.array([[rows[band][column] for rows in galaxies.values()] for band in (blue, red)], dtype=float)
        for column in ("sql_flux", "sdss_mag")
    )
    with np.errstate(divide="ignore"):
        return -2.5 * np.log10(fluxes[0].clip(0) / fluxes[1].clip(0)) - (magnitudes[0] - magnitudes[1])


def ngc_5332() -> tuple[dict, dict]:
    """Its images and their shapelets, by band."""
    images = {band: read_pixels(DATA / "ugriz" / f"NGC5332_{band}.fits") for band in "ugriz"}
    psf = psf_of_width(SEEING_ARCSEC, PIXEL_SCALE_ARCSEC, None)
    return images, decompose(images, psf, pixel_scale=PIXEL_SCALE_ARCSEC, redshift=0.0224, zeropoint=ZEROPOINT_MAG)


def save_contact_sheet(catalog: Catalog, path: Path) -> None:
    """Each image beside its reconstruction: the field's galaxies in r, from their stored rows, then NGC 5332."""
    panels = []
    for name, rows in stored_rows(catalog).items():
        (band,) = (band for band in catalog.images(name).bands if band.band == "r")
        panels.append((f"r = {rows['r']['sdss_mag']:.1f}", band.image, rows["r"]))
    images, shapelets = ngc_5332()
    panels += [(f"NGC 5332 {band}", images[band], asdict(shapelets[band])) for band in images]
    figure = Figure(figsize=(20, 2.2 * -(-len(panels) // 5)), layout="constrained")
    axes = figure.subplots(-(-len(panels) // 5), 10)
    for axis in axes.flat:
        axis.set_axis_off()
    for (left, right), (title, image, row) in zip(axes.reshape(-1, 2), panels, strict=False):
        model, half = reconstruct(row, image.shape), 8 * row["scale1_arcsec"] / PIXEL_SCALE_ARCSEC
        soft = 0.03 * model.max()
        for axis, pixels in ((left, image), (right, model)):
            axis.imshow(np.arcsinh(pixels / soft), vmin=-0.5, vmax=4.5, cmap="gray", origin="lower")
            axis.set(xlim=(row["x_pix"] - half, row["x_pix"] + half), ylim=(row["y_pix"] - half, row["y_pix"] + half))
        left.set_title(title, fontsize=11)
        right.set_title(f"holds {row['captured_share']:.2f}, residual {row['residual']:.2f}", fontsize=10)
    figure.savefig(path, dpi=80)
