"""Keeping each galaxy's redshift, input and main band, so that a result goes only when what it reads has changed.

Rows are looked up galaxy by galaxy, in subqueries. As joins, the planner takes them for a few rows and goes quadratic.
"""

from collections.abc import Iterator

from psycopg import sql
from sqlalchemy import Table

from catalog.schema import metadata
from catalog.schema.galaxies import WITH_IMAGES
from catalog.schema.measurements import RESULT_TABLES, failure
from catalog.schema.models import assignment, hubble_type, training_row
from catalog.schema.observations import SOUND_REDSHIFT, SURVEY_SOURCES
from catalog.triggers.summaries import PRECEDENCE
from catalog.triggers.writing import BY_USER, LOCK_GALAXIES, after, function, trigger, trigger_function
from morphology.bands import REST_R_UM
from morphology.kinds import MEASUREMENT_KINDS


def result_tables() -> list[Table]:
    """Those that hold what a run made of an input."""
    keyed = (table for table in metadata.sorted_tables if {"run_id", "input_id"} <= {*table.primary_key.c.keys()})
    return [table for table in keyed if table is not training_row]


def class_tables() -> list[Table]:
    """Those of them that models fill."""
    return [table for table in result_tables() if table not in (*RESULT_TABLES.values(), failure)]


def functions() -> Iterator[str]:
    yield from (*_redshifts(), *_main_bands(), *_versions(), *_outdating())


def triggers() -> Iterator[str]:
    yield after("update", "galaxy", "follow_galaxies()")
    restated = f"{BY_USER} AND OLD.redshift IS DISTINCT FROM NEW.redshift"
    yield trigger("own_redshift", "BEFORE UPDATE OF redshift", "galaxy", "own_redshift()", when=restated, each="ROW")
    endless = "abs(NEW.redshift) >= 'infinity'"
    yield trigger("no_redshift", "BEFORE INSERT", "galaxy", "own_redshift()", when=endless, each="ROW")
    yield trigger("own_band", "BEFORE UPDATE OF main_band", "galaxy", "own_band()", when=BY_USER, each="ROW")
    for event in ("insert", "update"):
        yield after(event, "morphometry", "follow_flags()", name="main_band")
    promoted = "NEW.kind = 'morphometry' AND NEW.is_current AND NOT OLD.is_current"
    yield trigger("main_band", "AFTER UPDATE OF is_current", "run", "follow_flags()", when=promoted, each="ROW")
    for event in ("insert", "update", "delete"):
        yield after(event, "bandpass", "follow_wavelengths()")
    yield after("truncate", "bandpass", "follow_flags()")
    for name in RESULT_TABLES:
        yield after("update", name, "follow_measurements()", name="outdate", when=BY_USER)
    for event in ("delete", "truncate"):
        yield after(event, assignment.name, "follow_assignments()", name="outdate", when=BY_USER)


def _redshifts() -> Iterator[str]:
    # A galaxy stays with the source that it took its redshift from, for as long as that has a sound one.
    yield function(
        "take_redshifts(touched bigint[], own_is_withdrawn boolean)",
        f"""
        UPDATE galaxy g SET redshift = best.redshift, redshift_source = best.source FROM (
            SELECT galaxy_id, s.redshift, s.source FROM galaxy g LEFT JOIN LATERAL (
                SELECT source, redshift FROM spectrum WHERE galaxy_id = g.galaxy_id AND {SOUND_REDSHIFT}
                AND (redshift > 0 OR source NOT IN {SURVEY_SOURCES})
                ORDER BY source IS DISTINCT FROM redshift_source, {PRECEDENCE}, rank LIMIT 1
            ) s ON true
            WHERE galaxy_id = ANY (touched)
            AND (g.redshift IS NULL OR redshift_source <> '{WITH_IMAGES}' OR own_is_withdrawn)
        ) best
        WHERE g.galaxy_id = best.galaxy_id
        AND (g.redshift, redshift_source) IS DISTINCT FROM (best.redshift, best.source);
        """,
    )
    yield trigger_function(
        "own_redshift",
        """
        IF abs(NEW.redshift) >= 'infinity' THEN
            RAISE '% is not a redshift. NULL stands for none.', NEW.redshift USING ERRCODE = 'check_violation';
        END IF;
        NEW.redshift_source := nullif(NEW.redshift_source, OLD.redshift_source);
        """,
    )


def _main_bands() -> Iterator[str]:
    # The chosen band, else the usable one nearest rest-frame r. A band that is not yet measured counts as usable.
    yield function(
        "refresh_main_bands(touched bigint[])",
        f"""
        IF touched = '{{}}' THEN
            RETURN;
        END IF;
        PERFORM {LOCK_GALAXIES};
        UPDATE galaxy g SET main_band = best.band FROM (
            SELECT galaxy_id, band FROM galaxy g LEFT JOIN LATERAL (
                SELECT band FROM cutout c WHERE checksum = (SELECT checksum FROM input WHERE input_id = g.input_id)
                ORDER BY band IS DISTINCT FROM chosen_band, (
                    SELECT usable(flags) FROM morphometry WHERE (run_id, input_id, band) = (shown, g.input_id, c.band)
                ) IS FALSE, (
                    SELECT abs(ln(wavelength_um / {REST_R_UM} / (1 + greatest(g.redshift, 0))))
                    FROM bandpass WHERE band = c.band
                ), band <> 'r', band COLLATE "C" LIMIT 1
            ) nearest ON true WHERE galaxy_id = ANY (touched) AND (band IS NOT NULL OR input_id IS NULL)
        ) best WHERE g.galaxy_id = best.galaxy_id AND main_band IS DISTINCT FROM best.band;
        """,
        "shown integer := (SELECT run_id FROM run WHERE kind = 'morphometry' AND is_current);",
    )
    yield trigger_function(
        "follow_flags",
        """
        IF TG_TABLE_NAME = 'morphometry' THEN
            measured := ARRAY(SELECT DISTINCT input_id FROM changed JOIN run USING (run_id) WHERE is_current);
            PERFORM refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy WHERE input_id = ANY (measured)));
        ELSE
            PERFORM refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy));
        END IF;
        """,
        "measured bigint[];",
    )
    yield trigger_function(
        "follow_wavelengths",
        """
        IF TG_OP = 'UPDATE' OR EXISTS (SELECT FROM changed JOIN cutout USING (band)) THEN
            PERFORM refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy));
        END IF;
        """,
    )
    yield trigger_function(
        "own_band",
        """
        IF NEW.main_band IS NOT NULL AND NOT EXISTS (
            SELECT FROM input JOIN cutout USING (checksum) WHERE input_id = NEW.input_id AND band = NEW.main_band
        ) THEN
            RAISE 'Galaxy % has no band %.', NEW.name, NEW.main_band USING ERRCODE = 'check_violation';
        END IF;
        NEW.chosen_band := NEW.main_band;
        """,
    )


def _versions() -> Iterator[str]:
    wanted = "unnest(galaxy_ids, checksums) AS w (galaxy_id, checksum)"
    version = """(
        SELECT input_id FROM input i WHERE (i.galaxy_id, i.checksum) = (w.galaxy_id, w.checksum)
        AND i.redshift IS NOT DISTINCT FROM (SELECT redshift FROM galaxy WHERE galaxy_id = w.galaxy_id) LIMIT 1
    )"""
    yield function(
        "set_inputs(galaxy_ids bigint[], checksums text[])",
        f"""
        INSERT INTO input (galaxy_id, checksum, redshift)
        SELECT galaxy_id, checksum, (SELECT redshift FROM galaxy WHERE galaxy_id = w.galaxy_id)
        FROM {wanted} WHERE {version} IS NULL ORDER BY galaxy_id;
        UPDATE galaxy g SET input_id = {version} FROM {wanted}
        WHERE g.galaxy_id = w.galaxy_id AND g.input_id IS DISTINCT FROM {version};
        """,
    )
    yield function(
        "renew_inputs(touched bigint[])",
        """
        PERFORM set_inputs(array_agg(g.galaxy_id), array_agg(checksum)) FROM galaxy g JOIN input i USING (input_id)
        WHERE g.galaxy_id = ANY (touched) AND g.redshift IS DISTINCT FROM i.redshift HAVING count(*) > 0;
        """,
    )
    kinds = sql.quote([name for name, kind in MEASUREMENT_KINDS.items() if kind.rests_on_redshift])
    yield function(
        "carry_results(from_inputs bigint[], to_inputs bigint[])",
        "".join(map(_carry, result_tables())),
        f"""carried integer[] := ARRAY(
            SELECT run_id FROM run
            EXCEPT SELECT runs_resting_on(ARRAY(SELECT run_id FROM run WHERE kind = ANY ({kinds}::text[])))
        );""",
    )
    yield trigger_function(
        "follow_galaxies",
        """
        -- A statement without a variable would keep the plan of its first call, perhaps one for a single row.
        EXECUTE 'SELECT array_agg(galaxy_id) FILTER (WHERE n.redshift IS DISTINCT FROM o.redshift),
            array_agg(galaxy_id) FILTER (WHERE n.input_id IS DISTINCT FROM o.input_id),
            array_agg(o.input_id) FILTER (WHERE n.input_id IS DISTINCT FROM o.input_id),
            array_agg(galaxy_id) FILTER (WHERE n.main_band IS DISTINCT FROM o.main_band),
            array_agg(galaxy_id) FILTER (WHERE n.chosen_band IS DISTINCT FROM o.chosen_band OR n.main_band IS NULL
                AND o.main_band IS NOT NULL AND n.input_id IS NOT NULL)
        FROM changed n JOIN earlier o USING (galaxy_id)' INTO new_redshift, new_input, old_inputs, new_band, new_choice;
        IF new_input IS NOT NULL THEN
            IF EXISTS (
                SELECT FROM galaxy g WHERE galaxy_id = ANY (new_input) AND input_id IS NOT NULL
                AND galaxy_id IS DISTINCT FROM (SELECT galaxy_id FROM input WHERE input_id = g.input_id)
            ) THEN
                RAISE 'A galaxy''s input_id must be that of one of its own inputs.' USING ERRCODE = 'check_violation';
            END IF;
            -- Versions with one cutout differ only in their redshift.
            PERFORM carry_results(array_agg(twin), array_agg(newest))
            FROM unnest(new_input, old_inputs) AS moved (galaxy_id, former), LATERAL (
                SELECT t.input_id AS twin, i.input_id AS newest
                FROM galaxy g JOIN input i USING (input_id) JOIN input t USING (checksum)
                WHERE g.galaxy_id = moved.galaxy_id AND t.galaxy_id = moved.galaxy_id AND t.input_id <> i.input_id
                ORDER BY t.input_id IS DISTINCT FROM former, t.input_id DESC LIMIT 1
            ) twins HAVING count(*) > 0;
        END IF;
        PERFORM renew_inputs(new_redshift || new_input) WHERE new_redshift || new_input IS NOT NULL;
        PERFORM refresh_main_bands(new_input || new_choice) WHERE new_input || new_choice IS NOT NULL;
        PERFORM renew_colour(new_input) WHERE new_input IS NOT NULL;
        PERFORM outdate('redshift', new_redshift) WHERE new_redshift IS NOT NULL;
        PERFORM outdate('band', array_agg(galaxy_id), main_band IS DISTINCT FROM chosen_band) FROM galaxy
        WHERE new_band IS NOT NULL AND galaxy_id = ANY (new_band) GROUP BY main_band IS DISTINCT FROM chosen_band;
        """,
        "new_redshift bigint[]; new_input bigint[]; old_inputs bigint[]; new_band bigint[]; new_choice bigint[];",
    )


def _carry(table: Table) -> str:
    others = ", ".join(f'"{column.name}"' for column in table.c if column.name != "input_id")
    return f"""
        INSERT INTO {table.name} (input_id, {others}) SELECT to_input, {others}
        FROM unnest(from_inputs, to_inputs) AS pair (from_input, to_input),
            LATERAL (SELECT * FROM {table.name} WHERE input_id = from_input OFFSET 0) former
        WHERE run_id = ANY (carried) ON CONFLICT DO NOTHING;
    """


def _outdating() -> Iterator[str]:
    """A class that rested on a changed value is dropped, and `classify` gives it again.

    A Hubble type names the band that it was read from. So when the main band moves unasked, as with a new redshift,
    the type stays shown until `classify` replaces it.
    """
    yield """
        CREATE FUNCTION runs_resting_on(run_ids integer[]) RETURNS SETOF integer STABLE BEGIN ATOMIC
            WITH RECURSIVE resting (run_id) AS (
                SELECT unnest(run_ids)
                UNION SELECT d.run_id FROM run_dependency d JOIN resting r ON d.needs_run_id = r.run_id
            ) TABLE resting;
        END
    """
    yield function(
        "drop_classes(run_ids integer[], input_ids bigint[], keep_types boolean DEFAULT false)",
        "".join(
            f"DELETE FROM {table.name} WHERE run_id = ANY (run_ids) AND input_id = ANY (input_ids)"
            f"{' AND NOT keep_types' * (table is hubble_type)};"
            for table in class_tables()
        ),
    )
    yield function(
        "outdate(summary_column text, touched bigint[], keep_types boolean DEFAULT false)",
        """
        IF readers <> '{}' THEN
            PERFORM drop_classes(
                ARRAY(SELECT runs_resting_on(readers)),
                ARRAY(SELECT input_id FROM input WHERE galaxy_id = ANY (touched)),
                keep_types
            );
        END IF;
        """,
        "readers integer[] := ARRAY(SELECT run_id FROM run WHERE summary_column = ANY (model_reads(run_id)));",
    )
    yield trigger_function(
        "follow_measurements",
        """
        PERFORM drop_classes(ARRAY(SELECT runs_resting_on(ARRAY[run_id])), array_agg(DISTINCT input_id))
        FROM (TABLE changed EXCEPT TABLE earlier) edited GROUP BY run_id;
        """,
    )
    emptied = "".join(f"DELETE FROM {table.name};" for table in class_tables())
    yield trigger_function(
        "follow_assignments",
        f"""
        IF TG_OP = 'TRUNCATE' THEN
            {emptied}
        ELSE
            PERFORM drop_classes(ARRAY[run_id], array_agg(input_id)) FROM changed GROUP BY run_id;
        END IF;
        """,
    )
