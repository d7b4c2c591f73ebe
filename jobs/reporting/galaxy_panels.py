"""The panels of one galaxy's figure. Images keep the cutout's pixel axes, in arcseconds from the galaxy's centre."""

from math import isfinite
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm, ListedColormap, Normalize
from matplotlib.patches import Ellipse, Patch
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from jobs.reporting import charts
from jobs.reporting.galaxy_record import BandRecord
from morphology.morphometry.region import REGION_RP
from morphology.preparation.ellipse import Ellipse as Rings
from morphology.shapelets.coefficients import orders
from morphology.shapelets.reconstruction import reconstruct

_ZOOM = 1.15  # times the region
_RESIDUAL_SIGMAS = 5
_SURFACE = "Light less the sky [sky σ]"
_UNMEASURED = "No shapelets are stored.\nRun `morphcat measure`."
_FLAGGED = "There are no coefficients;\nthe flags below say why."
_NO_DATA = "#D9CFA0"
_MASK_COLOUR = "#D55E00"


class GalaxyPanels:
    """Each public method fills one axes."""

    def __init__(self, record: BandRecord) -> None:
        self.record, self.maps, self.fresh = record, record.maps, record.fresh
        self.scale = record.source.pixel_scale_arcsec
        self.centre = (self.fresh.x_pix, self.fresh.y_pix) if isfinite(self.fresh.x_pix) else record.source.position_pix
        self.sigma = self.fresh.sky_sigma if self.fresh.sky_sigma > 0 else 1.0
        own = self.maps.region & ~self.maps.mask if self.maps.region.any() else np.ones_like(self.maps.mask)
        self.peak = np.max(self.maps.image / self.sigma, where=own & np.isfinite(self.maps.image), initial=10)
        self.soft = max(2.0, self.peak / 1000)
        self.norm = AsinhNorm(self.soft, vmin=-self.soft, vmax=self.peak)
        (height, width), (left, bottom) = self.maps.image.shape, -(np.array(self.centre) + 0.5) * self.scale
        self._extent = (left, left + width * self.scale, bottom, bottom + height * self.scale)
        self._half_width = np.fmin(max(map(abs, self._extent)), _ZOOM * self.fresh.region_arcsec)

    def image(self, axes: Axes) -> None:
        self._show(axes, "Image: the whole cutout", self.maps.image, zoom=False)
        if (to_sky := self.record.source.to_sky) is not None:
            style: dict[str, Any] = {"color": charts.COOL[0], "path_effects": [withStroke(linewidth=2, foreground="w")]}
            for letter, step in zip("EN", np.linalg.inv(to_sky).T, strict=True):
                (x, y), label = (0.16 + length * step / np.hypot(*step) for length in (0.09, 0.125))
                axes.plot([0.16, x], [0.16, y], transform=axes.transAxes, **style)
                axes.text(label[0], label[1], letter, transform=axes.transAxes, ha="center", va="center", **style)

    def mask(self, axes: Axes) -> None:
        self._show(axes, "Mask and region", self.maps.image, bar=False)
        masked = np.ma.masked_equal(self.maps.mask.astype(np.uint8), 0)
        axes.imshow(masked, ListedColormap([_MASK_COLOUR]), alpha=0.4, extent=self._extent, interpolation="nearest")
        keys: list[Any] = [Patch(color=_MASK_COLOUR, alpha=0.4, label="Masked")]
        rings = (("Rₚ", self.fresh.rp_arcsec, "--"), ("Region", self.fresh.region_arcsec, "-"))
        for label, radius, dashes in (ring for ring in rings if isfinite(ring[1])):
            style: dict[str, Any] = {"color": charts.COOL[0], "linestyle": dashes, "linewidth": 1.2}
            width, height = 2 * radius, 2 * radius * self.fresh.q
            keys.append(Ellipse((0, 0), width, height, angle=self.fresh.angle_deg, fill=False, label=label, **style))
            axes.add_artist(keys[-1])
        axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0, fontsize=8)

    def profile(self, axes: Axes) -> None:
        maps, title = self.maps, "Profile on the ellipses"
        if maps.profile_radius_pix is None or maps.profile_intensity is None or maps.profile_error is None:
            return _absent(axes, title, "No galaxy was found.")
        shown = (maps.profile_radius_pix * self.scale <= self._half_width) & (maps.profile_intensity > 0)
        if not shown.any():
            return _absent(axes, title, "There is no light above the sky.")
        radii, light, error = (v[shown] for v in (maps.profile_radius_pix, maps.profile_intensity, maps.profile_error))
        level = self._magnitudes(light)
        bars = 2.5 / np.log(10) * np.nan_to_num(error / light)
        axes.errorbar(radii * self.scale, level, bars, fmt="o", color="black", ms=2.2, lw=0.7, label="Measured")
        if maps.residual is not None:
            fitted = (maps.image - maps.residual).astype(np.float32)  # the model on the fit's own sky
            rings = Rings(*self.centre, self.fresh.q, np.radians(self.fresh.angle_deg)).sample(fitted, radii, 128)
            model = np.ma.masked_invalid(rings).mean(axis=1).filled(np.nan)
            axes.plot(radii * self.scale, self._magnitudes(model), color=_MASK_COLOUR, label="2D Sérsic fit")
        if isfinite(self.fresh.rp_arcsec):
            axes.axvline(self.fresh.rp_arcsec, color=charts.COOL[0], linestyle="--", linewidth=1, label="Rₚ")
        faintest = min(level.max(), level.min() + 11) + 0.5
        if (sky_error := float(self._magnitudes(np.array(self.fresh.sky_err)))) < faintest:
            axes.axhline(sky_error, color=charts.GREY, linestyle=":", label="Error of the sky")
        label = "μ [mag arcsec⁻²]" + ", with no zero point" * (self.record.source.zeropoint_mag is None)
        axes.set(title=title, xlabel="Semi-major axis [arcsec]", ylabel=label, xlim=(0, self._half_width))
        axes.set_ylim(faintest, level.min() - 0.5)
        axes.legend(fontsize=8, loc="upper right", frameon=True, edgecolor="none")

    def polar(self, axes: Axes) -> None:
        if self.maps.polar is None:
            return _absent(axes, "Polar map", "No galaxy was found.")
        extent = (0, 360, 0, REGION_RP)
        drawn = axes.imshow(self.maps.polar / self.sigma, "Greys", self.norm, aspect="auto", extent=extent)
        axes.set(title="Polar map, with masked pixels filled", xticks=range(0, 361, 90))
        axes.set(xlabel="Deprojected angle from the major axis [deg]", ylabel="Radius / Rₚ of the reference band")
        self._surface_bar(axes, drawn)

    def model(self, axes: Axes) -> None:
        if self.maps.model is None:
            return _absent(axes, "Sérsic model", "No Sérsic model was fitted.")
        self._show(axes, "Sérsic model, with the PSF", self.maps.model)

    def residual(self, axes: Axes) -> None:
        if self.maps.residual is None:
            return _absent(axes, "Residual", "No Sérsic model was fitted.")
        residual = np.where(self.maps.mask, np.nan, self.maps.residual) / self.sigma
        inside = abs(residual[self.maps.region & np.isfinite(residual)])
        top = max(_RESIDUAL_SIGMAS, np.quantile(inside, 0.995) if inside.size else 0)
        drawn = self._place(axes, "Image − model, where not masked", residual, "RdBu_r", Normalize(-top, top), True)
        charts.colour_bar(axes, drawn, "Residual [sky σ]")

    def reconstruction(self, axes: Axes) -> None:
        row = self.record.shapelets
        if not row.get("coefficients"):
            return _absent(axes, "Shapelet reconstruction", _FLAGGED if row else _UNMEASURED)
        title = f"Shapelets to order {row['n_max']}, at {row['resolution_arcsec']:.2g}″ FWHM"
        self._show(axes, title, reconstruct(row, self.maps.image.shape))

    def coefficients(self, axes: Axes) -> None:
        row, title = self.record.shapelets, "Shapelet coefficients"
        if not row.get("coefficients"):
            return _absent(axes, title, _FLAGGED if row else _UNMEASURED)
        n1, n2 = orders(row["n_max"])
        square = np.full((row["n_max"] + 1,) * 2, np.nan)
        square[n2, n1] = np.array(row["coefficients"]) / (np.abs(row["coefficients"]).max() or 1)
        drawn = axes.imshow(square, "RdBu_r", AsinhNorm(0.01, vmin=-1, vmax=1))
        axes.set(title=title, xlabel="Order along the major axis", ylabel="Order along the minor axis")
        axes.locator_params(nbins=4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        charts.colour_bar(axes, drawn, "Coefficient / the largest", [-1, -0.1, 0, 0.1, 1])

    def _magnitudes(self, intensity: NDArray[Any]) -> NDArray[np.float64]:
        positive = np.where(intensity > 0, intensity, np.nan)
        return (self.record.source.zeropoint_mag or 0.0) - 2.5 * np.log10(positive / self.scale**2)

    def _show(self, axes: Axes, title: str, image: NDArray[Any], zoom: bool = True, bar: bool = True) -> None:
        drawn = self._place(axes, title, image / self.sigma, "Greys", self.norm, zoom)
        if bar:
            self._surface_bar(axes, drawn)

    def _place(self, axes: Axes, title: str, image: NDArray[Any], shades: str, norm: Normalize, zoom: bool) -> Any:
        drawn = axes.imshow(image, shades, norm, extent=self._extent)
        left, right, bottom, top = self._extent
        x, y = (0, 0) if zoom else ((left + right) / 2, (bottom + top) / 2)
        half = self._half_width if zoom else max(right - left, top - bottom) / 2
        axes.set(title=title, xlabel="x [arcsec]", ylabel="y [arcsec]", facecolor=_NO_DATA)
        axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
        axes.spines[:].set_visible(True)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        return drawn

    def _surface_bar(self, axes: Axes, drawn: Any) -> None:
        powers = (10.0**power for power in range(1, 13))
        charts.colour_bar(axes, drawn, _SURFACE, [0, *(tick for tick in powers if self.soft <= tick <= self.peak)])


def _absent(axes: Axes, title: str, reason: str) -> None:
    axes.set(title=title, xticks=[], yticks=[], facecolor="#F4F4F4")
    axes.spines[:].set_visible(False)
    axes.text(0.5, 0.5, reason, ha="center", va="center", transform=axes.transAxes)
