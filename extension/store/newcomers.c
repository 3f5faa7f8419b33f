/*
 * newcomers.c
 *		Applies a table's deletes to rows that were elsewhere when those were read.
 *
 * A delete that finds no row leaves a tombstone, and cannot know whether the row is in a detached
 * partition or never was.  So the two meet when the partition is attached.
 *
 * In the statements, "r" is such a row and "t" is its tombstone.  Every name is qualified, since
 * triggers must run with the session's own search_path.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "catalog/layout_key.h"
#include "catalog/role.h"
#include "catalog/target_columns.h"
#include "catalog/tombstone_table.h"
#include "map/row_text.h"
#include "store/newcomers.h"
#include "store/table_sql.h"

/* The parts of the statements. */
typedef struct Newcomers
{
	const Layout *layout;
	char *rows;            /* a table that has them, as "r" */
	char *is_new;          /* is "r" one of them? */
	char *tombstones;      /* as "t" */
	char *has_aside;       /* is it one, and is "t" about its key? */
	char *is_match;        /* and is that a delete? */
	char *is_covered;      /* is its version at or below that delete's? */
	char *is_waiting;      /* does "t" have a whole row, which waits aside? */
	bool keeps_tombstones; /* under live rows too, for the columns that may be added */
} Newcomers;

static List *
load_cleared(Oid relid)
{
	return rows_strings(catalog_query("SELECT cleared FROM lww.target WHERE relation = $1",
									  arg_datum(OIDOID, relid)),
						0, "cleared");
}

const Row *
newcomers_cleared_through(const Layout *layout)
{
	List *cleared = load_cleared(layout->relid);
	int level = guc_pin_conversion();
	const Row *version = cleared != NIL ? version_from_texts(layout, cleared) : NULL;

	guc_restore(level);
	return version;
}

void
newcomers_note_clearing(const Layout *layout, const Row *version)
{
	int level = guc_pin_conversion();

	if (version == NULL || !is_at_or_below(layout, version, newcomers_cleared_through(layout)))
		catalog_query("UPDATE lww.target SET cleared = nullif($2, '{}') WHERE relation = $1",
					  arg_datum(OIDOID, layout->relid),
					  arg_strings(version_to_texts(layout, version)));
	guc_restore(level);
}

static char *
column_of_row(const Layout *layout, int column)
{
	return psprintf("r.%s", quote_identifier(layout_name(layout, column)));
}

static char *
compare(const Layout *layout, const SortColumn *sort, bool is_less, const char *other)
{
	TypeCacheEntry *type = lookup_type_cache(sort->type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);
	StringInfoData sql;

	initStringInfo(&sql);
	generate_operator_clause(&sql, column_of_row(layout, sort->column),
							 layout_attribute(layout, sort->column)->atttypid,
							 is_less ? type->lt_opr : type->eq_opr, other, sort->type);
	if (OidIsValid(sort->collation))
		appendStringInfo(&sql, " COLLATE %s", generate_collation_name(sort->collation));
	return sql.data;
}

/* The other version's parts are named by the prefix and a number.  A row without one is lowest. */
static char *
compare_versions(const Layout *layout, const char *prefix)
{
	char *sql = "true";

	for (int i = layout->nversions - 1; i >= 0; i--)
	{
		const SortColumn *sort = &layout->versions[i];
		char *other = psprintf("%s%d", prefix, i + 1);

		sql = psprintf("(%s OR %s AND %s)", compare(layout, sort, true, other),
					   compare(layout, sort, false, other), sql);
	}
	for (int i = 0; i < layout->nversions; i++)
		sql =
			psprintf("(%s IS NULL OR %s)", column_of_row(layout, layout->versions[i].column), sql);
	return sql;
}

static char *
is_in_family(Oid part)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach (cell, find_all_inheritors(part, NoLock, NULL))
		appendStringInfo(&sql, "%s%u", sql.len > 0 ? "," : "", lfirst_oid(cell));
	return psprintf("r.tableoid OPERATOR(pg_catalog.=) ANY ('{%s}'::pg_catalog.oid[])", sql.data);
}

/* The table's owner may reach a partition of another's only through the table. */
static Newcomers
describe(const Layout *layout, Oid part)
{
	bool is_reachable = has_privs_of_role(role_owner_of(layout->relid), role_owner_of(part));
	int level = guc_pin_conversion();
	Newcomers newcomers = {
		.layout = layout,
		.rows = psprintf("%s r", table_to_sql(is_reachable ? part : layout->relid)),
		.is_new = is_in_family(part),
		.tombstones = psprintf("ONLY %s t", table_to_sql(layout->tombstones)),
		.is_covered =
			psprintf("(t.version_1 IS NULL OR %s)", compare_versions(layout, "t.version_")),
		.is_waiting = psprintf("pg_catalog.jsonb_exists(t.partial, %s)",
							   quote_literal_cstr(layout_name(layout, layout->keys[0].column))),
	};

	newcomers.has_aside = newcomers.is_new;
	for (int i = 0; i < layout->nkeys; i++)
		newcomers.has_aside =
			psprintf("%s AND %s", newcomers.has_aside,
					 compare(layout, &layout->keys[i], false, psprintf("t.key_%d", i + 1)));
	newcomers.is_match = psprintf("%s AND t.deleted_at IS NOT NULL", newcomers.has_aside);
	guc_restore(level);
	return newcomers;
}

/* It sees the last writer's tombstones at any isolation level.  Returns its count of rows. */
static uint64
run(const char *sql, int nargs, Oid *types, Datum *values)
{
	uint64 count;

	SPI_connect();
	if (SPI_execute_snapshot(SPI_prepare(sql, nargs, types), values, NULL, GetLatestSnapshot(),
							 InvalidSnapshot, false, true, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", sql);
	count = SPI_processed;
	SPI_finish();
	return count;
}

static uint64
delete_cleared(const Newcomers *newcomers, List *cleared)
{
	const Layout *layout = newcomers->layout;
	Oid *types = palloc(layout->nversions * sizeof(Oid));
	Datum *values = palloc(layout->nversions * sizeof(Datum));
	int level = guc_pin_conversion();
	const Row *version = version_from_texts(layout, cleared);
	char *sql = psprintf("DELETE FROM %s WHERE %s AND %s", newcomers->rows, newcomers->is_new,
						 compare_versions(layout, "$"));

	guc_restore(level);
	for (int i = 0; i < layout->nversions; i++)
	{
		types[i] = layout->versions[i].type;
		values[i] = version->values[layout->versions[i].column];
	}
	return run(sql, layout->nversions, types, values);
}

static uint64
delete_matches(const Newcomers *newcomers, const char *condition)
{
	return run(psprintf("DELETE FROM %s USING %s WHERE %s AND %s", newcomers->rows,
						newcomers->tombstones, newcomers->is_match, condition),
			   0, NULL, NULL);
}

/* An erasure, which has no version, takes even a row that a delete would only flag. */
static uint64
flag_covered(const Newcomers *newcomers, const char *soft_delete)
{
	const Layout *layout = newcomers->layout;
	int column = layout_find_column(layout, soft_delete, "soft_delete");
	bool is_boolean = layout_attribute(layout, column)->atttypid == BOOLOID;
	uint64 erased = delete_matches(newcomers, "t.version_1 IS NULL");

	return erased + run(psprintf("UPDATE %s SET %s = %s FROM %s WHERE %s AND %s AND %s IS %s",
								 newcomers->rows, quote_identifier(soft_delete),
								 is_boolean ? "true" : "t.deleted_at", newcomers->tombstones,
								 newcomers->is_match, newcomers->is_covered,
								 column_of_row(layout, column), is_boolean ? "NOT TRUE" : "NULL"),
						0, NULL, NULL);
}

/* The versions of a row's columns go with it, or they would keep its tombstone from a purge. */
static uint64
delete_covered(const Newcomers *newcomers)
{
	run(psprintf("UPDATE %s SET partial = NULL FROM %s WHERE %s AND %s AND NOT %s",
				 newcomers->tombstones, newcomers->rows, newcomers->is_match, newcomers->is_covered,
				 newcomers->is_waiting),
		0, NULL, NULL);
	return delete_matches(newcomers, newcomers->is_covered);
}

/*
 * A late delete would have been stale, had it found the row.  Only a hard one leaves a tombstone
 * even so, where there are patches.
 */
static void
drop_stale_tombstones(const Newcomers *newcomers, bool is_soft)
{
	char *is_stale = psprintf("%s AND NOT %s", newcomers->is_match, newcomers->is_covered);
	char *no_delete = "deleted_at = NULL";

	if (is_soft || !newcomers->keeps_tombstones)
		run(psprintf("DELETE FROM %s USING %s WHERE %s AND t.partial IS NULL AND t.moved IS NULL",
					 newcomers->tombstones, newcomers->rows, is_stale),
			0, NULL, NULL);
	if (!is_soft)
		return;
	for (int i = 0; i < newcomers->layout->nversions; i++)
		no_delete = psprintf("%s, version_%d = NULL", no_delete, i + 1);
	run(psprintf("UPDATE %s SET %s FROM %s WHERE %s", newcomers->tombstones, no_delete,
				 newcomers->rows, is_stale),
		0, NULL, NULL);
}

static bool
any_row(const Newcomers *newcomers, const char *match, const char *condition)
{
	return run(psprintf("SELECT FROM %s, %s WHERE %s AND %s LIMIT 1", newcomers->rows,
						newcomers->tombstones, match, condition),
			   0, NULL, NULL) > 0;
}

/*
 * A patch waits aside, with its key among its writes, only while there is no row.  It would be lost
 * now.  That takes a partition such as the default one, which had room for the key meanwhile.
 */
static void
check_no_patch_waits(const Newcomers *newcomers)
{
	const Layout *layout = newcomers->layout;

	if (any_row(newcomers, newcomers->has_aside, newcomers->is_waiting))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("patches of table \"%s\" wait for rows that would join it unseen",
				   get_rel_name(layout->relid)),
			errhint(
				"Give the rows to the sink with lww.backfill instead, which joins the patches to them. Or give the patches up with lww.forget."));
}

static uint64
apply_deletes(const Newcomers *newcomers, List *cleared, const char *soft_delete)
{
	uint64 deleted = cleared != NIL ? delete_cleared(newcomers, cleared) : 0;

	deleted +=
		soft_delete != NULL ? flag_covered(newcomers, soft_delete) : delete_covered(newcomers);
	check_no_patch_waits(newcomers);
	drop_stale_tombstones(newcomers, soft_delete != NULL);
	return deleted;
}

/* Has a row that stays a column which is older than itself, and a delete that may be for that? */
static bool
any_may_have_missed(const Newcomers *newcomers, List *cleared, const char *soft_delete)
{
	return (cleared != NIL || soft_delete == NULL) &&
		   any_row(
			   newcomers, cleared != NIL ? newcomers->has_aside : newcomers->is_match,
			   "t.partial OPERATOR(pg_catalog.-) ''::pg_catalog.text OPERATOR(pg_catalog.<>) '{}'::pg_catalog.jsonb");
}

bool
newcomers_apply_deletes(const Target *target, Oid part, const char *soft_delete, bool takes_patches)
{
	Newcomers newcomers;
	Relation table;
	Layout *layout;
	List *cleared;
	RoleSwitch outer;
	uint64 deleted;
	bool may_have_missed;

	if (!tombstone_table_exists(target))
		return false;

	/* Every writer locks it before it looks at the table, so the next one will see the partition.
	 */
	LockRelationOid(target->tombstones, ShareRowExclusiveLock);
	cleared = load_cleared(target->relid);
	if (cleared == NIL && !tombstone_table_has_rows(target))
		return false;

	table = table_open(target->relid, RowExclusiveLock);
	layout = layout_identify(table, target);
	table_close(table, NoLock);
	layout->tombstones = target->tombstones;
	tombstone_table_check(layout);
	newcomers = describe(layout, part);
	newcomers.keeps_tombstones = takes_patches || target_columns_load(target).shared != NIL;

	outer = role_become(role_owner_of(target->relid));
	table_sql_see_all_rows(true);
	deleted = apply_deletes(&newcomers, cleared, soft_delete);
	may_have_missed = any_may_have_missed(&newcomers, cleared, soft_delete);
	role_restore(outer);
	if (deleted > 0)
		ereport(NOTICE, errmsg_plural("applied deletes to %llu row of table \"%s\"",
									  "applied deletes to %llu rows of table \"%s\"", deleted,
									  (unsigned long long) deleted, get_rel_name(part)));
	return may_have_missed;
}
