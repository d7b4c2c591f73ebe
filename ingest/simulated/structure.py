"""A disc's arms, bar and clumps, as Fourier transforms about the origin."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from ingest.simulated.population import Pattern
from ingest.simulated.profiles import Grid

SCALE_LENGTHS_PER_RADIUS = 1.678
CLUMP_SIGMA_KPC = 0.15
BAR_AXIS_RATIO = 0.3


@dataclass(frozen=True, slots=True, kw_only=True)
class DiscOnImage:
    """A patterned disc in pixels. Azimuths are in the disc's plane, from the projected major axis."""

    pattern: Pattern
    radius_pix: float
    axis_ratio: float
    cos_inclination: float
    angle: float  # of the major axis from +x
    arm_azimuth: float  # where the first arm leaves the bar

    def arms(self, grid: Grid, rng: Generator) -> NDArray[np.complex64]:
        """Logarithmic arms of unequal strength and a lopsided term, which together add no light to a unit disc."""
        offsets = fft.fftfreq(grid.side, 1 / grid.side).astype(np.float32) / np.float32(self.radius_pix)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        major = offsets * cos + offsets[:, None] * sin
        minor = (offsets[:, None] * cos - offsets * sin) / self.axis_ratio
        squared = major**2 + minor**2
        inside = (squared > 0) & (squared < 4.5**2)
        radius, azimuth = np.sqrt(squared[inside]), np.arctan2(minor[inside], major[inside])

        phase = azimuth - self._arm_azimuth_at(radius)
        uneven_phase, lopsided_azimuth = rng.uniform(0, 2 * np.pi, 2).tolist()
        crests = np.cos(self.pattern.arm_count * phase) + 0.3 * np.cos(2 * self.pattern.arm_count * phase)
        crests *= 1 + 0.3 * np.cos(phase + uneven_phase)
        # Near edge-on, a line of sight crosses the thick disc's arms and the gaps between them alike.
        contrast = self.pattern.arm_amplitude * (self.cos_inclination / self.axis_ratio) ** 2
        modulation = contrast * crests * (1 - np.exp(-((radius / 0.45) ** 4)))
        modulation += self.pattern.lopsidedness * np.tanh(radius) * np.cos(azimuth - lopsided_azimuth)

        centre = SCALE_LENGTHS_PER_RADIUS**2 / (2 * np.pi * self.radius_pix**2 * self.axis_ratio)
        image = np.zeros(squared.shape, np.float32)
        image[inside] = centre * np.exp(-SCALE_LENGTHS_PER_RADIUS * radius) * modulation
        return fft.rfft2(image)

    def bar(self, grid: Grid) -> NDArray[np.float32]:
        """A Gaussian bar of unit flux that lies in the disc's plane."""
        length = 0.3 * self.radius_pix
        kx, ky = grid.kx.astype(np.float32), grid.ky.astype(np.float32)[:, None]
        exponent = np.zeros((ky.size, kx.size), np.float32)
        for sigma, azimuth in ((length, self.arm_azimuth), (BAR_AXIS_RATIO * length, self.arm_azimuth + np.pi / 2)):
            dx, dy = self._project(np.array(sigma), np.array(azimuth))
            exponent += (kx * float(dx) + ky * float(dy)) ** 2
        return np.exp(-0.5 * np.minimum(exponent, 60))

    def clumps(self, grid: Grid, rng: Generator, pix_per_kpc: float) -> NDArray[np.complex64]:
        """Star-forming knots of unit total flux, strung along the arms."""
        count = int(rng.integers(15, 45))
        radius = np.clip(rng.gamma(4, 0.3, count), 0.3, 3.0)
        arm = rng.integers(self.pattern.arm_count, size=count)
        azimuth = self._arm_azimuth_at(radius) + (2 * np.pi * arm + rng.normal(0, 0.7, count)) / self.pattern.arm_count
        flux = 1 / rng.uniform(0.07, 1, count)  # dN/dL falls as L^-2, as it does for H II regions
        x, y = self._project(radius * self.radius_pix, azimuth)
        return grid.blobs(x, y, CLUMP_SIGMA_KPC * pix_per_kpc * np.cbrt(flux), flux / flux.sum())

    def _arm_azimuth_at(self, radius: NDArray[np.floating]) -> NDArray[np.floating]:
        return self.arm_azimuth + np.log(radius / 0.5) / math.tan(math.radians(self.pattern.pitch_deg))

    def _project(
        self, radius_pix: NDArray[np.floating], azimuth: NDArray[np.floating]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        major, minor = radius_pix * np.cos(azimuth), radius_pix * np.sin(azimuth) * self.axis_ratio
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return (major * cos - minor * sin).astype(np.float64), (major * sin + minor * cos).astype(np.float64)
