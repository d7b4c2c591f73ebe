"""Galaxies that the benchmarks and tests share: seeded GalSim Sersic profiles, and the real SDSS stamps."""

import csv
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import galsim
import numpy as np
from astropy.io import fits

from benchmarks.shared_data import DATA
from ingest.files.psfs import psf_of_width
from morphology.images import BandImage

PIXEL_SCALE_ARCSEC = 0.396
SEEING_ARCSEC = 1.3
ZEROPOINT_MAG = 22.5  # nanomaggies
SKY_SIGMA = 0.025  # of an SDSS r-band pixel, in nanomaggies
ELECTRONS_PER_UNIT = 940.0  # a gain of 4.7 at 0.005 nanomaggies per count

# Side of the stamp in pixels: half-light semi-major axis in arcseconds, and r magnitude.
SIZES = {128: (3.0, 16.5), 256: (6.0, 15.0), 512: (12.0, 13.5)}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SimulatedGalaxy:
    """A Sersic galaxy's image, and what was put into it."""

    band: BandImage
    noiseless: np.ndarray  # without the sky
    n: float
    re_pix: float  # semi-major axis
    q: float
    angle_rad: float  # of the major axis, from +x towards +y
    x_pix: float
    y_pix: float
    flux: float
    sky: float


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class RealStamp:
    name: str
    folder: str  # counts, tight or calibrated
    label: str  # Galaxy Zoo 1's elliptical, spiral or uncertain; empty where it has none
    band: BandImage


def nanomaggies(mag: Any) -> Any:
    return 10 ** (-0.4 * (mag - ZEROPOINT_MAG))


def sersic_galaxy(
    rng: np.random.Generator,
    side_pix: int,
    *,
    n: float,
    re_arcsec: float,
    mag: float,
    q: float = 1.0,
    angle_rad: float = 0.0,
    seeing_arcsec: float = SEEING_ARCSEC,
    sky: float = 0.0,
) -> SimulatedGalaxy:
    """One galaxy within half a pixel of the stamp's middle, in Moffat seeing, with sky and photon noise."""
    flux = nanomaggies(mag)
    seeing = galsim.Moffat(beta=3.0, fwhm=seeing_arcsec, trunc=4.5 * seeing_arcsec)
    profile = galsim.Sersic(n=n, half_light_radius=re_arcsec * np.sqrt(q), flux=flux)
    profile = profile.shear(q=q, beta=angle_rad * galsim.radians)
    dx, dy = rng.uniform(-0.5, 0.5, 2)
    blurred = galsim.Convolve(profile, seeing, gsparams=galsim.GSParams(maximum_fft_size=16384))
    drawn = blurred.drawImage(nx=side_pix, ny=side_pix, scale=PIXEL_SCALE_ARCSEC, offset=(dx, dy), dtype=np.float64)
    psf_side = 2 * int(np.ceil(4.5 * seeing_arcsec / PIXEL_SCALE_ARCSEC)) + 1
    psf = seeing.drawImage(nx=psf_side, ny=psf_side, scale=PIXEL_SCALE_ARCSEC, dtype=np.float64).array
    sigma = np.sqrt(SKY_SIGMA**2 + drawn.array.clip(0) / ELECTRONS_PER_UNIT)
    band = BandImage(
        image=(drawn.array + sky + sigma * rng.standard_normal(sigma.shape)).astype(np.float32),
        psf=psf / psf.sum(),
        pixel_scale_arcsec=PIXEL_SCALE_ARCSEC,
        sigma=sigma.astype(np.float32),
        zeropoint_mag=ZEROPOINT_MAG,
    )
    return SimulatedGalaxy(
        band=band,
        noiseless=drawn.array,
        n=n,
        re_pix=re_arcsec / PIXEL_SCALE_ARCSEC,
        q=q,
        angle_rad=angle_rad,
        x_pix=(side_pix - 1) / 2 + dx,
        y_pix=(side_pix - 1) / 2 + dy,
        flux=flux,
        sky=sky,
    )


def sersic_galaxies(side_pix: int, count: int, seed: int = 0) -> list[SimulatedGalaxy]:
    """The set for a side of 128, 256 or 512 pixels: n of 1 to 4, q of 0.4 to 1, any angle, and an unknown sky."""
    re_arcsec, mag = SIZES[side_pix]
    rng = np.random.default_rng([seed, side_pix])
    return [
        sersic_galaxy(
            rng,
            side_pix,
            n=round(rng.uniform(1.0, 4.0), 1),  # GalSim builds a slow table for each distinct index
            re_arcsec=re_arcsec,
            mag=mag,
            q=rng.uniform(0.4, 1.0),
            angle_rad=rng.uniform(0.0, np.pi),
            sky=rng.uniform(-2.0, 2.0) * SKY_SIGMA,
        )
        for _ in range(count)
    ]


def read_pixels(path: Path) -> np.ndarray:
    """A FITS file's first image, in native single precision."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # old SDSS headers hold malformed cards
        return np.asarray(fits.getdata(path), dtype=np.float32)


def real_stamps() -> list[RealStamp]:
    """The 115 SDSS r-band stamps, each with its galaxy at the middle."""
    root = DATA / "stamps"
    with (root / "labels.csv").open() as file:
        labels = {row["name"]: row["label"] for row in csv.DictReader(file)}
    with (root / "images.csv").open() as file:
        rows = list(csv.DictReader(file))
    stamps = []
    for row in rows:
        scale = float(row["pixel_scale"])
        band = BandImage(
            image=read_pixels(root / row["image"]),
            psf=read_pixels(root / row["psf"]) if row["psf"] else psf_of_width(float(row["psf_fwhm"]), scale, None),
            pixel_scale_arcsec=scale,
            psf_assumed=not row["psf"],
            sigma=read_pixels(root / row["sigma"]) if row["sigma"] else None,
            mask=read_pixels(root / row["mask"]) != 0 if row["mask"] else None,
        )
        folder = row["image"].split("/")[0]
        stamps.append(RealStamp(name=row["name"], folder=folder, label=labels.get(row["name"], ""), band=band))
    return stamps
