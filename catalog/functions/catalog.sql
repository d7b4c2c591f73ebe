CREATE FUNCTION flag_names(flags bigint) RETURNS text[] STABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT name FROM flag WHERE value & flags <> 0 ORDER BY value);
COMMENT ON FUNCTION flag_names IS 'The names of the flags that are set.';

-- Each test is written as its index is. Bit 28 of a DR7 ID is loose: tables differ in setting it.
CREATE FUNCTION galaxies_named(names text[]) RETURNS SETOF galaxy
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = morphcat SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    odd_space CONSTANT text := '[\u00a0\u2000-\u200b\u202f\u205f\u3000]';
    plain text[] := ARRAY(SELECT regexp_replace(name, odd_space, ' ', 'g') FROM unnest(names) AS name);
    numbers bigint[] := ARRAY(
        SELECT name::bigint FROM unnest(names) AS name
        WHERE CASE WHEN name ~ '^[0-9]{1,19}$' THEN name::numeric < 2::numeric ^ 63 END
    );
    loose bigint[] := ARRAY(SELECT number # (1 << 28) FROM unnest(numbers) AS number);
    by_id bigint[] := ARRAY(SELECT galaxy_id FROM survey_id WHERE survey || ':' || identifier = ANY (names));
BEGIN
    RETURN QUERY SELECT * FROM galaxy
    WHERE name = ANY (names || plain) OR name ~ odd_space AND regexp_replace(name, odd_space, ' ', 'g') = ANY (plain)
    OR objid = ANY (numbers) OR dr7_objid = ANY (numbers || loose) OR galaxy_id = ANY (by_id)
    ORDER BY name = ANY (names) DESC, galaxy_id;
END $$;
COMMENT ON FUNCTION galaxies_named IS 'The galaxies that have any of these names, SDSS IDs or survey:IDs; exact names first.';

CREATE FUNCTION separation_arcsec(ra1 float8, dec1 float8, ra2 float8, dec2 float8) RETURNS float8
IMMUTABLE PARALLEL SAFE
RETURN 7200 * atan2d(
    sqrt(sind((dec2 - dec1) / 2) ^ 2 + cosd(dec1) * cosd(dec2) * sind((ra2 - ra1) / 2) ^ 2),
    sqrt(sind((dec2 + dec1) / 2) ^ 2 + cosd(dec1) * cosd(dec2) * cosd((ra2 - ra1) / 2) ^ 2)
);
COMMENT ON FUNCTION separation_arcsec IS 'The angle between two positions given in degrees.';

-- A cone that holds a pole spans every right ascension.
CREATE FUNCTION cone_box(ra float8, "dec" float8, radius_deg float8) RETURNS box IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT box(point(ra - reach - 1e-5, "dec" - radius_deg - 1e-5), point(ra + reach + 1e-5, "dec" + radius_deg + 1e-5))
    FROM (
        SELECT CASE WHEN abs("dec") + radius_deg >= 90 THEN 360 ELSE asind(least(1, sind(radius_deg) / cosd("dec"))) END
    ) AS half_width (reach)
);
COMMENT ON FUNCTION cone_box IS 'The box in (ra, dec) that holds a cone, without wrapping at ra = 0.';

-- The planner takes any box to hold a thousandth of the catalog, and would start parallel workers for a few rows.
CREATE FUNCTION cone_search(ra_deg float8, dec_deg float8, radius_arcmin float8)
RETURNS TABLE (galaxy_id bigint, separation_arcsec float8) STABLE ROWS 20 SET max_parallel_workers_per_gather = 0
BEGIN ATOMIC
    SELECT galaxy_id, separation_arcsec(ra_deg, dec_deg, ra, "dec")
    FROM galaxy
    WHERE (
        point(ra, "dec") <@ cone_box(ra_deg - 360 * floor(ra_deg / 360), dec_deg, radius_arcmin / 60)
        -- The same box one turn away, on the side where it may cross ra = 0.
        OR point(ra, "dec") <@ cone_box(
            ra_deg - 360 * floor(ra_deg / 360) + CASE WHEN sind(ra_deg) >= 0 THEN 360 ELSE -360 END,
            dec_deg, radius_arcmin / 60
        )
    )
    AND separation_arcsec(ra_deg, dec_deg, ra, "dec") <= 60 * radius_arcmin;
END;
COMMENT ON FUNCTION cone_search IS 'The galaxies within a radius of a position, found through an index.';
