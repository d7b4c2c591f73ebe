"""Galaxies of a bulge, a disc, a bar and arms, in the seeing and noise of `benchmarks.bulges_and_discs`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import fftconvolve

from benchmarks.bulges_and_discs import SIDE_PIX, Bar, Truth, observed, psf_image
from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, nanomaggies
from benchmarks.validation.disc_scenes import BARS, Disc, random_disc
from morphology.images import BandImage
from morphology.preparation.ellipse import Ellipse

_RE_PER_SCALE = 1.678


@dataclass(frozen=True, slots=True)
class Barred:
    bulge: Truth  # all of its light is the bulge's
    disc: Disc  # with the bar and the arms
    bulge_to_total: float
    bar_to_total: float

    def light(self) -> np.ndarray:
        disc = replace(self.disc, bulge_share=0.0, bar_share=self.bar_to_total / (1 - self.bulge_to_total))
        outer = nanomaggies(self.bulge.mag) * fftconvolve(disc.sharp(SIDE_PIX), psf_image(), mode="same")
        return self.bulge_to_total * self.bulge.light() + (1 - self.bulge_to_total) * outer

    def on_the_sky(self) -> tuple[Truth, Bar]:
        """The bulge with its disc, and the bar, for a peer to start from."""
        disc, cos, sin = self.disc, np.cos(self.disc.angle_rad), np.sin(self.disc.angle_rad)
        in_disc = Ellipse(0.0, 0.0, disc.bar_width, disc.bar_angle_rad)
        seen, growth = in_disc.transformed([[cos, -disc.q * sin], [sin, disc.q * cos]], 0.0, 0.0)
        re_arcsec = _RE_PER_SCALE * PIXEL_SCALE_ARCSEC * disc.scale_pix
        shape = {"disc_re_arcsec": re_arcsec, "disc_q": disc.q, "disc_angle_rad": disc.angle_rad}
        bar = Bar(share=self.bar_to_total, length_pix=growth * disc.bar_length_pix, q=seen.q, angle_rad=seen.angle_rad)
        return replace(self.bulge, bulge_to_total=self.bulge_to_total, **shape), bar


def sample(count: int, seed: int, *, barred: bool, armed: bool, mag: float = 15.5) -> list[tuple[Barred, BandImage]]:
    """B/T is 0.1 to 0.4 and the disc's Re 4.5 to 8 arcsec. A bar has 8 to 20% of the light, in one of four forms."""
    rng, galaxies = np.random.default_rng([seed, barred, armed]), []
    for _ in range(count):
        re_arcsec = rng.uniform(4.5, 8.0)
        disc = random_disc(rng, barred=barred, armed=armed, scale_pix=re_arcsec / _RE_PER_SCALE / PIXEL_SCALE_ARCSEC)
        bulge = Truth(
            bulge_to_total=1.0,
            mag=mag,
            bulge_n=round(rng.uniform(1.0, 3.0), 1),
            bulge_re_arcsec=rng.uniform(0.12, 0.28) * re_arcsec,
            bulge_q=rng.uniform(0.7, 1.0),
            bulge_angle_rad=disc.angle_rad + rng.normal(0.0, 0.3),
        )
        disc = replace(disc, bar=str(rng.choice([*BARS, "Sersic"])))
        truth = Barred(bulge, disc, rng.uniform(0.1, 0.4), disc.bar_share)
        galaxies.append((truth, observed(truth.light(), rng)))
    return galaxies
