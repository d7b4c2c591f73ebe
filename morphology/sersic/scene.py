"""A band as the 2D fits see it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.result import PreparedBand
from morphology.sersic.algebra import Vector
from morphology.sersic.cells import bin_band
from morphology.sersic.parts import Part
from morphology.sersic.rendering import Renderer
from morphology.sersic.solver import Layout

_REACH_RP = 6.0
_MIN_REACH_CORES = 4.0  # in half-sides of the renderer's core
_PATCH_SIDES_RP = (2 / 3, 2.0)  # the scales on which the sky's patchiness is measured
_CLEAR_RP = 3.0  # and how far from the centre
_OUTSKIRTS_RP = 0.7


class Scene:
    """The cells of a band that has a galaxy in it, and the renderer of its PSF."""

    def __init__(self, band: PreparedBand, neighbours: Sequence[Ellipse] = ()) -> None:
        """``neighbours`` are other sources that will be fitted, and so need small cells."""
        self.band, self.renderer = band, Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
        # A noiseless image gets a level of noise that the model's own precision can meet.
        self.noise = float(band.sky_sigma if band.sky_sigma > 0 else 1e-4 * np.abs(band.pixels).max() or 1.0)
        reach_pix = max(_REACH_RP * band.rp_pix, _MIN_REACH_CORES * self.renderer.core_half_pix)
        self.cells = bin_band(band, neighbours, self.renderer.core_half_pix, reach_pix, self.noise)
        self.points = self.cells.x, self.cells.y, self.cells.starts, self.cells.blurs

    @cached_property
    def noise_unit(self) -> float:
        """How many times the stated variance of a sum over many pixels falls short, where their noise is correlated."""
        if self.band.broad_noise <= 1:
            return 1.0
        counted = self.cells.inverse_error > 0
        stated = np.median(self.cells.squares[counted, 2] / self.cells.inverse_error[counted])
        return max(float(self.band.broad_noise * self.noise / stated) ** 2, 1.0)

    @cached_property
    def layout(self) -> Layout:
        """Only the outer cells have sides, since light that is not the galaxy's shows most there."""
        cells, rp_pix = self.cells, self.band.rp_pix
        sides = ellipse_of(self.band).moved_to(0.0, 0.0).sides(cells.x, cells.y)
        patchings = [cells.patching(side * rp_pix, _CLEAR_RP * rp_pix) for side in _PATCH_SIDES_RP]
        return Layout(patchings, sides * (self.radii_pix > _OUTSKIRTS_RP * rp_pix)[:, None])

    @cached_property
    def radii_pix(self) -> Vector:
        return ellipse_of(self.band).moved_to(0.0, 0.0).radius_at(self.cells.x, self.cells.y)

    def free_part(self, start: Vector) -> Part:
        """The galaxy as one Sersic profile."""
        return Part.near(start, self.band.rp_pix, max(self.band.rp_pix / 2, self.band.psf_fwhm_pix))

    def light(self, parameters: Vector) -> NDArray[np.float32]:
        """A profile of unit flux, in the cells."""
        return self.renderer.light(parameters, self.points)
