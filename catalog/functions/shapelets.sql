-- A band's coefficients run by rising n = n1 + n2 and then rising n2, so (n1, n2) is element n (n + 1) / 2 + n2 + 1.
-- The functions take float8[], to which a stored real[] is cast, so that they serve components and class means too.

CREATE FUNCTION shapelet_coefficient(coefficients float8[], n1 integer, n2 integer) RETURNS float8
IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN n1 BETWEEN 0 AND 10000 AND n2 BETWEEN 0 AND 10000 THEN
    coefficients[(n1 + n2) * (n1 + n2 + 1) / 2 + n2 + 1]
END;
COMMENT ON FUNCTION shapelet_coefficient IS 'The coefficient of order (n1, n2); NULL past the highest order.';

-- Only even orders have flux. The integral of phi_n is sqrt(2 sqrt(pi)) at n = 0, and each next even one is
-- sqrt((n - 1) / n) times the last.
CREATE FUNCTION shapelet_flux(coefficients float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = morphcat AS $$
DECLARE
    top integer := (floor(sqrt(8 * cardinality(coefficients) + 1))::integer - 3) / 2;
    outer_integral float8 := 2 * sqrt(pi());
    weight float8;
    total float8 := 0;
BEGIN
    IF cardinality(coefficients) <> (top + 1) * (top + 2) / 2 OR top < 0 THEN
        RAISE EXCEPTION '% coefficients are not one band''s full set', cardinality(coefficients)
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Order n has (n + 1) (n + 2) / 2 of them.';
    END IF;
    FOR n1 IN 0..top BY 2 LOOP
        weight := outer_integral;
        FOR n2 IN 0..top - n1 BY 2 LOOP
            total := total + weight * coefficients[(n1 + n2) * (n1 + n2 + 1) / 2 + n2 + 1];
            weight := weight * sqrt((n2 + 1)::float8 / (n2 + 2));
        END LOOP;
        outer_integral := outer_integral * sqrt((n1 + 1)::float8 / (n1 + 2));
    END LOOP;
    RETURN total;
END;
$$;
COMMENT ON FUNCTION shapelet_flux IS 'The flux of a band''s coefficients; for a galaxy, its share of all bands'' flux.';

CREATE FUNCTION shapelet_energy(coefficients float8[]) RETURNS float8 IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT sum(coefficient * coefficient) FROM unnest(coefficients) AS coefficient);
COMMENT ON FUNCTION shapelet_energy IS 'The sum of the squared coefficients, which is the integral of the squared image.';
