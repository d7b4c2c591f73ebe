"""Inclined discs with bars and arms drawn from formulae, so that their lengths and angles are known."""

from dataclasses import dataclass

import numpy as np

from benchmarks.validation.morphometry_scenes import blurred, sersic_light

BARS = ("Ferrers", "Freeman", "flat")


@dataclass(frozen=True, slots=True, kw_only=True)
class Disc:
    """An exponential disc and a round bulge. Bars and arms lie in the disc's plane, where lengths are measured."""

    scale_pix: float = 10.0
    q: float = 1.0
    angle_rad: float = 0.4
    bulge_share: float = 0.1
    lopsidedness: float = 0.0
    bar: str = "Ferrers"
    bar_share: float = 0.0
    bar_length_pix: float = 0.0  # the semi-major axis; arms start at its end
    bar_width: float = 0.3  # of its length
    bar_angle_rad: float = 0.0  # from the disc's major axis
    arms: int = 2
    arm_amplitude: float = 0.0
    pitch_deg: float = 20.0

    def light(self) -> np.ndarray:
        """About unit flux, blurred by the scenes' PSF."""
        return blurred(self.sharp(round(17 * self.scale_pix) | 1))

    def sharp(self, side: int) -> np.ndarray:
        y, x = np.indices((side, side)) - (side - 1) / 2
        turned = (x - 0.2 + 1j * (y + 0.3)) * np.exp(-1j * self.angle_rad)
        place = (turned.real + 1j * turned.imag / self.q) * np.exp(-1j * self.bar_angle_rad)
        radius, start = abs(place), self.bar_length_pix or 0.5 * self.scale_pix
        phase = self.arms * (np.angle(place) - np.log(radius / start) / np.tan(np.radians(self.pitch_deg)))
        arms = self.arm_amplitude * np.clip(5 * radius / start - 4, 0, 1) * np.cos(phase)
        lopsided = self.lopsidedness * np.clip(radius / self.scale_pix - 0.8, 0, 1) * np.cos(np.angle(place) - 1)
        disc = np.exp(-radius / self.scale_pix) * (1 + arms + lopsided)
        light = (1 - self.bulge_share - self.bar_share) * disc / disc.sum()
        light += self.bulge_share * sersic_light(side, 2.0, 0.3 * self.scale_pix)
        if self.bar_share:
            bar = self._bar(place.real / self.bar_length_pix, place.imag / (self.bar_width * self.bar_length_pix))
            light += self.bar_share * bar / bar.sum()
        return light

    def _bar(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        if self.bar == "flat":
            return np.exp(-2 * across**2) / (1 + np.exp(np.minimum(15 * (abs(along) - 1), 50)))
        if self.bar == "Sersic":  # n = 0.7, with nine tenths of its light inside its length
            return np.exp(-2.967 * np.hypot(along, across) ** (1 / 0.7))
        return np.maximum(1 - along**2 - across**2, 0) ** (2 if self.bar == "Ferrers" else 0.5)


def random_disc(rng: np.random.Generator, *, barred: bool, armed: bool, scale_pix: float = 10.0) -> Disc:
    """Up to 60 degrees from face-on, with bars 1.2 to 2.2 scale lengths long and arms pitched at 10 to 35 degrees."""
    return Disc(
        scale_pix=scale_pix,
        q=rng.uniform(0.5, 1.0),
        angle_rad=rng.uniform(0, np.pi),
        bulge_share=rng.uniform(0.0, 0.25),
        bar=str(rng.choice(BARS)),
        bar_share=barred * rng.uniform(0.08, 0.2),
        bar_length_pix=barred * scale_pix * rng.uniform(1.2, 2.2),
        bar_width=rng.uniform(0.2, 0.4),
        bar_angle_rad=rng.uniform(0, np.pi),
        arms=int(rng.choice([2, 2, 2, 3, 4])) if not barred else 2,
        arm_amplitude=armed * rng.uniform(0.25, 0.6),
        pitch_deg=rng.choice([-1, 1]) * rng.uniform(10, 35),
    )
