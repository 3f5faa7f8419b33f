/*
 * target_columns.c
 *		What the sinks of one table remember about its columns, in lww.target_column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "catalog/target_columns.h"

/*
 * What is remembered of the target $1, and the columns of the table $2 that its sinks write now.  A
 * sink has no mode until its settings have been stored.
 */
#define KNOWN_AND_WRITTEN                                                                                                                 \
	"WITH known AS (SELECT * FROM lww.target_column WHERE target_id = $1),"                                                               \
	" written AS (SELECT attname::text COLLATE \"default\" AS name, bool_or(is_excluded) AS is_shared, bool_or(atthasdef) AS has_default" \
	"  FROM lww.sink, pg_attribute,"                                                                                                      \
	"   LATERAL (SELECT array_position(exclude, attname::text COLLATE \"default\") IS NOT NULL AS is_excluded) e"                         \
	"  WHERE target_id = $1 AND mode IS NOT NULL AND attrelid = $2 AND attnum > 0 AND NOT attisdropped"                                   \
	"  GROUP BY 1 HAVING NOT bool_and(is_excluded))"

#define TARGET_ARGS(target) arg_int4((target)->id), arg_datum(OIDOID, (target)->relid)

TargetColumns
target_columns_load(const Target *target)
{
	QueryRows rows = catalog_query(
		KNOWN_AND_WRITTEN
		" SELECT ARRAY(SELECT name FROM known WHERE is_shared UNION SELECT name FROM written WHERE is_shared) AS shared,"
		" ARRAY(SELECT name FROM known WHERE is_late) AS late",
		TARGET_ARGS(target));

	return (TargetColumns){rows_strings(rows, 0, "shared"), rows_strings(rows, 0, "late")};
}

/* Where nothing is remembered, all that the sinks write is taken to have always been there. */
void
target_columns_before_change(const Target *target)
{
	catalog_query(KNOWN_AND_WRITTEN
				  " INSERT INTO lww.target_column SELECT $1, name, is_shared, false FROM written"
				  " WHERE NOT EXISTS (TABLE known) ON CONFLICT DO NOTHING",
				  TARGET_ARGS(target));
}

/*
 * The plans of the table's other sinks depend on this change.  Each batch locks the tombstones
 * before it takes its plan, so none that has an old one can commit after us.
 */
static void
outdate_other_plans(const Target *target)
{
	if (!OidIsValid(target->tombstones) ||
		catalog_query("SELECT FROM lww.sink WHERE target_id = $1", arg_int4(target->id)).count < 2)
		return;
	LockRelationOid(target->tombstones, ShareRowExclusiveLock);
	if (get_rel_name(target->relid) != NULL)
		CacheInvalidateRelcacheByRelid(target->relid);
}

/*
 * Where records are whole, a new column need not be late: a row's own record fills it in a replay,
 * and no other may.  Until then the rows have its default.
 */
void
target_columns_after_change(const Target *target, bool takes_patches)
{
	outdate_other_plans(target);
	target_columns_before_change(target);
	catalog_query(KNOWN_AND_WRITTEN " DELETE FROM lww.target_column WHERE target_id = $1"
									" AND NOT is_shared AND name NOT IN (SELECT name FROM written)",
				  TARGET_ARGS(target));
	catalog_query(
		KNOWN_AND_WRITTEN
		" INSERT INTO lww.target_column AS c"
		" SELECT $1, name, is_shared, is_late, CASE WHEN has_default AND NOT is_late THEN true END FROM written,"
		"  (SELECT $3 OR EXISTS (SELECT FROM known WHERE is_shared UNION SELECT FROM written WHERE is_shared)) l (is_late)"
		" ON CONFLICT (target_id, name) DO UPDATE SET is_shared = true WHERE excluded.is_shared AND NOT c.is_shared",
		TARGET_ARGS(target), arg_datum(BOOLOID, BoolGetDatum(takes_patches)));
}

void
target_columns_forget_unwritten(const Target *target)
{
	catalog_query(KNOWN_AND_WRITTEN
				  " DELETE FROM lww.target_column"
				  " WHERE target_id = $1 AND name NOT IN (SELECT name FROM written)",
				  TARGET_ARGS(target));
}

void
target_columns_rename(const Target *target, const char *name, const char *new_name)
{
	catalog_query("DELETE FROM lww.target_column WHERE target_id = $1 AND name = $2",
				  arg_int4(target->id), arg_text(new_name != NULL ? new_name : name));
	if (new_name != NULL)
		catalog_query("UPDATE lww.target_column SET name = $3 WHERE target_id = $1 AND name = $2",
					  arg_int4(target->id), arg_text(name), arg_text(new_name));
}

bool
target_columns_matter(const Target *target)
{
	return catalog_query(
			   "SELECT FROM lww.target_column WHERE target_id = $1 AND (is_shared OR is_late) LIMIT 1",
			   arg_int4(target->id))
			   .count > 0;
}

void
target_columns_inherit(const Target *heir, const Target *old)
{
	catalog_query(
		"INSERT INTO lww.target_column SELECT $1, name, is_shared, is_late, is_omitted FROM lww.target_column"
		" WHERE target_id = $3 AND name IN (SELECT attname FROM pg_attribute WHERE attrelid = $2)"
		" ON CONFLICT DO NOTHING",
		TARGET_ARGS(heir), arg_int4(old->id));
}

void
target_columns_remove(const Target *target)
{
	catalog_query("DELETE FROM lww.target_column WHERE target_id = $1", arg_int4(target->id));
}

NullableDatum
target_column_is_omitted(const Target *target, const char *name)
{
	QueryRows rows =
		catalog_query("SELECT is_omitted FROM lww.target_column WHERE target_id = $1 AND name = $2",
					  arg_int4(target->id), arg_text(name));

	return rows.count > 0 ? rows_datum(rows, 0, "is_omitted") : (NullableDatum){.isnull = true};
}

bool
target_column_propose_omitted(const Target *target, const char *name, bool is_omitted)
{
	QueryRows rows;

	target_columns_before_change(target);
	rows = catalog_query(
		"INSERT INTO lww.target_column AS c VALUES ($1, $2, false, false, $3) ON CONFLICT (target_id, name)"
		" DO UPDATE SET is_omitted = coalesce(c.is_omitted, $3) RETURNING is_omitted",
		arg_int4(target->id), arg_text(name), arg_datum(BOOLOID, BoolGetDatum(is_omitted)));
	return rows_bool(rows, 0, "is_omitted");
}
