"""The shipped model on real linear images, of which it was trained on none."""

import csv
from typing import Any

import numpy as np
from astropy.io import fits
from sklearn.metrics import roc_auc_score

from benchmarks.galaxies import read_pixels, real_stamps
from benchmarks.hubble.features import appearances
from benchmarks.sersic_trials import prepared
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from morphology.hubble.appearance import appearance_of
from morphology.hubble.model import shipped_model
from morphology.hubble.standard import STANDARDISED, standard_indices
from morphology.images import BandImage

_SURVEYS = {"SDSS": 0.339, "KiDS": 0.2}  # arcseconds to a pixel


def stamps_right() -> tuple[int, int]:
    """How many of the stamps that Galaxy Zoo calls elliptical or spiral are on the right side, and how many it does."""
    stamps = [stamp for stamp in real_stamps() if stamp.label in ("elliptical", "spiral")]
    late = shipped_model().predict(*appearances([stamp.band for stamp in stamps])).prob_late
    return int(np.where([stamp.label == "spiral" for stamp in stamps], late > 0.5, late < 0.5).sum()), len(stamps)


def spiral_scores() -> dict[str, float]:
    with (DATA / "spirals" / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    images = []
    for row in rows:
        with fits.open(DATA / "spirals" / f"{row['name']}.fits") as hdus:
            image, psf = (hdus[name].data.astype(np.float32) for name in ("SCI", "PSF"))
        images.append(BandImage(image=image, psf=psf, pixel_scale_arcsec=0.396))
    types = shipped_model().predict(*appearances(images))
    typed = np.isfinite(types.t)
    votes, nair = (np.array([float(row[name] or "nan") for row in rows]) for name in ("gz2_p_bar", "nair_t_type"))
    clear, misses = typed & ((votes > 0.5) | (votes < 0.2)), (types.t - nair)[typed & (nair <= 10)]
    return {
        "count": len(rows),
        "typed": typed.mean(),
        "late": (types.prob_late > 0.5).mean(),
        "bar_auc": roc_auc_score(votes[clear] > 0.5, types.prob_barred[clear]),
        "with_nair": misses.size,
        "nair_offset": misses.mean(),
        "nair_deviation": misses.std(),
        "nair_scatter": np.sqrt(np.mean(misses**2)),
    }


def two_surveys() -> tuple[Any, Any]:
    """Stages as [survey, galaxy], and standardised indices as [survey, galaxy, index]."""
    stages, indices = [], []
    for survey, scale in _SURVEYS.items():
        images = [
            BandImage(
                **{
                    part: read_pixels(path.with_name(path.name.replace("image", part)))
                    for part in ("image", "psf", "sigma")
                },
                pixel_scale_arcsec=scale,
            )
            for path in sorted((DATA / "two_surveys").glob(f"*_{survey}_image.fits"))
        ]
        stages.append(shipped_model().predict(*appearances(images)).t)
        indices.append([list(standard_indices(appearance_of(prepared(image))).values()) for image in images])
    return np.array(stages), np.array(indices)


def print_transfer() -> None:
    (right, labelled), spirals, (stages, indices) = stamps_right(), spiral_scores(), two_surveys()
    moves = np.diff(np.median(indices, axis=1), axis=0)[0]
    rows = {
        "SDSS stamps with a Galaxy Zoo class, on the right side": f"{right} of {labelled}",
        f"{spirals['count']} SDSS spirals: given a type, and called late": "{typed:.1%}, {late:.1%}".format(**spirals),
        "Their bar votes, above 0.5 against under 0.2: AUC": f"{spirals['bar_auc']:.2f}",
        f"{spirals['with_nair']} of them against Nair & Abraham's T: scatter, offset, standard deviation": (
            "{nair_scatter:.2f}, {nair_offset:+.2f}, {nair_deviation:.2f}".format(**spirals)
        ),
        "Four galaxies in KiDS and SDSS: rms difference in T": f"{np.sqrt(np.mean(np.diff(stages, axis=0) ** 2)):.2f}",
        "Their medians, KiDS less SDSS": ", ".join(
            f"`{name}_std` {move:+.3f}" for name, move in zip(STANDARDISED, moves, strict=True)
        ),
    }
    print_table(["Real images", ""], rows.items())
