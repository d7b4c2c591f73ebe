"""Queries that describe the catalog from the comments in the database."""

RELATIONS = """
    SELECT relname::text AS name, CASE relkind WHEN 'v' THEN 'view' ELSE 'table' END AS kind,
        obj_description(oid, 'pg_class') AS meaning
    FROM pg_class
    WHERE relnamespace = 'morphcat'::regnamespace AND relkind IN ('r', 'v') AND relname <> 'alembic_version'
    UNION ALL
    SELECT format('%s(%s)', proname, pg_get_function_arguments(oid)), 'function', obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE pronamespace = 'morphcat'::regnamespace AND prorettype <> 'trigger'::regtype
    ORDER BY kind DESC, name
"""

COLUMNS = """
    SELECT attname AS name, format_type(atttypid, atttypmod) AS type, col_description(attrelid, attnum) AS meaning
    FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
