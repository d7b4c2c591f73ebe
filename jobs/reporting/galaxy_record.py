"""What the catalog holds of one band of a galaxy, with the maps behind it made afresh, and the same in words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import Row

from catalog import Catalog
from catalog.reconstruction import current_result, find_band
from catalog.runs import current_run
from jobs.measuring.recipes import ALGORITHM_VERSIONS, Recipe
from jobs.modelling.showing import select_rows
from jobs.reporting.page import minus, number, with_error
from jobs.reporting.quantities import quantity
from morphology.all_flags import ALL_FLAGS
from morphology.columns import described_fields
from morphology.images import BandImage
from morphology.morphometry.result import Morphometry, MorphometryMaps

Lines = list[tuple[str, str]]

_LIGHT = {
    "rp_arcsec": "Petrosian radius Rₚ [arcsec]",
    "r50_arcsec": "Half-light radius [arcsec]",
    "petro_mag": "Petrosian magnitude [AB]",
    "q": "Axis ratio",
    "pa_deg": "Position angle, E of N [deg]",
    "psf_fwhm_arcsec": "PSF FWHM [arcsec]",
    "snr": "S/N at Rₑ",
    "snr_within_rp": "S/N of a pixel within Rₚ",
    "masked_share": "Share of the region masked",
}
_INDICES = ("c1", "c2", "a1", "a3", "s1", "s3", "gini", "m20", "entropy", "sigma_psi")
_SERSIC = {
    "sersic_n": "Index n",
    "sersic_re_arcsec": "Half-light radius Rₑ [arcsec]",
    "sersic_q": "Axis ratio",
    "sersic_mag": "Total magnitude [AB]",
    "sersic_chi2": "χ² per pixel",
}
_SHAPELETS = {
    "resolution_arcsec": "Resolution, FWHM [arcsec]",
    "scale1_arcsec": "Major scale [arcsec]",
    "scale2_arcsec": "Minor scale [arcsec]",
    "captured_share": "Share of the light captured",
    "residual": "Relative residual",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class BandRecord:
    galaxy: Row[Any]  # with the band's row of cutout
    source: BandImage
    fresh: Morphometry  # measured now, with its maps
    stored: Mapping[str, Any] | None
    shapelets: Mapping[str, Any] | None
    summary: Mapping[str, Any]
    run: Row[Any] | None

    @classmethod
    def read(cls, catalog: Catalog, name: str | int, band: str | None) -> Self:
        from morphology.morphometry.measure import measure_prepared
        from morphology.preparation.prepare import prepare_galaxy

        with catalog.engine.connect() as connection:
            galaxy, run = find_band(connection, name, band), current_run(connection, "morphometry")
            stored, shapelets = (current_result(connection, kind, galaxy) for kind in ("morphometry", "shapelets"))
            query = "SELECT * FROM galaxy_summary WHERE galaxy_id = :id"
            (summary,) = select_rows(connection, query, id=galaxy.galaxy_id)
        images = catalog.images(galaxy.name)
        recipe = Recipe.of("morphometry", {} if run is None else run.settings)
        prepared = prepare_galaxy(images, recipe.preparation)
        results = measure_prepared(prepared, replace(recipe.own, resamples=0), maps=True)
        index = [each.band for each in images.bands].index(galaxy.band)
        return cls(
            galaxy=galaxy,
            source=images.bands[index],
            fresh=results[index],
            stored=None if stored is None else stored._asdict(),
            shapelets=None if shapelets is None else shapelets._asdict(),
            summary=summary,
            run=run,
        )

    @property
    def maps(self) -> MorphometryMaps:
        assert self.fresh.maps is not None
        return self.fresh.maps

    @property
    def values(self) -> Mapping[str, Any]:
        return self.stored or {name: getattr(self.fresh, name) for name in described_fields(Morphometry)}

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
        return {
            "Light": _lines(self.values, _LIGHT),
            "Indices": _lines(self.values, {name: quantity(name).label for name in _INDICES}),
            "2D Sérsic fit": _lines(self.values, _SERSIC),
            "Classes": self._classes(),
            "Shapelets": _lines(self.shapelets or {}, _SHAPELETS),
        }

    def _classes(self) -> Lines:
        known, lines = self.summary, []
        for kind, words in (("gmm", "Mixture"), ("lda", "Discriminant")):
            given = known[f"{kind}_class"]
            lines.append((words, f"{given}, p = {known[f'{kind}_probability']:.2f}" if given else number(None)))
        lines.append((quantity("m_index").label, number(known["m_index"])))
        stage = "" if known["t_type"] is None else minus(f"T = {known['t_type']:g}")
        label = ", ".join(filter(None, [_shortened(known["label"] or "", 18), stage]))
        return [*lines, ("Visual type", label or number(None))]

    def remarks(self) -> list[str]:
        """Each flag in words, and then where the values came from."""
        bits = self.values["flags"] | (self.shapelets or {"flags": 0})["flags"]
        remarks = [
            f"{flag.name}: {flag.meaning}{' This rules it out of default samples.' if flag.rules_out else ''}"
            for flag in ALL_FLAGS
            if bits & flag.value
        ] or ["No flag is set in this band."]
        if self.stored is None or self.run is None:
            return [*remarks, "These values were measured for this figure. `morphcat measure` stores them."]
        origin = f"Values are those stored by run {_shortened(self.run.name, 50)}; the maps were made with its settings"
        if self.run.algorithm_version != ALGORITHM_VERSIONS["morphometry"]:
            origin += ", but by a newer algorithm, so they may differ. `morphcat measure --promote` measures afresh"
        if self.source.zeropoint_mag is None:
            return [*remarks, f"{origin}. There are no magnitudes, since the image has no zero point."]
        return [*remarks, f"{origin}. Magnitudes are not corrected for extinction."]


def _lines(values: Mapping[str, Any], words: Mapping[str, str]) -> Lines:
    return [(label, with_error(values.get(name), values.get(f"{name}_err"))) for name, label in words.items()]


def _shortened(text: str, most: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
