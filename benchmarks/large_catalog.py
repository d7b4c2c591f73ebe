"""A seeded catalog of made-up measurements, for timing fits, queries, reports and the explorer at survey size.

    python -m benchmarks.large_catalog FOLDER [--galaxies 700000] [--fit]

Every number is drawn around a hidden Hubble stage. It has the shape and size of real data, and no scientific worth.
The command's galaxies share 1,000 real cutouts, and each has one's appearance with a little noise.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Float, Table, case, func, literal, select, text
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog, connect
from catalog.bulk import as_columns, copy_in, upsert
from catalog.cutout_format import encode
from catalog.cutouts import checksum_of
from catalog.messages import progress
from catalog.runs import delete_run
from catalog.schema.galaxies import cutout, galaxy, input_version
from catalog.schema.measurements import RESULT_TABLES, morphometry, shapelets
from catalog.schema.observations import photometry, spectrum, visual_label
from jobs.api import classify, compare, fit_gmm, fit_lda
from jobs.measuring.ledger import run_for
from morphology.images import GalaxyImages
from morphology.preparation.flags import MorphFlag
from morphology.shapelets.coefficients import flux, orders
from morphology.shapelets.flags import ShapeletFlag

BANDS = "ugriz"
ORDER = 15
RINGS = 20
BATCH = 10_000
CUTOUTS = 1000
_REDNESS = np.array([-1.0, -0.35, 0.0, 0.13, 0.22])  # how much of u - r each band's magnitude takes, as a brightening
_NOISE = np.array([4.0, 1.3, 1.0, 1.2, 2.5])

Arrays = dict[str, Any]


class Looks(NamedTuple):
    """Stored cutouts of real galaxies, in order of Hubble stage, with the features that the Hubble model reads."""

    checksums: NDArray[np.str_]
    features: NDArray[np.float32]


def real_looks(catalog: Catalog, count: int = CUTOUTS) -> Looks:
    """Store EFIGI's galaxies in three bands, as cutouts that no galaxy has yet."""
    from benchmarks import efigi
    from morphology.hubble.appearance import band_features
    from morphology.preparation.prepare import prepare_galaxy
    from morphology.preparation.settings import PreparationSettings

    checksums, features, rows = [], [], []
    known = efigi.attributes()[:count]
    for name in known["PGCname"][np.argsort(known["T"], kind="stable")]:
        images = efigi.observe_galaxy(name, bands="gri")
        found = band_features(prepare_galaxy(GalaxyImages(bands=images.bands[1:2]), PreparationSettings()).reference)
        features.append(features[-1] if found is None else found)
        checksums.append(checksum := checksum_of(content := encode(images.bands)))
        catalog.cutouts.write(checksum, content)
        for band in images.bands:
            size = dict(zip(("height_pix", "width_pix"), band.image.shape, strict=True))
            scales = {"pixel_scale_arcsec": band.pixel_scale_arcsec, "zeropoint_mag": band.zeropoint_mag}
            rows.append({"checksum": checksum, "band": band.band, "is_repaired": False} | size | scales)
    with catalog.engine.begin() as connection:
        upsert(connection, cutout, as_columns(rows), update=False)
    return Looks(np.array(checksums), np.array(features))


def fill(
    catalog: Catalog, count: int, seed: int = 0, settings: dict[str, Any] | None = None, looks: Looks | None = None
) -> None:
    """Add galaxies, measured by the runs that have these settings. Two in five are early types.

    Without ``looks`` they have no images, and only morphometry and shapelets.
    """
    with progress("Galaxies", count) as advance:
        for start in range(0, count, BATCH):
            with catalog.engine.begin() as connection, _keys_unchecked(connection) if looks else nullcontext():
                _add_batch(connection, min(BATCH, count - start), seed, settings or {}, looks)
            advance(min(BATCH, count - start))


@contextmanager
def _keys_unchecked(connection: Connection) -> Iterator[None]:
    """Checking each made-up result's foreign keys would take half of the time. Our own triggers still run."""
    checks = "SELECT tgrelid::regclass::text, tgname FROM pg_trigger WHERE tgisinternal AND tgtype = 5"  # after insert
    triggers = [each for each in connection.execute(text(checks)) if each[0] in RESULT_TABLES]
    for table, name in triggers:
        connection.execute(text(f'ALTER TABLE {table} DISABLE TRIGGER "{name}"'))
    yield
    for table, name in triggers:
        connection.execute(text(f'ALTER TABLE {table} ENABLE TRIGGER "{name}"'))


def _add_batch(connection: Connection, count: int, seed: int, settings: dict[str, Any], looks: Looks | None) -> None:
    first = (connection.scalar(select(func.max(input_version.c.input_id))) or 0) + 1
    rng, ids = np.random.default_rng([seed, first]), np.arange(first, first + count)
    late = rng.random(count) < 0.6
    stage = np.where(late, rng.normal(4.5, 1.6, count), rng.normal(-3.5, 1.1, count))
    u_r = 2.4 - 0.09 * stage + rng.normal(0, 0.2, count)
    redshift = 0.07 * rng.uniform(0.02, 1, count) ** (1 / 3)
    place = {"ra": rng.uniform(110, 260, count), "dec": np.degrees(np.arcsin(rng.uniform(0, 0.87, count)))}
    identity = {"galaxy_id": ids, "name": [f"made-up-{number:07d}" for number in ids], "simulated": True}
    copy_in(connection, galaxy, identity | place | {"redshift": redshift, "input_id": ids, "main_band": "r"})
    checksums: Any = [f"{number:064x}" for number in ids]
    if looks:
        like = np.argsort(np.argsort(stage)) * len(looks.checksums) // count
        checksums = looks.checksums[like]
    copy_in(connection, input_version, {"input_id": ids, "galaxy_id": ids, "checksum": checksums, "redshift": redshift})
    for table, key in ((galaxy, "galaxy_id"), (input_version, "input_id")):
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key), int(ids[-1]))))

    def per_band(table: Table, keys: Arrays, columns: Arrays) -> None:
        rows = {name: np.broadcast_to(values, (count, len(BANDS))).ravel() for name, values in columns.items()}
        copy_in(connection, table, keys | {"band": list(BANDS) * count} | rows)

    magnitudes = 17.77 - rng.exponential(0.7, (count, 1)) - u_r[:, None] * _REDNESS
    per_band(photometry, {}, {"galaxy_id": ids[:, None], "model_mag": magnitudes, "petro_mag": magnitudes})
    copy_in(connection, spectrum, {"galaxy_id": ids, "redshift": redshift} | _spectra(rng, stage))
    label = np.where(rng.random(count) < 0.55, "uncertain", np.where(late, "spiral", "elliptical"))
    t_type = np.where(rng.random(count) < 0.2, np.clip(np.round(stage), -6, 10), np.nan)
    copy_in(connection, visual_label, {"galaxy_id": ids, "source": "made-up", "label": label, "t_type": t_type})

    shared = {"input_id": ids[:, None], "psf_fwhm_arcsec": rng.normal(1.35, 0.12, (count, len(BANDS)))}
    shared["snr"] = rng.lognormal(2.3, 0.5, (count, 1)) / _NOISE
    filled = RESULT_TABLES.values() if looks else (morphometry, shapelets)
    runs = {table: {"run_id": run_for(connection, table.name, settings).run.run_id} for table in filled}
    per_band(morphometry, runs[morphometry], _filler(rng, morphometry, count) | shared | _morphometry(rng, stage))
    vectors = _coefficients(rng, stage, 10 ** (-0.4 * magnitudes))
    known = {"flux_share": flux(vectors), "n_max": ORDER, "flags": _flags(rng, count, ShapeletFlag.POOR_FIT)}
    known |= {"snr": 1000 / _NOISE * rng.lognormal(0, 0.1, (count, 1)), "resolution_arcsec": 2.0}
    keys = runs[shapelets] | {"coefficients": vectors.reshape(count * len(BANDS), -1)}
    per_band(shapelets, keys, _filler(rng, shapelets, count) | shared | known)
    if looks:
        components, appearance = RESULT_TABLES["components"], RESULT_TABLES["appearance"]
        ratio = np.clip(rng.normal(0.45 - 0.07 * stage, 0.12), 0, 1)[:, None]
        clean = {"input_id": ids[:, None], "flags": 0}
        split = {"best_model": "bulge+disc", "neighbours_fitted": 0, "bulge_to_total": ratio}
        per_band(components, runs[components], _filler(rng, components, count) | clean | split)
        multiband = RESULT_TABLES["multiband"]
        per_band(multiband, runs[multiband], _filler(rng, multiband, count) | clean | {"bands_fitted": len(BANDS)})
        features = np.repeat(looks.features[like], len(BANDS), axis=0)
        features += 0.1 * looks.features.std(axis=0) * rng.standard_normal(features.shape, np.float32)
        per_band(appearance, runs[appearance] | {"features": features}, _filler(rng, appearance, count) | clean)
        standard = RESULT_TABLES["standard_indices"]
        per_band(standard, runs[standard], _filler(rng, standard, count) | clean)
        colours = RESULT_TABLES["colours"]
        drawn = _filler(rng, colours, count) | clean | {"colour": -np.diff(magnitudes)}
        drawn |= {"gradient": rng.normal(-0.07 - 0.007 * stage, 0.06)[:, None]}
        rows = {name: np.broadcast_to(values, (count, len(BANDS) - 1)).ravel() for name, values in drawn.items()}
        pairs = {"blue_band": list(BANDS[:-1]) * count, "red_band": list(BANDS[1:]) * count}
        copy_in(connection, colours, runs[colours] | pairs | rows)
        isophotes, profiles = RESULT_TABLES["isophotes"], RESULT_TABLES["profiles"]
        per_band(profiles, runs[profiles], _filler(rng, profiles, count) | clean)
        rings = _filler(rng, isophotes, count) | clean | {"shape_held": False}
        rings = {name: np.broadcast_to(each, (count, len(BANDS) * RINGS)).ravel() for name, each in rings.items()}
        rings |= {"band": np.tile(np.repeat(list(BANDS), RINGS), count), "ring": np.arange(len(rings["flags"])) % RINGS}
        copy_in(connection, isophotes, runs[isophotes] | rings | {"sma_arcsec": 4 * np.sinh((rings["ring"] + 1) / 10)})


def _filler(rng: np.random.Generator, table: Table, count: int) -> Arrays:
    """A positive number for every column, so that rows have their real width."""
    return {c.name: rng.lognormal(0, 0.3, (count, 1)) for c in table.c if isinstance(c.type, Float)}


def _flags(rng: np.random.Generator, count: int, ruling_out: int, mild: int = 0) -> NDArray[np.int64]:
    return int(ruling_out) * (rng.random((count, 1)) < 0.02) + int(mild) * (rng.random((count, len(BANDS))) < 0.15)


def _spectra(rng: np.random.Generator, stage: NDArray[np.float64]) -> Arrays:
    def around(middle: float, slope: float, scatter: float) -> NDArray[np.float64]:
        return rng.normal(middle + slope * stage, scatter)

    return {
        "source": "made-up",
        "rank": 1,
        "spectrum_snr": 10 ** around(1.2, 0, 0.2),
        "velocity_dispersion": 10 ** around(2.1, -0.04, 0.12),
        "log_mass": around(10.4, -0.07, 0.4),
        "log_ssfr": around(-11, 0.22, 0.4),
        "d4000": around(1.65, -0.065, 0.1),
        "h_delta_a": around(1, 0.7, 1.2),
        "h_alpha_ew": -(10 ** around(0.4, 0.2, 0.3)),
        "age_gyr": 10 ** around(0.7, -0.06, 0.15),
        "eclass": around(-0.02, 0.035, 0.07),
        "bpt_class": np.where(
            stage > 0, rng.choice([1, 1, 1, 2, 3, 4], len(stage)), rng.choice([-1, -1, 5], len(stage))
        ),
    }


def _morphometry(rng: np.random.Generator, stage: NDArray[np.float64]) -> Arrays:
    def around(middle: float, slope: float, scatter: float) -> NDArray[np.float64]:
        own = rng.normal(middle + slope * stage, scatter)[:, None]
        return own + rng.normal(0, 0.2 * scatter * _NOISE, (len(stage), len(BANDS)))

    q = np.clip(around(0.68, -0.02, 0.15), 0.1, 1)
    drawn = {
        "sky": 0.0,
        "flags": _flags(rng, len(stage), MorphFlag.EDGE, MorphFlag.NEIGHBOUR),
        "c1": around(0.74, -0.028, 0.09),
        "c2": around(0.46, -0.018, 0.06),
        "a3": around(0.28, 0.013, 0.08),
        "s3": around(0.18, 0.012, 0.06),
        "entropy": around(0.27, 0.013, 0.07),
        "sigma_psi": around(0.27, 0.022, 0.1),
        "gini": around(0.7, -0.01, 0.04),
        "m20": around(-2.2, 0.06, 0.2),
        "q": q,
        "sersic_q": q,
        "sersic_n": 10 ** around(0.38, -0.065, 0.12),
        "sersic_re_arcsec": 10 ** around(0.6, 0.02, 0.2),
        "rp_arcsec": 10 ** around(0.95, 0.02, 0.2),
    }
    return drawn | {f"{name}_std": drawn[name] for name in ("c1", "a3", "s3", "entropy", "sigma_psi")}


def _coefficients(rng: np.random.Generator, stage: NDArray[np.float64], fluxes: NDArray[np.float64]) -> NDArray[Any]:
    """A core, a body and wings, each a round Gaussian, with cores redder than the rest, and noise."""
    count = len(stage)
    core = rng.normal(0.17 - 0.018 * stage, 0.015)[:, None] + 0.006 * (stage[:, None] > 0) * np.arange(-2, 3)
    wings = np.broadcast_to(rng.normal(0.3 - 0.025 * stage, 0.03)[:, None], core.shape)
    parts = np.array([_round_gaussian(width) for width in (0.5, 1.1, 2.2)])
    vectors = np.stack([core, 1 - core - wings, wings], axis=-1) @ parts
    vectors += rng.normal(0, 3e-4, (count, len(BANDS), parts.shape[1])) * _NOISE[:, None]
    return vectors * (fluxes / fluxes.sum(axis=1, keepdims=True) / flux(vectors))[..., None]


def _round_gaussian(width: float) -> NDArray[np.float64]:
    """Unit-flux coefficients of a Gaussian of this many scales; each even order is a fixed multiple of the last."""
    line = np.zeros(ORDER + 1)
    line[0] = 1
    for n in range(2, ORDER + 1, 2):
        line[n] = line[n - 2] * (width**2 - 1) / (width**2 + 1) * np.sqrt((n - 1) / n)
    n1, n2 = orders(ORDER)
    return line[n1] * line[n2] / flux(line[n1] * line[n2])


def _measure_again(catalog: Catalog) -> None:
    """A second morphometry run to compare with the first: its rows, with another entropy and a few flags changed."""
    with catalog.engine.begin() as connection, _keys_unchecked(connection):
        first, second = (
            run_for(connection, "morphometry", settings).run.run_id
            for settings in ({}, {"morphometry.entropy_bins": 100})
        )
        old = morphometry.c
        flags = old.flags.bitwise_xor(case((old.input_id % 100 == 0, int(MorphFlag.NEIGHBOUR)), else_=0))
        changed = {"run_id": literal(second), "entropy": old.entropy * 1.05, "flags": flags}
        rows = select(*(changed.get(column.name, column) for column in old)).where(old.run_id == first)
        connection.execute(insert(morphometry).from_select(list(old), rows).on_conflict_do_nothing())


@contextmanager
def _timed(work: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"| {work} | {time.monotonic() - start:.1f} | {peak_gb:.2f} |", flush=True)


def _vacuum(catalog: Catalog) -> None:
    with catalog.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the catalog's home; 700,000 galaxies take about 37 GB")
    parser.add_argument("--galaxies", type=int, default=700_000, help="how many the catalog should hold")
    parser.add_argument(
        "--fit", action="store_true", help="replace its models by the Hubble model, two mixtures and a discriminant"
    )
    arguments = parser.parse_args()
    with connect(arguments.folder) as catalog:
        print("| Work | Seconds | Peak memory so far [GB] |\n|---|---|---|")
        with catalog.engine.begin() as connection:
            if connection.scalar(select(func.count()).where(galaxy.c.name.not_like("made-up-%"))):
                parser.error(f"{arguments.folder} holds other galaxies; give a new folder")
            missing = arguments.galaxies - connection.execute(select(func.count()).select_from(galaxy)).scalar_one()
        if missing > 0:
            with _timed(f"Make {missing:,} galaxies"):
                fill(catalog, missing, looks=real_looks(catalog, min(missing, CUTOUTS)))
                _measure_again(catalog)
                _vacuum(catalog)
        if arguments.fit:
            with catalog.engine.begin() as connection:  # or an identical fit would only be looked up
                for (name,) in connection.execute(
                    text("SELECT name FROM run JOIN model USING (run_id) ORDER BY run_id DESC")
                ):
                    delete_run(connection, name)
            with _timed("`classify hubble`"):
                classify(catalog, "hubble")
            with _timed("`fit gmm`"):
                default = fit_gmm(catalog)
            with _timed("`fit gmm --preset kelly`"):
                kelly = fit_gmm(catalog, preset="kelly")
            with _timed("`fit lda`"):
                fit_lda(catalog)
            with _timed("`runs compare` of the mixtures"):
                compare(catalog, default.run.name, kelly.run.name)
            _vacuum(catalog)


if __name__ == "__main__":
    main()
