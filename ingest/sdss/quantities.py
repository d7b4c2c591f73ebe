"""Which of SkyServer's columns are fetched, and what they are called here."""

from catalog.schema.sdss import ZOO1_VOTES, ZOO2_VOTES
from ingest.sdss.details import Details
from ingest.sdss.replies import Column, identifier, integer, nonzero, number, positive, word
from ingest.sdss.survey import BANDS

_PHOTOMETRY_BY_BAND = {
    "model_mag": Column("g.modelMag"),
    "model_mag_err": Column("g.modelMagErr", positive),
    "petro_mag": Column("g.petroMag"),
    "petro_mag_err": Column("g.petroMagErr", positive),
    "extinction_mag": Column("g.extinction"),
    "petro_radius_arcsec": Column("g.petroRad", positive),
    "petro_r50_arcsec": Column("g.petroR50", positive),
    "petro_r90_arcsec": Column("g.petroR90", positive),
    "psf_fwhm_arcsec": Column("g.psffwhm", positive),
    "moment_size_pix2": Column("g.mRrCc"),
    "moment_e1": Column("g.mE1"),
    "moment_e2": Column("g.mE2"),
}
_FIELD_BY_BAND = {
    "gain": Column("f.gain", positive),
    "dark_variance": Column("f.darkVariance"),
    "psf_width_arcsec": Column("f.psfWidth", positive),
    "psf_sigma1": Column("f.psf2GSigma1", positive),
    "psf_sigma2": Column("f.psf2GSigma2", positive),
    "psf_outer_peak": Column("f.psf2GB"),
}
PHOTOMETRY_NAMES = tuple(_PHOTOMETRY_BY_BAND)
FIELD_NAMES = tuple(_FIELD_BY_BAND)

_GALAXY_JOIN = {"g": "PhotoObjAll g ON g.objID=m.id"}

PHOTOMETRY = Details(
    joins=_GALAXY_JOIN | {"f": "Field f ON f.fieldID=g.fieldID"},
    columns={
        "ra": Column("g.ra", float),
        "dec": Column("g.dec", float),
        "run": Column("g.run", int),
        "camcol": Column("g.camcol", int),
        "field": Column("g.field", int),
        "frac_dev": Column("g.fracDeV_r"),
        "dev_axis_ratio": Column("g.deVAB_r", positive),
        "exp_axis_ratio": Column("g.expAB_r", positive),
    }
    | {
        f"{name}_{band}": Column(f"{column.sql}_{band}", column.read)
        for name, column in (_PHOTOMETRY_BY_BAND | _FIELD_BY_BAND).items()
        for band in BANDS
    },
)

_REDSHIFT_FIT = {
    "redshift": Column("t.z"),
    "redshift_err": Column("t.zErr", positive),
    "redshift_warning": Column("t.zWarning", integer),
    "spectral_class": Column("t.class", word),
    "spectral_subclass": Column("t.subClass", word),
}
REDSHIFT_FIT_NAMES = tuple(_REDSHIFT_FIT)
_LINES = ("h_alpha", "h_beta", "oiii_5007", "nii_6584")

SPECTRUM = Details(
    joins={
        "t": "SpecObj t ON t.bestObjID=m.id",
        "e": "galSpecExtra e ON e.specObjID=t.specObjID",
        "x": "galSpecIndx x ON x.specObjID=t.specObjID",
        "l": "galSpecLine l ON l.specObjID=t.specObjID",
        "a": "stellarMassFSPSGranEarlyDust a ON a.specObjID=t.specObjID",
    },
    preference="t.zWarning&~16,t.snMedian DESC,t.specObjID",
    columns={
        "specobjid": Column("t.specObjID", identifier),
        "instrument": Column("t.instrument", word),
        **_REDSHIFT_FIT,
        **{f"{name}_noqso": Column(f"{column.sql}_noqso", column.read) for name, column in _REDSHIFT_FIT.items()},
        "spectrum_snr": Column("t.snMedian"),
        "velocity_dispersion": Column("t.velDisp", positive),
        "velocity_dispersion_err": Column("t.velDispErr", positive),
        "log_mass": Column("e.lgm_tot_p50", positive),
        "log_sfr": Column("e.sfr_tot_p50"),
        "log_ssfr": Column("e.specsfr_tot_p50"),
        "bpt_class": Column("e.bptclass", integer),
        "d4000": Column("x.d4000_n", positive),
        "d4000_err": Column("x.d4000_n_err", positive),
        "h_delta_a": Column("x.lick_hd_a_sub", nonzero),
        **{f"{line}_ew": Column(f"l.{line}_eqw", nonzero) for line in _LINES},
        **{f"{line}_flux": Column(f"l.{line}_flux", nonzero) for line in _LINES},
        "age_gyr": Column("a.age", positive),
        "metallicity": Column("a.metallicity"),
    },
)

ZOO1 = Details(
    joins={"v": "zooSpec v ON v.objid=m.id", "d": "PhotoObjDR7 d ON d.dr8objID=m.id"},
    preference="v.nvote DESC,v.dr7objid",
    columns={
        "matched_dr7_objid": Column("d.dr7objID dr7", identifier),
        "dr7_objid": Column("v.dr7objid", identifier),
        "votes": Column("v.nvote", integer),
        "elliptical": Column("v.elliptical", integer),
        "spiral": Column("v.spiral", integer),
        **{name: Column(f"v.{name}", number) for name in ZOO1_VOTES},
    },
)

ZOO2 = Details(
    joins={"v": "zoo2MainSpecz v ON v.dr8objid=m.id"},
    preference="v.total_classifications DESC,v.dr7objid",
    columns={
        "dr7_objid": Column("v.dr7objid", identifier),
        "votes": Column("v.total_classifications", integer),
        "elliptical": Column("v.t01_smooth_or_features_a01_smooth_flag", integer),
        "spiral": Column("v.t01_smooth_or_features_a02_features_or_disk_flag", integer),
        **{name: Column(f"v.{source}") for name, source in ZOO2_VOTES.items()},
    },
)

DISTANCE_AND_SEEING = Details(
    joins={"t": SPECTRUM.joins["t"]} | _GALAXY_JOIN,
    preference=SPECTRUM.preference,
    columns={
        name: column for name, column in SPECTRUM.columns.items() if name.startswith(("instr", "redshift", "spectral"))
    }
    | {name: PHOTOMETRY.columns[name] for name in ("run", "camcol", "field", *(f"psf_fwhm_arcsec_{b}" for b in BANDS))},
)
