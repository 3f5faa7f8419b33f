/*
 * parked_ties.c
 *		Finds the parked ties that records of some keys may have settled.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/parked_ties.h"

#define IS_TIE "kind = 'tie' AND awaited_keys[1] IS NOT NULL"
#define SELECT_IDS "SELECT ARRAY(SELECT id FROM lww.parked_record WHERE sink_id = $1 AND " IS_TIE

List *
sinks_with_ties(const Target *target)
{
	QueryRows rows = catalog_query(
		"SELECT id FROM lww.sink s WHERE target_id = $1"
		" AND EXISTS (SELECT FROM lww.parked_record WHERE sink_id = s.id AND " IS_TIE " OFFSET 0)",
		arg_int4(target->id));
	List *ids = NIL;

	for (uint64 row = 0; row < rows.count; row++)
		ids = lappend_int(ids, rows_int4(rows, row, "id"));
	return ids;
}

Arg
ties_at_keys(int32 sink_id, Arg hashes)
{
	QueryRows rows =
		catalog_query(hashes.datum.isnull ? SELECT_IDS ") AS ids"
										  : SELECT_IDS " AND awaited_keys[1] = ANY ($2)) AS ids",
					  arg_int4(sink_id), hashes);

	return (Arg){INT8ARRAYOID, rows_datum(rows, 0, "ids")};
}
