"""Bars, arms and lopsidedness: on drawn discs, against visual labels, and from near to far."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks import efigi
from benchmarks.real_sets import spirals
from benchmarks.validation.disc_scenes import Disc, random_disc
from benchmarks.validation.morphometry_real import measure
from benchmarks.validation.morphometry_scenes import PSF, noisy
from morphology.images import BandImage
from morphology.morphometry.result import Morphometry

NEW_INDICES = (
    *("lopsidedness", "bar_strength", "arm_strength", "outer_asymmetry", "shape_asymmetry"),
    *("multimode", "intensity", "deviation", "g2", "gini_m20_merger"),
)
_CENTRAL_BRIGHTNESS = 1.0  # of a drawn disc, in nanomaggies a pixel: 20.5 magnitudes a square arcsecond


def measured_disc(disc: Disc, rng: np.random.Generator | int, dimming: float = 1.0) -> Morphometry:
    """In SDSS's noise and seeing, with lengths in pixels."""
    image = noisy(2 * np.pi * disc.scale_pix**2 * _CENTRAL_BRIGHTNESS / dimming * disc.light(), rng)
    return measure(BandImage(image=image, psf=PSF, pixel_scale_arcsec=1.0), fit_sersic=False)


def column(results: Sequence[Morphometry], name: str) -> np.ndarray:
    return np.array([getattr(result, name) for result in results])


def drawn_rows(count: int = 60) -> Iterator[list[object]]:
    """For bars and then arms: the share found, the median and the median size of the error, and the share near."""
    for scale_pix in (14.0, 10.0, 6.0):
        for title, barred, armed in (("bar", 1, 0), ("arms", 0, 1), ("both", 1, 1), ("neither", 0, 0)):
            rng = np.random.default_rng([barred, armed, int(scale_pix)])
            discs = [random_disc(rng, barred=barred, armed=armed, scale_pix=scale_pix) for _ in range(count)]
            results = [measured_disc(disc, rng) for disc in discs]
            lengths = column(results, "bar_length_arcsec") / [disc.bar_length_pix or 1 for disc in discs] - 1
            pitches = column(results, "pitch_angle_deg") - [abs(disc.pitch_deg) for disc in discs]
            resolution = np.median(column(results, "rp_arcsec") / column(results, "psf_fwhm_arcsec"))
            cells = *_recovery(lengths, barred, 0.15, ".0%"), *_recovery(pitches, armed, 3.0, ".1f")
            yield [f"{resolution:.0f}", title, *cells]


def _recovery(errors: np.ndarray, drawn: int, tolerance: float, form: str) -> list[str]:
    found = errors[np.isfinite(errors)]
    if not drawn:
        return [f"{found.size / errors.size:.0%}", "", ""]
    spread = f"{np.median(found):+{form}}, {np.median(abs(found)):{form}}"
    return [f"{found.size / errors.size:.0%}", spread, f"{np.mean(abs(found) < tolerance):.0%}"]


def efigi_studies() -> tuple[list[list[object]], list[list[object]]]:
    """The odd rows of EFIGI's table, on which no constant was chosen: rows of scores, and of drift from near to far."""
    labels = efigi.attributes()[1::2]
    near, far, deep = (
        [measure(efigi.observe(name, condition), fit_sersic=False) for name in labels["PGCname"]]
        for condition in efigi.CONDITIONS
    )
    bar, face_on = labels["Bar_Length"], labels["Inclination"] < 0.75
    disturbed = labels["Perturbation"] >= 0.5
    scores = []
    for title, name, truth, chosen in (
        ("Bar of 0.5 or more against none: AUC", "bar_strength", bar > 0, face_on & ((bar >= 0.5) | (bar == 0))),
        *(
            ("Perturbation of 0.5 or more: AUC", name, disturbed, labels["Perturbation"] >= 0)
            for name in ("outer_asymmetry", "cas_a", "lopsidedness", "deviation", "shape_asymmetry", "gini_m20_merger")
        ),
        ("Arm strength: rank", "arm_strength", labels["Arm_Strength"], face_on & (labels["Arm_Strength"] >= 0)),
        ("Arm curvature: rank", "pitch_angle_deg", labels["Arm_Curvature"], face_on & (labels["Arm_Curvature"] >= 0)),
        ("T: rank", "g2", labels["T"], np.ones(len(labels), bool)),
    ):
        cells = [_score(column(results, name)[chosen], np.array(truth[chosen])) for results in (near, far)]
        scores.append([f"EFIGI. {title}", f"`{name}`", *cells])
    drifts = []
    for name in NEW_INDICES:
        values = np.array([column(results, name) for results in (near, far, deep)])
        values = values[:, np.isfinite(values).all(axis=0)]
        spread = np.subtract(*np.percentile(values[0], (84, 16))) / 2
        shifts = (f"{np.median(other - values[0]) / spread:+.2f}" for other in values[1:])
        rank = spearmanr(values[0], values[1]).statistic
        drifts.append([f"`{name}`", f"{np.median(values[0]):.3f}", f"{spread:.3f}", *shifts, f"{rank:.2f}"])
    return scores, drifts


def spiral_scores() -> list[list[object]]:
    labels, bands = spirals()
    results = [measure(band, fit_sersic=False) for band in bands]
    votes, pitches = (np.array(labels[name].filled(np.nan)) for name in ("gz2_p_bar", "gz2_pitch_deg"))
    clear, pitched = (votes > 0.5) | (votes < 0.2), np.isfinite(pitches)
    bars = _score(column(results, "bar_strength")[clear], votes[clear] > 0.5)
    arms = _score(column(results, "pitch_angle_deg")[pitched], pitches[pitched])
    return [
        ["Galaxy Zoo 2. Bar vote above 0.5 against under 0.2: AUC", "`bar_strength`", bars, ""],
        ["Galaxy Zoo 2. Pitch from the votes: rank", "`pitch_angle_deg`", arms, ""],
    ]


def _score(values: np.ndarray, truth: np.ndarray) -> str:
    """Among those with a value, and how many of all those are."""
    known = np.isfinite(values)
    is_class = truth.dtype == bool
    score = roc_auc_score(truth[known], values[known]) if is_class else spearmanr(truth[known], values[known]).statistic
    return f"{score:.2f} ({known.sum()} of {known.size})"
