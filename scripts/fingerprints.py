"""Pin what each algorithm version gives on real galaxies, so that no change of numbers goes out under an old version.

A fingerprint is our own output, so it proves nothing about accuracy: the other tests do that. Usage, after raising a
version: python -m scripts.fingerprints
"""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import efigi
from benchmarks.galaxies import read_pixels, real_stamps
from benchmarks.shared_data import DATA
from morphology.columns import described_fields
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS, completing
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe

PINNED = Path(__file__).resolve().parents[1] / "tests" / "fingerprints.json"


def fingerprints() -> dict[str, dict[str, Any]]:
    """By kind and version: a digest of all the flags, and for each column the count and the mean of its values.

    The mean is of asinh, so that no one galaxy or unit outweighs the rest.
    """
    stamps = [stamp.band for stamp in real_stamps()]
    model = replace(
        next(stamp for stamp in stamps if stamp.sigma is not None), sigma=None, mask=None, zeropoint_mag=22.5
    )
    files = sorted((DATA / "ugriz").glob("*.fits"))
    five_bands = tuple(replace(model, image=read_pixels(file), band=file.stem[-1]) for file in files)
    galaxies = [GalaxyImages(bands=bands, redshift=0.03) for bands in (*zip(stamps), five_bands)]
    crowded = efigi.attributes()
    crowded.sort(["Contamination", "Perturbation", "PGCname"])
    galaxies += [efigi.observe_galaxy(name, efigi.DEEP, "gr") for name in crowded["PGCname"][-30:]]
    galaxies += [efigi.observe_galaxy(name, efigi.FAR) for name in crowded["PGCname"][::20]]
    measurers = [Measurer(prepare_galaxy(galaxy, PreparationSettings())) for galaxy in galaxies]
    found = {}
    for name, kind in MEASUREMENT_KINDS.items():
        rows = [row for measurer in measurers for row in measurer.results(Recipe.of(name, {}))]
        shown = {field for other in completing(name) for field in MEASUREMENT_KINDS[other].stored_fields} - {"flags"}
        own = (column for column in described_fields(kind.result) if column not in shown)
        found[f"{name} {kind.version}"] = {each: _summary(each, [getattr(row, each) for row in rows]) for each in own}
    return found


def _summary(column: str, values: list[Any]) -> str | list[float]:
    if column == "flags" or any(isinstance(value, str) for value in values):
        return sha256(",".join(map(str, values)).encode()).hexdigest()[:16]
    numbers = np.hstack([np.nan if value is None else value for value in values]).astype(float)
    known = np.arcsinh(np.abs(numbers[np.isfinite(numbers)]))
    return [known.size, float(f"{known.sum() / max(known.size, 1):.7g}")]


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text())
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted((fingerprints() | pinned).items()))
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
