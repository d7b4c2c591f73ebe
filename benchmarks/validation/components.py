"""Bulge and disc against the truth, pyimfit and people's judgement. Prints docs/validation/components.md's tables.

Name some of the studies to run only those.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from joblib import Memory
from scipy.stats import spearmanr

from benchmarks import efigi, imfit_peer, real_sets
from benchmarks.bulges_and_discs import Truth, in_five_bands, observed, sample, with_ring
from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, ZEROPOINT_MAG, real_stamps
from benchmarks.sersic_trials import prepared, robust_spread
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from benchmarks.validation import spoilt
from morphology.components.flags import ComponentFlag
from morphology.components.measure import fit_components
from morphology.components.result import Components
from morphology.components.settings import ComponentsSettings
from morphology.images import BandImage, GalaxyImages
from morphology.injecting import Sky
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import fit_sersic, sersic_image
from morphology.sersic.result import FitStatus
from morphology.voiding import voided

IMFIT = Memory(Path(tempfile.gettempdir()) / "morphcat-benchmarks", verbose=0).cache(imfit_peer.shares)


def fitted(band: BandImage, settings: ComponentsSettings | None = None) -> Components:
    return fit_components(
        band.image, band.psf, pixel_scale=band.pixel_scale_arcsec, sigma=band.sigma, settings=settings, raw=True
    )


def column(rows: Sequence[object], name: str) -> np.ndarray:
    return np.array([getattr(row, name) for row in rows], float)


def percent(truths: Sequence[object]) -> str:
    return f"{100 * np.mean(truths):.0f}%"


def _is_split(row: Components) -> bool:
    return (row.best_model or "").startswith("bulge+disc")


def _is_spheroid(row: Components) -> bool:
    return (row.best_model or "").startswith("spheroid")


def _has_nucleus(row: Components) -> bool:
    return (row.best_model or "").endswith("nucleus")


def _is_usable(row: Components) -> bool:
    return not row.flags & ComponentFlag.ruling_out()


def accuracy() -> None:
    galaxies = sample(200, seed=1)
    truths, found, rows = [truth for truth, _ in galaxies], [fitted(band) for _, band in galaxies], []
    for name in ("bulge_to_total", "bulge_n", "bulge_re_arcsec", "disc_re_arcsec"):
        offsets = column(found, name) - column(truths, name)
        pulls = np.nanstd(offsets / column(found, f"{name}_err"))
        figures = f"{np.nanmean(offsets):+.3f}", f"{np.nanstd(offsets):.3f}", f"{pulls:.2f}"
        rows.append([f"`{name}`", "morphcat", np.isfinite(offsets).sum(), *figures])
    offsets = [IMFIT(band, truth)[0] - truth.bulge_to_total for truth, band in galaxies]
    rows.insert(1, [rows[0][0], "pyimfit", len(offsets), f"{np.mean(offsets):+.3f}", f"{np.std(offsets):.3f}", ""])
    print_table(["Value", "Fit", "Galaxies", "Bias", "Scatter", "Spread of pulls"], rows)


def choice() -> None:
    cases = {
        "Disc": {"bulge_to_total": 0.0},
        "Spheroid of n = 3": {"bulge_to_total": 1.0, "size_ratio": 0.7, "bulge_n": 3.0},
        "Spheroid of n = 4": {"bulge_to_total": 1.0, "size_ratio": 0.7, "bulge_n": 4.0},
        "Bulge and disc": {},
        "Disc with a nucleus of 2%": {"bulge_to_total": 0.0, "nucleus_share": 0.02},
        "Disc with a nucleus of 5%": {"bulge_to_total": 0.0, "nucleus_share": 0.05},
        "Disc with a nucleus of 10%": {"bulge_to_total": 0.0, "nucleus_share": 0.1},
        "Spheroid of n = 3 with a nucleus of 10%": {
            "bulge_to_total": 0.9,
            "size_ratio": 0.7,
            "bulge_n": 3.0,
            "nucleus_share": 0.1,
        },
        "Bulge and disc with a nucleus of 5%": {"nucleus_share": 0.05},
    }
    rows = []
    for label, fixed in cases.items():
        bands = [band for _, band in sample(100, seed=2, **fixed)]
        found = [fitted(band) for band in bands]
        shares = [list(map(test, found)) for test in (_is_split, _has_nucleus)]
        shares.append([fit_sersic(prepared(band)).nucleated for band in bands])
        rows.append([label, *map(percent, shares), f"{np.median(column(found, 'nucleus_share')):.3f}"])
    print_table(["100 of each", "Split", "Given a nucleus", "Flagged `NUCLEUS`", "Median `nucleus_share`"], rows)


def _recovery(truth: np.ndarray, found: Sequence[Components]) -> list[str]:
    offsets = column(found, "bulge_to_total") - truth
    return [
        percent(list(map(_is_split, found))),
        percent(list(map(_is_usable, found))),
        f"{np.nanmedian(offsets):+.3f} ± {robust_spread(offsets):.3f}",
        f"{robust_spread(offsets / column(found, 'bulge_to_total_err')):.2f}",
    ]


_RECOVERY = ["Split", "Usable", "B/T less the truth", "Spread of pulls"]


def limits() -> None:
    cases = [(mag, None) for mag in (14.5, 16.5, 17.0, 17.5, 18.5)]
    cases += [(15.5, ratio) for ratio in (0.03, 0.06, 0.1, 0.5, 0.7)]
    rows = []
    for mag, ratio in cases:
        truths, bands = zip(*sample(60, seed=3, size_ratio=ratio, mag=mag), strict=True)
        recovery = _recovery(column(truths, "bulge_to_total"), [fitted(band) for band in bands])
        rows.append([mag, ratio or "0.2 to 0.35", *recovery])
    print_table(["r, 60 of each", "Bulge's Re over the disc's", *_RECOVERY], rows)


def five_bands() -> None:
    """B/T in r. The bulge is red and the disc blue, unless the row says otherwise."""
    truths, rng, rows = [truth for truth, _ in sample(150, seed=6, mag=17.5)], np.random.default_rng(6), []
    as_sdss = [in_five_bands(truth, rng, coloured=True, as_deep=False) for truth in truths]
    cases = {
        "r alone": [GalaxyImages(bands=galaxy.bands[2:3]) for galaxy in as_sdss],
        "Five bands, at SDSS's depths": as_sdss,
        "The same, with both parts of one colour": [
            in_five_bands(truth, rng, coloured=False, as_deep=False) for truth in truths
        ],
        "Five bands, each as deep as r": [in_five_bands(truth, rng, coloured=True, as_deep=True) for truth in truths],
    }
    for label, galaxies in cases.items():
        every_band = (
            measure_kind(_galaxy(*each.bands), "components", ComponentsSettings(), raw=True) for each in galaxies
        )
        found = [row for bands in every_band for row in bands if row.band == "r"]
        truth = column(truths, "bulge_to_total")
        rows.append([label, *_recovery(truth, found), f"{np.nanstd(column(found, 'bulge_to_total') - truth):.3f}"])
    print_table(["150 galaxies at r = 17.5", *_RECOVERY, "Standard deviation"], rows)


def neighbours() -> None:
    rng, rows = np.random.default_rng(4), []
    for flux_ratio in (0.5, 2.0):
        truths, bands = [truth for truth, _ in sample(50, seed=4)], []
        for truth in truths:
            place = rng.uniform(25, 40) * np.exp(2j * np.pi * rng.random())
            other = Truth(bulge_to_total=1.0, bulge_n=4.0, bulge_re_arcsec=3.0, x_pix=place.real, y_pix=place.imag)
            bands.append(observed(truth.light() + flux_ratio * other.light(), rng))
        for label, together in (("masked", False), ("fitted", True)):
            found = [fitted(band, ComponentsSettings(fit_neighbours=together)) for band in bands]
            rows.append([flux_ratio, label, *_recovery(column(truths, "bulge_to_total"), found)])
    print_table(["Neighbour's flux over the galaxy's", "It is", *_RECOVERY], rows)


def rings() -> None:
    """Drawn rings of 10 to 40% of the light. Then real ones, on the half of EFIGI that the rules were not chosen on."""
    rng, truths = np.random.default_rng(12), [truth for truth, _ in sample(100, seed=12)]
    shares = rng.uniform(0.1, 0.4, len(truths))
    bands = [
        observed(with_ring(truth, share, rng.uniform(0.6, 2.2), rng.uniform(0.1, 0.25)), rng)
        for truth, share in zip(truths, shares, strict=True)
    ]
    rows = []
    for label, fit_ring in (("left out", False), ("fitted", True)):
        found = [fitted(band, ComponentsSettings(fit_ring=fit_ring)) for band in bands]
        rows.append([label, *_recovery(column(truths, "bulge_to_total") * (1 - shares), found)])
    print_table(["100 drawn rings", *_RECOVERY], rows)
    table = efigi.attributes()[np.isin(efigi.attributes()["PGCname"], spoilt.galaxies())]
    seen = np.max([table[f"{kind}_Ring"] for kind in ("Inner", "Outer", "Pseudo")], axis=0)
    ringed = np.array([fitted(efigi.observe(name)).flags & ComponentFlag.RINGED > 0 for name in table["PGCname"]])
    groups = {"0": seen == 0, "0.25 to 0.5": (seen > 0) & (seen < 0.75), "0.75 to 1": seen >= 0.75}
    rows = [[label, np.sum(among), percent(ringed[among])] for label, among in groups.items()]
    print_table(["EFIGI's strongest ring", "Galaxies", "Given a ring"], rows)


def real_discs() -> None:
    """Known bulges, added to the real discs in which EFIGI's experts saw none."""
    table, rng, shares, found = efigi.attributes(), np.random.default_rng(5), [], []
    for name in table["PGCname"][table["Bulge_to_Total"] == 0][:120]:
        band = efigi.observe(name)
        disc, share = fit_sersic(prepared(band)), rng.uniform(0.1, 0.5)
        if not (disc.n < 1.5 and disc.re_pix < 40):
            continue
        x_pix, y_pix = np.subtract((disc.x_pix, disc.y_pix), band.position_pix)
        light = Truth(
            bulge_to_total=1.0,
            mag=ZEROPOINT_MAG - 2.5 * np.log10(disc.flux * share / (1 - share)),
            bulge_n=round(rng.uniform(1.0, 4.0), 1),
            bulge_re_arcsec=rng.uniform(0.1, 0.35) * disc.re_pix * PIXEL_SCALE_ARCSEC,
            x_pix=x_pix,
            y_pix=y_pix,
        ).light(band.image.shape[0])
        found.append(fitted(Sky.real(band).with_light(light, rng)))
        shares.append(share)
    print_table(["Real discs with a bulge added", *_RECOVERY], [[len(found), *_recovery(np.array(shares), found)]])


def _rank_row(label: str, judged: np.ndarray, found: Sequence[Components]) -> list[object]:
    every, shown = column(found, "bulge_to_total"), _shown(found)
    ranks = (f"{spearmanr(ours, judged, nan_policy='omit').statistic:.3f}" for ours in (shown, every))
    return [label, len(found), percent(np.isfinite(shown)), *ranks]


def _shown(found: Sequence[Components]) -> np.ndarray:
    return column(list(map(voided, found)), "bulge_to_total")


def ranks() -> None:
    """Every third EFIGI galaxy was looked at while the priors were chosen, so those are left out."""
    table = efigi.attributes()
    table = table[(np.arange(len(table)) % 3 > 0) & (table["Bulge_to_Total"] >= 0)]
    judged, rows, found = np.array(table["Bulge_to_Total"]), [], {}
    for condition in (efigi.NEAR, efigi.FAR):
        found[condition] = [fitted(efigi.observe(name, condition)) for name in table["PGCname"]]
        rows.append(_rank_row(f"EFIGI, {condition.name}", judged, found[condition]))
    labels = Table.read(DATA / "spirals" / "labels.csv")
    labels, spirals = labels[~labels["builder_bulge_fraction"].mask], []
    for name in labels["name"]:
        image, psf = (fits.getdata(DATA / "spirals" / f"{name}.fits", extension) for extension in ("SCI", "PSF"))
        spirals.append(fit_components(image, psf, pixel_scale=PIXEL_SCALE_ARCSEC, raw=True))
    bulges, bars = (np.ma.filled(labels[f"builder_{part}_fraction"], 0.0) for part in ("bulge", "bar"))
    rows.append(_rank_row("Galaxy Builder", bulges, spirals))
    both = [replace(row, bulge_to_total=row.bulge_to_total + row.bar_to_total) for row in spirals]
    rows.append(_rank_row("The same, for bulge and bar together", bulges + bars, both))
    print_table(["Sample", "Galaxies", "With a B/T in the summary", "Its rank correlation", "That of every fit"], rows)

    rows = []
    for value in np.unique(judged):
        near, far = ([row for row, its in zip(each, judged, strict=True) if its == value] for each in found.values())
        medians = [f"{np.nanmedian(column(each, 'bulge_to_total')):.2f}" for each in (near, far)]
        flags = ComponentFlag.BULGE_ASSUMED, ComponentFlag.DISC_DOUBTFUL
        shares = [list(map(_is_split, near)), *([bool(row.flags & flag) for row in near] for flag in flags)]
        rows.append([value, len(near), *medians, *map(percent, shares)])
    print_table(
        ["EFIGI's ratio", "Galaxies", "Median B/T, near", "Far", "Split", "`BULGE_ASSUMED`", "`DISC_DOUBTFUL`"], rows
    )


def _real_sets() -> dict[str, list[BandImage]]:
    """EFIGI's are those that `ranks` uses."""
    table, stamps = efigi.attributes(), real_stamps()
    table = table[np.arange(len(table)) % 3 > 0]
    sets = {}
    for label, first, last in (("E", -6, -4), ("S0 to S0/a", -3, 0), ("Sa to Sb", 1, 3), ("Sbc to Im", 4, 10)):
        sets[f"EFIGI near, {label}"] = list(
            map(efigi.observe, table["PGCname"][(table["T"] >= first) & (table["T"] <= last)])
        )
    sets["EFIGI far, E"] = [efigi.observe(name, efigi.FAR) for name in table["PGCname"][table["T"] <= -4]]
    sets["Galaxy Builder's spirals"] = real_sets.spirals()[1]
    sets["SDSS stamps"] = [stamp.band for stamp in stamps]
    for label in ("elliptical", "spiral"):
        sets[f"Of those, {label}s"] = [stamp.band for stamp in stamps if stamp.label == label]
    return sets


def _with_a_nucleus(band: BandImage) -> BandImage:
    """The image with a tenth of the galaxy's light in a point at its fitted centre."""
    galaxy = prepared(band)
    fit = fit_sersic(galaxy)
    if galaxy.profile is None or not np.isfinite(fit.n):
        return band
    point = replace(fit, re_pix=0.0, flux=galaxy.profile.light(2 * galaxy.rp_pix) / 9)
    return replace(band, image=band.image + sersic_image(point, galaxy))


def real_choices() -> None:
    rows = []
    for label, bands in _real_sets().items():
        found = [measure_kind(_galaxy(band), "components", ComponentsSettings(), raw=True)[0] for band in bands]
        doubted = ComponentFlag.DISC_DOUBTFUL | ComponentFlag.ruling_out()
        nucleated = [fit_sersic(prepared(_with_a_nucleus(band))) for band in bands]
        shown = (shown := _shown(found))[np.isfinite(shown)]
        shares = (
            shown > 0.9,
            [not _is_spheroid(row) and not row.flags & doubted for row in found],
            [fit_sersic(prepared(band)).nucleated for band in bands],
            [fit.nucleated for fit in nucleated],
            [fit.nucleated or fit.status is not FitStatus.OK for fit in nucleated],
        )
        rows.append([label, len(bands), f"{np.median(shown):.2f}", *map(percent, shares)])
    heads = ["Median B/T", "Over 0.9", "An undoubted disc", "`NUCLEUS`", "With a nucleus added", "Or at a bound"]
    print_table(["Sample", "Galaxies", *heads], rows)


def _galaxy(*bands: BandImage) -> PreparedGalaxy:
    return prepare_galaxy(GalaxyImages(bands=bands), PreparationSettings())


STUDIES = {
    study.__name__: study
    for study in (accuracy, choice, limits, five_bands, neighbours, rings, real_discs, real_choices, ranks)
}

if __name__ == "__main__":
    for study_name in sys.argv[1:] or STUDIES:
        STUDIES[study_name]()
