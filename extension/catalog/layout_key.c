/*
 * layout_key.c
 *		Resolves a target's key and version, and finds the index by which keys compare.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "catalog/layout_key.h"
#include "catalog/role.h"
#include "catalog/text_version.h"
#include "compat.h"

List *
layout_primary_key(Relation table)
{
	Oid index_oid = RelationGetPrimaryKeyIndex(table, false);
	List *names = NIL;
	Relation index;

	if (!OidIsValid(index_oid))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
			errmsg("table \"%s\" has no primary key that a sink can use",
				   RelationGetRelationName(table)),
			errhint(
				"Run ALTER TABLE %s ADD PRIMARY KEY (...), not deferrable, or name the columns of a unique index in key_columns.",
				table_to_sql(RelationGetRelid(table))));

	index = index_open(index_oid, AccessShareLock);
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		names = lappend(
			names, get_attname(RelationGetRelid(table), index->rd_index->indkey.values[i], false));
	index_close(index, AccessShareLock);
	return names;
}

List *
layout_event_key(Relation table)
{
	List *names =
		OidIsValid(RelationGetPrimaryKeyIndex(table, false)) ? layout_primary_key(table) : NIL;
	ListCell *cell;

	foreach (cell, names)
	{
		Form_pg_attribute attribute = TupleDescAttr(
			RelationGetDescr(table), get_attnum(RelationGetRelid(table), lfirst(cell)) - 1);

		if (attribute->atthasdef || attribute->attidentity)
			return NIL;
	}
	return names;
}

static SortColumn *
resolve_columns(Layout *layout, List *names, ColumnRole role)
{
	const char *setting = role == ROLE_KEY ? "key_columns" : "version_columns";
	SortColumn *resolved = palloc0(list_length(names) * sizeof(SortColumn));
	ListCell *cell;

	foreach (cell, names)
	{
		SortColumn *sort = &resolved[foreach_current_index(cell)];
		int column = layout_find_column(layout, lfirst(cell), setting);
		Form_pg_attribute attribute = layout_attribute(layout, column);

		if (layout->columns[column].role != ROLE_CONTENT)
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("column \"%s\" appears twice in the key and the version",
					   layout_name(layout, column)),
				errhint(
					"The key says which row a record is for, and the version which record is newer."));
		if (attribute->attgenerated ||
			(role == ROLE_VERSION && attribute->attidentity == ATTRIBUTE_IDENTITY_ALWAYS))
			ereport(
				ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
				errmsg("column \"%s\" in %s is generated", layout_name(layout, column), setting),
				errhint("The key and the version must come from the record."));
		layout->columns[column].role = role;
		sort->column = column;
		sort->typmod = attribute->atttypmod;
		sort->type = getBaseTypeAndTypmod(attribute->atttypid, &sort->typmod);
		sort->collation = attribute->attcollation;
		if (!OidIsValid(lookup_type_cache(sort->type, TYPECACHE_LT_OPR)->lt_opr))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("column \"%s\" in %s has type %s, which has no order",
						   layout_name(layout, column), setting, format_type_be(sort->type)),
					errhint("Use a type that ORDER BY accepts."));
	}
	return resolved;
}

/* The type cache gives a hash function only if it agrees with the type's equality. */
static void
prepare_orders(SortColumn *columns, int count)
{
	for (SortColumn *sort = columns; sort < columns + count; sort++)
	{
		TypeCacheEntry *type = lookup_type_cache(sort->type, TYPECACHE_LT_OPR | TYPECACHE_EQ_OPR |
																 TYPECACHE_HASH_PROC);

		sort->order.ssup_cxt = CurrentMemoryContext;
		sort->order.ssup_collation = sort->collation;
		sort->order.ssup_nulls_first = true;
		PrepareSortSupportFromOrderingOp(type->lt_opr, &sort->order);
		if (OidIsValid(type->hash_proc))
		{
			sort->hash = palloc(sizeof(FmgrInfo));
			fmgr_info(type->hash_proc, sort->hash);
		}
	}
}

static SortColumn *
key_for_index_column(const Layout *layout, Relation index, int position)
{
	for (SortColumn *key = layout->keys; key < layout->keys + layout->nkeys; key++)
		if (key->column + 1 == index->rd_index->indkey.values[position])
			return key;
	return NULL;
}

/* Is it a plain unique index on just the key, with each type's usual equality? */
static bool
index_is_on_key(const Layout *layout, Relation index)
{
	Form_pg_index form = index->rd_index;
	Bitmapset *covered = NULL;

	if (!form->indisunique || !form->indimmediate || !form->indisvalid ||
		index->rd_rel->relam != BTREE_AM_OID || form->indnkeyatts != layout->nkeys ||
		!heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		return false;
	for (int i = 0; i < layout->nkeys; i++)
	{
		SortColumn *key = key_for_index_column(layout, index, i);
		Oid type = index->rd_opcintype[i];

		if (key == NULL ||
			get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber) !=
				lookup_type_cache(key->type, TYPECACHE_EQ_OPR)->eq_opr)
			return false;
		covered = bms_add_member(covered, key->column);
	}
	return bms_num_members(covered) == layout->nkeys;
}

static void
check_covers_partitioning(const Layout *layout, Relation table)
{
	PartitionKey partitioning = RelationGetPartitionKey(table);

	for (int i = 0; partitioning != NULL && i < partitioning->partnatts; i++)
	{
		int column = partitioning->partattrs[i] - 1;

		if (column < 0 || layout->columns[column].role != ROLE_KEY)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("the key leaves out %s, by which table \"%s\" is partitioned",
					   column < 0 ? "the expression"
								  : psprintf("column \"%s\"", layout_name(layout, column)),
					   RelationGetRelationName(table)),
				errdetail(
					"No unique index can cover such a key, so a key could have a row in each partition."),
				errhint(
					"Partition by columns of the key, or add to the key a column that never changes and that deletes carry too."));
	}
}

/* Finds the unique index on the key.  Keys must compare as it does, so they take its collations. */
static void
choose_key_index(Layout *layout, Relation table, List *key_columns)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index_is_on_key(layout, index) &&
			(!OidIsValid(layout->key_index) || index->rd_index->indisprimary))
		{
			layout->key_index = lfirst_oid(cell);
			for (int i = 0; i < layout->nkeys; i++)
				key_for_index_column(layout, index, i)->collation = index->rd_indcollation[i];
		}
		index_close(index, AccessShareLock);
	}
	if (!OidIsValid(layout->key_index))
		check_covers_partitioning(layout, table);
	if (!OidIsValid(layout->key_index))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("table \"%s\" has no unique index on (%s)", RelationGetRelationName(table),
					   names_to_sql(key_columns)),
				errdetail(
					"The index must be on just those columns, and neither partial nor deferrable."),
				errhint("Run CREATE UNIQUE INDEX ON %s (%s);", table_to_sql(layout->relid),
						names_to_sql(key_columns)));
}

Layout *
layout_identify(Relation table, const Target *target)
{
	/* Loading a partition key calls the immutable functions in its expressions. */
	RoleSwitch outer = owner_enter(RelationGetRelid(table));
	Layout *layout = palloc0(sizeof(Layout));

	layout->relid = RelationGetRelid(table);
	layout->desc = CreateTupleDescCopyConstr(RelationGetDescr(table));
	layout->ncolumns = layout->desc->natts;
	layout->columns = palloc(layout->ncolumns * sizeof(Column));
	for (int i = 0; i < layout->ncolumns; i++)
		layout->columns[i] = (Column){ROLE_CONTENT, .constant.isnull = true};
	layout->soft_delete = layout->place = -1;
	layout->nkeys = list_length(target->key_columns);
	layout->keys = resolve_columns(layout, target->key_columns, ROLE_KEY);
	layout->nversions = list_length(target->version_columns);
	layout->versions = resolve_columns(layout, target->version_columns, ROLE_VERSION);

	for (int i = 0; i < layout->nkeys; i++)
	{
		const char *name = layout_name(layout, layout->keys[i].column);

		if (!layout_attribute(layout, layout->keys[i].column)->attnotnull)
			ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
					errmsg("key column \"%s\" allows nulls", name),
					errhint("Run ALTER TABLE %s ALTER COLUMN %s SET NOT NULL;",
							table_to_sql(layout->relid), quote_identifier(name)));
	}
	if (layout->nkeys > 0)
		choose_key_index(layout, table, target->key_columns);
	prepare_orders(layout->keys, layout->nkeys);
	prepare_orders(layout->versions, layout->nversions);
	text_versions_guard(layout);
	owner_leave(outer);
	return layout;
}
