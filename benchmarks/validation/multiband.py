"""The fit to all bands, against the truth, pysersic and GalfitS. Prints docs/validation/multiband.md's tables."""

import sys

import numpy as np
from astropy.table import Table

from benchmarks.bulges_and_discs import UGRIZ
from benchmarks.graded_galaxies import REDSHIFT, sample
from benchmarks.scratch import scratch_catalog
from benchmarks.sersic_trials import robust_spread
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from ingest.files.images import ingest_files
from morphology.bands import wavelength_um
from morphology.components.fitting import disc_and_bulge, fit_split, in_its_unit, share_of
from morphology.cosmology import kpc_per_arcsec
from morphology.measuring import Measurer
from morphology.multiband.measure import fit_multiband
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.sersic.fit import Groundwork

_SINGLE = "sersic_re_arcsec", "sersic_n"
_WAVELENGTHS_UM = list(map(wavelength_um, UGRIZ))


def _rows(galaxy, *kinds: str) -> list[tuple]:
    measurer = Measurer(prepare_galaxy(galaxy, PreparationSettings()))
    return [measurer.results(Recipe.of(kind, {})) for kind in kinds]


def _values(rows, names=_SINGLE, end: str = "") -> list[list[float]]:
    return [[getattr(row, name + end) for name in names] for row in rows]


def _in_percent(ratios: np.ndarray) -> list[str]:
    return [f"{100 * np.nanmedian(each - 1):+.1f} ± {100 * robust_spread(each):.1f}" for each in ratios.T]


def drawn() -> None:
    galaxies, rest = sample(150, seed=1, mag=17.0), ("rest_re_kpc", "rest_n")
    true = np.array([list(map(truth.at, _WAVELENGTHS_UM)) for truth, _ in galaxies])
    fits = [_rows(galaxy, "morphometry", "multiband") for _, galaxy in galaxies]
    alone, joint = (np.array([_values(fit[kind]) for fit in fits]) for kind in (0, 1))
    pulls = (joint - true) / [_values(fit[1], end="_err") for fit in fits]
    rows = [
        [
            band,
            *_in_percent(joint[:, at] / true[:, at]),
            *_spreads(pulls[:, at]),
            *_in_percent(alone[:, at] / true[:, at]),
        ]
        for at, band in enumerate(UGRIZ)
    ]
    true = np.array([truth.at(0.5 * (1 + REDSHIFT)) for truth, _ in galaxies]) * (kpc_per_arcsec(REDSHIFT), 1)
    found, errors = (np.array(_values([fit[1][0] for fit in fits], rest, end)) for end in ("", "_err"))
    rows.append(["At rest", *_in_percent(found / true), *_spreads((found - true) / errors), "", ""])
    print_table(["Band", "Re [%]", "n [%]", "Pulls of Re", "Of n", "Alone: Re [%]", "Alone: n [%]"], rows)


def _spreads(pulls: np.ndarray) -> list[str]:
    return [f"{robust_spread(each):.2f}" for each in pulls.T]


def peer() -> None:
    from benchmarks import pysersic_peer

    galaxies = sample(6, seed=2)
    true = np.array([list(map(truth.at, _WAVELENGTHS_UM)) for truth, _ in galaxies])
    fits = {
        "morphcat": [_values(fit_multiband(galaxy).values()) for _, galaxy in galaxies],
        "pysersic": [pysersic_peer.sizes_and_indices(galaxy) for _, galaxy in galaxies],
    }
    both = np.isfinite(fits["pysersic"]).all(axis=(1, 2))
    misses = {name: 100 * abs(found / true - 1)[both].reshape(-1, 2) for name, found in fits.items()}
    rows = [
        [name, np.isfinite(fits[name]).all(axis=(1, 2)).sum(), *(f"{each:.1f}" for each in np.median(miss, axis=0))]
        for name, miss in misses.items()
    ]
    print_table(["Fit", "Galaxies fitted", "Median miss in Re [%]", "In n [%]"], rows)


def _with_disc_of(n: float, galaxy) -> float:
    """B/T in F444W, from a bulge and a disc of this index alone."""
    single = in_its_unit(Groundwork(prepare_galaxy(galaxy, PreparationSettings())).together)
    disc, bulge = disc_and_bulge(single, None)
    split = fit_split(single, (disc.with_index((n, n)), bulge))
    return share_of(split, 2, 1, [scene.band.source.band for scene in split.stage.scenes].index("F444W"))[0]


def jwst() -> None:
    """GalfitS has one shape for all bands, so ours are given at the bluest band that was fitted, and the reddest."""
    theirs = Table.read(DATA / "jwst_bands" / "galfits.csv", converters={"name": str})
    singles, splits = [], []
    with scratch_catalog() as catalog:
        for name in ingest_files(catalog, DATA / "jwst_bands" / "images.csv").galaxy_ids:
            joint, parts = _rows(catalog.images(name), "multiband", "components")
            joint = [row for row in joint if np.isfinite(row.sersic_n)]
            single, disc, bulge = theirs[theirs["name"] == name]
            gaps = [row.sersic_mag - single[f"mag_{row.band}"] for row in joint]
            ends = (
                " to ".join(f"{getattr(joint[end], key):.{digits}f}" for end in (0, -1))
                for key, digits in zip(_SINGLE, (3, 2), strict=True)
            )
            beside = (f"{single['re_arcsec']:.3f}", f"{single['n']:.2f}", f"{single['q']:.2f}")
            pairs = zip((*ends, f"{joint[0].sersic_q:.2f}"), beside, strict=True)
            singles.append(
                [name, len(joint), *(text for pair in pairs for text in pair), f"{min(gaps):+.2f} to {max(gaps):+.2f}"]
            )
            row = [name, f"`{parts[-1].best_model}`"]
            for own in (each for each in parts if each.band in ("F200W", "F444W")):
                share = 1 / (1 + 10 ** (0.4 * (bulge[f"mag_{own.band}"] - disc[f"mag_{own.band}"])))
                row += [f"{own.bulge_to_total:.2f} ± {own.bulge_to_total_err:.2f}", f"{share:.2f}"]
            splits.append([*row, f"{disc['n']:.2f}", f"{_with_disc_of(disc['n'], catalog.images(name)):.2f}"])
    print_table(
        ["Galaxy", "Bands", "Re [″]", "GalfitS", "n", "GalfitS", "q", "GalfitS", "Magnitude less GalfitS's"], singles
    )
    heads = ["B/T in F200W", "GalfitS", "In F444W", "GalfitS", "Its disc's n", "Ours in F444W with that n"]
    print_table(["Galaxy", "Model", *heads], splits)


STUDIES = {study.__name__: study for study in (drawn, jwst, peer)}

if __name__ == "__main__":
    for study_name in sys.argv[1:] or STUDIES:
        STUDIES[study_name]()
