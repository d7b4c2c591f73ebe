"""What the stand-in's tables hold.

Field 94-1-12's photometry is SDSS's own, with mode 2 relabelled as mode 1. Everything else here is made up:

- Its 56 galaxies to r = 20 get a main-sample spectrum each, at z = 0.02 to 0.05 but for four above 0.07, and votes.
  The invented values follow the real g - r colour, so that classes and spectra are related as they are in the sky.
- The galaxies of the three other fields have real positions and frames. Their catalog rows, and those fields' gains and
  seeing, are field 94-1-12's with a new size. They are in no named sample.
"""

from functools import cache

import numpy as np
from astropy.io import fits

from benchmarks.shared_data import DATA
from benchmarks.stand_in.database import connect, create_tables, insert, schema

FIELD_CONE = (336.6644, -0.9316, 9.0)  # RA and Dec [deg] and radius [arcmin]: all of field 94-1-12
PAIR_CONE = (229.5255, 42.74586, 0.1)  # five frames; no psField or masks
EDGE_CONE = (244.4462, 40.30803, 0.1)  # the same, and 21 pixels from the frame's edge
LARGE_CONE = (226.622917, 55.763222, 0.1)  # NGC 5866; an r frame only

BANDS = "ugriz"
DISTANT = {12: 0.085, 25: 0.1, 38: 0.12, 51: 0.15}  # redshift by rank in brightness
RANK_WITH_LONG_ID = 55  # a spectrum from a plate past 8191, too late for the tables of derived quantities

# SkyServer's names for the columns of the archive's files.
OBJECT_COLUMNS = {
    "objID": "OBJID", "fieldID": "FIELDID", "parentID": "PARENTID", "skyVersion": "SKYVERSION", "run": "RUN",
    "rerun": "RERUN", "camcol": "CAMCOL", "field": "FIELD", "obj": "ID", "mode": "MODE", "nChild": "NCHILD",
    "type": "OBJC_TYPE", "clean": "CLEAN", "rowc": "OBJC_ROWC", "colc": "OBJC_COLC", "ra": "RA", "dec": "DEC",
    "cx": "CX", "cy": "CY", "cz": "CZ", "l": "L", "b": "B", "mjd": "MJD", "score": "SCORE",
}  # fmt: skip
OBJECT_BAND_COLUMNS = {
    "rowc": "ROWC", "colc": "COLC", "psfMag": "PSFMAG", "fiberMag": "FIBERMAG", "petroMag": "PETROMAG",
    "petroMagErr": "PETROMAGERR", "modelMag": "MODELMAG", "modelMagErr": "MODELMAGERR", "cModelMag": "CMODELMAG",
    "petroRad": "PETROTHETA", "petroR50": "PETROTH50", "petroR90": "PETROTH90", "mE1": "M_E1", "mE2": "M_E2",
    "mRrCc": "M_RR_CC", "mE1PSF": "M_E1_PSF", "mE2PSF": "M_E2_PSF", "mRrCcPSF": "M_RR_CC_PSF", "deVRad": "THETA_DEV",
    "deVAB": "AB_DEV", "expRad": "THETA_EXP", "expAB": "AB_EXP", "fracDeV": "FRACDEV", "extinction": "EXTINCTION",
    "psffwhm": "PSF_FWHM",
}  # fmt: skip
FIELD_COLUMNS = {
    "fieldID": "FIELDID",
    "run": "RUN",
    "rerun": "RERUN",
    "camcol": "CAMCOL",
    "field": "FIELD",
    "quality": "QUALITY",
}
FIELD_BAND_COLUMNS = {
    "gain": "GAIN", "darkVariance": "DARK_VARIANCE", "psfWidth": "PSF_WIDTH", "psf2GSigma1": "PSF_SIGMA1_2G",
    "psf2GSigma2": "PSF_SIGMA2_2G", "psf2GB": "PSF_B_2G",
}  # fmt: skip


def obj_id(run, camcol, field, number=0):
    """SDSS's packing of an object's place into an ID, for rerun 301; number 0 gives the field's own ID."""
    return 2 << 59 | 301 << 48 | run << 32 | camcol << 29 | field << 16 | number


def dr7_id(identifier):
    """A made-up ID of the earlier era: the same place in sky version 1, rerun 40."""
    return 1 << 59 | 40 << 48 | identifier & (1 << 48) - 1


def spec_id(plate, fiber):
    return plate << 50 | fiber << 38 | 2000 << 24 | 26 << 10


@cache
def photo_objects():
    """The real photoObj table of field 94-1-12."""
    return np.asarray(fits.getdata(DATA / "sdss" / "000094-1-0012" / "photoObj-000094-1-0012.fits"))


def filled_database():
    """A database of one's own to read and change."""
    database = connect()
    _original().backup(database)
    return database


@cache
def _original():
    database = connect()
    create_tables(database)
    fields = np.asarray(fits.getdata(DATA / "sdss" / "000094-1-0012" / "photoField-000094-1.fits"))
    (field,) = _renamed(fields[fields["FIELD"] == 12], FIELD_COLUMNS, FIELD_BAND_COLUMNS)
    insert(database, "Field", **field)

    objects = _renamed(photo_objects(), OBJECT_COLUMNS, OBJECT_BAND_COLUMNS)
    for row in objects:
        row["mode"] = 1 if row["mode"] == 2 else row["mode"]
        for band in BANDS:
            row[band] = row[f"modelMag_{band}"]
            row[f"dered_{band}"] = row[band] - row[f"extinction_{band}"]
        insert(database, "PhotoObjAll", **row)

    galaxies = [row for row in objects if (row["mode"], row["type"]) == (1, 3) and row["petroMag_r"] <= 20]
    galaxies.sort(key=lambda row: row["petroMag_r"])
    rng = np.random.default_rng(94)
    for rank, galaxy in enumerate(galaxies):
        redshift = DISTANT.get(rank, rng.uniform(0.04 if rank < 8 else 0.02, 0.05))
        early = galaxy["g"] - galaxy["r"] > 1.05
        spectrum = spec_id(10_000 if rank == RANK_WITH_LONG_ID else 377, rank + 1)
        _add_spectrum(database, galaxy, spectrum, redshift, rng.normal(210 if early else 90, 15), target_bits=64)
        if rank != RANK_WITH_LONG_ID:
            _add_derived_quantities(database, spectrum, early, rng)
            _add_votes(database, galaxy, spectrum, early, sure=rank % 5 != 4, rng=rng)

    others = [
        ((3918, 3, 213), PAIR_CONE, 14, 0.0403),
        ((3184, 2, 169), EDGE_CONE, 12, 0.03),
        ((6122, 1, 13), LARGE_CONE, 55, 0.0025),
    ]
    for (run, camcol, number), (ra, dec, _), radius_arcsec, redshift in others:
        place = {"run": run, "camcol": camcol, "field": number, "fieldID": obj_id(run, camcol, number)}
        insert(database, "Field", **field | place)
        galaxy = galaxies[0] | place | {"objID": place["fieldID"] + 1, "ra": ra, "dec": dec}
        galaxy |= {"petroRad_r": radius_arcsec, "petroR90_r": radius_arcsec} | {
            f"mRrCc_{band}": -9999 for band in BANDS
        }
        insert(database, "PhotoObjAll", **galaxy)
        _add_spectrum(database, galaxy, spec_id(run, 1), redshift, 150, target_bits=0)
    return database


def _renamed(table, columns, band_columns):
    values = {ours: table[theirs].tolist() for ours, theirs in columns.items()}
    values |= {
        ours: [int(text.strip() or 0) for text in column]
        for ours, column in values.items()
        if isinstance(column[0], bytes)
    }
    for ours, theirs in band_columns.items():
        values |= {f"{ours}_{band}": table[theirs][:, index].tolist() for index, band in enumerate(BANDS)}
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def _add_spectrum(database, galaxy, spectrum, redshift, dispersion, target_bits):
    place = {"ra": galaxy["ra"], "dec": galaxy["dec"], "plate": spectrum >> 50, "fiberID": spectrum >> 38 & 4095}
    fit = {"z": redshift, "zErr": 1e-5, "zWarning": 0, "class": "GALAXY", "subClass": "", "snMedian": 12.5}
    fit |= {"z_noqso": 0, "zErr_noqso": 0, "zWarning_noqso": 0, "velDisp": dispersion, "velDispErr": 8}
    survey = {"sciencePrimary": 1, "instrument": "SDSS", "mjd": 52_000, "legacy_target1": target_bits}
    insert(database, "SpecObjAll", specObjID=spectrum, bestObjID=galaxy["objID"], **place, **fit, **survey)


def _add_derived_quantities(database, spectrum, early, rng):
    def either(if_early, if_late, scatter):
        return rng.normal(if_early if early else if_late, scatter)

    mass, star_formation = either(10.8, 9.8, 0.2), either(-1.2, 0.1, 0.3)
    extra = {"lgm_tot_p50": mass, "sfr_tot_p50": star_formation, "specsfr_tot_p50": star_formation - mass}
    extra |= {"bptclass": -1 if early else 1, "oh_p50": -9999 if early else rng.normal(8.9, 0.1)}
    insert(database, "galSpecExtra", specObjID=spectrum, **extra)
    widths = {"h_alpha": -22, "h_beta": -5, "oiii_5007": -3, "nii_6584": -8, "oii_3726": -9}
    lines = {f"{line}_eqw": width * either(0.02, 1, 0.05) for line, width in widths.items()}
    lines |= {f"{line}_flux": -12 * lines[f"{line}_eqw"] for line in widths}
    insert(database, "galSpecLine", specObjID=spectrum, **lines)
    indices = {
        "d4000_n": either(1.9, 1.3, 0.08),
        "d4000": either(2.1, 1.45, 0.08),
        "lick_hd_a_sub": either(-1.5, 4.5, 0.8),
    }
    insert(database, "galSpecIndx", specObjID=spectrum, **indices)
    population = {"age": either(9, 4, 0.8), "metallicity": either(0.02, 0.012, 0.002), "logMass": mass + 0.1}
    insert(database, "stellarMassFSPSGranEarlyDust", specObjID=spectrum, **population)


def _add_votes(database, galaxy, spectrum, early, sure, rng):
    lead = rng.uniform(0.82, 0.95) if sure else rng.uniform(0.5, 0.7)
    smooth = round(lead if early else 1 - lead, 3)
    disc = round(1 - smooth, 3)
    old_id = dr7_id(galaxy["objID"])
    insert(database, "PhotoObjDR7", dr7objID=old_id, dr8objID=galaxy["objID"], distance=0.0, modeDR7=1, modeDR8=1)

    votes = {"nvote": 40, "p_el": smooth, "p_cs": disc, "p_el_debiased": smooth, "p_cs_debiased": disc}
    votes |= {"p_cw": disc, "p_acw": 0, "p_edge": 0, "p_dk": 0, "p_mg": 0}
    flags = {"elliptical": int(sure and early), "spiral": int(sure and not early), "uncertain": int(not sure)}
    insert(database, "zooSpec", specobjid=spectrum, objid=galaxy["objID"], dr7objid=old_id, **votes, **flags)

    answers = {name: round(rng.uniform(), 3) for name in schema()["zoo2MainSpecz"] if name.endswith("_debiased")}
    for answer, share, flag in (("a01_smooth", smooth, "elliptical"), ("a02_features_or_disk", disc, "spiral")):
        answers[f"t01_smooth_or_features_{answer}_debiased"] = share
        answers[f"t01_smooth_or_features_{answer}_flag"] = flags[flag]
    ids = {"specobjid": spectrum, "dr8objid": galaxy["objID"], "dr7objid": old_id}
    insert(database, "zoo2MainSpecz", total_classifications=42, **ids, **answers)
