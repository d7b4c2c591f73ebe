"""What the catalog holds of one band of a galaxy, and the same in words."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache, reduce
from math import isfinite
from operator import or_
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import func, select, text

from catalog import Catalog
from catalog.models import MODEL_KINDS
from catalog.reconstruction import current_result, find_band
from catalog.runs import find_runs
from catalog.schema.galaxies import cutout
from catalog.summary import SUMMARY_COLUMNS
from catalog.triggers.summaries import PRECEDENCE
from jobs.modelling.showing import select_rows
from jobs.reporting.galaxy_profiles import StoredProfiles, unless_voided
from jobs.reporting.pictures import blue_to_red
from jobs.reporting.quantities import quantity
from jobs.reporting.words import minus, number, place_words, shortened, with_error
from morphology.all_flags import ALL_FLAGS
from morphology.colours.flags import ColourFlag
from morphology.columns import described_fields
from morphology.flags import DescribedFlag
from morphology.hubble.result import PROBABILITIES
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS
from morphology.morphometry.result import Morphometry
from morphology.preparation.flags import MorphFlag
from morphology.voiding import topic_bits, voiding_bits

if TYPE_CHECKING:
    from jobs.reporting.galaxy_maps import BandMaps

# Each table's source and columns. Every kind of measurement is a source, for this band, and so is the summary.
TABLES = {
    "Hubble type": ("summary", "hubble_type hubble_t prob_late prob_barred prob_edge_on prob_disturbed"),
    "Hubble class": ("summary", " ".join(PROBABILITIES)),
    "Light": ("morphometry", "rp_arcsec r50_arcsec petro_mag q pa_deg psf_fwhm_arcsec snr snr_within_rp masked_share"),
    "Morfometryka's indices": ("morphometry", "c1 c2 a1 a3 s1 s3 gini m20 entropy sigma_psi"),
    "The literature's indices": (
        "morphometry",
        "lotz_gini lotz_m20 gini_m20_merger gini_m20_bulge cas_c cas_a cas_s multimode intensity deviation "
        "outer_asymmetry shape_asymmetry",
    ),
    "2D Sérsic fit": ("morphometry", "sersic_n sersic_re_arcsec sersic_q sersic_mag sersic_chi2"),
    "At its redshift": ("summary", "re_kpc"),
    "One fit to all bands": ("multiband", "rest_re_kpc rest_n"),
    "Components": (
        "components",
        "best_model bulge_to_total bulge_re_arcsec bulge_n disc_re_arcsec bar_to_total bar_re_arcsec nucleus_share",
    ),
    "Isophotes": ("profiles", "mu_e re_arcsec r25_arcsec disciness twist_deg break_radius_arcsec break_kind"),
    "Bar and arms": ("morphometry", "bar_strength bar_length_arcsec arm_strength pitch_angle_deg lopsidedness"),
    "Shapelets": ("shapelets", "resolution_arcsec scale1_arcsec scale2_arcsec captured_share residual"),
    "Colour and spectrum": (
        "summary",
        "r_mag u_r g_r log_mass log_ssfr velocity_dispersion d4000 h_delta_a h_alpha_ew age_gyr metallicity bpt_class",
    ),
}
_DECIMALS = {"ra": 5, "dec": 5, "redshift": 4}
_SUMMARY = "SELECT * FROM galaxy_summary WHERE galaxy_id = :id"
_WHY_NULL = "SELECT name, why_null(:galaxy, name) FROM unnest(CAST(:columns AS text[])) AS name"
_CLASSES = """
    SELECT run_name, kind, is_current, class_name, probability, m_index, held_out
    FROM classes JOIN run USING (run_id, kind) WHERE galaxy_id = :id ORDER BY is_current DESC, run_id
"""
_WITHHELD = "SELECT name AS run_name, reason FROM withheld JOIN run USING (run_id) WHERE input_id = :id ORDER BY run_id"
_LABELS = f"SELECT source, label, t_type, original FROM visual_label WHERE galaxy_id = :id ORDER BY {PRECEDENCE}"
_MODELS_FLAGS = [name for kind in MODEL_KINDS.values() for name in kind.summary if name.endswith("_flags")]
_VOIDING = {name: voiding_bits(kind.result) for name, kind in MEASUREMENT_KINDS.items()}
_VOIDING["summary"] = {column.name: topic_bits(column.topic) for column in SUMMARY_COLUMNS}


class Line(NamedTuple):
    label: str
    value: str
    column: str = ""
    voided_by: tuple[DescribedFlag, ...] = ()
    measured: str = ""  # the number, even where the value reads "voided"


class BandRecord:
    def __init__(self, catalog: Catalog, name: str | int, band: str | None) -> None:
        with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            self.galaxy = galaxy = find_band(connection, name, band)  # with the band's row of cutout
            runs = {run.kind: run for run in find_runs(connection, is_current=True)}
            self.run = runs.get("morphometry")
            kinds = (name for name, kind in MEASUREMENT_KINDS.items() if kind.grain.is_single)
            rows = {kind: current_result(connection, kind, galaxy) for kind in kinds}
            self.stored = {kind: row._asdict() for kind, row in rows.items() if row}
            self.profiles = StoredProfiles.of(connection, runs, galaxy.input_id, galaxy.band)
            self.classes = select_rows(connection, _CLASSES, id=galaxy.galaxy_id)
            self.withheld = select_rows(connection, _WITHHELD, id=galaxy.input_id)
            self.labels = select_rows(connection, _LABELS, id=galaxy.galaxy_id)
            (self.summary,) = select_rows(connection, _SUMMARY, id=galaxy.galaxy_id)
            self._type_notes = connection.scalar(select(func.hubble_flag_notes(galaxy.name))) or ""
            bands = connection.scalars(select(cutout.c.band).where(cutout.c.checksum == galaxy.checksum))
            self.bands = blue_to_red(sorted(bands))
        self._catalog = catalog

    def images(self) -> GalaxyImages:
        return GalaxyImages(bands=self._catalog.cutouts.read(self.galaxy.checksum), redshift=self.galaxy.redshift)

    def maps_of(self, images: GalaxyImages) -> "BandMaps":
        """Measure this band of some images now, with the current run's settings."""
        from jobs.reporting.galaxy_maps import BandMaps  # brings in the measuring kernels, which a report can skip

        return BandMaps(images, self.galaxy.band, {} if self.run is None else self.run.settings, self.stored)

    @cached_property
    def maps(self) -> "BandMaps":
        return self.maps_of(self.images())

    @property
    def values(self) -> Mapping[str, Any]:
        """The stored morphometry, or else that measured now."""
        return self.stored.get("morphometry") or fresh_values(self.maps)

    def facts(self) -> list[str]:
        galaxy = self.galaxy
        return place_words(galaxy.ra, galaxy.dec, galaxy.redshift) + ["SIMULATED"] * galaxy.simulated

    def title(self) -> str:
        return "  ·  ".join([shortened(self.galaxy.name, 50), f"band {self.galaxy.band}", *self.facts()])

    def tables(self) -> dict[str, list[Line]]:
        """Named values, by heading. A table with no value at all is left out."""
        sources = self.stored | {"summary": self.summary, "morphometry": self.values}
        of_models = reduce(or_, (self.summary[name] or 0 for name in _MODELS_FLAGS))
        tables = {
            heading: lines(source, sources[source], names, of_models if source == "summary" else self.values["flags"])
            for heading, (source, names) in TABLES.items()
            if source in sources
        }
        tables["Classes"] = self._classes()
        tables["Colours"] = colour_lines(self.profiles)
        return {heading: own for heading, own in tables.items() if any(line.value != number(None) for line in own)}

    def _classes(self) -> list[Line]:
        found = [
            Line(f"Run {shortened(row['run_name'], 20)}", f"{row['class_name']}, p = {row['probability']:.2f}")
            for row in self.classes
            if row["is_current"]
        ]
        visual = Line("Visual type", visual_type(self.summary) or number(None))
        return [*found, *lines("summary", self.summary, "m_index"), visual]

    def flags(self) -> dict[DescribedFlag, str]:
        rows = (self.values, *(row for kind, row in self.stored.items() if kind != "multiband"))  # told in `gaps`
        bits = [row["flags"] for row in rows]
        bits += [self.summary[name] or 0 for name in _MODELS_FLAGS]
        notes = "\n".join([self._type_notes, *(row.get("flag_notes") or "" for row in rows)])
        return flag_accounts(reduce(or_, bits), notes)

    def ruled_out(self) -> str:
        return ruled_out(self.summary)

    def gaps(self) -> list[str]:
        """Why the tables lack values: a sentence for each reason that the flags do not give."""
        in_summary = self.summary["band"] == self.galaxy.band
        columns = [
            name
            for source, names in TABLES.values()
            for name in names.split()
            if (in_summary or source == "summary") and self.summary.get(name, "") is None
        ]
        with self._catalog.engine.connect() as connection:
            reasons = connection.execute(text(_WHY_NULL), {"galaxy": self.galaxy.name, "columns": columns}).all()
        told, labels = tuple(f"{flag.name}:" for flag in self.flags()), defaultdict(list)
        for name, reason in reasons:
            if reason and not reason.startswith(told):
                labels[reason].append(quantity(name).name)
        parts = unless_voided("components", self.stored.get("components", {}), self.values["flags"])
        for name in TABLES["Components"][1].split():
            if (model := parts.get("best_model")) and self.stored["components"][name] is None:
                labels[f"The best model, {model}, has no {name.partition('_')[0]}."].append(quantity(name).name)
        for line in (self.stored.get("profiles", {}).get("null_notes") or "").splitlines() if not in_summary else ():
            labels[line.partition(": ")[2]].append(quantity(line.partition(": ")[0]).name)
        for pair, row in self.profiles.pairs.items():
            if row["colour"] is None or row["gradient"] is None:
                flag = MorphFlag.NO_SOURCE if row["flags"] & MorphFlag.NO_SOURCE else ColourFlag.NO_GRADIENT
                labels[flag.meaning if row["flags"] & flag.value else "A flag of one band voids it."].append(pair)
        return [f"{', '.join(own)}: {reason}" for reason, own in labels.items()]

    def origin(self) -> str:
        """Where the values came from."""
        if "morphometry" not in self.stored or self.run is None:
            return "These values were measured just now. `morphcat measure` stores them."
        origin = f"Values are those stored by run {shortened(self.run.name, 50)}; the maps were made with its settings"
        if self.run.algorithm_version != MEASUREMENT_KINDS["morphometry"].version:
            origin += ", but by a newer algorithm, so they may differ. `morphcat measure` measures afresh"
        if self.galaxy.zeropoint_mag is None:
            return f"{origin}. There are no magnitudes, since the image has no zero point."
        return f"{origin}. Measured magnitudes are not corrected for extinction."

    def remarks(self) -> list[str]:
        """Each flag in words, why other values are missing, and then where the values came from."""
        flags = [f"{flag.name}: {account}" for flag, account in self.flags().items()]
        told = [*(flags or ["No flag is set in this band."]), self.ruled_out(), *self.gaps(), self.origin()]
        return list(filter(None, told))


def flag_accounts(bits: int, notes: str) -> dict[DescribedFlag, str]:
    """Each flag that is set, with what happened and what it voids. Those that void the most come first."""
    return {flag: flag.account(notes) for flag in sorted(flags_in(bits), key=lambda flag: -len(flag.voids))}


@lru_cache(maxsize=4096)
def flags_in(bits: int) -> tuple[DescribedFlag, ...]:
    return tuple(flag for flag in ALL_FLAGS if flag.value & bits)


def ruled_out(summary: Mapping[str, Any]) -> str:
    """Why `usable(flags)` is false in a row of galaxy_summary; empty if it is not."""
    names = " and ".join(str(flag.name) for flag in flags_in(summary["flags"] or 0) if flag.rules_out)
    return names and f"It is ruled out of default samples by {names} in its main band, {summary['band']}."


def colour_lines(profiles: StoredProfiles) -> list[Line]:
    """The flags of either band's image void a colour too."""

    def flags(row: Mapping[str, Any]) -> int:
        return reduce(or_, (profiles.images.get(row[key], {}).get("flags", 0) for key in ("blue_band", "red_band")))

    return [
        lines("colours", row, name, flags(row))[0]._replace(label=label.format(pair))
        for name, label in (("colour", "{} [mag]"), ("gradient", "{} gradient [mag a dex]"))
        for pair, row in profiles.measured_pairs.items()
    ]


def fresh_values(maps: "BandMaps") -> dict[str, Any]:
    return {name: getattr(maps.fresh, name) for name in described_fields(Morphometry)}


def lines(source: str, row: Mapping[str, Any], names: str, more_flags: int = 0) -> list[Line]:
    """These columns of a kind of measurement or of the summary, each with its error and the flags that void it."""
    flags, found = (row.get("flags") or 0) | more_flags, []
    for name in names.split():
        voided_by = flags_in(flags & _VOIDING[source].get(name, 0))
        measured = worded(row, name)
        found.append(Line(quantity(name).label, "voided" if voided_by else measured, name, voided_by, measured))
    return found


def worded(values: Mapping[str, Any], name: str) -> str:
    """One of a row's values, with its error if the row has one."""
    value = values.get(name)
    if isinstance(value, str | int):
        return str(value)
    is_plain = name.startswith("prob_") or (name.endswith("_mag") and f"{name}_err" not in values)
    if value is not None and (decimals := 2 if is_plain else _DECIMALS.get(name)):
        return minus(f"{value:.{decimals}f}") if isfinite(value) else number(None)
    return with_error(value, values.get(f"{name}_err"))


def visual_type(row: Mapping[str, Any]) -> str:
    """A row's label and Hubble stage; empty if it has neither."""
    stage = "" if row["t_type"] is None else minus(f"T = {row['t_type']:g}")
    return ", ".join(filter(None, [shortened(row["label"] or "", 18), stage]))
