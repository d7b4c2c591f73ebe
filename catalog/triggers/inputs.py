"""Keeping each galaxy's redshift, input and main band, so that a result goes only when what it reads has changed."""

from collections.abc import Iterator

from psycopg import sql
from sqlalchemy import Table

from catalog.schema import metadata
from catalog.schema.galaxies import WITH_IMAGES
from catalog.schema.measurements import RESULT_TABLES, failure
from catalog.schema.models import assignment, training_row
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


def repairs() -> Iterator[str]:
    yield "SELECT renew_inputs(ARRAY(SELECT galaxy_id FROM galaxy))"
    yield "SELECT refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy))"


def triggers() -> Iterator[str]:
    yield after("update", "galaxy", "follow_galaxies()")
    restated = f"{BY_USER} AND OLD.redshift IS DISTINCT FROM NEW.redshift"
    yield trigger("own_redshift", "BEFORE UPDATE OF redshift", "galaxy", "own_redshift()", when=restated, each="ROW")
    yield trigger("own_band", "BEFORE UPDATE OF main_band", "galaxy", "own_band()", when=BY_USER, each="ROW")
    for event in ("insert", "update"):
        yield after(event, "morphometry", "follow_flags()", name="main_band")
    promoted = "NEW.kind = 'morphometry' AND NEW.is_current AND NOT OLD.is_current"
    yield trigger("main_band", "AFTER UPDATE OF is_current", "run", "follow_flags()", when=promoted, each="ROW")
    for event in ("insert", "update", "delete"):
        yield after(event, "bandpass", "follow_wavelengths()")
    yield after("truncate", "bandpass", "follow_flags()")
    for name in RESULT_TABLES:
        yield after("update", name, "follow_measurements()", name="outdate")
    for event in ("delete", "truncate"):
        yield after(event, assignment.name, "follow_assignments()", name="outdate", when=BY_USER)


def _redshifts() -> Iterator[str]:
    # A galaxy stays with the source that it took its redshift from, for as long as that has a sound one.
    yield function(
        "take_redshifts(touched bigint[], own_is_withdrawn boolean)",
        f"""
        UPDATE galaxy g SET redshift = best.redshift, redshift_source = best.source FROM (
            SELECT DISTINCT ON (g.galaxy_id) g.galaxy_id, s.redshift, s.source FROM galaxy g LEFT JOIN (
                SELECT galaxy_id, source, rank, redshift FROM spectrum
                WHERE galaxy_id = ANY (touched) AND {SOUND_REDSHIFT}
                AND (redshift > 0 OR source NOT IN {SURVEY_SOURCES})
            ) s USING (galaxy_id)
            WHERE g.galaxy_id = ANY (touched)
            AND (g.redshift IS NULL OR redshift_source <> '{WITH_IMAGES}' OR own_is_withdrawn)
            ORDER BY g.galaxy_id, source IS DISTINCT FROM redshift_source, {PRECEDENCE}, rank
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
    # The order of morphology.bands.by_nearness_to_rest_r. A band that is not yet measured counts as usable.
    yield function(
        "refresh_main_bands(touched bigint[])",
        f"""
        IF touched = '{{}}' THEN
            RETURN;
        END IF;
        PERFORM {LOCK_GALAXIES};
        UPDATE galaxy g SET main_band = best.band FROM (
            SELECT DISTINCT ON (g.galaxy_id) g.galaxy_id, c.band
            FROM galaxy g LEFT JOIN input i USING (input_id) LEFT JOIN cutout c USING (checksum)
            LEFT JOIN bandpass USING (band)
            LEFT JOIN morphometry m ON (m.run_id, m.input_id, m.band) = (shown, g.input_id, c.band)
            WHERE g.galaxy_id = ANY (touched) AND (c.band IS NOT NULL OR g.input_id IS NULL)
            ORDER BY g.galaxy_id, c.band IS DISTINCT FROM chosen_band, NOT coalesce(usable(flags), true),
                abs(ln(wavelength_um / {REST_R_UM} / (1 + greatest(g.redshift, 0)))), c.band <> 'r', c.band COLLATE "C"
        ) best WHERE g.galaxy_id = best.galaxy_id AND main_band IS DISTINCT FROM best.band;
        """,
        "shown integer := (SELECT run_id FROM run WHERE kind = 'morphometry' AND is_current);",
    )
    yield trigger_function(
        "follow_flags",
        """
        IF TG_TABLE_NAME = 'morphometry' THEN
            PERFORM refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy WHERE input_id IN (
                SELECT input_id FROM changed JOIN run USING (run_id) WHERE is_current
            )));
        ELSE
            PERFORM refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy));
        END IF;
        """,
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
    yield function(
        "set_inputs(galaxy_ids bigint[], checksums text[])",
        """
        INSERT INTO input (galaxy_id, checksum, redshift)
        SELECT galaxy_id, checksum, redshift
        FROM unnest(galaxy_ids, checksums) AS w (galaxy_id, checksum) JOIN galaxy g USING (galaxy_id) WHERE NOT EXISTS (
            SELECT FROM input i
            WHERE (i.galaxy_id, i.checksum) = (w.galaxy_id, w.checksum) AND i.redshift IS NOT DISTINCT FROM g.redshift
        ) ORDER BY galaxy_id;
        UPDATE galaxy g SET input_id = i.input_id
        FROM unnest(galaxy_ids, checksums) AS w (galaxy_id, checksum) JOIN input i USING (galaxy_id, checksum)
        WHERE g.galaxy_id = i.galaxy_id AND i.redshift IS NOT DISTINCT FROM g.redshift
        AND g.input_id IS DISTINCT FROM i.input_id;
        """,
    )
    yield function(
        "renew_inputs(touched bigint[])",
        """
        PERFORM set_inputs(array_agg(g.galaxy_id), array_agg(checksum)) FROM galaxy g JOIN input i USING (input_id)
        WHERE g.galaxy_id = ANY (touched) AND g.redshift IS DISTINCT FROM i.redshift HAVING count(*) > 0;
        """,
    )
    kinds = sql.quote([name for name, kind in MEASUREMENT_KINDS.items() if kind.reads_redshift])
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
        SELECT array_agg(galaxy_id) FILTER (WHERE n.redshift IS DISTINCT FROM o.redshift),
            array_agg(galaxy_id) FILTER (WHERE n.input_id IS DISTINCT FROM o.input_id),
            array_agg(galaxy_id) FILTER (WHERE n.main_band IS DISTINCT FROM o.main_band),
            array_agg(galaxy_id) FILTER (WHERE n.chosen_band IS DISTINCT FROM o.chosen_band OR n.main_band IS NULL
                AND o.main_band IS NOT NULL AND n.input_id IS NOT NULL)
        INTO new_redshift, new_input, new_band, new_choice FROM changed n JOIN earlier o USING (galaxy_id);
        IF new_input IS NOT NULL THEN
            IF EXISTS (
                SELECT FROM changed n LEFT JOIN input i USING (input_id, galaxy_id)
                WHERE n.input_id IS NOT NULL AND checksum IS NULL
            ) THEN
                RAISE 'A galaxy''s input_id must be that of one of its own inputs.' USING ERRCODE = 'check_violation';
            END IF;
            -- Versions with one cutout differ only in their redshift.
            PERFORM carry_results(array_agg(twin), array_agg(input_id)) FROM (
                SELECT DISTINCT ON (n.input_id) n.input_id, twin.input_id AS twin
                FROM changed n JOIN earlier o USING (galaxy_id) JOIN input i ON i.input_id = n.input_id
                JOIN input twin ON (twin.galaxy_id, twin.checksum) = (i.galaxy_id, i.checksum)
                WHERE n.input_id IS DISTINCT FROM o.input_id AND twin.input_id <> n.input_id
                ORDER BY n.input_id, twin.input_id IS DISTINCT FROM o.input_id, twin.input_id DESC
            ) pairs HAVING count(*) > 0;
        END IF;
        PERFORM renew_inputs(new_redshift || new_input) WHERE new_redshift || new_input IS NOT NULL;
        PERFORM refresh_main_bands(new_input || new_choice) WHERE new_input || new_choice IS NOT NULL;
        PERFORM outdate('redshift', new_redshift) WHERE new_redshift IS NOT NULL;
        PERFORM outdate('band', new_band) WHERE new_band IS NOT NULL;
        """,
        "new_redshift bigint[]; new_input bigint[]; new_band bigint[]; new_choice bigint[];",
    )


def _carry(table: Table) -> str:
    others = ", ".join(f'"{column.name}"' for column in table.c if column.name != "input_id")
    return f"""
        INSERT INTO {table.name} (input_id, {others}) SELECT to_input, {others}
        FROM unnest(from_inputs, to_inputs) AS pair (input_id, to_input) JOIN {table.name} USING (input_id)
        WHERE run_id = ANY (carried) ORDER BY run_id, to_input ON CONFLICT DO NOTHING;
    """


def _outdating() -> Iterator[str]:
    """A class that rested on a changed value is dropped, and `classify` gives it again."""
    yield """
        CREATE FUNCTION runs_resting_on(run_ids integer[]) RETURNS SETOF integer STABLE BEGIN ATOMIC
            WITH RECURSIVE resting (run_id) AS (
                SELECT unnest(run_ids)
                UNION SELECT d.run_id FROM run_dependency d JOIN resting r ON d.needs_run_id = r.run_id
            ) TABLE resting;
        END
    """
    yield function(
        "drop_classes(run_ids integer[], input_ids bigint[])",
        "".join(
            f"DELETE FROM {table.name} WHERE run_id = ANY (run_ids) AND input_id = ANY (input_ids);"
            for table in class_tables()
        ),
    )
    yield function(
        "outdate(summary_column text, touched bigint[])",
        """
        IF readers <> '{}' THEN
            PERFORM drop_classes(
                ARRAY(SELECT runs_resting_on(readers)),
                ARRAY(SELECT input_id FROM input WHERE galaxy_id = ANY (touched))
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
