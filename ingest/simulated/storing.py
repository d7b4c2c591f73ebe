"""Putting the simulated sky in a catalog, with its truth as labels."""

from dataclasses import asdict
from typing import Any

from catalog import Catalog
from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from catalog.observations import store_labels, store_photometry, store_spectra
from ingest.simulated.colours import BANDS
from ingest.simulated.sky import PHOTOMETRY_ERROR_MAG, SimulatedGalaxy, simulate_galaxy
from ingest.store import NewGalaxy, Stored, store_galaxies
from morphology.errors import InvalidInputError

SOURCE = "simulated"
MAX_COUNT = 1_000_000
_BATCH = 50


def ingest_simulated(catalog: Catalog, count: int = 300, seed: int = 0) -> Stored:
    """Store the first ``count`` galaxies of a seed's sky. A larger count later extends the same sample."""
    if not 0 < count <= MAX_COUNT:
        raise InvalidInputError(f"The number of simulated galaxies must be from 1 to {MAX_COUNT:,}, not {count:,}.")
    parts = []
    with progress("Simulating galaxies", count) as advance:
        for start in range(0, count, _BATCH):
            batch = [simulate_galaxy(seed, index) for index in range(start, min(start + _BATCH, count))]
            stored = store_galaxies(catalog, map(_as_new, batch), SOURCE)
            kept = {stored.galaxy_ids[one.name]: one for one in batch if one.name in stored.galaxy_ids}
            with catalog.engine.begin() as connection:
                store_photometry(connection, [row for item in kept.items() for row in _photometry(*item)])
                store_spectra(connection, SOURCE, [_spectrum(*item) for item in kept.items()])
                store_labels(connection, SOURCE, [_label(*item) for item in kept.items()])
            parts.append(stored)
            advance(len(batch))
    return Stored.total(parts)


def _as_new(galaxy: SimulatedGalaxy) -> NewGalaxy:
    seen = galaxy.observation
    record = GalaxyRecord(name=galaxy.name, ra=seen.ra_deg, dec=seen.dec_deg, redshift=seen.redshift, simulated=True)
    origins = dict.fromkeys(BANDS, SOURCE)
    return NewGalaxy(record=record, bands=galaxy.bands, origins=origins, psf_origins=origins)


def _photometry(galaxy_id: int, galaxy: SimulatedGalaxy) -> list[dict[str, Any]]:
    return [
        {
            "galaxy_id": galaxy_id,
            "band": band,
            "model_mag": galaxy.catalog_mag[i],
            "model_mag_err": PHOTOMETRY_ERROR_MAG[i],
            "extinction_mag": galaxy.observation.extinction_mag[i],
            "psf_fwhm_arcsec": galaxy.observation.seeing_arcsec[i],
        }
        for i, band in enumerate(BANDS)
    ]


def _spectrum(galaxy_id: int, galaxy: SimulatedGalaxy) -> dict[str, Any]:
    return asdict(galaxy.spectrum) | {
        "galaxy_id": galaxy_id,
        "redshift": galaxy.observation.redshift,
        "log_ssfr": galaxy.spectrum.log_sfr - galaxy.spectrum.log_mass,
    }


def _label(galaxy_id: int, galaxy: SimulatedGalaxy) -> dict[str, Any]:
    truth = galaxy.truth
    colour = ("blue " if truth.early else "red ") if truth.off_colour else ""
    original = colour + truth.hubble_type
    return {"galaxy_id": galaxy_id, "label": truth.label, "t_type": truth.t_type, "original": original}
