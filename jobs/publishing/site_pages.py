"""What a release's site says of each galaxy. It is worded here, as in the explorer, and the browser lays it out."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Any

from sqlalchemy import Connection

from catalog.runs import find_runs
from catalog.survey_ids import ID_COLUMNS
from jobs.exploring import plots
from jobs.modelling.showing import select_rows
from jobs.publishing.discretion import Discretion
from jobs.publishing.site_columns import SiteColumn
from jobs.publishing.site_reasons import CIRCUMSTANCES, Galaxy, Reason, Reasons
from jobs.reporting.galaxy_profiles import Rows, StoredProfiles, stored_rows
from jobs.reporting.galaxy_record import TABLES, colour_lines, flag_accounts, ruled_out, worded
from jobs.reporting.gallery import type_caption
from jobs.reporting.words import number, place_words
from morphology.topics import Topic
from morphology.voiding import topic_bits

PROFILE_LAYOUT = plots.profile(StoredProfiles(lambda _: [], "").brightness())["layout"]
"""A page holds only the parts of its profile's layout that differ from this."""

_PROFILE_DIGITS = 5
_READ = {  # the columns of each kind of measurement that a page needs, or else all
    "multiband": ("band", "flag_notes", "null_notes"),
    "components": ("band", "flag_notes"),
    "morphometry": ("band", "flags", "flag_notes"),
    "isophotes": ("band", "flags", "sma_arcsec", "intensity", "intensity_err", "mu"),
    "profiles": (),
    "colours": (),
}
_FACTS = f"""
    SELECT galaxy_id, input_id, main_band, {CIRCUMSTANCES} AS circumstances,
        CASE WHEN galaxy_id = ANY (CAST(:flagged AS bigint[])) THEN hubble_flag_notes(name) END AS type_notes,
        array_remove(ARRAY[{", ".join(f"{name}::text" for name in ID_COLUMNS)}], NULL) || ARRAY(
            SELECT survey || ':' || identifier FROM survey_id WHERE galaxy_id = g.galaxy_id ORDER BY survey
        ) AS survey_ids
    FROM galaxy g WHERE galaxy_id = ANY (CAST(:ids AS bigint[]))
"""
_FLAGS_TOLD = ("flags", "hubble_flags", "component_flags", "profile_flags")  # multiband_flags has other bands' too


def headings(columns: Mapping[str, SiteColumn]) -> dict[str, list[str]]:
    """The explorer's groups of values, less what the release has no column for."""
    groups = {heading: [key for key in keys.split() if key in columns] for heading, (_, keys) in TABLES.items()}
    return {heading: keys for heading, keys in groups.items() if keys}


class Pages:
    """Asked for each galaxy in turn, it also fills the columns' printed values, and the gallery's ``cards``."""

    def __init__(self, connection: Connection, columns: Mapping[str, SiteColumn]) -> None:
        self._connection, self._columns, self._reasons = connection, columns, Reasons(connection)
        self._runs = {run.kind: run for run in find_runs(connection, is_current=True)}
        self._errors = {key for key in columns if key.endswith("_err") and key.removesuffix("_err") in columns}
        self.cards: defaultdict[str, list[Any]] = defaultdict(list)

    def of(self, places: range) -> dict[str, Any]:
        """In a page's ``values`` a number is a place in ``reasons``, each of which is words or the names of flags."""
        listed = (column.listed(places) for column in self._columns.values())
        rows = [dict(zip(self._columns, values, strict=True)) for values in zip(*listed, strict=True)]
        asked = {"ids": [row["galaxy_id"] for row in rows], "runs": [run.run_id for run in self._runs.values()]}
        asked["flagged"] = [row["galaxy_id"] for row in rows if row["hubble_flags"]]
        facts = {each["galaxy_id"]: each for each in select_rows(self._connection, _FACTS, **asked)}
        inputs = [each["input_id"] for each in facts.values()]
        stored = {kind: stored_rows(self._connection, self._runs, kind, inputs, names) for kind, names in _READ.items()}
        reasons: dict[Reason, int] = {"": 0}
        pages = []
        for row in rows:
            own = facts[row["galaxy_id"]]
            pages.append(self._page(row, own, {kind: stored[kind][own["input_id"]] for kind in stored}, reasons))
            for key, value in _card(row, own["survey_ids"]).items():
                self.cards[key].append(value)
        by_column = zip(*(page["values"] for page in pages), strict=True)
        for column, shown in zip(self._columns.values(), by_column, strict=True):
            column.add_shown(each if isinstance(each, str) else "" for each in shown)
        told = [Discretion.datum(why) if isinstance(why, str) else [flag.name for flag in why] for why in reasons]
        return {"pages": pages, "reasons": told}

    def _page(
        self, row: Mapping[str, Any], facts: Mapping[str, Any], stored: dict[str, Rows], reasons: dict[Reason, int]
    ) -> dict[str, Any]:
        band = facts["main_band"]
        notes = _notes(stored, band, facts["type_notes"])
        galaxy = Galaxy(row, facts["circumstances"], dict(line.partition(": ")[::2] for line in notes.splitlines()))
        bits = reduce(or_, (row[key] or 0 for key in _FLAGS_TOLD))
        values: list[str | int] = []
        for key, value in row.items():
            if value is not None:
                values.append(worded(row, key))
                continue
            reason = "" if key in self._errors else self._reasons.why_null(galaxy, key)
            values.append(reasons.setdefault(reason, len(reasons)))
            for flag in () if isinstance(reason, str) else reason:
                bits |= flag.value
        profiles = StoredProfiles((stored | {"isophotes": _unless_voided(stored)}).__getitem__, band)
        colours = [line for line in colour_lines(profiles) if not line.voided_by and line.value != number(None)]
        return {
            "facts": place_words(row["ra"], row["dec"], row["redshift"])
            + [f"measured in {row['band']}"] * bool(row["band"]),
            "values": values,
            "colours": [[line.label, line.value] for line in colours],
            "flags": [[flag.name, account] for flag, account in flag_accounts(bits, notes).items()],
            "ruledOut": ruled_out(row),
            "profile": _profile(profiles, was_measured=bool(stored["isophotes"])),
        }


def _card(row: Mapping[str, Any], survey_ids: list[str]) -> dict[str, Any]:
    words = {"id": str(row["galaxy_id"]), "name": row["name"], "aliases": " ".join(map(Discretion.datum, survey_ids))}
    return words | {"type": type_caption(row), "flagged": int(bool(ruled_out(row))), "simulated": int(row["simulated"])}


def _notes(stored: Mapping[str, Rows], band: str, of_type: str | None) -> str:
    """A line for each flag and each unmeasured value of a band. Of two for one flag, the later is told."""
    rows = [row for kind in _READ if kind != "isophotes" for row in stored[kind] if row.get("band") == band]
    notes = [of_type, *(row.get(key) for row in rows for key in ("flag_notes", "null_notes"))]
    return "\n".join(Discretion.datum(note) for note in notes if note)


def _unless_voided(stored: Mapping[str, Rows]) -> Rows:
    """The isophotes, less those of each band in which a flag voids them."""
    bits = topic_bits(Topic.ISOPHOTES)
    voided = {row["band"] for kind in ("morphometry", "isophotes") for row in stored[kind] if row["flags"] & bits}
    return [row for row in stored["isophotes"] if row["band"] not in voided]


def _profile(profiles: StoredProfiles, was_measured: bool) -> dict[str, Any] | str:
    """A figure, or why there is none."""
    if not (plot := profiles.brightness()).shown:
        return "It has no light profile that can be trusted." if was_measured else "Its light profile was not measured."
    figure = plots.profile(plot, _PROFILE_DIGITS)
    layout = {key: part for key, part in figure["layout"].items() if part != PROFILE_LAYOUT[key]}
    return {"data": figure["data"], "layout": layout}
