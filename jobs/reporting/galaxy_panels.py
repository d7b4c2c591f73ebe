"""The panels of one galaxy's figure. Images keep the cutout's pixel axes, in arcseconds from the galaxy's centre."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm, ListedColormap, Normalize
from matplotlib.patches import Ellipse, Patch
from matplotlib.patheffects import withStroke

from jobs.reporting import charts
from jobs.reporting.galaxy_profiles import StoredProfiles
from jobs.reporting.words import number
from morphology.morphometry.region import REGION_RP
from morphology.shapelets.coefficients import orders

if TYPE_CHECKING:
    from jobs.reporting.galaxy_maps import BandMaps, Layer

_UNMEASURED = "No shapelets are stored.\nRun `morphcat measure`."
_FLAGGED = "There are no coefficients;\nthe flags below say why."
_INCOMPLETE = "The stored row lacks a number.\nDelete it, and measure again."
_NO_SERSIC = "No Sérsic model was fitted."
_NO_DATA = "#D9CFA0"
_MASK_COLOUR = "#D55E00"


class GalaxyPanels:
    def __init__(self, maps: "BandMaps") -> None:
        self.maps = maps
        self.norm = AsinhNorm(maps.soft, vmin=-maps.soft, vmax=maps.peak)

    def in_brief(self) -> list[Callable[[Axes], None]]:
        """Functions that each fill one axes: the galaxy, and its best model."""
        model = "components" if "components" in self.maps.close else "sersic"
        return [
            self._mask,
            partial(self._model, model, "Model, with the PSF", _NO_SERSIC),
            partial(self._residual, f"{model}_residual", "Image − model, where not masked"),
            self.maps.profile_plot().draw,
        ]

    def all(self, row: Mapping[str, Any], profiles: StoredProfiles) -> list[Callable[[Axes], None]]:
        """The same for everything that is stored. ``row`` is the band's shapelets."""
        title = "Shapelet reconstruction"
        if "shapelets" in self.maps.close:
            title = f"Shapelets to order {row['n_max']}, at {number(row['resolution_arcsec'], 2)}″ FWHM"
        panels: list[Callable[[Axes], None]] = [self._image, self._mask, self.maps.profile_plot().draw, self._polar]
        panels += [
            partial(self._model, "sersic", "Sérsic model, with the PSF", _NO_SERSIC),
            partial(self._residual, "sersic_residual", "Image − Sérsic model, where not masked"),
            partial(self._model, "shapelets", title, _why_no_shapelets(row)),
            partial(self._coefficients, row),
        ]
        if "components" in self.maps.close:
            panels += [
                partial(self._model, "components", "All components, with the PSF", ""),
                partial(self._residual, "components_residual", "Image − components, where not masked"),
                partial(self._model, "bulge", "Bulge, and any bar or nucleus", "The data ask for no bulge."),
                partial(self._model, "disc", "Disc", "The data ask for no disc."),
            ]
        if profiles.rings:
            panels += [partial(self._isophotes, profiles), *(plot.draw for plot in profiles.plots().values())]
        return panels

    def _image(self, axes: Axes) -> None:
        whole = self.maps.whole["image"]
        self._surface_bar(axes, self._place(axes, "Image: the whole cutout", whole, "Greys", self.norm))
        left, right, bottom, top = self.maps.extent_arcsec(whole)
        x, y, half = (left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom) / 2
        axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
        if (to_sky := self.maps.to_sky) is not None:
            style: dict[str, Any] = {"color": charts.COOL[0], "path_effects": [withStroke(linewidth=2, foreground="w")]}
            for letter, step in zip("EN", np.linalg.inv(to_sky).T, strict=True):
                (x, y), label = (0.16 + length * step / np.hypot(*step) for length in (0.09, 0.125))
                axes.plot([0.16, x], [0.16, y], transform=axes.transAxes, **style)
                axes.text(label[0], label[1], letter, transform=axes.transAxes, ha="center", va="center", **style)

    def _mask(self, axes: Axes) -> None:
        mask, tint = self.maps.close["mask"], ListedColormap([_MASK_COLOUR])
        masked = np.ma.masked_less(mask.pixels, 0.5)
        axes.imshow(masked, tint, alpha=0.4, extent=self.maps.extent_arcsec(mask), interpolation="nearest", zorder=1)
        self._place(axes, "Mask and region", self.maps.close["image"], "Greys", self.norm)
        for (label, points), dashes in zip(self.maps.outlines().items(), ("--", "-"), strict=False):
            axes.plot(*points.T, dashes, color=charts.COOL[0], linewidth=1.2, label=label)
        keys = [Patch(color=_MASK_COLOUR, alpha=0.4, label="Masked"), *axes.lines]
        axes.legend(
            handles=keys, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0, handlelength=1.4, fontsize=8
        )

    def _isophotes(self, profiles: StoredProfiles, axes: Axes) -> None:
        if profiles.band not in profiles.rings:
            return charts.absent(axes, "Isophotes", profiles.absent)
        self._place(axes, "Every other isophote; dashed if held", self.maps.close["image"], "Greys", self.norm)
        names = ("x_pix", "y_pix", "sma_arcsec", "ellipticity", "angle_deg", "shape_held")
        for x, y, sma, flat, angle, held in np.transpose([profiles.own[name] for name in names])[1::2]:
            centre = tuple(np.subtract((x, y), self.maps.centre_pix) * self.maps.scale_arcsec)
            style: dict[str, Any] = {"color": charts.WARM[1], "fill": False, "lw": 0.7, "ls": "--" if held else "-"}
            axes.add_patch(Ellipse(centre, 2 * sma, 2 * sma * (1 - flat), angle=angle, **style))

    def _polar(self, axes: Axes) -> None:
        if self.maps.polar is None:
            return charts.absent(axes, "Polar map", "No galaxy was found.")
        drawn = axes.imshow(self.maps.polar, "Greys", self.norm, aspect="auto", extent=(0, 360, 0, REGION_RP))
        axes.set(title="Polar map, with masked pixels filled", xticks=range(0, 361, 90))
        axes.set(xlabel="Deprojected angle from the major axis [deg]", ylabel="Radius / Rₚ of the reference band")
        self._surface_bar(axes, drawn)

    def _model(self, name: str, title: str, why_not: str, axes: Axes) -> None:
        if name not in self.maps.close:
            return charts.absent(axes, title, why_not)
        self._surface_bar(axes, self._place(axes, title, self.maps.close[name], "Greys", self.norm))

    def _residual(self, name: str, title: str, axes: Axes) -> None:
        if name not in self.maps.close:
            return charts.absent(axes, "Residual", _NO_SERSIC)
        norm = Normalize(-self.maps.residual_top, self.maps.residual_top)
        charts.colour_bar(axes, self._place(axes, title, self.maps.close[name], "RdBu_r", norm), "Residual [sky σ]")

    def _coefficients(self, row: Mapping[str, Any], axes: Axes) -> None:
        title = "Shapelet coefficients"
        if "shapelets" not in self.maps.close:
            return charts.absent(axes, title, _why_no_shapelets(row))
        n1, n2 = orders(row["n_max"])
        square = np.full((row["n_max"] + 1,) * 2, np.nan)
        square[n2, n1] = np.array(row["coefficients"]) / (np.abs(row["coefficients"]).max() or 1)
        drawn = axes.imshow(square, "RdBu_r", AsinhNorm(0.01, vmin=-1, vmax=1))
        axes.set(title=title, xlabel="Order along the major axis", ylabel="Order along the minor axis")
        axes.locator_params(nbins=4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        charts.colour_bar(axes, drawn, "Coefficient / the largest", [-1, -0.1, 0, 0.1, 1])

    def _place(self, axes: Axes, title: str, layer: "Layer", shades: str, norm: Normalize) -> Any:
        drawn = axes.imshow(layer.pixels, shades, norm, extent=self.maps.extent_arcsec(layer))
        half = self.maps.half_width_arcsec
        axes.set(title=title, xlabel="x [arcsec]", ylabel="y [arcsec]", facecolor=_NO_DATA)
        axes.set(xlim=(-half, half), ylim=(-half, half))
        axes.spines[:].set_visible(True)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        return drawn

    def _surface_bar(self, axes: Axes, drawn: Any) -> None:
        ticks = (tick for power in range(1, 13) if self.maps.soft <= (tick := 10.0**power) <= self.maps.peak)
        charts.colour_bar(axes, drawn, "Light less the sky [sky σ]", [0, *ticks])


def _why_no_shapelets(row: Mapping[str, Any]) -> str:
    return _INCOMPLETE if row.get("coefficients") else _FLAGGED if row else _UNMEASURED
