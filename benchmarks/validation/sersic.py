"""The Sersic fit against the truth, a slow oversampled fit and two peers. Prints docs/validation/sersic.md's tables."""

from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SimulatedGalaxy, real_stamps, sersic_galaxies, sersic_galaxy
from benchmarks.sersic_peers import PEERS, source_extractor_fit
from benchmarks.sersic_trials import percent_errors, prepared, pulls, robust_spread
from benchmarks.tables import print_table
from benchmarks.validation.oversampled_fit import oversampled_fit
from morphology.morphometry.measure import measure_morphometry
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import fit_sersic
from morphology.sersic.result import FitStatus

SEED = 1
COUNTS = {128: 300, 256: 60, 512: 30}
HARD_CASES = {
    "Edge-on: n = 1, q = 0.1, Re = 8″, r = 16": (160, {"n": 1.0, "re_arcsec": 8.0, "mag": 16.0, "q": 0.1}),
    "Flat: n = 0.4, Re = 3″, r = 16": (128, {"n": 0.4, "re_arcsec": 3.0, "mag": 16.0, "q": 0.7}),
    "Steep: n = 6, Re = 3″, r = 16": (128, {"n": 6.0, "re_arcsec": 3.0, "mag": 16.0, "q": 0.7}),
    "Tiny: n = 2, Re = 0.4″, r = 18": (64, {"n": 2.0, "re_arcsec": 0.4, "mag": 18.0, "q": 0.6}),
    "Diffuse: n = 1, Re = 10″, r = 18": (200, {"n": 1.0, "re_arcsec": 10.0, "mag": 18.0, "q": 0.8}),
    "Faint: n = 2, Re = 2″, r = 20": (96, {"n": 2.0, "re_arcsec": 2.0, "mag": 20.0, "q": 0.6}),
}


def _accuracy_rows(side_pix: int, galaxies: list[SimulatedGalaxy]) -> list[list[object]]:
    bands = [prepared(galaxy.band) for galaxy in galaxies]
    results = {
        name: [(result.n, result.re_pix) for result in map(fit, bands)]
        for name, fit in {"morphcat": fit_sersic, **PEERS}.items()
    }
    if side_pix == 128:
        results["Oversampled fit"] = [oversampled_fit(galaxy) for galaxy in galaxies]
    return [
        [side_pix, len(galaxies), name]
        + [f"{column.mean():+.2f} ± {column.std():.2f}" for column in percent_errors(galaxies, values).T]
        for name, values in results.items()
    ]


def petrosian_pulls(galaxies: list[SimulatedGalaxy]) -> dict[str, np.ndarray]:
    """Pulls of Rp and C about their values in the same image with no noise and no sky."""
    exact = PreparationSettings(subtract_sky=False, mask_neighbours=False)
    names = {"Rp": "rp_arcsec", "C1": "c1", "C2": "c2"}
    rows = []
    for galaxy in galaxies:
        band = galaxy.band
        truth = measure_morphometry(
            galaxy.noiseless, band.psf, pixel_scale=PIXEL_SCALE_ARCSEC, preparation=exact, raw=True
        )
        found = measure_morphometry(band.image, band.psf, pixel_scale=PIXEL_SCALE_ARCSEC, sigma=band.sigma, raw=True)
        rows.append([(getattr(found, f) - getattr(truth, f)) / getattr(found, f"{f}_err") for f in names.values()])
    return dict(zip(names, np.transpose(rows), strict=True))


def _print_pulls(sets: dict[int, list[SimulatedGalaxy]]) -> None:
    labelled = {f"{side_pix} pixels": galaxies for side_pix, galaxies in sets.items()}
    labelled["128 pixels, no sigma map"] = [replace(each, band=replace(each.band, sigma=None)) for each in sets[128]]
    rows = []
    for label, galaxies in labelled.items():
        columns = pulls(galaxies, [fit_sersic(prepared(galaxy.band)) for galaxy in galaxies]) | petrosian_pulls(
            galaxies
        )
        rows.append([label, *(f"{values.std():.2f}" for values in columns.values())])
    print_table(["Spread of pulls", *columns], rows)


def _robustly(values: np.ndarray) -> str:
    return f"{np.nanmedian(values):+.1f} ± {robust_spread(values):.1f}"


def _print_hard_cases(count: int = 100) -> None:
    rng, rows = np.random.default_rng(SEED), []
    for label, (side_pix, truth) in HARD_CASES.items():
        galaxies = [sersic_galaxy(rng, side_pix, angle_rad=rng.uniform(0, np.pi), **truth) for _ in range(count)]
        fits = [fit_sersic(prepared(galaxy.band)) for galaxy in galaxies]
        statuses, pulled = Counter(fit.status for fit in fits), pulls(galaxies, fits)
        errors = percent_errors(galaxies, [(fit.n, fit.re_pix) for fit in fits]).T
        rows.append(
            [label, statuses[FitStatus.AT_BOUND], statuses[FitStatus.FAILED]]
            + [_robustly(column) for column in errors]
            + [f"{robust_spread(pulled['n']):.2f}, {robust_spread(pulled['Re']):.2f}"]
        )
    print_table([f"{count} of each", "At a bound", "Failed", "n [%]", "Re [%]", "Pulls of n, Re"], rows)


def _print_real_stamps() -> None:
    bands = [band for stamp in real_stamps() if np.isfinite((band := prepared(stamp.band)).rp_pix)]
    fits = [fit_sersic(band) for band in bands]
    statuses = Counter(fit.status for fit in fits)
    peer = np.array([(fit.n, fit.re_pix) for fit in map(source_extractor_fit, bands)])
    differences = 100 * (np.array([(fit.n, fit.re_pix) for fit in fits]) / peer - 1)
    row = [len(bands), statuses[FitStatus.AT_BOUND], statuses[FitStatus.FAILED], *map(_robustly, differences.T)]
    print_table(["Real stamps", "At a bound", "Failed", "n against Source Extractor [%]", "Re [%]"], [row])


def main() -> None:
    sets = {side_pix: sersic_galaxies(side_pix, count, SEED) for side_pix, count in COUNTS.items()}
    rows = [row for side_pix, galaxies in sets.items() for row in _accuracy_rows(side_pix, galaxies)]
    print_table(["Side [pix]", "Galaxies", "Fit", "n [%]", "Re [%]"], rows)
    _print_pulls(sets)
    _print_hard_cases()
    _print_real_stamps()


if __name__ == "__main__":
    main()
