-- Comparing two runs. Each function takes the runs' names (or numbers, as text), A and then B.

CREATE FUNCTION run_named(run_name text, kinds text[] DEFAULT NULL) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = morphcat AS $$
DECLARE
    chosen run := (SELECT run FROM run WHERE run_name IN (name, run_id::text));
BEGIN
    IF chosen.run_id IS NULL THEN
        RAISE 'No run is named %.', quote_nullable(run_name) USING HINT = 'The table run lists them.';
    ELSIF chosen.kind <> ALL (kinds) THEN
        RAISE 'Run % is of kind %, and this needs %.', quote_literal(run_name), chosen.kind,
            array_to_string(kinds, ' or ');
    END IF;
    RETURN chosen.run_id;
END $$;
COMMENT ON FUNCTION run_named IS 'The run_id of a run; an error if there is none, or if it is of none of these kinds.';

CREATE FUNCTION model_named(run_name text) RETURNS integer STABLE PARALLEL SAFE
RETURN run_named(run_name, coalesce((SELECT array_agg(DISTINCT kind) FROM run JOIN model USING (run_id)), '{a model}'));
COMMENT ON FUNCTION model_named IS 'The run_id of a model run; an error if there is none, or if it is a measurement run.';

CREATE FUNCTION run_settings(run_name text) RETURNS TABLE (setting text, value text) STABLE
BEGIN ATOMIC
    SELECT key, value
    FROM run LEFT JOIN model USING (run_id), jsonb_each_text(
        settings
        || jsonb_build_object('kind', kind, 'algorithm_version', algorithm_version)
        || coalesce(measurement -> 'settings', '{}')
        || jsonb_strip_nulls(jsonb_build_object('measurement_version', measurement -> 'algorithm_version'))
        || (SELECT jsonb_object_agg('library.' || key, value) FROM jsonb_each(libraries))
    )
    WHERE run_id = run_named(run_name);
END;
COMMENT ON FUNCTION run_settings IS 'A run''s settings and versions, with those of the measurements that a model reads.';

CREATE FUNCTION compare_settings(run_a text, run_b text) RETURNS TABLE (setting text, a text, b text) STABLE
BEGIN ATOMIC
    SELECT setting, a.value, b.value
    FROM run_settings(run_a) AS a FULL JOIN run_settings(run_b) AS b USING (setting)
    WHERE a.value IS DISTINCT FROM b.value
    ORDER BY setting;
END;
COMMENT ON FUNCTION compare_settings IS 'The settings and versions in which two runs differ.';

CREATE FUNCTION compare_scores(run_a text, run_b text)
RETURNS TABLE (topic text, name text, a float8, b float8) STABLE
BEGIN ATOMIC
    SELECT topic, name,
        max(value) FILTER (WHERE run_id = run_named(run_a)), max(value) FILTER (WHERE run_id = run_named(run_b))
    FROM (
        SELECT run_id, topic, name, value FROM run_score
        UNION ALL
        SELECT run_id, 'null_test', predictors, auc FROM null_score WHERE target = 'early/late'
    ) AS scores
    WHERE run_id IN (model_named(run_a), model_named(run_b))
    GROUP BY topic, name
    ORDER BY topic, name;
END;
COMMENT ON FUNCTION compare_scores IS 'Two model runs'' scores, side by side.';

-- The functions that read a row per galaxy are PL/pgSQL with custom plans, so that the planner knows each run's size.

CREATE FUNCTION compare_galaxies(run_a text, run_b text)
RETURNS TABLE (galaxies text, a bigint, b bigint, shared bigint)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET jit = off AS $$
DECLARE
    kind text := (SELECT kind FROM run WHERE run_id = run_named(run_a));
    is_model boolean := run_named(run_a) IN (SELECT run_id FROM model);
    id_b integer := CASE WHEN is_model THEN model_named(run_b) ELSE run_named(run_b, ARRAY[kind]) END;
    source text;
BEGIN
    FOR galaxies, source IN
        SELECT * FROM (VALUES ('classified', 'assignment'), ('trained on', 'training_row')) AS sources WHERE is_model
        UNION ALL SELECT 'measured', kind WHERE NOT is_model
    LOOP
        -- A galaxy counts as classified or measured only by its newest input; training rows count as they were.
        EXECUTE format(
            'SELECT count(a.input_id), count(b.input_id), count(a.input_id + b.input_id)
            FROM (SELECT DISTINCT input_id FROM %1$I WHERE run_id = $1) AS a
            FULL JOIN (SELECT DISTINCT input_id FROM %1$I WHERE run_id = $2) AS b USING (input_id) %2$s',
            source, CASE WHEN source <> 'training_row' THEN 'JOIN galaxy USING (input_id)' END
        ) INTO a, b, shared USING run_named(run_a), id_b;
        RETURN NEXT;
    END LOOP;
END $$;
COMMENT ON FUNCTION compare_galaxies IS 'How many galaxies each run has, and how many they share with the same pixels.';

CREATE FUNCTION compare_classes(run_a text, run_b text)
RETURNS TABLE (class_a text, class_b text, galaxies bigint, matched boolean)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    id_a integer := model_named(run_a);
    id_b integer := model_named(run_b);
    from_a text[];
    from_b text[];
    counts bigint[];
BEGIN
    SELECT array_agg(name_a), array_agg(name_b), array_agg(shared) INTO from_a, from_b, counts
    FROM (
        SELECT a.class_name AS name_a, b.class_name AS name_b, count(*) AS shared
        FROM assignment AS a JOIN assignment AS b USING (input_id) JOIN galaxy USING (input_id)
        WHERE a.run_id = id_a AND b.run_id = id_b
        GROUP BY 1, 2
    ) AS cells;
    RETURN QUERY
    SELECT name_a, name_b, shared, CASE WHEN from_a || from_b <@ '{early,late}' THEN name_a = name_b ELSE paired END
    FROM unnest(from_a, from_b, counts, best_pairing(from_a, from_b, counts)) AS cell (name_a, name_b, shared, paired)
    ORDER BY lpad(name_a, 3) COLLATE "C", lpad(name_b, 3) COLLATE "C";  -- M2 before M10
END $$;
COMMENT ON FUNCTION compare_classes IS
'The cross-table of two model runs. Classes are matched one to one so as to hold most galaxies; by name if both runs'' are early and late.';

CREATE FUNCTION adjusted_rand_index(run_a text, run_b text) RETURNS float8 STABLE
RETURN (
    SELECT adjusted_rand(array_agg(class_a), array_agg(class_b), array_agg(galaxies)) FROM compare_classes(run_a, run_b)
);
COMMENT ON FUNCTION adjusted_rand_index IS
'1 if two model runs group their shared galaxies alike, and near 0 by chance; NULL if they share none.';

CREATE FUNCTION moved_galaxies(run_a text, run_b text, most bigint DEFAULT NULL)
RETURNS TABLE (galaxy_id bigint, name text, class_a text, probability_a float8, class_b text, probability_b float8)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    id_a integer := run_named(run_a);
    id_b integer := run_named(run_b);
    partner jsonb := (SELECT jsonb_object_agg(c.class_a, c.class_b) FROM compare_classes(run_a, run_b) AS c WHERE matched);
BEGIN
    RETURN QUERY
    SELECT galaxy.galaxy_id, galaxy.name, a.class_name, a.probability, b.class_name, b.probability
    FROM assignment AS a JOIN assignment AS b USING (input_id) JOIN galaxy USING (input_id)
    WHERE a.run_id = id_a AND b.run_id = id_b AND b.class_name IS DISTINCT FROM partner ->> a.class_name
    ORDER BY least(a.probability, b.probability) DESC, galaxy.galaxy_id
    LIMIT most;
END $$;
COMMENT ON FUNCTION moved_galaxies IS
'Galaxies whose class in B is not the match of their class in A, starting with those that both runs are surest of.';

CREATE FUNCTION subspace_angles(run_a text, run_b text, components integer DEFAULT NULL)
RETURNS TABLE (rank bigint, angle_deg float8) STABLE
BEGIN ATOMIC
    WITH side AS (
        SELECT letter, run_id, coalesce(components, min(cardinality(mean)) OVER ()) AS used
        FROM (VALUES ('a', model_named(run_a)), ('b', model_named(run_b))) AS sides (letter, run_id)
        JOIN mixture_class USING (run_id)
        WHERE position = 1
    ),
    term AS (
        SELECT letter, component, band, place, weight,
            count(*) FILTER (WHERE component = 1) OVER (PARTITION BY band, place) AS sides
        FROM side JOIN component_band USING (run_id), unnest(projection) WITH ORDINALITY AS terms (weight, place)
        WHERE component <= used
    ),
    vector AS (
        SELECT letter, array_agg(weight ORDER BY band, place) AS weights FROM term WHERE sides = 2
        GROUP BY letter, component
    )
    SELECT rank, angle
    FROM unnest(principal_angles(
        (SELECT array_agg(weights) FROM vector WHERE letter = 'a'),
        (SELECT array_agg(weights) FROM vector WHERE letter = 'b')
    )) WITH ORDINALITY AS angles (angle, rank);
END;
COMMENT ON FUNCTION subspace_angles IS
'Principal angles between two mixture runs'' leading components (by default as many as both were fitted on), in the bands and orders they share.';

CREATE FUNCTION compare_stages(run_a text, run_b text)
RETURNS TABLE (galaxies bigint, shift float8, scatter float8, largest float8)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    id_a integer := model_named(run_a);
    id_b integer := model_named(run_b);
BEGIN
    RETURN QUERY
    SELECT count(change), avg(change), stddev_pop(change), max(abs(change))
    FROM hubble_type AS a JOIN hubble_type AS b USING (input_id) JOIN galaxy USING (input_id),
        CAST(b.hubble_t - a.hubble_t AS float8) AS change
    WHERE a.run_id = id_a AND b.run_id = id_b;
END $$;
COMMENT ON FUNCTION compare_stages IS 'The mean, standard deviation and largest size of B - A in two hubble runs'' stages.';
