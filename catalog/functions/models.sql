CREATE FUNCTION name_digest(name text) RETURNS bigint IMMUTABLE PARALLEL SAFE
RETURN ('x' || left(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 16))::bit(64)::bigint;
COMMENT ON FUNCTION name_digest IS 'What stands for a training galaxy''s name in a model''s file: 64 bits of its SHA-256.';

CREATE FUNCTION model_reads(run_id integer) RETURNS text[] STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT 'band' FROM run JOIN model USING (run_id)
    WHERE run.run_id = model_reads.run_id AND measurement IS NOT NULL AND settings ->> 'bands' IS NULL
    UNION ALL
    SELECT feature FROM lda_feature WHERE lda_feature.run_id = model_reads.run_id AND band IS NULL AND feature !~ '^pc\d'
);
COMMENT ON FUNCTION model_reads IS
'The columns of galaxy_summary, other than measurements, that a model run''s classes depend on; band is the main band.';
