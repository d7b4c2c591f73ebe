"""Storing what SkyServer says of a page of galaxies: everything but the pixels."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

from sqlalchemy import Connection, select

from catalog.bulk import as_columns, upsert
from catalog.galaxies import GalaxyRecord, upsert_galaxies
from catalog.observations import store_labels, store_photometry, store_spectra
from catalog.schema.galaxies import galaxy
from catalog.schema.observations import spectrum
from catalog.schema.sdss import galaxy_zoo1, galaxy_zoo2, sdss_field, sdss_galaxy, sdss_member
from ingest.fetching.job import Job
from ingest.sdss.details import Values, fetch_details
from ingest.sdss.listing import Page
from ingest.sdss.quantities import FIELD_NAMES, PHOTOMETRY, PHOTOMETRY_NAMES, REDSHIFT_FIT_NAMES, SPECTRUM, ZOO1, ZOO2
from ingest.sdss.selections import SOUND_REDSHIFT_WARNINGS
from ingest.sdss.skyserver import SkyServer
from ingest.sdss.survey import BANDS

_FIELD_KEY = ("run", "camcol", "field")


def store_page(
    job: Job, server: SkyServer, page: Page, membership: dict[str, int], own: Mapping[int, GalaxyRecord]
) -> list[int]:
    """Fetch a page's rows and store them all or none. Returns the galaxy_ids that had cutouts at another redshift.

    ``own`` has the user's names and redshifts by objID, which outrank the survey's.
    """
    photometry, spectra, zoo1, zoo2 = (fetch_details(server, page, what) for what in (PHOTOMETRY, SPECTRUM, ZOO1, ZOO2))
    old = {key: zoo1[key]["dr7_objid"] or zoo2[key]["dr7_objid"] or zoo1[key]["matched_dr7_objid"] for key in zoo1}
    records = [
        GalaxyRecord(
            ids={"objid": objid} | ({"dr7_objid": old[objid]} if old[objid] else {}),
            ra=photometry[objid]["ra"],
            dec=photometry[objid]["dec"],
            redshift=sound_redshift(spectra[objid]),
            redshift_source="sdss",
        )
        for objid in page.objids
    ]
    records = [_with_own(record, own.get(record.ids["objid"])) for record in records]
    with job.catalog.engine.begin() as connection:
        moved = _at_other_redshifts(connection, records)
        galaxy_ids, refused = _store_records(connection, records)

        def by_galaxy(found: dict[int, Values], present: str) -> dict[int, Values]:
            return {key: found[objid] for objid, key in galaxy_ids.items() if found[objid][present] is not None}

        _store_imaging(connection, by_galaxy(photometry, "ra"))
        _store_spectra(connection, by_galaxy(spectra, "specobjid"))
        for source, table, votes in (("gz1", galaxy_zoo1, zoo1), ("gz2", galaxy_zoo2, zoo2)):
            voted = [{"galaxy_id": key, **values} for key, values in by_galaxy(votes, "votes").items()]
            upsert(connection, table, {column.name: [row[column.name] for row in voted] for column in table.c})
            store_labels(connection, source, [{"galaxy_id": row["galaxy_id"], "label": _label(row)} for row in voted])
        upsert(connection, sdss_member, {"galaxy_id": list(galaxy_ids.values()), **membership})
    job.refuse(refused)
    return moved


def sound_redshift(values: Values) -> float | None:
    """The redshift that measurements may rely on."""
    fit = _redshift_fit(values)
    is_sound = fit["redshift_warning"] in SOUND_REDSHIFT_WARNINGS and fit["spectral_class"] != "STAR"
    return fit["redshift"] if is_sound and (fit["redshift"] or 0) > 0 else None


def in_band(values: Values, names: tuple[str, ...], band: str) -> Values:
    return {name: values[f"{name}_{band}"] for name in names}


def axis_ratio(values: Values) -> float | None:
    return values["dev_axis_ratio" if (values["frac_dev"] or 0) > 0.5 else "exp_axis_ratio"]


def _with_own(record: GalaxyRecord, own: GalaxyRecord | None) -> GalaxyRecord:
    if own is None:
        return record
    source = record if own.redshift is None else own
    return replace(record, name=own.name, redshift=source.redshift, redshift_source=source.redshift_source)


def _redshift_fit(values: Values) -> Values:
    # On the faint galaxies of the later spectrograph, quasar templates often win wrongly; SDSS also fitted without.
    suffix = "_noqso" if values["instrument"] == "BOSS" and values["redshift_noqso"] else ""
    return {name: values[name + suffix] for name in REDSHIFT_FIT_NAMES}


def _label(flags: Values) -> str:
    return "elliptical" if flags["elliptical"] else "spiral" if flags["spiral"] else "uncertain"


def _at_other_redshifts(connection: Connection, records: list[GalaxyRecord]) -> list[int]:
    """The galaxies whose stored input these records will supersede."""
    redshifts = {record.ids["objid"]: record.redshift for record in records if record.redshift is not None}
    query = select(galaxy.c.galaxy_id, galaxy.c.objid, galaxy.c.redshift).where(galaxy.c.input_id.is_not(None))
    stored = connection.execute(query.where(galaxy.c.objid.in_(redshifts)))
    return [galaxy_id for galaxy_id, objid, redshift in stored if redshift != redshifts[objid]]


def _store_records(connection: Connection, records: list[GalaxyRecord]) -> tuple[dict[int, int], dict[str, str]]:
    given = {record.ids["objid"]: record for record in records}
    outcomes = dict(zip(given, upsert_galaxies(connection, records), strict=True))
    # Where the user has given a DR7 ID that differs from the match made here, the user's stands.
    if clashing := [objid for objid, outcome in outcomes.items() if not isinstance(outcome, int)]:
        again = upsert_galaxies(connection, [replace(given[objid], ids={"objid": objid}) for objid in clashing])
        outcomes.update(zip(clashing, again, strict=True))
    galaxy_ids = {objid: outcome for objid, outcome in outcomes.items() if isinstance(outcome, int)}
    refused = {str(objid): str(outcome) for objid, outcome in outcomes.items() if not isinstance(outcome, int)}
    return galaxy_ids, refused


def _store_imaging(connection: Connection, galaxies: dict[int, Values]) -> None:
    fields = {tuple(values[name] for name in _FIELD_KEY): values for values in galaxies.values()}
    rows = [
        {"galaxy_id": key, "band": band, **in_band(values, PHOTOMETRY_NAMES, band)}
        for key, values in galaxies.items()
        for band in BANDS
    ]
    store_photometry(connection, rows)
    for band in BANDS:
        names = {name: name for name in _FIELD_KEY} | {name: f"{name}_{band}" for name in FIELD_NAMES}
        columns = {ours: [values[theirs] for values in fields.values()] for ours, theirs in names.items()}
        upsert(connection, sdss_field, {"band": band, **columns})
    places = [
        {
            "galaxy_id": key,
            **{name: values[name] for name in (*_FIELD_KEY, "frac_dev")},
            "axis_ratio": axis_ratio(values),
            "listed_digest": _digest(values),
        }
        for key, values in galaxies.items()
    ]
    upsert(connection, sdss_galaxy, as_columns(places))


def _digest(values: Values) -> int:
    return int.from_bytes(blake2b(repr([*values.values()]).encode(), digest_size=7).digest())


def _store_spectra(connection: Connection, galaxies: dict[int, Values]) -> None:
    names = [name for name in SPECTRUM.columns if name in spectrum.c]
    rows = [
        {"galaxy_id": key, **{name: values[name] for name in names}, **_redshift_fit(values)}
        for key, values in galaxies.items()
    ]
    for row in rows:
        if row["velocity_dispersion_err"] is None:  # the pipeline gives a negative error for an invalid fit
            row["velocity_dispersion"] = None
    store_spectra(connection, "sdss", rows)
