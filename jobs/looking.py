"""`look`: one galaxy's type, size and bulge, with no catalog."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property, reduce
from html import escape
from math import ceil, isfinite
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Any

from catalog.export.files import writable
from catalog.messages import say_compiling
from ingest.fetching.single import fetch_one
from ingest.files.options import checked_value
from ingest.files.single import galaxy_of_files, is_image_path
from ingest.sky import as_text
from ingest.store import NewGalaxy
from jobs.reporting.output import FIGURE_ENDINGS
from jobs.reporting.words import place_words, shortened, with_error
from morphology.all_flags import ALL_FLAGS
from morphology.bands import by_nearness_to_r
from morphology.columns import described_fields
from morphology.compiling import announcing
from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError
from morphology.hubble.classify import type_of_band
from morphology.hubble.result import CLASSES, DWARF_NAME, HubbleType
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS
from morphology.measuring import Measurer
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.recipes import Recipe
from morphology.topics import Topic
from morphology.voiding import field_topics, topic_bits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RECIPES = {kind: Recipe.of(kind, {}) for kind in ("morphometry", "components")}
_RENAMED = {"t": "hubble_t", "t_err": "hubble_t_err", "name": "hubble_type", "flags": "hubble_flags"}
_OF_SURVEYS = {"band": "bands", "cutout_size": "cutout_size"}  # under a request's names
_WORST_FIRST = sorted(ALL_FLAGS, key=lambda flag: -len(flag.voids))
_LIKELY = 0.1  # a class with less probability is not mentioned


def _columns() -> Iterator[tuple[str, tuple[str, str, Topic]]]:
    """Each column of galaxy_summary that is given: its kind, its name there, and what it concerns."""
    for name in (each.name for each in fields(HubbleType)):
        yield _RENAMED.get(name, name), ("hubble", name, Topic.NOTHING if name == "flags" else Topic.HUBBLE_TYPE)
    for kind in _RECIPES:
        result = MEASUREMENT_KINDS[kind].result
        for column in MEASUREMENT_KINDS[kind].summary or described_fields(result):
            name = "flags" if column.endswith("_flags") else column
            yield column, (kind, name, field_topics(result).get(name, Topic.NOTHING))


_COLUMNS = {column: source for column, source in _columns() if column != "flag_notes"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Look:
    """One galaxy in its main band. Print it for a few lines; a notebook also shows its figure."""

    name: str
    band: str
    values: dict[str, Any]  # under galaxy_summary's names, with None where that has NULL
    flags: dict[str, str]  # what each one found, and what it voids
    images: GalaxyImages
    _title: str
    _rows: Mapping[str, Mapping[str, Any]] = field(repr=False)  # as measured, by kind

    def __repr__(self) -> str:
        return "\n".join([self._title, *(f"{heading:<7}{words}" for heading, words in self._lines)])

    def _repr_html_(self) -> str:
        from jobs.reporting.glance import as_data_url

        return f'<pre>{escape(repr(self))}</pre><img alt="The galaxy and its model" src="{as_data_url(self._draw())}">'

    def figure(self) -> "Figure":
        """The image, its mask, model, residual and profile, over the lines that are printed."""
        return self._draw(repr(self))

    def _draw(self, words: str = "") -> "Figure":
        from jobs.reporting.glance import glance

        return glance(self.images, self.band, self._rows, words)

    @cached_property
    def _lines(self) -> list[tuple[str, str]]:
        said = {
            "Type": ("prob_elliptical", self._type),
            "Size": ("sersic_re_arcsec", self._size),
            "Bulge": ("bulge_to_total", self._bulge),
        }
        lines = [(heading, words() or self._why_not(column)) for heading, (column, words) in said.items()]
        flags = [f"{name}: {account}" for name, account in self.flags.items()] or ["None."]
        if flags[2:] and all(self.values[column] is None for column, _ in said.values()):  # the worst says enough
            flags[1:] = [f"Also {', '.join(list(self.flags)[1:])}."]
        return [*lines, *(("" if place else "Flags", words) for place, words in enumerate(flags))]

    def _why_not(self, column: str) -> str:
        topic = _COLUMNS[column][-1]
        causes = [flag.name for flag in _WORST_FIRST if flag.name in self.flags and flag.voids & topic]
        return f"Not given, because of {causes[0]}." if causes else "It could not be measured."

    def _type(self) -> str:
        values = self.values
        if values["prob_elliptical"] is None:
            return ""
        chances = sorted(((values[f"prob_{name}"], word) for name, word in CLASSES.items()), reverse=True)
        stage = f"{values['hubble_type']}, T = {with_error(values['hubble_t'], values['hubble_t_err'])}"
        if values["hubble_t"] is None:
            stage = "Dwarf spheroidal" if values["hubble_type"] == DWARF_NAME else "No stage"
        return f"{stage}. Chances: {', '.join(f'{word} {each:.0%}' for each, word in chances if each >= _LIKELY)}."

    def _size(self) -> str:
        parts = (
            self._worded("Re = {}″", "sersic_re_arcsec"),
            self._worded("{} kpc", "re_kpc"),
            self._worded("Sérsic n = {}", "sersic_n"),
            self._worded("b/a = {}", "sersic_q"),
            self._worded("{} mag", "sersic_mag"),
        )
        if not parts[0]:
            return self._worded("Petrosian radius {}″. Re: ", "rp_arcsec", self._why_not("sersic_re_arcsec"))
        return ", ".join(filter(None, parts)) + "."

    def _bulge(self) -> str:
        if (bulge := self.values["bulge_to_total"]) is None:
            return ""
        error = ceil(100 * self.values["bulge_to_total_err"]) / 100
        bar = f", and a bar has {share:.0%} of the light" if (share := self.values["bar_to_total"]) else ""
        return f"B/T = {bulge:.2f} ± {error:.2f}{bar}. The best model is {self._rows['components']['best_model']}."

    def _worded(self, form: str, column: str, ending: str = "") -> str:
        if (value := self.values[column]) is None:
            return ""
        return form.format(with_error(value, self.values.get(f"{column}_err"))) + ending


def look(
    target: Any,
    output: str | Path | None = None,
    *,
    survey: str | None = None,
    image: Any = None,
    redshift: float | None = None,
    main_band: str | None = None,
    **file_options: Any,
) -> Look:
    """Measure and type one galaxy, as a catalog would. No database is needed, and nothing is stored.

    ``target`` is a FITS file or a list of one for each band; or else a name, "RA DEC", (ra, dec) or a SkyCoord. Those
    are fetched from ``survey``, by default the Legacy Surveys, or cut from the mosaic ``image``. ``file_options`` are
    those of ``ingest_files``, of which a survey takes ``band`` and ``cutout_size``. The figure is written to
    ``output``, a .png, .pdf or .svg file.
    """
    targets = list(target) if isinstance(target := as_text(target), list | tuple) else [target]
    given = (*targets, output or "", "" if isinstance(image, list | tuple | Mapping | None) else image)
    if not (targets and all(isinstance(each, str | os.PathLike) for each in given)):
        raise InvalidInputError(
            "look takes a FITS file's path, a name, or a position such as (150.1, 2.2), and then the figure's path. "
            "For an array, use hubble_type, measure_morphometry or fit_components."
        )
    path = None if output is None else writable(output, FIGURE_ENDINGS)
    if redshift is not None:
        redshift = checked_value("redshift", redshift)
    if image is not None or len(targets) > 1 or is_image_path(targets[0]):
        if survey:
            raise InvalidInputError("--survey fetches a name or a position, and you gave an image. Leave one out.")
        new = galaxy_of_files(targets, image, file_options)
    elif strangers := file_options.keys() - _OF_SURVEYS:
        option = min(strangers).replace("_", "-")
        raise InvalidInputError(f"--{option} describes your own image, and {target!r} is to be fetched from a survey.")
    else:
        asked = {_OF_SURVEYS[name]: value for name, value in file_options.items()}
        new = fetch_one(targets[0], survey or "legacy", **asked)
    with announcing(_share_compiling):
        seen = _measured(new, new.record.redshift if redshift is None else redshift, main_band)
        if path:
            from jobs.reporting.glance import save

            save(seen.figure(), path)
    return seen


def _share_compiling() -> None:
    from jobs.measuring.ahead import compile_ahead

    say_compiling()
    compile_ahead("components", "appearance", "morphometry")  # from the far end, so that the two seldom meet


def _measured(new: NewGalaxy, redshift: float | None, chosen_band: str | None) -> Look:
    names = [band.band for band in new.bands]
    if chosen_band not in (None, *names):
        raise InvalidInputError(f"--main-band is {chosen_band}, and the galaxy has {', '.join(names)}.")
    images = GalaxyImages(bands=new.bands, redshift=redshift)
    measurer = Measurer(prepare_galaxy(images, _RECIPES["morphometry"].preparation))
    results = {kind: measurer.results(recipe) for kind, recipe in _RECIPES.items()}
    usable = [row.band for row in results["morphometry"] if not row.flags & MorphFlag.ruling_out()]
    place = names.index(band := chosen_band or by_nearness_to_r(usable or names, redshift)[0])
    rows = {kind: _as_row(each[place]) for kind, each in results.items()}
    typed = type_of_band(measurer.galaxy.bands[place], band, redshift)
    rows["hubble"] = {name: _known(value) for name, value in asdict(typed).items()}
    values = {
        column: None if (rows[kind]["flags"] | rows["morphometry"]["flags"]) & topic_bits(topic) else rows[kind][name]
        for column, (kind, name, topic) in _COLUMNS.items()
    }
    size = values["sersic_re_arcsec"]
    values["re_kpc"] = _known(float(size * kpc_per_arcsec(redshift))) if size and redshift else None
    raised = reduce(or_, (row["flags"] for row in rows.values()))
    notes = "\n".join(row["flag_notes"] or "" for row in rows.values())
    flags = {str(flag.name): flag.account(notes) for flag in _WORST_FIRST if flag.value & raised}
    name = new.record.title or "The galaxy"
    title = "  ·  ".join([shortened(name, 50), f"band {band}", *place_words(new.record.ra, new.record.dec, redshift)])
    return Look(name=name, band=band, values=values, flags=flags, images=images, _title=title, _rows=rows)


def _as_row(result: Any) -> dict[str, Any]:
    return {name: _known(getattr(result, name)) for name in ("band", *described_fields(type(result)))}


def _known(value: Any) -> Any:
    return None if isinstance(value, float) and not isfinite(value) else value
