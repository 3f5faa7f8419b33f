/*
 * queue.c
 *		Reads and writes lww.queue and lww.queued_record.
 *
 * Those tables cannot compare keys of any type, so what is kept aside for a key leads to its queue.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/stored_record.h"
#include "map/row_json.h"
#include "rule/sequence/queue.h"

/* Most gaps have few records behind them. */
#define PEEKED_RECORDS 1000

/* $1 to $3 of most statements. */
#define QUEUE_ARGS(q)                                                                              \
	arg_int4((q)->plan->sink->id), arg_int8((q)->progress.queue),                                  \
		arg_int8((q)->progress.last_number)
#define ITS_ROW "(sink_id, id) = ($1, $2)"
#define ITS_RECORDS "(sink_id, queue_id) = ($1, $2)"

Queue
queue_open(const SinkPlan *plan, const Row *key)
{
	Queue queue = {plan, key, deltas_read_progress(plan, key)};

	if (queue.progress.queue != 0 &&
		catalog_query("SELECT FROM lww.queue WHERE " ITS_ROW, QUEUE_ARGS(&queue)).count > 0)
		return queue;
	queue.progress.queue = rows_int8(
		catalog_query(
			"INSERT INTO lww.queue (sink_id, position, key) VALUES ($1, $3, $4) RETURNING id",
			QUEUE_ARGS(&queue), arg_datum(JSONBOID, key_to_jsonb(plan->layout, key))),
		0, "id");
	deltas_set_queue(plan, key, queue.progress.queue);
	return queue;
}

void
queue_close(const Queue *queue)
{
	if (catalog_query("DELETE FROM lww.queue WHERE " ITS_ROW " AND isempty(skipped)"
					  " AND NOT EXISTS (SELECT FROM lww.queued_record WHERE " ITS_RECORDS ")",
					  QUEUE_ARGS(queue))
			.count > 0)
		deltas_set_queue(queue->plan, queue->key, 0);
	else
		catalog_query("UPDATE lww.queue SET position = $3 WHERE " ITS_ROW " AND position <> $3",
					  QUEUE_ARGS(queue));
}

/* A skip is final only once the sequence has gone past it.  Until then the record undoes it. */
Outcome
queue_add(const Queue *queue, int64 number, const Record *record)
{
	Arg args[] = {[RECORD_NATTS] = QUEUE_ARGS(queue), arg_int8(number)};
	QueryRows rows;

	record_to_args(record, args);
	rows = catalog_run(
		"WITH added AS (INSERT INTO lww.queued_record (" RECORD_COLUMNS
		", sink_id, queue_id, sequence)"
		"  SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $11 WHERE $11 > $10 ON CONFLICT DO NOTHING RETURNING 1),"
		" undone AS (UPDATE lww.queue SET skipped = skipped - int8multirange(int8range($11, $11, '[]'))"
		"  WHERE (sink_id, id) = ($8, $9) AND $11 > $10 AND skipped @> $11)"
		" SELECT $11 <= $10 AND skipped @> $11 AS is_too_late, EXISTS (TABLE added) AS is_added"
		" FROM lww.queue WHERE (sink_id, id) = ($8, $9)",
		args, lengthof(args));
	return rows_bool(rows, 0, "is_too_late") ? OUTCOME_PARKED
		   : rows_bool(rows, 0, "is_added")  ? OUTCOME_BUFFERED
											 : OUTCOME_DUPLICATE;
}

Record
queue_record(const Queue *queue, int64 number)
{
	return record_from_row(catalog_query("SELECT * FROM lww.queued_record WHERE " ITS_RECORDS
										 " AND sequence = $4",
										 QUEUE_ARGS(queue), arg_int8(number)),
						   0);
}

/* A record's turn has come if all between it and the one before have been skipped. */
List *
queue_peek(const Queue *queue)
{
	QueryRows rows = catalog_query(
		"WITH RECURSIVE chain (sequence, follows, count, bytes) AS ("
		"  SELECT NULL::int8, NULL::int8, 0, 0::int8"
		"  UNION ALL SELECT next.sequence, coalesce(c.sequence, least($3, next.sequence - 1)), c.count + 1, c.bytes + next.bytes"
		"  FROM chain c, LATERAL (SELECT sequence, coalesce(octet_length(value), 0) AS bytes FROM lww.queued_record"
		"   WHERE " ITS_RECORDS
		" AND sequence > coalesce(c.sequence, -1) ORDER BY sequence LIMIT 1) next"
		"  WHERE c.count < $4 AND c.bytes < $5 AND (SELECT skipped FROM lww.queue WHERE " ITS_ROW
		") @>"
		"   int8range(least(greatest(c.sequence, $3) + 1, next.sequence), next.sequence))"
		" SELECT r.*, follows FROM chain, LATERAL (SELECT * FROM lww.queued_record"
		"  WHERE " ITS_RECORDS " AND sequence = chain.sequence LIMIT 1) r ORDER BY r.sequence",
		QUEUE_ARGS(queue), arg_int4(PEEKED_RECORDS), arg_int8(BATCH_MAX_BYTES));
	List *ready = NIL;

	for (uint64 row = 0; row < rows.count; row++)
	{
		Queued *queued = palloc(sizeof(Queued));

		*queued = (Queued){record_from_row(rows, row),
						   rows_int8(rows, row, "sequence"),
						   {rows_int8(rows, row, "follows")}};
		ready = lappend(ready, queued);
	}
	return ready;
}

void
queue_remove(const Queue *queue, int64 first, int64 last)
{
	catalog_query("DELETE FROM lww.queued_record WHERE " ITS_RECORDS
				  " AND sequence BETWEEN $4 AND $5",
				  QUEUE_ARGS(queue), arg_int8(first), arg_int8(last));
}

void
queue_skip_number(const Queue *queue, int64 number)
{
	catalog_query(
		"UPDATE lww.queue SET skipped = skipped + int8multirange(int8range($4, $4, '[]')), skipped_at = now()"
		" WHERE " ITS_ROW
		" AND $4 > $3 AND NOT EXISTS (SELECT FROM lww.queued_record WHERE " ITS_RECORDS
		" AND sequence = $4)",
		QUEUE_ARGS(queue), arg_int8(number));
}

bool
queue_skip_gap(const Queue *queue)
{
	return catalog_query(
			   "UPDATE lww.queue SET skipped = skipped + int8multirange(int8range(least($3 + 1, first), first)), skipped_at = now()"
			   " FROM (SELECT min(sequence) AS first FROM lww.queued_record WHERE " ITS_RECORDS
			   ") r"
			   " WHERE " ITS_ROW " AND first IS NOT NULL",
			   QUEUE_ARGS(queue))
			   .count > 0;
}

void
queue_check_limit(const Sink *sink)
{
	if (catalog_query("SELECT FROM lww.queued_record WHERE sink_id = $1 OFFSET $2 LIMIT 1",
					  arg_int4(sink->id), arg_int8(sink->max_buffered))
			.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg(
				"sink \"%s\" has more records behind gaps than max_buffered allows (" INT64_FORMAT
				")",
				sink->name, sink->max_buffered),
			errhint(
				"See lww.gaps. Supply the missing records, skip them with lww.skip_gap, or raise max_buffered."));
}

bool
queue_forget(const SinkPlan *plan, const Row *key)
{
	Queue queue = {plan, key, deltas_read_progress(plan, key)};

	catalog_query("DELETE FROM lww.queued_record WHERE " ITS_RECORDS, QUEUE_ARGS(&queue));
	return catalog_query("DELETE FROM lww.queue WHERE " ITS_ROW, QUEUE_ARGS(&queue)).count > 0;
}
