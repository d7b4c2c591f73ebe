-- Comparing two measurement runs of one kind, on the newest inputs that both have measured.

-- Whatever the kind's grain: a row's keys, less the run, and whether it concerns the band that is given as $1.
CREATE FUNCTION paired_rows(kind text) RETURNS text STABLE RETURN (
    SELECT format(
        '%1$I AS a JOIN %1$I AS b USING (%2$s) WHERE ($1 IS NULL OR $1 IN (%3$s))', kind, string_agg(attname, ', '),
        coalesce(string_agg(attname, ', ') FILTER (WHERE atttypid = 'text'::regtype), '$1')
    )
    FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
    WHERE indrelid = ('morphcat.' || kind)::regclass AND indisprimary AND attname <> 'run_id'
);
COMMENT ON FUNCTION paired_rows IS 'The SQL that sets the rows of two runs of a kind side by side.';

CREATE FUNCTION compare_measurements(run_a text, run_b text, band text DEFAULT NULL, most bigint DEFAULT 5000)
RETURNS TABLE (quantity text, pairs bigint, shift float8, scatter float8, largest float8, gained bigint, lost bigint)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET jit = off AS $$
DECLARE
    id_a integer := run_named(run_a, measurement_kinds());
    kind text := (SELECT kind FROM run WHERE run_id = id_a);
    id_b integer := run_named(run_b, ARRAY[kind]);
    inputs bigint[];
    names text[];
    changes text;
    summaries text;
    numbers float8[];
BEGIN
    EXECUTE format(
        'SELECT ARRAY(
            SELECT input_id FROM (SELECT input_id FROM galaxy ORDER BY hashint8(input_id) OFFSET 0) AS shuffled
            WHERE EXISTS (SELECT FROM %1$I WHERE run_id = $1 AND input_id = shuffled.input_id OFFSET 0)
            AND EXISTS (SELECT FROM %1$I WHERE run_id = $2 AND input_id = shuffled.input_id OFFSET 0)
            LIMIT $3
        )', kind
    ) INTO inputs USING id_a, id_b, most;

    SELECT
        array_agg(attname ORDER BY attnum),
        string_agg(format(
            CASE atttypid WHEN 'real'::regtype THEN 'b.%1$I::float8 - a.%1$I' ELSE 'relative_distance(a.%1$I, b.%1$I)' END
            || ' AS change_%2$s, num_nulls(a.%1$I) - num_nulls(b.%1$I) AS gain_%2$s',
            attname, attnum
        ), ', '),
        string_agg(format(
            'ARRAY[count(change_%1$s), max(abs(change_%1$s)), sum((gain_%1$s > 0)::int), sum((gain_%1$s < 0)::int)]
            || coalesce(
                percentile_cont(''{0.158655, 0.5, 0.841345}''::float8[]) WITHIN GROUP (ORDER BY change_%1$s),
                ''{NULL, NULL, NULL}''
            )', attnum
        ), ', ' ORDER BY attnum)
    INTO names, changes, summaries
    FROM pg_attribute WHERE attrelid = kind::regclass AND atttypid IN ('real'::regtype, 'real[]'::regtype);

    EXECUTE format(
        'SELECT ARRAY[%s] FROM (
            SELECT %s FROM %s AND a.run_id = $2 AND b.run_id = $3 AND a.input_id = ANY ($4) AND b.input_id = ANY ($4)
            OFFSET 0
        ) AS changes', summaries, changes, paired_rows(kind)
    ) INTO numbers USING band, id_a, id_b, inputs;

    RETURN QUERY
    SELECT names[i], numbers[i][1]::bigint, numbers[i][6], (numbers[i][7] - numbers[i][5]) / 2, numbers[i][2],
        numbers[i][3]::bigint, numbers[i][4]::bigint
    FROM generate_subscripts(names, 1) AS i;
END $$;
COMMENT ON FUNCTION compare_measurements IS
'For each column, the median and half the central 68% range of B - A, its largest size, and the values gained and lost. '
'It reads a fixed sample of at most so many galaxies (NULL: all). Coefficients are compared as |B - A| / |A|.';

CREATE FUNCTION compare_flags(run_a text, run_b text, band text DEFAULT NULL)
RETURNS TABLE (flag text, kept bigint, gained bigint, lost bigint)
LANGUAGE plpgsql STABLE SET search_path = morphcat SET jit = off AS $$
DECLARE
    id_a integer := run_named(run_a, measurement_kinds());
    kind text := (SELECT kind FROM run WHERE run_id = id_a);
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT name,
            sum(count * (in_a & in_b & value <> 0)::int)::bigint,
            sum(count * ((~in_a) & in_b & value <> 0)::int)::bigint,
            sum(count * (in_a & (~in_b) & value <> 0)::int)::bigint
        FROM (
            SELECT a.flags AS in_a, b.flags AS in_b, count(*)
            FROM %s AND a.run_id = $2 AND b.run_id = $3 AND a.flags | b.flags <> 0
            AND input_id IN (SELECT input_id FROM galaxy)
            GROUP BY 1, 2
        ) AS changes JOIN flag ON (in_a | in_b) & value <> 0
        GROUP BY name, value ORDER BY value', paired_rows(kind)
    ) USING band, id_a, run_named(run_b, ARRAY[kind]);
END $$;
COMMENT ON FUNCTION compare_flags IS 'For each flag, the rows that have it in both runs, only in B, and only in A.';
