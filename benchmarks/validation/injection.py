"""Where each measurement stops being reliable on real frames. Prints the tables of docs/validation/injection.md."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np

from benchmarks.galaxies import nanomaggies
from benchmarks.sersic_trials import robust_spread
from benchmarks.tables import print_table
from benchmarks.validation.injected_galaxies import INDEX_OF_KIND, Design, Injection, drawn, inject
from morphology.preparation.flags import MorphFlag

MAGS = (15.0, 16.0, 17.0, 18.0, 19.0, 20.0)
SIZES_ARCSEC = (1.0, 2.0, 4.0, 8.0)
SEEINGS_ARCSEC = (1.1, 1.4, 1.8)
DESIGNS = [
    Design(kind=kind, q=q, re_arcsec=size, seeing_arcsec=seeing)
    for kind, q, size, seeing in product(INDEX_OF_KIND, (0.85, 0.5), SIZES_ARCSEC, SEEINGS_ARCSEC)
]
RESOLVED_RE_ARCSEC = 16.0
SNR_EDGES = (0, 1, 2, 4, 8, 16, 32)  # of a pixel inside Rp
RESOLUTION_EDGES = (0, 2, 3, 5, 8)  # Rp over the PSF's FWHM
RELIABLE_SHARE = 0.68
# Counting these would thin the flagged group with galaxies whose Rp and C1 were never in doubt.
NOT_OF_THE_PROFILE = MorphFlag.NUCLEUS | MorphFlag.NOT_DEPROJECTED

RATIOS = {
    "rp_arcsec": 0.1,
    "r50_arcsec": 0.1,
    "petro_flux": 0.1,
    "sersic_n": 0.2,
    "sersic_re_arcsec": 0.1,
    "sersic_1d_n": 0.2,
}
TOLERANCES = {
    **RATIOS,
    **dict.fromkeys(("sersic_q", "c1", "c2", "a1", "a2", "a3", "s1", "s2", "s3", "entropy", "sigma_psi"), 0.05),
    **{"gini": 0.03, "m20": 0.1, "cas_c": 0.25, "cas_a": 0.05, "cas_s": 0.05, "lotz_gini": 0.03, "lotz_m20": 0.1},
}


def expected(injection: Injection, name: str) -> float:
    """What was put in, for the 2D fit's parameters, and otherwise the noiseless measurement."""
    design, flux = injection.design, nanomaggies(injection.mag)
    given = {"sersic_n": INDEX_OF_KIND[design.kind], "sersic_re_arcsec": design.re_arcsec, "sersic_q": design.q}
    if name in given:
        return given[name]
    return getattr(injection.noiseless, name) * (flux if name == "petro_flux" else 1)


def _offset(name: str, value: float, truth: float) -> float:
    return value / truth - 1 if name in RATIOS else value - truth


def offsets(injections: Sequence[Injection], name: str) -> np.ndarray:
    return np.array([_offset(name, getattr(each.found, name), expected(each, name)) for each in injections])


def pull_spread(injections: Sequence[Injection], name: str) -> float:
    """Of (value - truth) / error, as half the range of the middle 68%."""
    return robust_spread(
        [(getattr(each.found, name) - expected(each, name)) / getattr(each.found, f"{name}_err") for each in injections]
    )


def is_usable(injection: Injection) -> bool:
    return not injection.found.flags & MorphFlag.ruling_out()


def _seeing_offset(design: Design, name: str) -> float:
    """How far a noiseless value lies from that of the same galaxy when it is large and in the best seeing."""
    sharp = replace(design, re_arcsec=RESOLVED_RE_ARCSEC, seeing_arcsec=SEEINGS_ARCSEC[0])
    scale = design.re_arcsec / sharp.re_arcsec if name.endswith("arcsec") else 1
    return _offset(name, getattr(drawn(design)[2], name), scale * getattr(drawn(sharp)[2], name))


def _limit(measure: np.ndarray, edges: Sequence[float], within: np.ndarray) -> str:
    """The lowest edge above which every bin is reliable."""
    bins, limit = np.digitize(np.nan_to_num(measure), edges[1:]), "none"
    for index in reversed(range(len(edges))):
        if within[bins == index].mean() < RELIABLE_SHARE:
            break
        limit = f"{edges[index]:g}" if index else "any"
    return limit


def _print_limits(injections: Sequence[Injection]) -> None:
    rows = []
    for name, tolerance in TOLERANCES.items():
        designs = [design for design in DESIGNS if design.kind != "spiral" or not name.startswith("sersic")]
        chosen = [each for each in injections if each.design in designs]
        snr = np.array([each.found.snr_within_rp for each in chosen])
        resolution = np.array([drawn(design)[2].rp_arcsec / design.seeing_arcsec for design in designs])
        by_noise, by_seeing = offsets(chosen, name), np.array([_seeing_offset(design, name) for design in designs])
        form = "+.0%" if name in RATIOS else "+.2f"
        shifts = [by_noise[(snr >= low) & (snr < 2 * low)] for low in (2, 8)]
        rows.append(
            [
                f"`{name}`",
                f"{tolerance:{form[1:]}}",
                _limit(snr, SNR_EDGES, np.abs(by_noise) < tolerance),
                *(f"{np.nanmedian(shift):{form}} ± {robust_spread(shift):{form[1:]}}" for shift in shifts),
                _limit(resolution, RESOLUTION_EDGES, np.abs(by_seeing) < tolerance),
                f"{np.nanmedian(by_seeing[(resolution >= 2) & (resolution < 3)]):{form}}",
            ]
        )
    header = [
        "Column",
        "Tolerance",
        "Least S/N",
        "At S/N 2 to 4",
        "At S/N 8 to 16",
        "Least Rp/FWHM",
        "At Rp/FWHM 2 to 3",
    ]
    print_table(header, rows)


def _group_row(label: str, group: Sequence[Injection]) -> list[str]:
    usable = [each for each in group if is_usable(each)]
    row = [label, f"{len(usable) / len(group):.0%}"]
    for kind, name in product(("disc", "spheroid"), ("sersic_n", "sersic_re_arcsec")):
        errors = 100 * offsets([each for each in usable if each.design.kind == kind], name)
        row.append(f"{np.nanmedian(errors):+.1f} ± {robust_spread(errors):.1f}" if errors.size >= 10 else "")
    smooth = [each for each in usable if each.design.kind != "spiral"]
    spreads = (pull_spread(smooth, name) for name in ("sersic_n", "sersic_re_arcsec", "rp_arcsec", "c1"))
    return [*row, ", ".join(f"{spread:.2f}" for spread in spreads) if len(smooth) >= 20 else ""]


def _print_groups(injections: Sequence[Injection]) -> None:
    groups = {"All": injections}
    groups |= {f"r = {mag:g}": [each for each in injections if each.mag == mag] for mag in MAGS}
    groups |= {f"Re = {re:g}″": [each for each in injections if each.design.re_arcsec == re] for re in SIZES_ARCSEC}
    groups |= {
        f"Seeing {fwhm:g}″": [each for each in injections if each.design.seeing_arcsec == fwhm]
        for fwhm in SEEINGS_ARCSEC
    }
    header = ["Galaxies", "Usable", "Disc n [%]", "Disc Re [%]", "Spheroid n [%]", "Spheroid Re [%]"]
    print_table([*header, "Pulls of n, Re, Rp, C1"], [_group_row(label, group) for label, group in groups.items()])


def _print_flags(injections: Sequence[Injection]) -> None:
    found = [each.found for each in injections]
    off = np.abs([offsets(injections, "rp_arcsec"), offsets(injections, "c1")])
    errors = np.array(
        [(each.found.rp_arcsec_err / expected(each, "rp_arcsec"), each.found.c1_err) for each in injections]
    ).T
    wrong, unforeseen = ~(off < [[0.2], [0.1]]), [~(off < sigmas * errors) for sigmas in (2, 3)]
    flags, usable = np.array([each.flags for each in found]), np.array(list(map(is_usable, injections)))
    flags &= ~NOT_OF_THE_PROFILE.value
    faint = flags & MorphFlag.FAINT.value != 0
    groups = {"No flag": flags == 0, "Only flags that leave it usable": usable & (flags != 0)}
    groups |= {"Of those, not `FAINT`": usable & (flags != 0) & ~faint, "Ruled out": ~usable}
    rows = [
        [
            label,
            chosen.sum(),
            *(f"{each.any(axis=0)[chosen].mean():.1%}" for each in (wrong, *(wrong & far for far in unforeseen))),
            ", ".join(f"{pull_spread(list(compress(injections, chosen)), name):.2f}" for name in ("rp_arcsec", "c1")),
        ]
        for label, chosen in groups.items()
    ]
    header = ["Flags", "Galaxies", "Rp off by 20% or C1 by 0.1", "And by 2 errors", "And by 3", "Pulls of Rp, C1"]
    print_table(header, rows)


def report(injections: Sequence[Injection]) -> None:
    _print_groups(injections)
    _print_limits(injections)
    _print_flags(injections)


if __name__ == "__main__":
    report(list(inject(DESIGNS, MAGS, repeats=10)))
