"""The SQL functions that say whether a value is voided, and why one of galaxy_summary is NULL."""

import json
from functools import cache
from typing import Any

from psycopg import sql

from catalog.models import MODEL_KINDS
from catalog.schema.measurements import RESULT_TABLES
from catalog.server.address import SCHEMA
from catalog.summary import SUMMARY_COLUMNS, SummaryColumn
from catalog.triggers.colours import COLOUR_BANDS, R_MAG_BITS, bands_like, current
from morphology.columns import FLAGS, MAGNITUDE, described_fields
from morphology.hubble.flags import ULTRAVIOLET_UM
from morphology.hubble.model import POOREST_DEPTH, POOREST_RESOLUTION
from morphology.hubble.result import HIDDEN
from morphology.kinds import MEASUREMENT_KINDS
from morphology.preparation.flags import MorphFlag
from morphology.topics import Topic
from morphology.voiding import GAPS, topic_bits, voiding_bits

_INGESTED = {
    "galaxy": "It was not given when the galaxy was ingested.",
    "colour": "No E(B-V) came with the galaxy's images or its survey's photometry. `ingest files --ebv` gives one.",
    "best_label": "No visual label of this galaxy gives it. `morphcat ingest labels` adds labels.",
    "best_spectrum": "No spectrum of this galaxy gives it. `morphcat ingest spectra` adds spectra.",
}


def is_voided() -> str:
    bits = {name: 0 for kind in MEASUREMENT_KINDS.values() for name in described_fields(kind.result)}
    for kind in MEASUREMENT_KINDS.values():  # a name that two kinds share, as disc_q, is voided by the flags of both
        bits |= {name: bits[name] | own for name, own in voiding_bits(kind.result).items()}
    return f"""
        CREATE FUNCTION is_voided(column_name text, flags bigint) RETURNS boolean IMMUTABLE PARALLEL SAFE
        RETURN flags & ({sql.quote(json.dumps(bits))}::jsonb -> column_name)::bigint <> 0;
        COMMENT ON FUNCTION is_voided IS 'True if these flags void a measured column; NULL if there is no such column.'
    """


def hubble_flag_notes() -> str:
    """A type stores no notes, since the appearance that it was read from has the numbers."""
    obscuring, partial = MorphFlag.voiding(Topic.HUBBLE_TYPE), (MorphFlag.EDGE | MorphFlag.BLENDED).value
    lightless = (MorphFlag.NO_SOURCE | MorphFlag.NO_PETROSIAN | MorphFlag.LOW_SNR).value

    def flagged(bits: int) -> str:
        return f"'the image is flagged ' || nullif(array_to_string(flag_names(a.flags & {bits}), ' and '), '')"

    hidden = (
        f"round(100 * a.features[{HIDDEN + 1}]) || '% of the galaxy is masked, off the image or opposite such a part'"
    )
    return f"""
        CREATE FUNCTION hubble_flag_notes(galaxy_name text) RETURNS text STABLE STRICT PARALLEL SAFE
        LANGUAGE plpgsql SET search_path = {SCHEMA} AS $$ BEGIN RETURN (
            SELECT string_agg(
                flag.name || ': In band ' || a.band || ' ' || nullif(note, '') || '.', E'\\n' ORDER BY value
            )
            FROM galaxy g JOIN hubble_type t USING (input_id)
            JOIN appearance a ON (a.input_id, a.band) = (t.input_id, t.hubble_band)
            JOIN flag ON value & t.hubble_flags <> 0 OR flag.name = 'TYPE_ULTRAVIOLET',
            LATERAL (SELECT (SELECT wavelength_um FROM bandpass WHERE band = a.band) / (1 + greatest(g.redshift, 0)))
                AS rest (um),
            LATERAL (SELECT CASE flag.name
                WHEN 'TYPE_ULTRAVIOLET' THEN CASE WHEN um < {ULTRAVIOLET_UM} THEN 'the rest-frame wavelength is '
                    || trunc(um::numeric, 2) || ' microns, where a type needs {ULTRAVIOLET_UM:g}' END
                WHEN 'TYPE_OBSCURED' THEN coalesce({flagged(obscuring)}, {hidden})
                WHEN 'TYPE_PARTIAL' THEN
                    concat_ws(', and ', {flagged(partial)}, {hidden}) || '; the type is from the rest'
                WHEN 'TYPE_TOO_POOR' THEN concat_ws(
                    ', and ',
                    CASE WHEN a.features IS NULL THEN 'no shape could be read: ' || {flagged(lightless)} END,
                    CASE WHEN a.resolution < {POOREST_RESOLUTION} THEN 'Rp is ' || trunc(a.resolution::numeric, 2)
                        || ' times the PSF''s FWHM, where a type needs {POOREST_RESOLUTION:g}' END,
                    CASE WHEN a.depth < {POOREST_DEPTH} THEN 'the depth is ' || trunc(a.depth::numeric, 2)
                        || ' in S/N, where a type needs {POOREST_DEPTH:g}' END
                )
            END) AS told (note)
            WHERE g.name = galaxy_name AND t.run_id = (SELECT run_id FROM run WHERE kind = 'hubble' AND is_current)
                AND a.run_id = (SELECT run_id FROM run WHERE kind = 'appearance' AND is_current)
        ); END $$;
        COMMENT ON FUNCTION hubble_flag_notes IS
            'What in its image withheld or weakened a galaxy''s Hubble type, with its number: a line for each flag.'
    """


def why_no_colour() -> str:
    """Why the images give no r_mag, if ``letters`` is r alone, or else no colour between those two bands."""
    return f"""
        CREATE FUNCTION why_no_colour(of_input bigint, letters text) RETURNS text STABLE PARALLEL SAFE
        LANGUAGE plpgsql SET search_path = {SCHEMA} AS $$
        DECLARE
            is_colour CONSTANT boolean := length(letters) > 1;
            shown CONSTANT integer := CASE WHEN is_colour THEN {current("colours")} ELSE {current("morphometry")} END;
            bits CONSTANT bigint := CASE WHEN is_colour THEN {topic_bits(Topic.COLOURS)} ELSE {R_MAG_BITS} END;
            letter text; c cutout; raised bigint; notes text; mag real; reason text;
        BEGIN
            FOREACH letter IN ARRAY string_to_array(letters, NULL) LOOP
                SELECT * INTO c FROM sloan_band(of_input, {bands_like("letter")});
                reason := CASE WHEN of_input IS NULL THEN 'the galaxy has no images.'
                    WHEN c.band IS NULL THEN 'the galaxy has no image in Sloan''s ' || letter || ' or a band like it.'
                    WHEN c.zeropoint_mag IS NULL THEN 'the image in ' || c.band || ' has no zero point.' END;
                EXIT WHEN reason IS NOT NULL;
            END LOOP;
            FOREACH letter IN ARRAY string_to_array(letters, NULL) LOOP
                EXIT WHEN reason IS NOT NULL;
                SELECT * INTO c FROM sloan_band(of_input, {bands_like("letter")});
                SELECT * INTO raised, notes, mag FROM (
                    SELECT flags, flag_notes, CASE blue_band WHEN c.band THEN blue_mag ELSE red_mag END FROM colours
                    WHERE (run_id, input_id) = (shown, of_input) AND c.band IN (blue_band, red_band)
                    UNION ALL SELECT flags, flag_notes, NULL FROM morphometry
                    WHERE (run_id, input_id, band) = (shown, of_input, c.band)
                ) measured LIMIT 1;
                reason := CASE WHEN NOT FOUND THEN coalesce(
                    (
                        SELECT 'measuring it failed: ' || f.reason FROM failure f
                        WHERE (run_id, input_id) = (shown, of_input)
                    ),
                    'it has not been measured. Run `morphcat measure`.'
                ) WHEN mag IS NULL THEN 'the light in ' || c.band || ' could not be measured or trusted.' || coalesce((
                    SELECT string_agg(E'\\n' || coalesce(line, name || ': ' || meaning), '' ORDER BY value)
                    FROM flag LEFT JOIN string_to_table(notes, E'\\n') line ON starts_with(line, name || ': ')
                    WHERE value & raised & bits <> 0 AND (NOT is_colour OR strpos(line, 'Band ' || c.band || ': ') > 0)
                ), '') END;
            END LOOP;
            RETURN 'No survey''s photometry gives it, and ' || reason;
        END $$
    """


def why_null() -> str:
    rules = json.dumps({column.name: _rule(column) for column in SUMMARY_COLUMNS})
    notes, null_notes = (
        " UNION ALL ".join(
            f"SELECT {column} FROM current_{kind} WHERE galaxy_id = own.galaxy_id AND band = own.main_band"
            f" AND '{kind}' IN ('morphometry', rule ->> 'kind')"
            for kind, table in RESULT_TABLES.items()
            if column in table.c and "band" in table.c
        )
        for column in ("flag_notes", "null_notes")
    )
    notes += " UNION ALL SELECT hubble_flag_notes(galaxy_name) WHERE rule ->> 'kind' = 'hubble'"
    return f"""
        CREATE FUNCTION why_null(galaxy_name text, column_name text) RETURNS text STABLE STRICT PARALLEL SAFE
        LANGUAGE plpgsql SET search_path = {SCHEMA} AS $$
        DECLARE
            rule CONSTANT jsonb := {sql.quote(rules)}::jsonb -> column_name;
            shown_run CONSTANT integer := (SELECT run_id FROM run WHERE kind = rule ->> 'kind' AND is_current);
            own galaxy;
            is_null boolean;
            has_row boolean;
            raised bigint;
        BEGIN
            SELECT * INTO own FROM galaxy WHERE name = galaxy_name;
            IF NOT FOUND THEN
                RAISE 'No galaxy is named %.', quote_literal(galaxy_name) USING ERRCODE = 'invalid_parameter_value';
            ELSIF rule IS NULL THEN
                RAISE 'galaxy_summary has no column %.', quote_literal(column_name) USING ERRCODE = 'undefined_column';
            END IF;
            EXECUTE format(
                'SELECT %I IS NULL, %s, %s FROM galaxy_summary WHERE galaxy_id = $1',
                column_name, rule ->> 'has_row', rule ->> 'flags'
            ) INTO is_null, has_row, raised USING own.galaxy_id;
            RETURN CASE WHEN is_null THEN coalesce(
                why_null(galaxy_name, rule ->> 'angular'),
                CASE WHEN rule ? 'letters' THEN why_no_colour(own.input_id, rule ->> 'letters') END,
                (
                    SELECT string_agg(
                        coalesce(line, name || ': ' || meaning) || coalesce(' It voids ' || voids || '.', ''),
                        E'\\n' ORDER BY value
                    )
                    FROM flag LEFT JOIN (
                        SELECT DISTINCT string_to_table(flag_notes, E'\\n') FROM ({notes}) n
                    ) notes (line) ON starts_with(line, name || ': ')
                    WHERE value & raised & (rule -> 'bits')::bigint <> 0
                        -- This flag's note lists the columns that it concerns.
                        AND (name <> 'INDEX_UNDEFINED' OR line IS NULL OR line ~ (rule ->> 'in_note'))
                ),
                CASE WHEN has_row THEN NULL WHEN own.input_id IS NULL THEN 'The galaxy has no images.' ELSE coalesce(
                    (
                        SELECT 'Measuring it failed: ' || reason FROM failure
                        WHERE (run_id, input_id) = (shown_run, own.input_id)
                    ),
                    (
                        SELECT 'The model withheld it: ' || reason || '.' FROM withheld
                        WHERE (run_id, input_id) = (shown_run, own.input_id)
                    ),
                    rule ->> 'without_row'
                ) END,
                (
                    SELECT 'The image has no zero point.' FROM input JOIN cutout USING (checksum)
                    WHERE (input_id, band) = (own.input_id, own.main_band) AND zeropoint_mag IS NULL
                    AND (rule -> 'is_magnitude')::boolean
                ),
                (
                    SELECT max(substring(null_notes FROM '(?n)^' || column_name || ': (.*)')) FROM ({null_notes}) n
                ),
                rule ->> 'otherwise'
            ) END;
        END $$;
        COMMENT ON FUNCTION why_null IS
            'Why a column of galaxy_summary is NULL for a galaxy, with a line for each flag; NULL if it has a value.'
    """


@cache
def flags_of(source: str) -> tuple[str, ...]:
    """The columns of galaxy_summary that have the flags of a kind of run."""
    return tuple(each.name for each in SUMMARY_COLUMNS if each.source == source and each.description.nature == FLAGS)


@cache
def row_mark(source: str) -> str:
    """The column of galaxy_summary that is NULL if a kind of run has no row for a galaxy; empty for ingested facts."""
    if source in _INGESTED:
        return ""
    return (*flags_of(source), *(each.name for each in SUMMARY_COLUMNS if each.source == source))[0]


def _rule(column: SummaryColumn) -> dict[str, Any]:
    """What why_null knows of a column. ``flags`` and ``has_row`` are expressions on galaxy_summary."""
    given = {"has_row": "true", "flags": "0"}
    if column.name in COLOUR_BANDS or column.name == "colour_source":
        return given | {"letters": COLOUR_BANDS.get(column.name, "r")}
    if column.angular:
        return given | {"angular": column.angular, "otherwise": unflagged_reason(column)}
    if column.source in _INGESTED:
        return given | {"otherwise": unflagged_reason(column)}
    kind = column.source
    without_row = "It has not been measured. Run `morphcat measure`."
    if kind in MODEL_KINDS:
        without_row = f"No current {kind} run has classified it. See `morphcat status`."
    return {
        "kind": kind,
        "flags": " | ".join(f"coalesce({name}, 0)" for name in ("flags", *flags_of(kind))),
        "bits": explaining_bits(column),
        "has_row": f"{row_mark(kind)} IS NOT NULL",
        "in_note": f" {column.name.removesuffix('_err')}[,.]",
        "without_row": without_row,
        "is_magnitude": column.description.nature.unit == MAGNITUDE.unit,
        "otherwise": unflagged_reason(column),
    }


def explaining_bits(column: SummaryColumn) -> int:
    """The flags that void a column, or say that it could not be worked out."""
    return topic_bits(column.topic) + sum(flag.value for flag, topic in GAPS.items() if topic & column.topic)


def unflagged_reason(column: SummaryColumn) -> str:
    """Why it is NULL for a galaxy that was measured, if no flag says."""
    if column.angular:
        return "The galaxy has no redshift above zero."
    if column.name in COLOUR_BANDS or column.name == "colour_source":
        return "Neither a survey's photometry nor the galaxy's images give it."
    if column.source in _INGESTED:
        return _INGESTED[column.source]
    if column.topic is Topic.STANDARD_INDICES:
        return "The galaxy is too small or faint to standardise, or its run is older than these indices."
    if column.name in ("hubble_t", "hubble_t_err", "prob_late"):
        return "It is likeliest a dwarf spheroidal, which has no place on the Hubble sequence."
    if column.topic is Topic.HUBBLE_TYPE:
        return "Its run is of an earlier release, which had no classes. Run `morphcat classify hubble`."
    if column.name.endswith("pa_deg"):
        return "North is not known: the image has no WCS, or one that has lost its rotation."
    return f"No flag voids it, but there is none for this galaxy. {column.description.meaning}"
