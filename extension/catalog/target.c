/*
 * target.c
 *		What the sinks of one table share: its key, its version and its tombstones.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/target.h"

Target
target_from_row(QueryRows rows, uint64 row)
{
	ArrayType *epochs = DatumGetArrayTypePCopy(rows_datum(rows, row, "epochs").value);

	return (Target){
		.id = rows_int4(rows, row, "target_id"),
		.epochs = (TimestampTz *) ARR_DATA_PTR(epochs),
		.nepochs = ArrayGetNItems(ARR_NDIM(epochs), ARR_DIMS(epochs)),
		.relid = rows_oid(rows, row, "relation"),
		.tombstones = rows_oid(rows, row, "tombstones"),
		.key_columns = rows_strings(rows, row, "key_columns"),
		.version_columns = rows_strings(rows, row, "version_columns"),
	};
}

/* The other tables that have an entry, and that share rows with this one. */
static QueryRows
find_relatives(Oid relid)
{
	return catalog_query(
		"WITH RECURSIVE family (relid) AS ("
		"  SELECT $1 UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = relid),"
		" readers (relid) AS ("
		"  TABLE family UNION SELECT inhparent FROM readers JOIN pg_inherits ON inhrelid = relid)"
		" SELECT relid, relid::regclass::text AS name, id IN (SELECT target_id FROM lww.sink) AS has_sink"
		" FROM lww.target JOIN readers ON relation = relid WHERE relid <> $1 ORDER BY id",
		arg_datum(OIDOID, relid));
}

bool
targets_share_rows(const Target *a, const Target *b)
{
	QueryRows rows = find_relatives(a->relid);

	for (uint64 row = 0; row < rows.count; row++)
		if (rows_oid(rows, row, "relid") == b->relid)
			return true;
	return false;
}

void
target_check_alone(Relation table)
{
	Oid relid = RelationGetRelid(table);
	QueryRows rows;
	char *other;

	if (!table->rd_rel->relhassubclass && !has_superclass(relid))
		return;
	rows = find_relatives(relid);
	if (rows.count == 0)
		return;
	other = rows_text(rows, 0, "name");
	if (rows_bool(rows, 0, "has_sink"))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" shares rows with %s, which has a sink", get_rel_name(relid),
					   other),
				errhint("Give both sinks the same target."));
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("table \"%s\" shares rows with %s, which remembers what its sinks have read",
			   get_rel_name(relid), other),
		errhint(
			"Give that table the sink, and then move it with lww.alter_sink. Or give up what it remembers: SELECT lww.forget_table(%s);",
			quote_literal_cstr(other)));
}
