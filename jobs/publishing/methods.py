"""The methods paragraph of a release, which speaks only of what is in it, and whom to cite."""

import json
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from catalog.export.latex import escaped
from jobs.publishing.provenance import FILES, SIMULATION
from jobs.reporting.words import listed
from morphology.cosmology import H0_KM_S_MPC, OMEGA_M


class Paper(NamedTuple):
    key: str
    cited: str
    author: str
    journal: str
    volume: int
    page: str
    year: int
    title: str = ""

    @property
    def line(self) -> str:
        return f"{self.cited}, {self.journal}, {self.volume}, {self.page}"

    @property
    def bibtex(self) -> str:
        fields = {"author": self.author, "title": self.title and f"{{{escaped(self.title)}}}"}
        fields |= {"journal": escaped(self.journal), "volume": f"{self.volume}", "pages": self.page}
        lines = (f"  {name} = {{{value}}},\n" for name, value in (fields | {"year": self.year}).items() if value)
        return f"@article{{{self.key},\n{''.join(lines)}}}\n"


FERRARI = Paper(
    "Ferrari2015",
    "Ferrari, de Carvalho & Trevisan (2015)",
    "Ferrari, Fabricio and de Carvalho, Reinaldo R. and Trevisan, Marina",
    *("The Astrophysical Journal", 814, "55", 2015),
    "Morfometryka – A New Way of Establishing Morphological Classification of Galaxies",
)
KELLY = Paper(
    "Kelly2005",
    "Kelly & McKay (2005)",
    "Kelly, Brandon C. and McKay, Timothy A.",
    *("The Astronomical Journal", 129, "1287", 2005),
    "Morphological Classification of Galaxies by Shapelet Decomposition in the Sloan Digital Sky Survey II: "
    "Multiwavelength Classification",
)
BAILLARD = Paper("Baillard2011", "Baillard et al. (2011)", "Baillard and others", "A&A", 532, "A74", 2011)

_INDICES = {  # a column, and the indices that come with it
    "cas_c": "the CAS indices of Conselice (2003)",
    "lotz_gini": "Gini and M20 of Lotz et al. (2004)",
    "gini_m20_bulge": "the bulge and merger statistics of Rodriguez-Gomez et al. (2019)",
    "multimode": "the MID statistics of Freeman et al. (2013) and Peth et al. (2016)",
    "outer_asymmetry": "the outer asymmetry of Wen et al. (2014)",
    "shape_asymmetry": "the shape asymmetry of Pawlik et al. (2016)",
    "g2": "G2 of Rosa et al. (2018)",
}
_STEPS = {
    "morphometry.c1": f"Concentration, asymmetry, smoothness, entropy and spirality follow {FERRARI.cited}.",
    "morphometry.sersic_n": "A Sersic profile, convolved with the PSF, was fitted to each band.",
    "multiband.sersic_n": "One Sersic profile was fitted to all of a galaxy's bands at once.",
    "components.best_model": "Each galaxy was fitted as a disc, a spheroid, or a bulge and a disc.",
    "isophotes.intensity": "Ellipses were fitted to the isophotes by the method of Jedrzejewski (1987).",
    "colours.colour": "Colours were measured in one aperture, after the bands' PSFs were matched.",
    "morphometry.c1_std": "The indices ending in _std were brought to reference conditions by a network that was "
    f"trained on the EFIGI galaxies of {BAILLARD.cited}.",
}
_MODELS = {
    "hubble": "Hubble types come from a network that learnt the types given by the experts of EFIGI, in "
    + BAILLARD.cited,
    "gmm": f"The classes in gmm_class come from a Gaussian mixture of shapelet coefficients, after {KELLY.cited}",
    "lda": f"The classes in lda_class, and m_index, come from a linear discriminant, after {FERRARI.cited}",
}
_FITTED = {"shipped": "", "fitted here": "this catalog", "imported": "another catalog"}
_CREDITS = {
    "gz1": "Visual classes include those of the volunteers of Galaxy Zoo, from Lintott et al. (2011).",
    "gz2": "Visual classes include those of the volunteers of Galaxy Zoo 2, from Willett et al. (2013).",
    "sdss": "Spectral quantities include those of the Sloan Digital Sky Survey.",
}


def write_methods(folder: Path, provenance: dict[str, Any], filled: Collection[str]) -> list[Paper]:
    """``filled`` has TABLE.COLUMN for each column with a value. Returns the papers whose full reference is known."""
    paragraph = " ".join(_sentences(provenance, filled))
    papers = [paper for paper in (BAILLARD, FERRARI, KELLY) if paper.cited in paragraph]
    parts = [paragraph, f"The settings were as follows. {' '.join(_settings(provenance))}"][
        : 1 + bool(provenance["runs"])
    ]
    references = "\n".join(["References", *(paper.line for paper in papers)])
    (folder / "methods.txt").write_text("\n\n".join([*map(_filled, parts), references]) + "\n", "utf-8")
    cited = f"\\nocite{{{','.join(paper.key for paper in papers)}}}  % from references.bib"
    (folder / "methods.tex").write_text("\n\n".join([*(_filled(escaped(part)) for part in parts), cited]) + "\n")
    (folder / "references.bib").write_text("\n".join(paper.bibtex for paper in papers))
    return papers


def _filled(paragraph: str) -> str:
    return textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False)


def sample_sentences(provenance: dict[str, Any]) -> Iterator[str]:
    count, where = provenance["galaxies"], provenance["selection"]
    noun = ("mock " if provenance["mocks"] else "") + ("galaxy" if count == 1 else "galaxies")
    yield f"This release has {count:,} {noun}" + (f", selected by the condition {where}." if where else ".")
    if simulated := provenance["simulated_galaxies"]:
        which = "They are all" if simulated == count else f"{simulated:,} of them are"
        yield f"{which} SIMULATED, and were not observed; the column simulated marks them."
    for images in provenance["images"]:
        source = {FILES: "the authors' own files", SIMULATION: "a simulation"}.get(images["source"], images["source"])
        scales = dict.fromkeys(f"{images[f'{end}_pixel_arcsec']:.3g}" for end in ("finest", "coarsest"))
        whose = "" if images["galaxies"] == count else f" of {images['galaxies']:,}"
        yield (
            f"The images{whose} come from {source}, in {listed(images['bands'])}, with pixels of "
            f"{' to '.join(scales)} arcsec."
        )


def _sentences(provenance: dict[str, Any], filled: Collection[str]) -> Iterator[str]:
    yield from sample_sentences(provenance)
    yield (
        f"The tables were made with morphcat {provenance['morphcat']}, which implements the methods of "
        f"{FERRARI.cited} and {KELLY.cited}."
    )
    yield from (sentence for column, sentence in _STEPS.items() if column in filled)
    if indices := [words for column, words in _INDICES.items() if f"morphometry.{column}" in filled]:
        yield f"The tables also give {listed(indices)}."
    for run in provenance["runs"]:
        if "model" in run and run["is_current"]:
            fitted = _FITTED[run["model"]["origin"]]
            again = " again" * (run["kind"] == "hubble")
            sentence = _MODELS.get(run["kind"], f"Classes also come from a {run['kind']} model")
            yield f"{sentence}{fitted and f'; it was fitted{again} to galaxies of {fitted}'}."
    sources = [*provenance["label_sources"], *provenance["spectrum_sources"]]
    yield from (sentence for source, sentence in _CREDITS.items() if source in sources)
    if others := [source for source in dict.fromkeys(sources) if source not in (*_CREDITS, "simulated")]:
        yield f"The authors supplied the labels or spectra of {listed(others)}."
    if any(images["has_ebv"] for images in provenance["images"]):
        yield "Galactic E(B-V) is on the scale of the map of Schlegel, Finkbeiner & Davis."
    if any(images["has_ebv"] and images["source"] == FILES for images in provenance["images"]):
        yield (
            "For the authors' files it gives extinctions by the coefficients of Schlafly & Finkbeiner (2011), or else "
            "the law of Fitzpatrick (1999)."
        )
    if "galaxies.re_kpc" in filled or "galaxies.rest_re_kpc" in filled:
        yield f"Sizes in kpc are for a flat universe with H0 = {H0_KM_S_MPC:g} km/s/Mpc and Omega_m = {OMEGA_M:g}."
    yield "A value that a quality flag voids is left out of every table."


def _settings(provenance: dict[str, Any]) -> Iterator[str]:
    """A setting that every run has alike, as most of preparation's are, is given once."""
    said: dict[str, Any] = {}
    everywhere = {
        key: all(other["settings"].get(key, value) == value for other in provenance["runs"])
        for run in provenance["runs"]
        for key, value in run["settings"].items()
    }
    for run in provenance["runs"]:
        own = {key: value for key, value in sorted(run["settings"].items()) if value is not None}
        own = {key: value for key, value in own.items() if "model" in run or not (everywhere[key] and key in said)}
        if run.get("model", {}).get("origin") == "shipped":  # nothing was fitted here
            own = {"model": "the one shipped with morphcat", "measurement": own.get("measurement")}
        said |= own
        name = "" if run["name"] == run["kind"] else f"run {run['name']}, "
        yield f"For {run['kind']} ({name}algorithm {run['algorithm_version']}){_pairs(own)}."
    if provenance["mocks"]:
        yield f"For the mocks{_pairs(provenance['mocks'])}."


def _pairs(settings: dict[str, Any]) -> str:
    written = (f"{key} = {value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items())
    return f": {'; '.join(written)}" if settings else ""
