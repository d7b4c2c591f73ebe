"""What the catalog holds of one band of a galaxy, with the maps behind it made afresh, and the same in words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from catalog import Catalog
from catalog.reconstruction import current_result, find_band
from catalog.runs import current_run
from jobs.measuring.recipes import ALGORITHM_VERSIONS, Recipe
from jobs.modelling.showing import select_rows
from jobs.reporting.page import minus, number, with_error
from jobs.reporting.quantities import quantity
from morphology.all_flags import ALL_FLAGS
from morphology.columns import described_fields
from morphology.morphometry.result import Morphometry

Lines = list[tuple[str, str]]

_TABLES = {
    "Light": "rp_arcsec r50_arcsec petro_mag q pa_deg psf_fwhm_arcsec snr snr_within_rp masked_share",
    "Indices": "c1 c2 a1 a3 s1 s3 gini m20 entropy sigma_psi",
    "2D Sérsic fit": "sersic_n sersic_re_arcsec sersic_q sersic_mag sersic_chi2",
    "Shapelets": "resolution_arcsec scale1_arcsec scale2_arcsec captured_share residual",
}
_SUMMARY = "SELECT * FROM galaxy_summary WHERE galaxy_id = :id"
_CLASSES = "SELECT * FROM classes JOIN run USING (run_id, kind) WHERE galaxy_id = :id AND is_current ORDER BY kind"


class BandRecord:
    def __init__(self, catalog: Catalog, name: str | int, band: str | None) -> None:
        from morphology.morphometry.measure import measure_prepared
        from morphology.preparation.prepare import prepare_galaxy

        with catalog.engine.connect() as connection:
            self.galaxy = galaxy = find_band(connection, name, band)  # with the band's row of cutout
            self.run = current_run(connection, "morphometry")
            rows = (current_result(connection, kind, galaxy) for kind in ("morphometry", "shapelets"))
            self.stored, self.shapelets = (row._asdict() if row else {} for row in rows)
            self.classes = select_rows(connection, _CLASSES, id=galaxy.galaxy_id)
            (self.summary,) = select_rows(connection, _SUMMARY, id=galaxy.galaxy_id)
        images = catalog.images(galaxy.name)
        recipe = Recipe.of("morphometry", {} if self.run is None else self.run.settings)
        prepared = prepare_galaxy(images, recipe.preparation)
        results = measure_prepared(prepared, replace(recipe.own, resamples=0), maps=True)
        index = [each.band for each in images.bands].index(galaxy.band)
        self.source, self.fresh = images.bands[index], results[index]  # measured now, with its maps
        assert self.fresh.maps is not None
        self.maps = self.fresh.maps
        self.values = self.stored or {name: getattr(self.fresh, name) for name in described_fields(Morphometry)}

    def title(self) -> str:
        galaxy = self.galaxy
        parts = [_shortened(galaxy.name, 50), f"band {galaxy.band}"]
        if galaxy.ra is not None:
            parts.append(minus(f"RA {galaxy.ra:.5f}°, Dec {galaxy.dec:+.5f}°"))
        if galaxy.redshift is not None:
            parts.append(minus(f"z = {galaxy.redshift:.4f}"))
        return "  ·  ".join(parts + ["SIMULATED"] * galaxy.simulated)

    def tables(self) -> dict[str, Lines]:
        """Named values, by heading."""
        values = self.shapelets | self.values
        return {heading: _lines(values, names) for heading, names in _TABLES.items()} | {"Classes": self._classes()}

    def _classes(self) -> Lines:
        known = self.summary
        lines = [(f"Run {r['run_name']:.20}", f"{r['class_name']}, p = {r['probability']:.2f}") for r in self.classes]
        lines.append((quantity("m_index").label, number(known["m_index"])))
        stage = "" if known["t_type"] is None else minus(f"T = {known['t_type']:g}")
        label = ", ".join(filter(None, [_shortened(known["label"] or "", 18), stage]))
        return [*lines, ("Visual type", label or number(None))]

    def remarks(self) -> list[str]:
        """Each flag in words, and then where the values came from."""
        bits = self.values["flags"] | self.shapelets.get("flags", 0)
        remarks = [
            f"{flag.name}: {flag.meaning}{' This rules it out of default samples.' if flag.rules_out else ''}"
            for flag in ALL_FLAGS
            if bits & flag.value
        ] or ["No flag is set in this band."]
        if not self.stored or self.run is None:
            return [*remarks, "These values were measured for this figure. `morphcat measure` stores them."]
        origin = f"Values are those stored by run {_shortened(self.run.name, 50)}; the maps were made with its settings"
        if self.run.algorithm_version != ALGORITHM_VERSIONS["morphometry"]:
            origin += ", but by a newer algorithm, so they may differ. `morphcat measure --promote` measures afresh"
        if self.source.zeropoint_mag is None:
            return [*remarks, f"{origin}. There are no magnitudes, since the image has no zero point."]
        return [*remarks, f"{origin}. Magnitudes are not corrected for extinction."]


def _lines(values: Mapping[str, Any], names: str) -> Lines:
    return [(quantity(name).label, with_error(values.get(name), values.get(f"{name}_err"))) for name in names.split()]


def _shortened(text: str, most: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
