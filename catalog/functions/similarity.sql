CREATE FUNCTION hubble_type_of(galaxy_name text) RETURNS SETOF hubble_type STABLE PARALLEL SAFE ROWS 1
LANGUAGE plpgsql SET search_path = morphcat AS $$
DECLARE
    newest bigint;
    own_name text;
BEGIN
    SELECT input_id, name INTO newest, own_name FROM galaxies_named(ARRAY[galaxy_name]);
    IF NOT FOUND THEN
        RAISE 'No galaxy is named %.', quote_nullable(galaxy_name) USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN QUERY SELECT * FROM hubble_type WHERE input_id = newest AND likeness_1 IS NOT NULL
        AND run_id = (SELECT run_id FROM run WHERE kind = 'hubble' AND is_current);
    IF NOT FOUND THEN
        RAISE 'Galaxy % has no Hubble type, so its shape cannot be compared with others. %', quote_literal(galaxy_name),
            coalesce(
                (SELECT why_null(own_name, 'hubble_t') FROM galaxy_summary WHERE name = own_name AND hubble_flags <> 0),
                'Run `morphcat measure` and `morphcat classify hubble`.'
            ) USING ERRCODE = 'invalid_parameter_value';
    END IF;
END $$;
COMMENT ON FUNCTION hubble_type_of IS 'A galaxy''s current row of hubble_type; an error if it has none.';

-- Eight numbers a galaxy are few enough to scan, so the answer is exact and there is no index to keep up.
CREATE FUNCTION similar_galaxies(name text, how_many integer DEFAULT 10)
RETURNS TABLE (galaxy_id bigint, name text, distance float8) STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT found.galaxy_id, found.name, sqrt(squared)
    FROM (
        SELECT other.input_id,
            (other.likeness_1 - own.likeness_1) * (other.likeness_1 - own.likeness_1)
            + (other.likeness_2 - own.likeness_2) * (other.likeness_2 - own.likeness_2)
            + (other.likeness_3 - own.likeness_3) * (other.likeness_3 - own.likeness_3)
            + (other.likeness_4 - own.likeness_4) * (other.likeness_4 - own.likeness_4)
            + (other.likeness_5 - own.likeness_5) * (other.likeness_5 - own.likeness_5)
            + (other.likeness_6 - own.likeness_6) * (other.likeness_6 - own.likeness_6)
            + (other.likeness_7 - own.likeness_7) * (other.likeness_7 - own.likeness_7)
            + (other.likeness_8 - own.likeness_8) * (other.likeness_8 - own.likeness_8) AS squared
        FROM hubble_type_of(similar_galaxies.name) AS own
        JOIN hubble_type AS other ON other.run_id = own.run_id AND other.input_id <> own.input_id
        WHERE other.likeness_1 IS NOT NULL ORDER BY squared, other.input_id
        -- Enough even if every superseded input is among them, which is quicker than a join of every row to galaxy.
        LIMIT how_many + (SELECT count(*) FROM input) - (SELECT count(input_id) FROM galaxy)
    ) AS nearest,
    LATERAL (SELECT galaxy_id, galaxy.name FROM galaxy WHERE galaxy.input_id = nearest.input_id LIMIT 1) AS found
    ORDER BY squared, nearest.input_id LIMIT how_many;
END;
COMMENT ON FUNCTION similar_galaxies IS
    'The galaxies nearest in shape to one, by the current Hubble model''s likeness, which allows for depth and distance.';
