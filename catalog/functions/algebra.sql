-- The mathematics behind comparing runs. A table comes cell by cell, as arrays of row names, column names and counts.

CREATE FUNCTION adjusted_rand(from_a text[], from_b text[], counts bigint[]) RETURNS float8 IMMUTABLE
BEGIN ATOMIC
    WITH cell AS (SELECT * FROM unnest(from_a, from_b, counts::numeric[]) AS cell (a, b, n)),
    pairs AS (
        SELECT
            (SELECT sum(n * (n - 1)) FROM cell) AS in_both,
            (SELECT sum(n * (n - 1)) FROM (SELECT sum(n) AS n FROM cell GROUP BY a) AS classes) AS in_a,
            (SELECT sum(n * (n - 1)) FROM (SELECT sum(n) AS n FROM cell GROUP BY b) AS classes) AS in_b,
            (SELECT sum(n) * (sum(n) - 1) FROM cell) AS total
    )
    SELECT CASE
        WHEN in_both = in_a AND in_both = in_b THEN 1
        ELSE 2 * (in_both * total - in_a * in_b) / ((in_a + in_b) * total - 2 * in_a * in_b)
    END
    FROM pairs;
END;
COMMENT ON FUNCTION adjusted_rand IS 'The adjusted Rand index of a cross-table, given cell by cell.';

CREATE FUNCTION best_pairing(from_a text[], from_b text[], counts bigint[]) RETURNS boolean[]
LANGUAGE plpgsql IMMUTABLE STRICT SET jit = off AS $$
DECLARE
    size integer := (SELECT greatest(count(DISTINCT a), count(DISTINCT b)) FROM unnest(from_a, from_b) AS cell (a, b));
BEGIN
    IF size > 16 THEN
        RAISE 'A table of % classes is too large to pair; the limit is 16.', size;
    END IF;
    RETURN (
        WITH RECURSIVE cell AS (
            SELECT dense_rank() OVER (ORDER BY a) AS i, dense_rank() OVER (ORDER BY b) AS j, n, place
            FROM unnest(from_a, from_b, counts) WITH ORDINALITY AS given (a, b, n, place)
        ),
        -- For each set of columns, as bits: the most that they hold when paired with as many first rows.
        best (used, partners, held) AS (
            SELECT 0, '{}'::integer[], 0::bigint
            UNION ALL (
                SELECT DISTINCT ON (1) used | (1 << next), partners || next, held + coalesce(n, 0)
                FROM best JOIN generate_series(1, size) AS next ON used & (1 << next) = 0
                LEFT JOIN cell ON (i, j) = (cardinality(partners) + 1, next)
                ORDER BY 1, 3 DESC, next
            )
        )
        SELECT array_agg(partners[i] = j ORDER BY place) FROM cell, best WHERE cardinality(partners) = size
    );
END $$;
COMMENT ON FUNCTION best_pairing IS 'Which cells lie on the one-to-one pairing of rows and columns that holds most.';

CREATE FUNCTION dot_product(a float8[], b float8[]) RETURNS float8 IMMUTABLE PARALLEL SAFE
RETURN (SELECT sum(x * y) FROM (SELECT unnest(a), unnest(b)) AS terms (x, y));
COMMENT ON FUNCTION dot_product IS 'The sum of the products of two arrays'' elements.';

CREATE FUNCTION relative_distance(a real[], b real[]) RETURNS float8 IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT sqrt(sum((y - x) * (y - x)) / nullif(sum(x * x), 0))
    FROM (SELECT unnest(a::float8[]), unnest(b::float8[])) AS terms (x, y)
    WHERE x IS NOT NULL AND y IS NOT NULL
);
COMMENT ON FUNCTION relative_distance IS '|b - a| / |a|, over the elements that both arrays have.';

CREATE FUNCTION orthogonal_rows(matrix float8[]) RETURNS TABLE (direction float8[], singular_value float8)
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = morphcat AS $$
DECLARE
    height integer := array_length(matrix, 1);
    turned boolean;
    overlap float8;
    first_square float8;
    second_square float8;
    angle float8;
    held float8;
BEGIN
    -- One-sided Jacobi: turn each pair of rows in their plane until all are at right angles.
    FOR sweep IN 1 .. 40 LOOP
        turned := false;
        FOR i IN 1 .. height LOOP
            FOR j IN i + 1 .. height LOOP
                overlap := dot_product(matrix[i:i], matrix[j:j]);
                CONTINUE WHEN abs(overlap) < 1e-14;
                first_square := dot_product(matrix[i:i], matrix[i:i]);
                second_square := dot_product(matrix[j:j], matrix[j:j]);
                CONTINUE WHEN abs(overlap) < 1e-13 * sqrt(first_square * second_square);
                angle := atan2(2 * overlap, first_square - second_square) / 2;
                FOR k IN 1 .. array_length(matrix, 2) LOOP
                    held := matrix[i][k];
                    matrix[i][k] := cos(angle) * held + sin(angle) * matrix[j][k];
                    matrix[j][k] := cos(angle) * matrix[j][k] - sin(angle) * held;
                END LOOP;
                turned := true;
            END LOOP;
        END LOOP;
        EXIT WHEN NOT turned;
    END LOOP;
    FOR i IN 1 .. height LOOP
        singular_value := sqrt(dot_product(matrix[i:i], matrix[i:i]));
        direction := ARRAY(SELECT x / nullif(singular_value, 0) FROM unnest(matrix[i:i]) AS x);
        RETURN NEXT;
    END LOOP;
END $$;
COMMENT ON FUNCTION orthogonal_rows IS 'The singular values and right singular vectors of a matrix of elements near 1.';

CREATE FUNCTION principal_angles(a float8[], b float8[]) RETURNS float8[] IMMUTABLE STRICT
BEGIN ATOMIC
    WITH axes_a AS MATERIALIZED (SELECT direction FROM orthogonal_rows(a) WHERE singular_value > 1e-6),
    axes_b AS MATERIALIZED (SELECT direction FROM orthogonal_rows(b) WHERE singular_value > 1e-6)
    SELECT ARRAY(
        SELECT acosd(least(singular_value, 1))
        FROM orthogonal_rows((
            SELECT array_agg(ARRAY(SELECT dot_product(axes_a.direction, axes_b.direction) FROM axes_b)) FROM axes_a
        ))
        ORDER BY singular_value DESC
        LIMIT (SELECT count(*) FROM axes_b)
    );
END;
COMMENT ON FUNCTION principal_angles IS 'The angles in degrees, smallest first, between the spans of two matrices'' rows.';
