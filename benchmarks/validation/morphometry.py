"""Prints the tables of docs/validation/morphometry.md. Takes about ten minutes; name studies to run only those."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks import efigi
from benchmarks.galaxies import nanomaggies, real_stamps, sersic_galaxies
from benchmarks.morphometry_peers import galmex_g2, peer_input, run_statmorph
from benchmarks.tables import print_table
from benchmarks.validation import morphometry_disc as disc
from benchmarks.validation import morphometry_faint as faint
from benchmarks.validation import morphometry_real as real
from benchmarks.validation import morphometry_simulated as simulated
from benchmarks.validation.morphometry_scenes import blurred, exact_petrosian, sersic_light, spiral_light
from morphology.models.settings import FERRARI_FEATURES
from morphology.morphometry.indices import INDICES
from morphology.preparation.flags import MorphFlag

_CLEAN = (0, MorphFlag.PSF_ASSUMED)  # most stamps come with a width alone
PROPAGATED = ("rp_arcsec", "r50_arcsec", "petro_flux", "c1", "c2")


def print_study(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    print_table(header, rows)


def exact_profiles() -> None:
    rows = []
    for n in (0.5, 1, 2, 4):
        results, exact = [simulated.unblurred(n, q) for q in (1.0, 0.5)], exact_petrosian(n)
        worst = [max((getattr(each, name) / exact[name] - 1 for each in results), key=abs) for name in exact]
        rows.append([n, *(f"{value:.3f} ({error:+.2%})" for value, error in zip(exact.values(), worst, strict=True))])
    print_study("Exact profiles", ("n", "Rp / Re", "C1", "C2", "Light within 2 Rp"), rows)


def errors() -> None:
    spiral = blurred(spiral_light(np.random.default_rng(0), 181, 15.0, 0.7))
    scenes = {
        f"n = {n}, r = {mag}": nanomaggies(mag) * blurred(sersic_light(128, n, 7.6, 0.7, 0.5))
        for n in (1, 4)
        for mag in (16.5, 17.8)
    } | {"spiral, r = 15": nanomaggies(15) * spiral}
    names = (*PROPAGATED, *INDICES, "lopsidedness", "bar_strength", "arm_strength")
    ratios = [simulated.scatter_over_error(image, names, trials=200, resampled=10) for image in scenes.values()]
    print_study("Errors", ("Column", *scenes), ([name, *(f"{each[name]:.2f}" for each in ratios)] for name in names))


def drift() -> None:
    names = ("snr_within_rp", "rp_arcsec", *FERRARI_FEATURES, "gini", "m20", "cas_a", "cas_s", "lotz_gini", "lotz_m20")
    lights = {
        "n = 4": sersic_light(181, 4.0, 15.0, 0.7),
        "spiral": spiral_light(np.random.default_rng(0), 181, 15.0, 0.7),
    }
    rows = (
        [kind, mag, *(f"{value:.2f}" for value in simulated.medians_at(blurred(light), mag, names))]
        for kind, light in lights.items()
        for mag in (13.0, 15.0, 16.0, 17.0, 18.0)
    )
    print_study("Drift with S/N", ("Galaxy", "r", *names), rows)


def masks() -> None:
    rows = []
    for mag, re_pix in ((16.5, 7.6), (15.0, 15.0), (13.5, 30.0)):
        shares = simulated.spiral_light_masked(mag, re_pix, 60)
        rows.append([mag, re_pix, f"{np.median(shares):.2%}", f"{shares.max():.2%}"])
    print_study("Light masked in lone spirals", ("r", "Re [pixels]", "Median", "Worst of 60"), rows)
    shares = (0.002, 0.005, 0.02, 0.1, 1.0)
    rows = [
        [kind, *(f"{simulated.stars_caught(kind == 'spiral', share, 60):.0%}" for share in shares)]
        for kind in ("n = 4", "spiral")
    ]
    print_study("Stars masked", ("Star's flux over the galaxy's", *(f"{share:g}" for share in shares)), rows)


def stamps() -> None:
    every = real_stamps()
    results = [real.measure(stamp.band) for stamp in every]
    rows = []
    for folder in ("counts", "calibrated", "tight"):
        own = [result for stamp, result in zip(every, results, strict=True) if stamp.folder == folder]
        reasons = Counter(flag.name for result in own for flag in MorphFlag(result.flags) if flag.rules_out)
        measured = np.isfinite(real.features(own)).all(axis=1).sum()
        kept, clean = sum(not real.ruled_out(result) for result in own), sum(result.flags in _CLEAN for result in own)
        rows.append([folder, len(own), measured, kept, clean, ", ".join(f"{n} {name}" for name, n in reasons.items())])
    print_study("Real stamps", ("Set", "Stamps", "Measured", "Not ruled out", "No flag", "Ruled out by"), rows)


def peer() -> None:
    names = efigi.attributes()["PGCname"][1::16]
    stamps = real.beside_statmorph([stamp.band for stamp in real_stamps()])
    near, again, deep = (
        real.beside_statmorph([efigi.observe(name, condition, seed=seed) for name in names])
        for condition, seed in ((efigi.NEAR, 0), (efigi.NEAR, 1), (efigi.DEEP, 0))
    )
    rows = []
    for name, (ours, theirs) in stamps.items():
        gap, form = (ours / theirs - 1, ".1%") if name.endswith("arcsec") else (ours - theirs, ".3f")
        pairs = stamps[name], near[name], deep[name], *zip(near[name], again[name], strict=True)
        rows.append([name, f"{np.nanmedian(gap):+{form}}", *(f"{real.rank_correlation(*pair):.2f}" for pair in pairs)])
    header = ("Column", "Median difference", "Stamps", "EFIGI near", "Deep", "Ours twice", "statmorph twice")
    print_study("statmorph", header, rows)
    print("Galaxies:", *(np.isfinite(each["cas_c"][0]).sum() for each in (stamps, near, deep)))
    bands = [efigi.observe(name) for name in names]
    ours, theirs = np.array([(real.measure(b, fit_sersic=False).g2, galmex_g2(peer_input(b))) for b in bands]).T
    print(f"G2 and galmex's: rank {real.rank_correlation(ours, theirs):.2f}, ratio {np.nanmedian(ours / theirs):.2f}")
    steps = [real.statmorph_step_by_step(band) for band in bands]
    for step in steps[0]:
        print(f"{step}: rank {real.rank_correlation(*np.transpose([each[step] for each in steps])):.2f}")
    symmetric = [galaxy.band for galaxy in sersic_galaxies(128, 12)]
    results = [(real.measure(band, fit_sersic=False), run_statmorph(peer_input(band))) for band in symmetric]
    for name in ("cas_a", "outer_asymmetry"):
        values = [(getattr(ours, name), getattr(theirs, real.STATMORPH_NAMES[name])) for ours, theirs in results]
        print(f"{name} of {len(symmetric)} symmetric galaxies, ours and statmorph's: {np.median(values, axis=0)}")


def drawn_discs() -> None:
    header = ("Rp / FWHM", "Drawn", "Bar found", "Length error", "Within 15%", "Arms found", "Pitch error", "Within 3°")
    print_study("Drawn bars and arms", header, disc.drawn_rows())


def labels() -> None:
    scores, drifts = disc.efigi_studies()
    print_study("Visual labels", ("Label and score", "Column", "Near", "Far"), [*scores, *disc.spiral_scores()])
    print_study("Drift", ("Column", "Median", "Spread", "Far", "Deep", "Rank, near and far"), drifts)


def faint_galaxies() -> None:
    header = ("Flag", "Images", "Rp off by 20% or C1 by 0.1", "And by two errors", "Rp", "C1", "petro_mag", "m20")
    print_study("Faint galaxies", header, faint.rows_by_flag())
    print(*faint.latest_types_lost(), sep="\n")


def morfometryka() -> None:
    rows = []
    for band in "gri":
        own, same_sky = real.beside_morfometryka(band), real.beside_morfometryka(band, their_sky=True)
        cells = [f"{ours:.3f}, {theirs:.3f}" for ours, theirs in list(own.values())[1:]]
        gaps = [f"{each['rp_arcsec'][0] / each['rp_arcsec'][1] - 1:+.1%}" for each in (own, same_sky)]
        rows.append([band, *gaps, *cells, f"{real.corner_level(band):.1f}"])
    header = ("Band", "Rp", "Rp with its sky", "C1", "A3", "S3", "H", "sigma_psi", "Sky", "Corners")
    print_study("Morfometryka", header, rows)


def survey() -> None:
    galaxies = list(real.field_sources(3, 20.0))
    measured = [(ours, row) for ours, row in galaxies if np.isfinite(ours.petro_mag)]
    samples = [
        real.beside_sdss(pairs) for pairs in (measured, [pair for pair in measured if not real.ruled_out(pair[0])])
    ]
    counts = [next(iter(sample.values())).size for sample in samples]
    rows = (
        [
            name,
            *("{1:.3f} ({0:.3f} to {2:.3f})".format(*np.nanpercentile(each[name], (16, 50, 84))) for each in samples),
        ]
        for name in samples[0]
    )
    print_study("SDSS", ("", f"{counts[0]} measured of {len(galaxies)}", f"{counts[1]} not ruled out"), rows)
    stars = [ours for ours, _ in real.field_sources(6, 20.0)]
    for kind, results in (("galaxies", [ours for ours, _ in galaxies]), ("stars", stars)):
        reasons = Counter(flag.name for result in results for flag in MorphFlag(result.flags) if flag.rules_out)
        print(f"\n{sum(map(real.ruled_out, results))} of {len(results)} {kind} are ruled out: {dict(reasons)}")


if __name__ == "__main__":
    real_studies = (morfometryka, survey, stamps, peer, labels, faint_galaxies)
    for study in (exact_profiles, errors, drift, masks, drawn_discs, *real_studies):
        if study.__name__ in sys.argv or not sys.argv[1:]:
            study()
