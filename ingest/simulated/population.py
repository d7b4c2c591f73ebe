"""What a simulated galaxy is, before anyone observes it.

The numbers are rounded from what SDSS finds for nearby galaxies, at H0 = 70. None was set by a classifier's score:
lenticulars and early spirals overlap here as they do on the sky.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import gammainc, gammaincinv

# r < 17.77 at z = 0.07: Kelly & McKay's volume limit, which they give as -19 for h = 1.
FAINTEST_MAG = -19.77
BRIGHTEST_MAG = -23.5
SCHECHTER_MAG, SCHECHTER_SLOPE = -21.2, -1.05

HUBBLE_TYPES = {-5: "E", -2: "S0", 1: "Sa", 2: "Sab", 3: "Sb", 4: "Sbc", 5: "Sc", 6: "Scd", 7: "Sd", 8: "Sdm"}

# Trends along the Hubble sequence, tabulated at these T-types.
_T = (-2, 1, 3, 5, 8)
_BULGE_SHARE = (0.5, 0.33, 0.19, 0.07, 0.02)
_BULGE_INDEX = (3.2, 2.6, 1.9, 1.3, 1.0)
_BULGE_OVER_DISC_RADIUS = (0.25, 0.2, 0.16, 0.14, 0.14)
_DISC_THICKNESS = (0.25, 0.22, 0.18, 0.14, 0.14)
_PITCH_DEG = (10, 11, 16, 22, 27)
_FACE_ON_G_R = (0.8, 0.7, 0.62, 0.52, 0.43)
_CLUMP_SHARE = (0.0, 0.01, 0.025, 0.045, 0.07)


@dataclass(frozen=True, slots=True, kw_only=True)
class Component:
    """A Sérsic profile as projected on the sky."""

    share: float  # of the r-band light
    index: float
    radius_kpc: float  # half-light semi-major axis in r
    axis_ratio: float
    g_r: float
    radius_slope: float  # d ln(radius) / d ln(wavelength); negative where the centre is redder


@dataclass(frozen=True, slots=True, kw_only=True)
class Pattern:
    """What breaks a disc's symmetry."""

    arm_count: int
    arm_amplitude: float  # in r, as a share of the disc's brightness
    pitch_deg: float  # the sign is the sense of winding
    lopsidedness: float
    bar_share: float  # of the disc's light
    clump_share: float  # of the disc's r-band light


@dataclass(frozen=True, slots=True, kw_only=True)
class Truth:
    """One galaxy. Colours are as seen at z = 0.05."""

    t_type: int
    off_colour: bool  # a red disc or a blue spheroid
    absolute_mag: float
    radius_kpc: float  # half-light semi-major axis of the whole galaxy in r
    g_r: float
    inclination_deg: float | None  # None without a disc
    spheroid: Component
    disc: Component | None
    pattern: Pattern | None

    @property
    def hubble_type(self) -> str:
        return HUBBLE_TYPES[self.t_type]

    @property
    def early(self) -> bool:
        return self.t_type <= 0

    @property
    def label(self) -> str:
        """In Galaxy Zoo 1's sense, where a lenticular counts as an elliptical."""
        return "elliptical" if self.early else "spiral"

    @property
    def star_forming(self) -> bool:
        return self.early == self.off_colour


def draw_truth(rng: Generator, *, off_colour: bool) -> Truth:
    """Draw a galaxy from a volume-limited sample."""
    magnitude = _draw_magnitude(rng)
    t_type = _draw_t_type(rng, magnitude)
    early = t_type <= 0
    star_forming = early == off_colour
    red_sequence = 0.82 - 0.025 * (magnitude + 21) + rng.normal(0, 0.035)
    radius_kpc = _draw_circular_radius_kpc(rng, magnitude, early)

    if t_type == -5:
        g_r = rng.normal(0.56, 0.06) if star_forming else red_sequence
        axis_ratio = float(np.clip(rng.normal(0.78, 0.13), 0.4, 1.0))
        radius_kpc /= math.sqrt(axis_ratio)
        inclination_deg, disc, pattern = None, None, None
        spheroid = Component(
            share=1.0,
            index=float(np.clip(rng.lognormal(math.log(3.8) - 0.12 * (magnitude + 21), 0.22), 2.0, 6.0)),
            radius_kpc=radius_kpc,
            axis_ratio=axis_ratio,
            g_r=g_r,
            radius_slope=rng.normal(0.1 if star_forming else -0.2, 0.1),  # blue spheroids form stars at the centre
        )
    else:
        cos_i = rng.uniform()
        inclination_deg = math.degrees(math.acos(cos_i))
        disc_ratio = _projected(cos_i, _trend(t_type, _DISC_THICKNESS))
        if not star_forming:
            g_r = red_sequence - (0.0 if early else 0.03)
        elif early:
            g_r = rng.normal(0.56, 0.06)
        else:
            dust = -0.2 * math.log10(disc_ratio)
            g_r = _trend(t_type, _FACE_ON_G_R) - 0.03 * (magnitude + 21) + dust + rng.normal(0, 0.05)
        radius_kpc /= disc_ratio ** (0.4 if early else 0.25)  # a circle holds half the light inside the major axis
        spheroid, disc = _draw_bulge_and_disc(rng, t_type, radius_kpc, cos_i, disc_ratio, g_r, star_forming)
        pattern = _draw_pattern(rng, t_type, star_forming)

    return Truth(
        t_type=t_type,
        off_colour=off_colour,
        absolute_mag=magnitude,
        radius_kpc=radius_kpc,
        g_r=g_r,
        inclination_deg=inclination_deg,
        spheroid=spheroid,
        disc=disc,
        pattern=pattern,
    )


def _draw_magnitude(rng: Generator) -> float:
    grid = np.linspace(BRIGHTEST_MAG, FAINTEST_MAG, 200)
    luminosity = 10 ** (-0.4 * (grid - SCHECHTER_MAG))
    cumulative = np.cumsum(luminosity ** (SCHECHTER_SLOPE + 1) * np.exp(-luminosity))
    return float(np.interp(rng.uniform(), cumulative / cumulative[-1], grid))


def _draw_t_type(rng: Generator, magnitude: float) -> int:
    """Brighter galaxies are more often early types, and among those more often ellipticals."""
    if rng.uniform() < np.interp(magnitude, (-23, -21.5, -20), (0.7, 0.42, 0.33)):
        return -5 if rng.uniform() < np.interp(magnitude, (-23, -21.5, -20), (0.85, 0.5, 0.35)) else -2
    while True:
        t_type = round(rng.normal(3.7 + 0.6 * (magnitude + 21), 1.9))
        if 1 <= t_type <= 8:
            return t_type


def _draw_circular_radius_kpc(rng: Generator, magnitude: float, early: bool) -> float:
    """The size-luminosity relations of Shen et al. (2003), with their log-normal scatter."""
    above_knee = 10 ** (-0.4 * (magnitude + 20.91))
    log_early = -0.24 * magnitude - 4.63
    log_late = -0.104 * magnitude + 0.25 * math.log10(1 + above_knee) - 1.71
    scatter = 0.27 + 0.18 / (1 + above_knee**2)
    return 10 ** (log_early if early else log_late) * math.exp(scatter * float(np.clip(rng.normal(), -2.5, 2.5)))


def _draw_bulge_and_disc(
    rng: Generator, t_type: int, radius_kpc: float, cos_i: float, disc_ratio: float, g_r: float, star_forming: bool
) -> tuple[Component, Component]:
    typical = _trend(t_type, _BULGE_SHARE)
    odds = typical / (1 - typical) * rng.lognormal(0, 0.5)
    share = odds / (1 + odds)
    index = float(np.clip(_trend(t_type, _BULGE_INDEX) * rng.lognormal(0, 0.25), 0.7, 5.0))
    size_ratio = _trend(t_type, _BULGE_OVER_DISC_RADIUS) * rng.lognormal(0, 0.25)
    disc_radius_kpc = radius_kpc / _joint_half_light_radius(share, index, size_ratio)
    growing_disc = star_forming and t_type > 0
    bulge_redder_by = rng.normal(0.18 if growing_disc else -0.05 if star_forming else 0.04, 0.04)
    bulge = Component(
        share=share,
        index=index,
        radius_kpc=size_ratio * disc_radius_kpc,
        axis_ratio=_projected(cos_i, rng.uniform(0.5, 0.8)),
        g_r=g_r + (1 - share) * bulge_redder_by,
        radius_slope=0.0,
    )
    disc = Component(
        share=1 - share,
        index=1.0,
        radius_kpc=disc_radius_kpc,
        axis_ratio=disc_ratio,
        g_r=g_r - share * bulge_redder_by,
        radius_slope=rng.normal(-0.18 if growing_disc else -0.06, 0.07),
    )
    return bulge, disc


def _draw_pattern(rng: Generator, t_type: int, star_forming: bool) -> Pattern:
    """A red spiral keeps the arms of its old stars, at lower contrast, and has no clumps."""
    spiral = t_type > 0
    arm_amplitude = rng.uniform(0.15, 0.55) * (0.7 if t_type <= 2 else 1) * (1 if star_forming else 0.7)
    return Pattern(
        arm_count=int(rng.choice((2, 3, 4), p=(0.8, 0.15, 0.05) if t_type <= 3 else (0.5, 0.3, 0.2))),
        arm_amplitude=arm_amplitude if spiral else 0.0,
        pitch_deg=_trend(t_type, _PITCH_DEG) * rng.lognormal(0, 0.2) * (1 if rng.uniform() < 0.5 else -1),
        lopsidedness=min(rng.rayleigh(0.05 + 0.01 * t_type), 0.3) if spiral else 0.0,
        bar_share=rng.uniform(0.05, 0.18) if rng.uniform() < 0.3 else 0.0,
        clump_share=_trend(t_type, _CLUMP_SHARE) * rng.lognormal(0, 0.3) if star_forming else 0.0,
    )


def _joint_half_light_radius(bulge_share: float, bulge_index: float, size_ratio: float) -> float:
    """The half-light radius of a bulge and an exponential disc together, in units of the disc's."""
    radii = np.geomspace(0.03, 1.2, 24)
    enclosed = sum(
        share * gammainc(2 * index, gammaincinv(2 * index, 0.5) * (radii / size) ** (1 / index))
        for share, index, size in ((bulge_share, bulge_index, size_ratio), (1 - bulge_share, 1.0, 1.0))
    )
    return float(np.interp(0.5, enclosed, radii))


def _projected(cos_i: float, thickness: float) -> float:
    """The apparent axis ratio of an oblate spheroid."""
    return math.sqrt(cos_i**2 * (1 - thickness**2) + thickness**2)


def _trend(t_type: int, values: tuple[float, ...]) -> float:
    return float(np.interp(t_type, _T, values))
