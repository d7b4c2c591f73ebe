"""Kinds of measurement of each grain that the product does not ship, as a contributor would write them."""

from dataclasses import dataclass
from itertools import pairwise

from morphology.columns import BRIGHTNESS, FLAGS, SHARE, SIZE
from morphology.grains import Grain
from morphology.kinds import MeasurementKind
from morphology.preparation.flags import MorphFlag


@dataclass(frozen=True, kw_only=True)
class RingSettings:
    count: int = 3


@dataclass(frozen=True, kw_only=True)
class Ring:
    band: str
    ring: int
    flags: int = FLAGS("Quality bits.", default=0)
    sma_arcsec: float = SIZE("Semi-major axis.")
    brightness: float = BRIGHTNESS("Mean of a pixel.")


@dataclass(frozen=True, kw_only=True)
class Ratio:
    blue_band: str
    red_band: str
    flags: int = FLAGS("Quality bits.", default=0)
    ratio: float = SHARE("Blue over red, in the last ring.")


@dataclass(frozen=True, kw_only=True)
class Reach:
    flags: int = FLAGS("Quality bits.", default=0)
    reach_arcsec: float = SIZE("The last ring's radius.", "Reach")


def measure_rings(galaxy, settings):
    return tuple(
        Ring(
            band=band.source.band,
            ring=ring,
            sma_arcsec=(2 * ring + 1) * band.source.pixel_scale_arcsec,
            brightness=float(band.profile.mean_between(2.0 * ring, 2.0 * ring + 2)),
        )
        for band in galaxy.bands
        for ring in range(settings.count)
    )


def measure_ratios(galaxy, settings, rings):
    last = {row.band: row.brightness for row in rings}
    return tuple(Ratio(blue_band=blue, red_band=red, ratio=last[blue] / last[red]) for blue, red in pairwise(last))


def measure_reach(galaxy, settings, rings):
    return (Reach(reach_arcsec=rings[-1].sma_arcsec),)


def kind(function, grain, result, **more):
    return MeasurementKind(
        comment="Made up.",
        function=f"rings:{function}",
        grain=grain,
        result=result,
        flags=MorphFlag,
        own_version=1,
        **more,
    )


KINDS = {  # in no useful order
    "ratios": kind("measure_ratios", Grain.PAIR, Ratio, reads=("rings",)),
    "reach": kind("measure_reach", Grain.GALAXY, Reach, reads=("rings",), summary=("reach_arcsec",)),
    "rings": kind("measure_rings", Grain.RADIUS, Ring, settings=RingSettings),
}
