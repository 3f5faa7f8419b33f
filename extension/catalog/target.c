/*
 * target.c
 *		What the sinks of one table share: its key, its version and its tombstones.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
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

void
target_check_alone(Relation table)
{
	Oid relid = RelationGetRelid(table);
	QueryRows rows;

	if (!table->rd_rel->relhassubclass && !has_superclass(relid))
		return;
	rows = catalog_query(
		"WITH RECURSIVE family (relid) AS ("
		"  SELECT $1 UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = relid),"
		" readers (relid) AS ("
		"  TABLE family UNION SELECT inhparent FROM readers JOIN pg_inherits ON inhrelid = relid)"
		" SELECT relid::regclass::text AS relation FROM lww.target JOIN readers ON relation = relid WHERE relid <> $1"
		" ORDER BY id",
		arg_datum(OIDOID, relid));
	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" shares rows with %s, which has a sink", get_rel_name(relid),
					   rows_text(rows, 0, "relation")),
				errhint("Give both sinks the same target."));
}
