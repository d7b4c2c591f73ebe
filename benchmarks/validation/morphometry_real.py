"""Morphometry of real SDSS images, beside Galaxy Zoo's labels, statmorph, Morfometryka and the survey's catalog."""

import bz2
import csv
import io
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.ndimage import uniform_filter
from scipy.stats import spearmanr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SEEING_ARCSEC, ZEROPOINT_MAG, RealStamp, read_pixels
from benchmarks.morphometry_peers import peer_input, run_statmorph
from benchmarks.shared_data import DATA
from ingest.cutting import locate, stamp_around
from ingest.files.psfs import psf_of_width
from ingest.sdss.psfs import read_psf_models
from ingest.sdss.survey import Field
from morphology.images import BandImage, GalaxyImages
from morphology.models.settings import FERRARI_FEATURES
from morphology.morphometry.measure import measure_morphometry, measure_prepared
from morphology.morphometry.result import Morphometry
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

STATMORPH_NAMES = {
    "rp_arcsec": "rpetro_ellip",
    "rp_circular_arcsec": "rpetro_circ",
    "cas_c": "concentration",
    "lotz_gini": "gini",
    "lotz_m20": "m20",
    "cas_a": "asymmetry",
    "cas_s": "smoothness",
    **{name: name for name in ("gini_m20_bulge", "gini_m20_merger", "multimode", "intensity", "deviation")},
    **{name: name for name in ("outer_asymmetry", "shape_asymmetry")},
}
MORFOMETRYKA_NAMES = {
    "rp_arcsec": "Rp",
    "c1": "C1",
    "a3": "A3",
    "s3": "S3",
    "entropy": "H",
    "sigma_psi": "sigma_psi",
    "sky": "skybg",
}


def measure(band: BandImage, **settings: int) -> Morphometry:
    galaxy = prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings())
    return measure_prepared(galaxy, MorphometrySettings(**settings), raw=True)[0]


def ruled_out(result: Morphometry) -> bool:
    return bool(result.flags & MorphFlag.ruling_out())


def features(results: Sequence[Morphometry]) -> np.ndarray:
    return np.array([[getattr(result, name) for name in FERRARI_FEATURES] for result in results])


def balanced_accuracies(stamps: Sequence[RealStamp], results: Sequence[Morphometry]) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's LDA over 20 seeded 10-fold splits of the labelled galaxies not ruled out, and their labels."""
    chosen = [
        (stamp.label, result)
        for stamp, result in zip(stamps, results, strict=True)
        if stamp.label in ("elliptical", "spiral") and not ruled_out(result)
    ]
    labels, x = np.array([label for label, _ in chosen]), features([result for _, result in chosen])
    scores = []
    for seed in range(20):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        scores.append(
            balanced_accuracy_score(labels, cross_val_predict(LinearDiscriminantAnalysis(), x, labels, cv=folds))
        )
    return np.array(scores), labels


def beside_statmorph(bands: Sequence[BandImage]) -> dict[str, np.ndarray]:
    """For each quantity, our values and statmorph's as two rows. NaN where we rule out or it flags a galaxy."""
    values = {name: np.full((2, len(bands)), np.nan) for name in STATMORPH_NAMES}
    for k, band in enumerate(bands):
        ours = measure(band, fit_sersic=False)
        if not ruled_out(ours) and (theirs := run_statmorph(peer_input(band))).flag == 0:
            for name, their_name in STATMORPH_NAMES.items():
                scale = band.pixel_scale_arcsec if name.endswith("arcsec") else 1.0
                values[name][:, k] = getattr(ours, name), scale * getattr(theirs, their_name)
    return values


def statmorph_step_by_step(band: BandImage) -> dict[str, tuple[float, float]]:
    """Our A and S beside statmorph's, as it gives them and with each of its differences from us taken away."""
    given, ours = peer_input(band), measure(band, fit_sersic=False)
    theirs, image, sigma = run_statmorph(given), given.image, given.band.sky_sigma
    y, x = np.indices(image.shape)
    radii = np.hypot(x - theirs.xc_asymmetry, y - theirs.yc_asymmetry) / theirs.rpetro_circ
    inside = (radii < 1.5) & ~given.band.mask
    # Bilinear interpolation keeps this share of the turned image's noise, and its patch of sky keeps all.
    steps = 2 * np.array([theirs.xc_asymmetry, theirs.yc_asymmetry]) % 1
    kept = np.prod(steps**2 + (1 - steps) ** 2)
    excess = sigma * np.sqrt(2 / np.pi) * (np.sqrt(2) - np.sqrt(1 + kept)) / abs(image[inside]).mean()

    def smoothness(width: int) -> float:
        annulus, residuals = inside & (radii > 0.25), np.maximum(image - uniform_filter(image, width), 0)
        return (residuals[annulus].mean() - sigma * np.sqrt((1 - width**-2) / (2 * np.pi))) / image[annulus].mean()

    width = max(int(0.25 * theirs.rpetro_circ), 1)
    return {
        "A": (ours.cas_a, theirs.asymmetry),
        "A, with the noise that its turn keeps": (ours.cas_a, theirs.asymmetry + excess),
        "S": (ours.cas_s, theirs.smoothness),
        "S, with the noise computed": (ours.cas_s, smoothness(width)),
        "S, with a centred boxcar too": (ours.cas_s, smoothness(width | 1)),
    }


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(spearmanr(one, other, nan_policy="omit").statistic)


def beside_morfometryka(band: str, *, their_sky: bool = False) -> dict[str, tuple[float, float]]:
    """Our values and Morfometryka's for NGC 2639, with radii in pixels."""
    folder = DATA / "morfometryka"
    with (folder / "CALIFA-JMA-gri.mfmtk").open() as file:
        row = next(row for row in csv.DictReader(file) if row["rootname65_r"] == "NGC2639")
    sky = float(row[f"skybg_{band}"]) if their_sky else 0.0
    ours = measure_morphometry(
        read_pixels(folder / f"NGC2639_{band}.fits") - sky,
        read_pixels(folder / f"psf_NGC2639_{'i' if band == 'i' else 'g'}.fits"),  # its r row lists the g PSF's width
        pixel_scale=1.0,
        preparation=PreparationSettings(subtract_sky=not their_sky),
        settings=MorphometrySettings(fit_sersic=False),
        raw=True,
    )
    return {name: (getattr(ours, name), float(row[f"{theirs}_{band}"])) for name, theirs in MORFOMETRYKA_NAMES.items()}


def corner_level(band: str, side_pix: int = 30) -> float:
    """The median of the corners of NGC 2639's image: sky, and whatever of the halo reaches there."""
    ends = np.r_[:side_pix, -side_pix:0]
    return float(np.median(read_pixels(DATA / "morfometryka" / f"NGC2639_{band}.fits")[np.ix_(ends, ends)]))


def read_frame(field: str) -> tuple[np.ndarray, WCS]:
    """The r frame of a field named as 000094-1-0012."""
    content = bz2.decompress((DATA / "sdss" / field / f"frame-r-{field}.fits.bz2").read_bytes())
    with warnings.catch_warnings(), fits.open(io.BytesIO(content)) as units:
        warnings.simplefilter("ignore")  # the headers use old keywords
        return units[0].data.astype(np.float32), WCS(units[0].header)


def cut_out(
    frame: tuple[np.ndarray, WCS], ra: float, dec: float, half_pix: int, psf: np.ndarray | None = None
) -> BandImage:
    image, wcs = frame
    stamp = stamp_around(image.shape, locate(wcs, ra, dec), half_pix)
    return BandImage(
        image=stamp.cut(image),
        psf=psf_of_width(SEEING_ARCSEC, PIXEL_SCALE_ARCSEC, None) if psf is None else psf,
        pixel_scale_arcsec=stamp.placement.pixel_scale_arcsec,
        x_pix=stamp.placement.x_pix,
        y_pix=stamp.placement.y_pix,
        to_sky=stamp.placement.to_sky,
        zeropoint_mag=ZEROPOINT_MAG,
    )


def field_sources(kind: int, faintest_mag: float) -> Iterator[tuple[Morphometry, fits.FITS_record]]:
    """Our r-band row and the survey's, for the galaxies (kind 3) or stars (6) of field 94-1-12."""
    field = "000094-1-0012"
    frame, rows = read_frame(field), fits.getdata(DATA / "sdss" / field / f"photoObj-{field}.fits")
    psfs = read_psf_models((DATA / "sdss" / field / f"psField-{field}.fit").read_bytes(), Field(94, 1, 12))["r"]
    mags = rows["PETROMAG"][:, 2]
    for row in rows[(rows["MODE"] == 2) & (rows["OBJC_TYPE"] == kind) & (mags > 0) & (mags < faintest_mag)]:
        half_pix = max(64, round(8 * row["PETROTHETA"][2] / PIXEL_SCALE_ARCSEC))
        yield measure(cut_out(frame, row["RA"], row["DEC"], half_pix, psfs.at(row["COLC"][2], row["ROWC"][2]))), row


def beside_sdss(pairs: Sequence[tuple[Morphometry, fits.FITS_record]]) -> dict[str, np.ndarray]:
    """Our circular or circular-equivalent sizes over the survey's, and our Petrosian magnitude less the survey's."""
    return {
        "Circular Rp / petroRad": np.array([ours.rp_circular_arcsec / row["PETROTHETA"][2] for ours, row in pairs]),
        "Rp sqrt(q) / petroRad": np.array([ours.rp_arcsec * ours.q**0.5 / row["PETROTHETA"][2] for ours, row in pairs]),
        "R50 sqrt(q) / petroR50": np.array(
            [ours.r50_arcsec * ours.q**0.5 / row["PETROTH50"][2] for ours, row in pairs]
        ),
        "R90 sqrt(q) / petroR90": np.array(
            [ours.r90_arcsec * ours.q**0.5 / row["PETROTH90"][2] for ours, row in pairs]
        ),
        "petro_mag - petroMag": np.array([ours.petro_mag - row["PETROMAG"][2] for ours, row in pairs]),
    }
