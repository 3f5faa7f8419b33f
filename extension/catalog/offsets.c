/*
 * offsets.c
 *		Reads and writes lww.sink_offset.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "catalog/offsets.h"
#include "catalog/query.h"

Position *
position_make(const char *topic, int32 partition, int64 next_offset)
{
	Position *position = palloc(sizeof(Position));

	*position = (Position){topic, partition, next_offset};
	return position;
}

List *
offsets_load(int32 sink_id)
{
	Rows rows =
		catalog_query("SELECT * FROM lww.sink_offset WHERE sink_id = $1 ORDER BY topic, partition",
					  arg_int4(sink_id));
	List *positions = NIL;

	for (uint64 row = 0; row < rows.count; row++)
		positions = lappend(positions, position_make(rows_text(rows, row, "topic"),
													 rows_int4(rows, row, "partition"),
													 rows_int8(rows, row, "next_offset")));
	return positions;
}

void
offsets_store(int32 sink_id, List *positions, bool replace)
{
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		catalog_query(
			"INSERT INTO lww.sink_offset VALUES ($1, $2, $3, $4)"
			" ON CONFLICT (sink_id, topic, partition) DO UPDATE SET next_offset = $4 WHERE $5",
			arg_int4(sink_id), arg_text(position->topic), arg_int4(position->partition),
			arg_int8(position->next_offset), arg_datum(BOOLOID, replace));
	}
}

void
offsets_advance(int32 sink_id, List *advances)
{
	ListCell *cell;

	foreach (cell, advances)
	{
		const Advance *advance = lfirst(cell);
		const Position *to = &advance->to;
		Rows moved = catalog_query(
			"UPDATE lww.sink_offset SET next_offset = $5"
			" WHERE sink_id = $1 AND topic = $2 AND partition = $3 AND next_offset = $4",
			arg_int4(sink_id), arg_text(to->topic), arg_int4(to->partition),
			arg_int8(advance->from), arg_int8(to->next_offset));

		if (moved.count != 1)
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("another writer has moved the offset of topic \"%s\", partition %d",
						   to->topic, to->partition));
	}
}

void
offsets_forget_topic(int32 sink_id, const char *topic)
{
	catalog_query("DELETE FROM lww.sink_offset WHERE sink_id = $1 AND topic = $2",
				  arg_int4(sink_id), arg_text(topic));
}
