-- Our views and functions, and all that depends on them or on a column that is about to change, each after what it
-- needs. A view stands for its rule and its row type. A trigger is ours if its function is.
WITH RECURSIVE ours (classid, objid) AS (
    SELECT 'pg_class'::regclass::oid, to_regclass('morphcat.' || name)::oid FROM morphcat.definition WHERE name !~ '\('
    UNION SELECT 'pg_proc'::regclass, to_regprocedure('morphcat.' || name) FROM morphcat.definition WHERE name ~ '\('
), edge AS (
    SELECT refclassid, refobjid, refobjsubid, deptype, coalesce(ev_class, objid) AS objid, objsubid,
        CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass END AS classid
    FROM pg_depend LEFT JOIN pg_rewrite r ON (classid, objid, rulename) = ('pg_rewrite'::regclass, r.oid, '_RETURN')
), reached (classid, objid, objsubid, depth, is_part) AS (
    SELECT classid, objid, 0, 0, false FROM ours WHERE objid IS NOT NULL
    UNION
    SELECT classid, objid, objsubid, 0, false
    FROM unnest(%s::text[], %s::text[], %s::text[]) AS declared (relation, name, type)
    JOIN pg_attribute ON (attrelid, attname) = (to_regclass('morphcat.' || relation), name) AND atttypid <> type::regtype
    JOIN edge ON (refclassid, refobjid, refobjsubid, deptype) = ('pg_class'::regclass, attrelid, attnum, 'n')
    WHERE classid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_trigger'::regclass, 'pg_rewrite'::regclass)
    UNION
    SELECT e.classid, e.objid, e.objsubid, depth + 1, deptype = 'i'
    FROM reached r JOIN edge e ON (refclassid, refobjid) = (r.classid, r.objid) AND e.objid <> r.objid
    WHERE r.objsubid = 0 AND depth < 100
)
SELECT type, identity, bool_or((classid, objid) IN (TABLE ours)) OR type = 'trigger' AND EXISTS (
    SELECT FROM pg_trigger t JOIN ours o ON o.objid = tgfoid WHERE t.oid = reached.objid
), CASE
    WHEN type IN ('view', 'materialized view') THEN (
        SELECT format('CREATE %%s %%s %%s AS %%s %%s', type, identity, 'WITH (' || array_to_string(reloptions, ',') || ')',
            rtrim(pg_get_viewdef(oid), ';'), CASE relkind WHEN 'm' THEN 'WITH NO DATA' END)
        FROM pg_class WHERE oid = objid
    )
    WHEN type IN ('function', 'procedure') THEN pg_get_functiondef(objid)
    WHEN type = 'index' THEN pg_get_indexdef(objid)
    WHEN type = 'trigger' THEN pg_get_triggerdef(objid)
    WHEN type = 'rule' THEN pg_get_ruledef(objid)
    WHEN type = 'table constraint' THEN (
        SELECT format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE oid = objid
    )
END, ARRAY(
    SELECT format('COMMENT ON %%s %%s IS %%L', regexp_replace(part.type, '.* (column|constraint)', '\1'), part.identity, description)
    FROM pg_description d, pg_identify_object(classoid, objoid, d.objsubid) AS part WHERE (classoid, objoid) = (classid, objid)
), type = 'materialized view' AND (SELECT relispopulated FROM pg_class WHERE oid = objid)
FROM reached, pg_identify_object(classid, objid, objsubid)
WHERE NOT is_part AND type !~ 'view column' AND identity !~ '^pg_toast'
GROUP BY classid, objid, type, identity ORDER BY max(depth), objid
