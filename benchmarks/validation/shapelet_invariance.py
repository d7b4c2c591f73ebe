"""What should and should not change a simulated galaxy's shapelet vector."""

from dataclasses import replace

import numpy as np

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC
from benchmarks.validation.shapelet_galaxies import (
    FAR,
    NEAR,
    Model,
    View,
    at_target,
    galaxy,
    observe,
    sersic,
    with_noise,
    with_star,
)
from morphology import decompose, reconstruct
from morphology.images import BandImage
from morphology.shapelets.result import Shapelets

SHAPE_CHANGES = {
    "Disc, Re = 3 kpc: b/a 0.9 to 0.5": ((1, 3, 0.9), (1, 3, 0.5)),
    "Disc, b/a = 0.9: Re 3 to 6 kpc": ((1, 3, 0.9), (1, 6, 0.9)),
    "Disc, b/a = 0.7: Re 3 to 6 kpc": ((1, 3, 0.7), (1, 6, 0.7)),
    "Disc, b/a = 0.5: Re 3 to 6 kpc": ((1, 3, 0.5), (1, 6, 0.5)),
    "Re = 3 kpc, b/a = 0.9: n = 1 to 4": ((1, 3, 0.9), (4, 3, 0.9)),
    "Re = 3 kpc, b/a = 0.7: n = 1 to 4": ((1, 3, 0.7), (4, 3, 0.7)),
}


def shapelets_of(band: BandImage, view: View, route: str = "matched") -> Shapelets:
    return decompose(galaxy(view, band), route=route)[band.band]


def distance(reference: Shapelets, other: Shapelets) -> float:
    """The length of the difference of two vectors, over that of the first."""
    return float(np.linalg.norm(other.coefficients - reference.coefficients) / np.linalg.norm(reference.coefficients))


def near_to_far(near: BandImage, far: BandImage, route: str = "matched") -> float:
    return distance(shapelets_of(near, NEAR, route), shapelets_of(far, FAR, route))


def noise_distances(band: BandImage, view: View, count: int, route: str = "matched") -> np.ndarray:
    rng, noiseless = np.random.default_rng(0), shapelets_of(band, view, route)
    return np.array([distance(noiseless, shapelets_of(with_noise(band, rng), view, route)) for _ in range(count)])


def shape_distance(change: str, route: str = "matched", view: View = NEAR) -> float:
    return distance(*(shapelets_of(observe(sersic(*shape), view), view, route) for shape in SHAPE_CHANGES[change]))


def star_distances(model: Model, view: View, angles_deg: tuple[float, ...], noisy: bool) -> list[float]:
    """The change made by a star as bright as the galaxy, 3 Re away. Both images of a pair share their noise."""

    def measured(band: BandImage, seed: int) -> Shapelets:
        return shapelets_of(with_noise(band, np.random.default_rng(seed)) if noisy else band, view)

    alone = observe(model, view)
    return [
        distance(measured(alone, seed), measured(with_star(alone, view, 3 * model.re_kpc, angle), seed))
        for seed, angle in enumerate(angles_deg)
    ]


def colour_profile(radii_kpc: np.ndarray, blue_re_kpc: float = 3.6) -> tuple[np.ndarray, np.ndarray]:
    """True and recovered g - r along a disc of Re = 3 kpc in r, whose g image has its own seeing and orientation."""
    blue_view = replace(NEAR, seeing_arcsec=1.6, angle_deg=100, mirrored=True, offset_pix=(3.4, -5.7))
    parts = {"g": (sersic(1, blue_re_kpc), blue_view, 17.2), "r": (sersic(1, 3.0), NEAR, 16.5)}
    rows = decompose(galaxy(NEAR, *(observe(*part, band) for band, part in parts.items())))
    plain = View(redshift=NEAR.redshift, seeing_arcsec=1.0)
    side, kpc_per_pix = 201, PIXEL_SCALE_ARCSEC / NEAR.arcsec_per_kpc
    along_kpc = np.arange(side // 2 + 1) * kpc_per_pix
    true, found = {}, {}
    for band, (model, _, mag) in parts.items():
        extent = side / 2 * kpc_per_pix / rows[band].scale1_kpc
        true[band] = at_target(model, plain, side, mag).array[side // 2, side // 2 :]
        found[band] = reconstruct(rows[band], side_pix=side, extent=extent)[side // 2, side // 2 :]
    return tuple(
        -2.5 * np.log10(np.interp(radii_kpc, along_kpc, light["g"]) / np.interp(radii_kpc, along_kpc, light["r"]))
        for light in (true, found)
    )


def random_bulges_and_discs(count: int) -> list[Model]:
    """Compact bulges in wide discs are the galaxies whose adaptive moments can have two solutions."""
    rng, models = np.random.default_rng(0), []
    for _ in range(count):
        share, re_kpc, q = rng.uniform(0.05, 0.5), rng.uniform(2, 6), rng.uniform(0.3, 1.0)
        bulge = sersic(rng.choice([1, 2, 4]), re_kpc * rng.uniform(0.08, 0.3), max(q, 0.7))
        models.append(Model(share * bulge.profile + (1 - share) * sersic(1, re_kpc, q).profile, re_kpc))
    return models
