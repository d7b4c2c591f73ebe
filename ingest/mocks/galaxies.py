"""What a mock is: profiles drawn at random, or a real galaxy at another redshift."""

from dataclasses import replace
from math import atan2, cos, degrees, exp, log, log10, pi, sin
from typing import Any

import numpy as np
from numpy.random import Generator

from ingest.mocks.design import Design
from ingest.mocks.originals import Original
from morphology.bands import wavelength_um
from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.injecting import Sky
from morphology.moving import Source, flux_ratio
from morphology.preparation.result import PreparedBand

_BULGE_OVER_DISC_RE, _FLATTEST_BULGE = (0.1, 0.4), 0.6


class Drawn:
    """A Sersic profile, or a bulge in an exponential disc. Its shape is the same in every band."""

    def __init__(self, design: Design, redshift: float | None, rng: Generator) -> None:
        self.redshift, self.colours = redshift if design.redshift is None else design.redshift, design.colours
        self.mag, self.q, self.angle_rad = (rng.uniform(*ends) for ends in (design.mag, design.q, (0, pi)))
        self.re_arcsec, self.n, bulge_size = (
            exp(rng.uniform(*np.log(ends))) for ends in (design.re, design.n, _BULGE_OVER_DISC_RE)
        )
        self.bulge_share = None if design.bulge_to_total is None else rng.uniform(*design.bulge_to_total)
        self.parts = [(1.0, self.n, self.re_arcsec, self.q)]
        if (share := self.bulge_share) is not None:
            bulge = share, self.n, bulge_size * self.re_arcsec, max(self.q, _FLATTEST_BULGE)
            self.parts = [(1 - share, 1.0, self.re_arcsec, self.q), bulge]

    def put_in(self, sky: Sky, main: BandImage, rng: Generator) -> BandImage:
        """``main`` is the main band's sky, on whose pixels the galaxy's direction is stated."""
        band, along = sky.band, np.array([cos(self.angle_rad), sin(self.angle_rad)])
        if band.zeropoint_mag is None:
            raise InvalidInputError(f"Band {band.band} has no zero point to draw a magnitude by. Give --zeropoint.")
        if band.to_sky is not None and main.to_sky is not None:
            along = np.linalg.solve(band.to_sky, main.to_sky @ along)
        flux = 10 ** (0.4 * (band.zeropoint_mag - self.mag - self.colours.get(band.band, 0.0)))
        parts = [flux * share * sky.sersic(n, re, q, atan2(along[1], along[0])) for share, n, re, q in self.parts]
        return sky.with_light(np.sum(parts, axis=0), rng)

    def truth(self, main: BandImage) -> dict[str, Any]:
        return {
            "true_mag": self.mag + self.colours.get(main.band, 0.0),
            "true_re_arcsec": self.re_arcsec,
            "true_n": self.n,
            "true_q": self.q,
            "true_angle_deg": degrees(self.angle_rad),
            "true_bulge_to_total": self.bulge_share,
        }


class Moved:
    """A real galaxy without its neighbours.

    Each new band has the picture of the old one that is nearest in the rest frame, and a flux that is interpolated
    between the old bands'.
    """

    def __init__(self, design: Design, original: Original, rng: Generator) -> None:
        assert design.to_redshift and original.redshift
        self.original, self.from_redshift, self.redshift = original, original.redshift, rng.uniform(*design.to_redshift)
        self.shrinking = kpc_per_arcsec(self.from_redshift) / kpc_per_arcsec(self.redshift)
        self.dimming = flux_ratio(self.from_redshift, self.redshift)
        self.bands = {name: band for name, band in original.prepared.items() if band.profile is not None}
        if original.main_band not in self.bands:
            raise InvalidInputError(f"Galaxy {original.name!r} cannot be found in its image.")
        # Of the bands that can be set against each other: the logs of the wavelength and of the brightness.
        self.spectrum = {
            name: (log(um), log(brightness))
            for name, band in self.bands.items()
            if (um := wavelength_um(name)) and (brightness := _brightness(band)) > 0
        }

    def put_in(self, sky: Sky, main: BandImage, rng: Generator) -> BandImage:
        name, colour = self._standing_for(sky.band.band)
        old, new = self.bands[name].source, sky.band
        if (old.zeropoint_mag is None or new.zeropoint_mag is None) and sky.is_real:
            raise InvalidInputError("A galaxy can be moved into a mosaic only if both have zero points.")
        units = 10 ** (0.4 * ((new.zeropoint_mag or 0) - (old.zeropoint_mag or 0)))
        step = new.pixel_scale_arcsec / (old.pixel_scale_arcsec * self.shrinking)
        try:
            band = sky.with_moved(Source.of(self.bands[name]), step, self.dimming * colour * units, self.redshift, rng)
        except InvalidInputError as error:
            raise InvalidInputError(f"Galaxy {self.original.name!r} in {new.band}: {error}") from error
        # The picture keeps its own pixel axes, so each band lies to the main one as their old bands did.
        first = self.bands[self._standing_for(main.band)[0]].source
        if main.to_sky is None or old.to_sky is None or first.to_sky is None:
            return replace(band, to_sky=None)
        to_sky = main.to_sky @ np.linalg.solve(first.to_sky, old.to_sky)
        return replace(band, to_sky=to_sky * new.pixel_scale_arcsec / abs(np.linalg.det(to_sky)) ** 0.5)

    def truth(self, main: BandImage) -> dict[str, Any]:
        was, own, (name, colour) = self.original.summary, self.original.main_band, self._standing_for(main.band)
        if name != own:
            colour *= _brightness(self.bands[name]) / _brightness(self.bands[own])
        return {
            "true_mag": _number(was["sersic_mag"]) - 2.5 * log10(self.dimming * colour if colour > 0 else np.nan),
            "true_re_arcsec": _number(was["sersic_re_arcsec"]) * self.shrinking,
            **{f"true_{each}": _number(was[f"sersic_{each}"]) for each in ("n", "q", "angle_deg")},
            **{f"true_{each}": _number(was[each]) for each in ("bulge_to_total", "hubble_t")},
            "original_name": self.original.name,
            "original_redshift": self.from_redshift,
            "original": was,
        }

    def _standing_for(self, band: str) -> tuple[str, float]:
        """The old band for a new one, and the factor from its flux to that at the wavelength wanted."""
        if not (um := wavelength_um(band)) or self.original.main_band not in self.spectrum:
            return band if band in self.bands else self.original.main_band, 1.0
        wanted = log(um * (1 + self.from_redshift) / (1 + self.redshift))
        nearest = min(self.spectrum, key=lambda name: abs(self.spectrum[name][0] - wanted))
        wavelengths, brightnesses = np.transpose(sorted(self.spectrum.values()))
        return nearest, exp(np.interp(wanted, wavelengths, brightnesses) - self.spectrum[nearest][1])


def _brightness(band: PreparedBand) -> float:
    """The mean inside the Petrosian radius, which is the same patch of sky in every band; NaN if not calibrated."""
    if band.profile is None or band.source.zeropoint_mag is None:
        return np.nan
    per_pixel = float(band.profile.mean_between(0.0, band.rp_pix))
    return per_pixel * 10 ** (-0.4 * band.source.zeropoint_mag) / band.source.pixel_scale_arcsec**2


def _number(value: Any) -> float:
    return np.nan if value is None else float(value)
