"""A mixture's components and mean galaxies, drawn from their shapelet coefficients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FormatStrFormatter, NullLocator
from numpy.typing import NDArray

from catalog.models import StoredMixture
from jobs.reporting import charts, pictures
from jobs.reporting.page import Listing, Mosaic, Panel, Tile
from jobs.reporting.quantities import subscripted
from jobs.reporting.reading import ModelData
from jobs.reporting.words import listed, number
from morphology.sersic.law import b_n
from morphology.sersic.profile import fit_sersic_profile
from morphology.shapelets.coefficients import flux
from morphology.shapelets.reconstruction import reconstruct

MOST_COMPONENTS = 10
_SIDE_PIX, _EXTENT = 100, 5.0
_RINGS, _PROFILE_EXTENT = 32, 4.0
_STEP_SIGMAS = 3
_SPECTRUM = LinearSegmentedColormap.from_list("bands", ["#332288", "#0090D0", "#009E73", "#E69F00", "#B01818"])
_FRAME = f"Images reach ±{_EXTENT:g} shapelet scales, with the major axis across and the axis ratio taken out."


def eigen_galaxies(data: ModelData) -> Panel:
    model, bands = data.model, data.model.settings.bands
    images = _images(model.basis.shapes[:MOST_COMPONENTS])
    rows = _by_band(bands, images / abs(images).max(axis=(1, 2, 3), keepdims=True), pictures.signed)
    caption = (
        "The components in each band (Kelly & McKay's Figure 6): red is positive and blue negative, in a square-root "
        f"stretch that a component's bands share. {_FRAME}"
    )
    if len(bands) > 1:
        rows.append(("Energy", [_composite(bands, image**2, image**2) for image in images]))
        caption += f" The energy is the component squared (their Figure 7). {_colour_key(model)}"
    mean = _images(_mean_galaxy(model))
    sigmas = np.sqrt([row.variance for row in data.tables["component"]])
    for sign, heading in ((-1, f"Mean − {_STEP_SIGMAS}σ"), (1, f"Mean + {_STEP_SIGMAS}σ")):
        moved = (mean + sign * _STEP_SIGMAS * sigma * image for sigma, image in zip(sigmas, images, strict=False))
        rows.append((heading, [_composite(bands, image, mean) for image in moved]))
    caption += (
        f" The last two rows move the mean galaxy by {_STEP_SIGMAS} standard deviations of each score, in one asinh "
        "stretch (their Figure 10)."
    )
    headings = [subscripted("v", index + 1) for index in range(len(images))]
    missing = "" if len(bands) > 1 else "Colour images need a run in several bands: ingest more, and fit again."
    return Panel("Eigen-galaxies", [Mosaic(rows, headings)], caption, missing)


def component_table(data: ModelData) -> Panel:
    model, bands = data.model, data.model.settings.bands
    values = np.hstack([model.basis.flux_ratios(), model.basis.energy_ratios()])
    headings = [f"{what} {band}" for what in ("Flux", "Energy") for band in bands]
    caption = (
        "Kelly & McKay's Table 1 for this run: each band's flux in a component, scaled so that the absolute values sum "
        "to one, and its share of the component's energy, or summed squared coefficients."
    )
    if model.settings.normalisation == "band" and len(bands) > 1:
        caption += " The fluxes are equal by construction, since this run gives each band unit flux."
    if model.settings.basis == "pca":  # independent components are not orthogonal, so their shares do not add up
        shares = [[row.energy_share, row.variance_share] for row in data.tables["component"]]
        values, headings = np.hstack([values, 100 * np.array(shares)]), [*headings, "Energy [%]", "Variance [%]"]
        caption += " Last come the component's shares of the galaxies' energy and of their variance."
    rows = [[subscripted("v", index + 1), *own] for index, own in enumerate(values[:MOST_COMPONENTS].tolist())]
    return Panel("Flux ratios and energies", [Listing(["Component", *headings], rows, decimals=3)], caption)


def first_profile(model: StoredMixture) -> Panel:
    bands, is_principal = model.settings.bands or (), model.settings.basis == "pca"
    vectors = model.basis.shapes[0] if is_principal else _mean_galaxy(model)
    radii, profiles = ring_means(vectors)
    profiles = np.where(np.minimum.accumulate(profiles, axis=1) > 0, profiles / profiles.max(), np.nan)
    order = pictures.blue_to_red(bands)
    colours = {band: _SPECTRUM(x) for band, x in zip(order, np.linspace(0, 1, len(bands)), strict=True)}
    axes, *others = sheet = charts.sheet((5.0, 3.3), min(len(bands), 2), left=0.8)
    for band, profile in zip(bands, profiles, strict=True):
        fit = fit_sersic_profile(radii, profile, 0.05 * profile)
        axes.plot(radii, profile, color=colours[band], label=f" {band}: n = {number(fit.n)}")
        if np.isfinite(fit.n):
            law = fit.intensity * np.exp(-b_n(fit.n) * ((radii / fit.re_pix) ** (1 / fit.n) - 1))
            axes.plot(radii, law, color=colours[band], linestyle="--", linewidth=0.8)
    axes.legend(loc="upper right")
    axes.set(yscale="log", ylabel="Surface brightness / peak")
    axes.yaxis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())
    what = "the first component" if is_principal else "the mean galaxy"
    caption = (
        f"The azimuthal average of {what} (Kelly & McKay's Figure 8), with Sérsic fits of equal weight in the "
        "logarithm (dashed). The profile is blurred to the shapelets' resolution, so n is lower than the galaxies' own."
    )
    if len(bands) > 1:
        pair = ("u", "r") if {"u", "r"} <= set(bands) else (order[0], order[-1])
        blue, red = (bands.index(band) for band in pair)
        ratio = profiles[blue] / profiles[red]
        if is_relative := model.settings.normalisation == "band":
            ratio *= flux(vectors[red]) / flux(vectors[blue])
            others[0].axhline(0, color=charts.GREY, linewidth=0.8)
        others[0].plot(radii, -2.5 * np.log10(ratio), color="black")
        others[0].set_ylabel(f"{' − '.join(pair)}{', less that of the whole' if is_relative else ''} [mag]")
        caption += " On the right is its colour."
    for axes in sheet:
        axes.set(xlabel="Radius [shapelet scales]", xlim=(0, _PROFILE_EXTENT))
    return Panel(f"{what.capitalize()}'s profile", [axes], caption)


def ring_means(vectors: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Radii in scales, and each vector's mean flux per square scale in the ring at each."""
    side = 6 * _RINGS + 1
    step = 2 * _PROFILE_EXTENT / side
    radius = step * np.hypot(*(np.indices((side, side)) - side // 2)).ravel()
    ring = (radius * _RINGS / _PROFILE_EXTENT).astype(int)
    images = [reconstruct(vector, side_pix=side, extent=_PROFILE_EXTENT).ravel() / step**2 for vector in vectors]
    means = np.array([(np.bincount(ring, values) / np.bincount(ring))[:_RINGS] for values in (radius, *images)])
    return means[0], means[1:]


def class_means(model: StoredMixture, groups: Sequence[charts.Group]) -> Panel:
    bands, images = model.settings.bands or (), _images(model.mean_morphologies)
    mean = _images(_mean_galaxy(model))
    excess = (images - mean).sum(axis=1)
    columns = _by_band(bands, images / images.max(), pictures.negative)
    caption = (
        "Each class's mean coefficients, weighted by probability (Kelly & McKay's Figure 14), all in one square-root "
        f"stretch. {_FRAME}"
    )
    if len(bands) > 1:
        columns.append(("Colour", [_composite(bands, image, mean) for image in images]))
        caption += f" {_colour_key(model)}"
    if len(images) > 1:
        columns.append(("Less the mean", [_tile(pictures.signed(image / abs(excess).max())) for image in excess]))
        caption += " The last column is red where a class has more light than the mean galaxy, and blue where less."
    headings, tiles = zip(*columns, strict=True)
    rows = list(zip((group.label for group in groups), zip(*tiles, strict=True), strict=True))
    return Panel("Class means", [Mosaic(rows, headings)], caption)


def _by_band(bands: Sequence[str], images: NDArray[np.float64], shade: Any) -> list[tuple[str, list[Tile]]]:
    return [(band, [_tile(shade(image)) for image in images[:, index]]) for index, band in enumerate(bands)]


def _tile(colours: pictures.Image) -> Tile:
    return Tile(pictures.data_uri(colours))


def _mean_galaxy(model: StoredMixture) -> NDArray[np.float64]:
    return np.tensordot(model.classes.weights, model.mean_morphologies, axes=1)


def _images(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Coefficients along the last axis become images along the last two."""
    drawn = [reconstruct(each, side_pix=_SIDE_PIX, extent=_EXTENT) for each in vectors.reshape(-1, vectors.shape[-1])]
    return np.reshape(drawn, (*vectors.shape[:-1], _SIDE_PIX, _SIDE_PIX))


def _composite(bands: Sequence[str], image: NDArray[np.float64], reference: NDArray[np.float64]) -> Tile:
    """An image in every band, in the stretch that suits ``reference``."""
    shown = [bands.index(band) for band in pictures.colour_bands(bands)]
    top = reference[shown].mean(axis=0).max() or 1.0
    return _tile(pictures.lupton(list(image[shown]), top / 25, top))


def _colour_key(model: StoredMixture) -> str:
    shown = pictures.colour_bands(model.settings.bands or ())
    key = f"Lupton colours show {listed(shown)} as {'red, green and blue' if len(shown) == 3 else 'red and blue'}"
    if model.settings.normalisation == "band":
        return f"{key}; this run gives each band unit flux, so they show only colour gradients."
    return f"{key}."
