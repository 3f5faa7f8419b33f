/*
 * offsets.c
 *		Reads and writes lww.sink_offset.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/timestamp.h"

#include "catalog/offsets.h"
#include "catalog/query.h"

#define INSERT_OFFSETS                                                                                 \
	"INSERT INTO lww.sink_offset (sink_id, topic, partition, next_offset, anchor_offset, anchor_hash," \
	" last_offset, last_hash, unread_since, anchor_epoch, last_epoch, topic_id, read_until,"           \
	" repair_from, repair_until, worker)"

/* $1 to $12 of the statements that write a PartitionOffset. */
#define OFFSET_ARGS(sink_id, stored)                                                               \
	arg_int4(sink_id), arg_text((stored)->topic), arg_int4((stored)->partition),                   \
		arg_int8((stored)->next_offset), arg_int8((stored)->anchor.offset),                        \
		arg_int8((stored)->anchor.hash), arg_int8((stored)->last.offset),                          \
		arg_int8((stored)->last.hash),                                                             \
		arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum((stored)->unread_since)),                    \
		arg_int4((stored)->anchor.epoch), arg_int4((stored)->last.epoch),                          \
		arg_datum(UUIDOID, UUIDPGetDatum(&(stored)->topic_id))

bool
topic_ids_differ(const pg_uuid_t *a, const pg_uuid_t *b)
{
	static const pg_uuid_t unknown;

	return memcmp(a, b, UUID_LEN) != 0 && memcmp(a, &unknown, UUID_LEN) != 0 &&
		   memcmp(b, &unknown, UUID_LEN) != 0;
}

/*
 * The epoch is compared too: a producer whose records were lost in a change of leader may send the
 * very same record again, at the same offset.
 */
bool
fingerprints_disagree(Fingerprint a, Fingerprint b)
{
	return a.offset == b.offset &&
		   (a.hash != b.hash || (a.epoch != b.epoch && a.epoch >= 0 && b.epoch >= 0));
}

PartitionOffset *
partition_offset_make(const char *topic, int32 partition, int64 next_offset)
{
	PartitionOffset *stored = palloc(sizeof(PartitionOffset));

	*stored = (PartitionOffset){topic,          partition,      next_offset,
								NO_FINGERPRINT, NO_FINGERPRINT, GetCurrentTimestamp()};
	return stored;
}

PartitionOffset *
offsets_find(List *offsets, const char *topic, int32 partition)
{
	ListCell *cell;

	foreach (cell, offsets)
		if (((PartitionOffset *) lfirst(cell))->partition == partition &&
			strcmp(((PartitionOffset *) lfirst(cell))->topic, topic) == 0)
			return lfirst(cell);
	return NULL;
}

List *
offsets_of_topic(List *offsets, const char *topic)
{
	List *found = NIL;
	ListCell *cell;

	foreach (cell, offsets)
		if (strcmp(((PartitionOffset *) lfirst(cell))->topic, topic) == 0)
			found = lappend(found, lfirst(cell));
	return found;
}

List *
offsets_load(int32 sink_id, int worker)
{
	QueryRows rows = catalog_query(
		"SELECT DISTINCT ON (topic, partition) * FROM lww.sink_offset"
		" WHERE sink_id = $1 AND $2 IN (worker, -1) ORDER BY topic, partition, next_offset",
		arg_int4(sink_id), arg_int4(worker));
	List *offsets = NIL;

	for (uint64 row = 0; row < rows.count; row++)
	{
		PartitionOffset *stored =
			partition_offset_make(rows_text(rows, row, "topic"), rows_int4(rows, row, "partition"),
								  rows_int8(rows, row, "next_offset"));

		stored->last =
			(Fingerprint){rows_int8(rows, row, "last_offset"), rows_int8(rows, row, "last_hash"),
						  rows_int4(rows, row, "last_epoch")};
		stored->anchor = (Fingerprint){rows_int8(rows, row, "anchor_offset"),
									   rows_int8(rows, row, "anchor_hash"),
									   rows_int4(rows, row, "anchor_epoch")};
		stored->topic_id = *DatumGetUUIDP(rows_datum(rows, row, "topic_id").value);
		stored->unread_since = rows_int8(rows, row, "unread_since");
		stored->read_until = rows_int8(rows, row, "read_until");
		stored->repairing = !rows_datum(rows, row, "repair_from").isnull;
		stored->repair_until = rows_int8(rows, row, "repair_until");
		offsets = lappend(offsets, stored);
	}
	return offsets;
}

void
offsets_store(const Sink *sink, List *offsets, bool replace)
{
	ListCell *cell;

	foreach (cell, offsets)
	{
		const PartitionOffset *stored = lfirst(cell);

		if (replace)
			catalog_query(
				"DELETE FROM lww.sink_offset WHERE sink_id = $1 AND topic = $2 AND partition = $3",
				arg_int4(sink->id), arg_text(stored->topic), arg_int4(stored->partition));
		catalog_query(INSERT_OFFSETS
					  " SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,"
					  " $13, CASE WHEN $14 THEN $4 END, $15, generate_series(0, $16 - 1)"
					  " ON CONFLICT DO NOTHING",
					  OFFSET_ARGS(sink->id, stored), arg_int8(stored->read_until),
					  arg_datum(BOOLOID, stored->repairing), arg_int8(stored->repair_until),
					  arg_int4(sink->workers));
	}
}

/* If any worker has yet to finish a repair's first pass, they all go through that pass. */
void
offsets_level(const Sink *sink)
{
	catalog_query(
		"WITH old AS (DELETE FROM lww.sink_offset WHERE sink_id = $1 RETURNING *) " INSERT_OFFSETS
		" SELECT *, generate_series(0, $2 - 1) FROM (SELECT DISTINCT ON (topic, partition)"
		"  sink_id, topic, partition, next_offset, anchor_offset, anchor_hash, last_offset, last_hash,"
		"  min(unread_since) OVER peers, anchor_epoch, last_epoch, topic_id, min(greatest(read_until, next_offset)) OVER peers,"
		"  min(repair_from) OVER peers, repair_until FROM old"
		"  WINDOW peers AS (PARTITION BY topic, partition) ORDER BY topic, partition, next_offset) slowest",
		arg_int4(sink->id), arg_int4(sink->workers));
}

/* What has expired below read_until is no loss, so the worker moves on to where each log starts. */
void
offsets_rewind(const Sink *sink)
{
	catalog_query(
		"UPDATE lww.sink_offset SET read_until = greatest(read_until, next_offset),"
		" next_offset = 0, repair_from = CASE WHEN repair_from IS NOT NULL THEN 0 END WHERE sink_id = $1",
		arg_int4(sink->id));
}

void
offsets_advance(int32 sink_id, int worker, const PartitionOffset *to, int64 from)
{
	QueryRows moved = catalog_query(
		"UPDATE lww.sink_offset SET next_offset = $4, anchor_offset = $5, anchor_hash = $6,"
		" last_offset = $7, last_hash = $8, unread_since = $9, anchor_epoch = $10, last_epoch = $11, topic_id = $12"
		" WHERE sink_id = $1 AND topic = $2 AND partition = $3 AND next_offset = $13 AND worker = $14",
		OFFSET_ARGS(sink_id, to), arg_int8(from), arg_int4(worker));

	if (moved.count != 1)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("another writer has moved the offset of topic \"%s\", partition %d",
					   to->topic, to->partition));
}

void
offsets_repeat_repair(int32 sink_id, int worker)
{
	catalog_query(
		"UPDATE lww.sink_offset SET read_until = next_offset, next_offset = repair_from, repair_from = NULL"
		" WHERE sink_id = $1 AND worker = $2 AND repair_from IS NOT NULL",
		arg_int4(sink_id), arg_int4(worker));
}

void
offsets_forget_topic(int32 sink_id, const char *topic)
{
	catalog_query("DELETE FROM lww.sink_offset WHERE sink_id = $1 AND topic = $2",
				  arg_int4(sink_id), arg_text(topic));
}
