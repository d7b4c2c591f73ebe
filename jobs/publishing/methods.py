"""The methods paragraph of a release, which speaks only of what is in it, and whom to cite."""

import json
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from catalog.export.latex import escaped
from ingest.counting import counted
from jobs.publishing.papers import FERRARI, KELLY, PAPERS, Paper, cite
from jobs.publishing.tables import FILES, SIMULATION
from jobs.reporting.words import listed
from morphology.cosmology import H0_KM_S_MPC, OMEGA_M

_INDICES = {  # a column, and the indices that come with it
    "cas_c": f"the CAS indices of {cite('Conselice2003')}",
    "lotz_gini": f"Gini and M20 of {cite('Lotz2004')}",
    "gini_m20_bulge": f"the bulge and merger statistics of {cite('RodriguezGomez2019')}",
    "multimode": f"the MID statistics of {cite('Freeman2013', 'Peth2016')}",
    "outer_asymmetry": f"the outer asymmetry of {cite('Wen2014')}",
    "shape_asymmetry": f"the shape asymmetry of {cite('Pawlik2016')}",
    "g2": f"G2 of {cite('Rosa2018')}",
}
_STEPS = {
    "morphometry.rp_arcsec": "The sky and the masks of neighbours were found automatically. Each galaxy's centre, "
    "ellipse and Petrosian radius were measured in one band and carried to the others. That was the band named in "
    "preparation.reference_band if it showed the galaxy, and otherwise the one nearest to r that showed it well.",
    "morphometry.c1": f"Concentration, asymmetry, smoothness, entropy and spirality follow {FERRARI}.",
    "morphometry.bar_strength": "Lopsidedness, bars and arms were measured from Fourier modes of the deprojected disc.",
    "morphometry.sersic_n": "A Sersic profile, convolved with the PSF, was fitted to each band.",
    "multiband.sersic_n": "One Sersic profile was fitted to all of a galaxy's bands at once.",
    "components.best_model": "Models with a Sersic bulge, a disc or both were compared. A bar, a ring or a nucleus was "
    "added if the settings allowed it and the fit needed it. The column best_model names the parts that were kept.",
    "isophotes.intensity": f"Ellipses were fitted to the isophotes by the method of {cite('Jedrzejewski1987')}.",
    "colours.colour": "Colours were measured in one aperture, after the bands' PSFs were matched.",
    "morphometry.c1_std": "The indices ending in _std were brought to reference conditions by a network that was "
    f"trained on the EFIGI galaxies of {cite('Baillard2011')}.",
}
_MODELS = {
    "hubble": "Hubble types come from a network that learnt the types given by the experts of EFIGI, in "
    + cite("Baillard2011"),
    "gmm": f"The classes in gmm_class come from a Gaussian mixture of shapelet coefficients, after {KELLY}",
    "lda": f"The classes in lda_class, and m_index, come from a linear discriminant, after {FERRARI}",
}
_FITTED = {"shipped": "", "fitted here": "this catalog", "imported": "another catalog"}
_SOURCES = {
    FILES: "the authors' own files",
    SIMULATION: "a simulation",
    "SDSS DR17": f"SDSS DR17, described by {cite('Abdurrouf2022')}",
    "Legacy Surveys DR10": f"DR10 of the Legacy Surveys, described by {cite('Dey2019')}",
}
_CREDITS = {
    "gz1": f"Visual classes include those of the volunteers of Galaxy Zoo, from {cite('Lintott2011')}.",
    "gz2": f"Visual classes include those of the volunteers of Galaxy Zoo 2, from {cite('Willett2013')}.",
    "sdss": f"Spectral quantities include those of the Sloan Digital Sky Survey, from {cite('Abdurrouf2022')}.",
}


def write_methods(folder: Path, provenance: dict[str, Any], filled: Collection[str]) -> list[Paper]:
    """``filled`` has TABLE.COLUMN for each column with a value. Returns the papers that are cited."""
    paragraph = " ".join(_sentences(provenance, filled))
    papers = [paper for paper in PAPERS.values() if str(paper) in paragraph]
    parts = [paragraph, " ".join(_settings(provenance))] if provenance["runs"] else [paragraph]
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
        source = _SOURCES.get(images["source"], images["source"])
        scales = dict.fromkeys(f"{images[f'{end}_pixel_arcsec']:.3g}" for end in ("finest", "coarsest"))
        whose = "" if images["galaxies"] == count else f" of {counted(images['galaxies'], 'galaxy', 'galaxies')}"
        yield (
            f"The images{whose} come from {source}. They are in {listed(images['bands'])}, with pixels of "
            f"{' to '.join(scales)} arcsec."
        )
        if assumed := images["with_assumed_psf"]:
            yield f"For {assumed:,} of these galaxies, the PSF was assumed from a width (flag PSF_ASSUMED)."


def _sentences(provenance: dict[str, Any], filled: Collection[str]) -> Iterator[str]:
    yield from sample_sentences(provenance)
    yield (
        f"The tables were made with morphcat {provenance['morphcat']}, which implements the methods of "
        f"{FERRARI} and {KELLY}."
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
        yield f"Other labels or spectra come from the authors' own tables, which they named {listed(others)}."
    if any(images["has_ebv"] for images in provenance["images"]):
        yield f"Galactic E(B-V) is on the scale of the map of {cite('Schlegel1998')}."
    if any(images["has_ebv"] and images["source"] == FILES for images in provenance["images"]):
        yield (
            f"For the authors' files it gives extinctions by the coefficients of {cite('Schlafly2011')}, or else "
            f"the law of {cite('Fitzpatrick1999')}."
        )
    if "galaxies.re_kpc" in filled or "galaxies.rest_re_kpc" in filled:
        yield f"Sizes in kpc are for a flat universe with H0 = {H0_KM_S_MPC:g} km/s/Mpc and Omega_m = {OMEGA_M:g}."
    yield "A value that a quality flag voids is left out of every table."


def _settings(provenance: dict[str, Any]) -> Iterator[str]:
    """A setting that every run has alike, as most of preparation's are, is given once."""
    versions = (f"{run['algorithm_version']} for {run['kind']}" for run in provenance["runs"])
    yield f"The algorithms' versions were {listed(list(dict.fromkeys(versions)))}."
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
        if own:
            name = "" if run["name"] == run["kind"] else f" (run {run['name']})"
            yield f"The settings for {run['kind']}{name} were {_pairs(own)}."
    if provenance["mocks"]:
        yield f"The settings for the mocks were {_pairs(provenance['mocks'])}."


def _pairs(settings: dict[str, Any]) -> str:
    return "; ".join(
        f"{key} = {value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()
    )
