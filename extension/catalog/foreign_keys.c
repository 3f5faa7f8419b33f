/*
 * foreign_keys.c
 *		Reads from pg_constraint which foreign keys act on other rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "catalog/foreign_keys.h"
#include "catalog/query.h"
#include "catalog/sql_text.h"

#define ACTS "contype = 'f' AND NOT ARRAY[confdeltype, confupdtype] <@ '{a,r}'"

static bool
is_action(char type)
{
	return type != FKCONSTR_ACTION_NOACTION && type != FKCONSTR_ACTION_RESTRICT;
}

List *
foreign_keys_referenced_columns(Oid relid, bool only_for_updates)
{
	QueryRows rows = catalog_query(
		"WITH RECURSIVE family (relid) AS ("
		"  SELECT $1 UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = relid)"
		" SELECT array_agg(DISTINCT attname::text) AS names"
		" FROM pg_constraint JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)"
		" WHERE confrelid IN (TABLE family) AND " ACTS
		" AND NOT ($2 AND confupdtype IN ('a', 'r'))",
		arg_datum(OIDOID, relid), arg_datum(BOOLOID, only_for_updates));

	return rows_strings(rows, 0, "names");
}

static List *
column_names(Oid relid, const AttrNumber *columns, int count)
{
	List *names = NIL;

	for (int i = 0; i < count; i++)
		names = lappend(names, get_attname(relid, columns[i], false));
	return names;
}

/* It compares as the key's own trigger does: by its operators, and by the parent's collations. */
static void
write_children_query(ForeignKey *key, Oid parent, const AttrNumber *child_columns,
					 const AttrNumber *parent_columns, const Oid *operators)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT tableoid, ctid FROM %s%s WHERE ",
					 get_rel_relkind(key->child) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
					 table_to_sql(key->child));
	key->parent_types = palloc(list_length(key->child_columns) * sizeof(Oid));
	for (int i = 0; i < list_length(key->child_columns); i++)
	{
		int32 typmod;
		Oid collation;

		get_atttypetypmodcoll(parent, parent_columns[i], &key->parent_types[i], &typmod,
							  &collation);
		appendStringInfoString(&sql, i > 0 ? " AND " : "");
		generate_operator_clause(&sql, psprintf("$%d", i + 1), key->parent_types[i], operators[i],
								 quote_identifier(list_nth(key->child_columns, i)),
								 get_atttype(key->child, child_columns[i]));
		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			appendStringInfo(&sql, " COLLATE %s", generate_collation_name(collation));
	}
	appendStringInfoString(&sql, " FOR UPDATE");
	key->children_query = sql.data;
}

static ForeignKey *
read_foreign_key(HeapTuple tuple)
{
	Form_pg_constraint form = (Form_pg_constraint) GETSTRUCT(tuple);
	ForeignKey *key = palloc(sizeof(ForeignKey));
	AttrNumber child_columns[INDEX_MAX_KEYS];
	AttrNumber parent_columns[INDEX_MAX_KEYS];
	AttrNumber set_columns[INDEX_MAX_KEYS];
	Oid operators[INDEX_MAX_KEYS];
	int count;
	int nset;

	DeconstructFkConstraintRow(tuple, &count, child_columns, parent_columns, operators, NULL, NULL,
							   &nset, set_columns);
	*key = (ForeignKey){
		.oid = form->oid,
		.name = pstrdup(NameStr(form->conname)),
		.child = form->conrelid,
		.child_columns = column_names(form->conrelid, child_columns, count),
		.parent_columns = column_names(form->confrelid, parent_columns, count),
		.delete_cascades = form->confdeltype == FKCONSTR_ACTION_CASCADE,
		.acts_on_update = is_action(form->confupdtype),
	};
	if (is_action(form->confdeltype) && !key->delete_cascades)
		key->set_on_delete =
			nset > 0 ? column_names(key->child, set_columns, nset) : key->child_columns;
	write_children_query(key, form->confrelid, child_columns, parent_columns, operators);
	return key;
}

/* A key that was declared on a partitioned table stands for its copies on the partitions. */
List *
foreign_keys_toward_sinks(Oid relid)
{
	QueryRows rows = catalog_query(
		"WITH RECURSIVE link (origin, end_point) AS ("
		"  SELECT confrelid, conrelid FROM pg_constraint WHERE " ACTS
		"  UNION ALL SELECT inhparent, inhrelid FROM pg_inherits"
		"  UNION ALL SELECT inhrelid, inhparent FROM pg_inherits),"
		" toward (relid) AS (SELECT relation::oid FROM lww.target"
		"  UNION SELECT origin FROM toward JOIN link ON end_point = relid)"
		" SELECT oid, conrelid FROM pg_constraint WHERE " ACTS " AND conparentid = 0"
		" AND confrelid IN (SELECT $1 UNION SELECT relid::oid FROM pg_partition_ancestors($1))"
		" AND conrelid IN (TABLE toward) ORDER BY oid",
		arg_datum(OIDOID, relid));
	List *keys = NIL;

	for (uint64 row = 0; row < rows.count; row++)
	{
		HeapTuple tuple;

		/* The key may be dropped while we wait. */
		LockRelationOid(rows_oid(rows, row, "conrelid"), RowShareLock);
		tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(rows_oid(rows, row, "oid")));
		if (HeapTupleIsValid(tuple))
			keys = lappend(keys, read_foreign_key(tuple));
	}
	return keys;
}
