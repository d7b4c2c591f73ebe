"""The images and curves behind one band's values, made afresh and kept at the size that they are looked at."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from math import ceil, isfinite, radians
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jobs.reporting.charts import GREY
from jobs.reporting.galaxy_profiles import Plot, Series
from morphology.columns import described_fields
from morphology.components.drawing import component_images
from morphology.components.result import Components
from morphology.errors import InvalidInputError
from morphology.images import GalaxyImages
from morphology.measuring import Measurer
from morphology.morphometry.measure import measure_maps
from morphology.morphometry.result import MorphometryMaps
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.recipes import Recipe
from morphology.sersic.result import SersicFit
from morphology.shapelets.reconstruction import reconstruct

Image = NDArray[np.float32]
Mask = NDArray[np.bool_]

_MOST_SIDE_PIX = 768
_MEASURED_RP = 8  # no measurement reads further out
_ZOOM = 1.15  # times the region
_CLOSE = 1.5  # times the zoomed view, which leaves room to turn it
_RESIDUAL_SIGMAS = 5
_PROFILE_MAG = 11
_CURVES = {
    **{"2D Sérsic fit": "#D55E00", "All components": "#009E73"},
    **{"Bulge": "#CC79A7", "Disc": "#56B4E9", "Bar": "#E69F00", "Nucleus": "#8A63D2"},
}


@dataclass(frozen=True, slots=True)
class Layer:
    """Pixels on the cutout's axes. Each is ``step`` of the cutout's a side, and the first starts at ``corner_pix``."""

    pixels: Image
    corner_pix: tuple[float, float]
    step: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    radii_arcsec: NDArray[np.float64]
    mag: NDArray[np.float64]  # of a square arcsecond
    error_mag: NDArray[np.float64]
    models: dict[str, NDArray[np.float64]]
    sky_error_mag: float
    label: str

    @property
    def limits_mag(self) -> tuple[float, float]:
        """The faintest and the brightest level worth showing."""
        brightest = float(self.mag.min())
        return min(float(self.mag.max()), brightest + _PROFILE_MAG) + 0.5, brightest - 0.5


class BandMaps:
    """``whole`` and ``close`` hold each layer, over the cutout and round the galaxy. Light is in the sky's sigmas.

    The layers are image and mask, and where they can be made sersic, sersic_residual, shapelets, bulge, disc,
    components and components_residual.
    """

    def __init__(
        self, images: GalaxyImages, band: str, settings: Mapping[str, Any], stored: Mapping[str, Mapping[str, Any]]
    ) -> None:
        """``settings`` are the morphometry run's, and ``stored`` has the band's row of each kind of measurement."""
        recipe = Recipe.of("morphometry", settings)
        galaxy = prepare_galaxy(images, recipe.preparation)
        whole = next(each for each in galaxy.bands if each.source.band == band)
        (prepared, self._origin), (reference, _) = _near_the_galaxy(whole), _near_the_galaxy(galaxy.reference)
        neighbours = self._neighbours(galaxy, whole) if stored.get("components", {}).get("neighbours_fitted") else ()
        reference = prepared if whole is galaxy.reference else reference
        galaxy = replace(galaxy, bands=tuple(dict.fromkeys([prepared, reference])), reference=reference)
        result = measure_maps(galaxy, recipe)[0]
        source, maps = whole.source, result.maps
        self.fresh = result = replace(result, maps=None)  # its positions count from the origin of ``prepared``
        assert maps is not None

        self.shape, self.scale_arcsec, self.to_sky = source.image.shape, source.pixel_scale_arcsec, source.to_sky
        self.zeropoint_mag = source.zeropoint_mag
        self.is_repaired = any(each.hide is not None or each.keep is not None for each in images.bands)
        self.centre_pix = (whole.x_pix, whole.y_pix) if isfinite(result.x_pix) else source.position_pix
        reach_pix = max(
            max(at + 0.5, size - at - 0.5) for at, size in zip(self.centre_pix, self.shape[::-1], strict=True)
        )
        self.half_width_arcsec = float(np.fmin(reach_pix * self.scale_arcsec, _ZOOM * result.region_arcsec))
        self.sigma = result.sky_sigma if result.sky_sigma > 0 else 1.0
        self.polar = None if maps.polar is None else maps.polar / self.sigma
        own = maps.region & ~maps.mask if maps.region.any() else True
        self.peak = float(np.max(maps.image, where=own & np.isfinite(maps.image), initial=10 * self.sigma)) / self.sigma
        self.soft = max(2.0, self.peak / 1000)
        self.profile, self.residual_top = self._profile(maps), float(_RESIDUAL_SIGMAS)

        self.whole: dict[str, Layer] = {}
        self.close: dict[str, Layer] = {}
        self._keep("image", maps.image)
        self._keep("mask", maps.mask, unit=1)
        if prepared is not whole:
            self.whole["image"] = _layer(source.image - np.float32(whole.sky), 0, 0, self.sigma)
            self.whole["mask"] = _layer(whole.mask, 0, 0, 1)
        if maps.model is not None and maps.residual is not None:
            self._keep("sersic", maps.model)
            on_its_own_sky = np.subtract(maps.image, maps.residual, out=maps.model, casting="same_kind")
            self._add_curve("2D Sérsic fit", on_its_own_sky)
            self._keep_residual("sersic_residual", maps.residual, maps.mask, maps.region)
            del on_its_own_sky
        image, region = maps.image.astype(np.float32), maps.region
        del maps  # those of the largest cutout take 400 MB
        if stored.get("shapelets", {}).get("coefficients"):
            with suppress(InvalidInputError):  # an edit in SQL has left a number out, which costs only this layer
                self._keep("shapelets", reconstruct(self._moved(stored["shapelets"]), image.shape))
        if "components" in stored:
            self._keep_components(self._moved(stored["components"]), neighbours, prepared, image, region)

    def extent_arcsec(self, layer: Layer) -> tuple[float, float, float, float]:
        """A layer's left, right, bottom and top, from the galaxy's centre."""
        left, bottom = np.subtract(layer.corner_pix, self.centre_pix) * self.scale_arcsec
        height, width = np.multiply(layer.pixels.shape, layer.step * self.scale_arcsec)
        return left, left + width, bottom, bottom + height

    def outlines(self) -> dict[str, NDArray[np.float64]]:
        """Points on the Petrosian ellipse and on the region's, as (x, y) in arcseconds from the centre."""
        turn, fresh = np.linspace(0, 2 * np.pi, 181), self.fresh
        unit = (np.cos(turn) + 1j * fresh.q * np.sin(turn)) * np.exp(1j * radians(fresh.angle_deg))
        radii = {"Rₚ": fresh.rp_arcsec, "Region": fresh.region_arcsec}
        return {name: size * np.column_stack([unit.real, unit.imag]) for name, size in radii.items() if isfinite(size)}

    def profile_plot(self) -> Plot:
        """The profile on the galaxy's one ellipse, with each model's."""
        title, rp = "Profile on one ellipse", self.fresh.rp_arcsec
        if (found := self.profile) is None:
            return Plot(title, "", [], "No galaxy was found above the sky.")
        radii = found.radii_arcsec
        series = [Series("Measured", radii, found.mag, found.error_mag)]
        for name, model in found.models.items():
            style: Any = "line" if " " in name else "dashed"  # a whole model, or a part
            series.append(Series(name, radii, model, None, style, _CURVES[name]))
        if found.sky_error_mag < found.limits_mag[0]:
            series.append(Series("Error of the sky", radii, 0 * radii + found.sky_error_mag, None, "dashed", GREY))
        limits = (0.0, self.half_width_arcsec, *found.limits_mag)
        return Plot(title, found.label, series, marks={"Rₚ": rp} if isfinite(rp) else {}, limits=limits)

    def _moved(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """A stored row, with its centre on the part of the cutout that is drawn."""
        offsets = zip(("x_pix", "y_pix"), self._origin, strict=True)
        return {**row, **{name: row[name] - offset for name, offset in offsets if row[name] is not None}}

    def _neighbours(self, galaxy: PreparedGalaxy, band: PreparedBand) -> tuple[SersicFit, ...]:
        """Those that were fitted with the components. They are not stored, so the fit is made again."""
        fit = Measurer(galaxy).results(Recipe.of("components", {}))[galaxy.bands.index(band)]
        x, y = self._origin
        return tuple(replace(each, x_pix=each.x_pix - x, y_pix=each.y_pix - y) for each in fit.neighbours)

    def _keep(self, name: str, pixels: NDArray[Any], unit: float | None = None) -> None:
        (x, y), unit = self._origin, unit or self.sigma
        rows, columns = _box(np.subtract(self.centre_pix, (x, y)), _CLOSE * self.half_width_arcsec / self.scale_arcsec)
        self.whole[name] = _layer(pixels, x, y, unit)
        self.close[name] = _layer(pixels[rows, columns], x + columns.start, y + rows.start, unit)

    def _keep_components(
        self, row: Mapping[str, Any], neighbours: tuple[SersicFit, ...], band: PreparedBand, image: Image, region: Mask
    ) -> None:
        known = {name: row[name] for name in described_fields(Components) if row[name] is not None}
        fit = Components(band=row["band"], neighbours=neighbours, **known)
        if not (parts := component_images(fit, band)):
            return
        model = sum(parts.values(), start=np.zeros_like(image))
        self._keep("components", model)
        model += fit.sky_offset
        self._add_curve("All components", model - parts.pop("neighbours", 0))  # the measured profile masks them
        self._keep_residual("components_residual", np.subtract(image, model, out=model), band.mask, region)
        for name in sorted(parts) if len(parts) > 1 else ():
            self._add_curve(name.capitalize(), parts[name])
        for name in sorted(parts.keys() & {"bar", "nucleus"}):
            parts["bulge"] = parts.pop(name) + parts.get("bulge", 0)
        for name, part in parts.items():
            self._keep(name, part)

    def _keep_residual(self, name: str, residual: NDArray[Any], mask: Mask, region: Mask) -> None:
        """Residuals share one scale, so that models can be compared."""
        residual[mask] = np.nan
        self._keep(name, residual)
        some = (slice(None, None, self.whole[name].step),) * 2
        if (inside := abs(residual[some][region[some] & np.isfinite(residual[some])])).size:
            self.residual_top = max(self.residual_top, float(np.quantile(inside, 0.995)) / self.sigma)

    def _profile(self, maps: MorphometryMaps) -> Profile | None:
        radii_pix, light, error = maps.profile_radius_pix, maps.profile_intensity, maps.profile_error
        if radii_pix is None or light is None or error is None:
            return None
        if not (shown := (radii_pix * self.scale_arcsec <= self.half_width_arcsec) & (light > 0)).any():
            return None
        return Profile(
            radii_arcsec=radii_pix[shown] * self.scale_arcsec,
            mag=self._magnitudes(light[shown]),
            error_mag=2.5 / np.log(10) * np.nan_to_num(error[shown] / light[shown]),
            models={},
            sky_error_mag=float(self._magnitudes(np.array(self.fresh.sky_err))),
            label="μ [mag arcsec⁻²]" + ", with no zero point" * (self.zeropoint_mag is None),
        )

    def _add_curve(self, name: str, model: Image) -> None:
        if self.profile is not None:
            ellipse = Ellipse(self.fresh.x_pix, self.fresh.y_pix, self.fresh.q, radians(self.fresh.angle_deg))
            rings = ellipse.sample(model, self.profile.radii_arcsec / self.scale_arcsec, 128)
            self.profile.models[name] = self._magnitudes(np.ma.masked_invalid(rings).mean(axis=1).filled(np.nan))

    def _magnitudes(self, intensity: NDArray[Any]) -> NDArray[np.float64]:
        positive = np.where(intensity > 0, intensity, np.nan)
        return (self.zeropoint_mag or 0.0) - 2.5 * np.log10(positive / self.scale_arcsec**2)


def _box(centre_pix: Any, reach_pix: float) -> tuple[slice, slice]:
    """The rows and columns about a point."""
    columns, rows = (slice(max(int(at - reach_pix), 0), max(ceil(at + reach_pix), 0) + 1) for at in centre_pix)
    return rows, columns


def _near_the_galaxy(band: PreparedBand) -> tuple[PreparedBand, tuple[int, int]]:
    """Of a cutout far larger than its galaxy, a part that holds all that is measured, and its first column and row."""
    reach_pix = max(_MEASURED_RP * band.rp_pix, _MOST_SIDE_PIX / 2)
    if not 3 * reach_pix < max(band.pixels.shape):
        return band, (0, 0)
    rows, columns = _box((band.x_pix, band.y_pix), reach_pix)

    def cut(value: Any, x_pix: float, y_pix: float, **others: Any) -> Any:
        planes = {each.name: getattr(value, each.name) for each in fields(value) if each.name != "psf"}
        parts = {
            name: plane[rows, columns].copy() for name, plane in planes.items() if np.shape(plane) == band.pixels.shape
        }
        return replace(value, x_pix=x_pix - columns.start, y_pix=y_pix - rows.start, **parts, **others)

    return cut(band, band.x_pix, band.y_pix, source=cut(band.source, *band.source.position_pix)), (
        columns.start,
        rows.start,
    )


def _layer(pixels: NDArray[Any], left: int, bottom: int, unit: float) -> Layer:
    """Means of square blocks, so that a vast cutout costs no more to draw than a screen can show."""
    step = min(ceil(max(pixels.shape) / _MOST_SIDE_PIX), *pixels.shape)
    rows, columns = (size // step for size in pixels.shape)
    blocks = pixels[: rows * step, : columns * step].reshape(rows, step, columns, step)
    return Layer(blocks.mean(axis=(1, 3), dtype=np.float32) / np.float32(unit), (left - 0.5, bottom - 0.5), step)
