/*
 * sink_batch.c
 *		Works out where a reader's offsets will be once some of its records are committed.
 */
#include "postgres.h"

#include "reader/sink_batch.h"

/* Returns the batch's last record in each of the topic's partitions, or NULL where it has none. */
static const Record **
find_last_records(const SinkBatch *batch, const Topic *topic)
{
	const Record **last = palloc0(topic->npartitions * sizeof(Record *));

	for (int i = 0; i < batch->count; i++)
		if (batch->records[i].topic == topic->name)
			last[batch->records[i].partition] = &batch->records[i];
	return last;
}

static OffsetMove
move_past_record(Partition *partition, const Record *last)
{
	OffsetMove move = {partition, partition->stored, DT_NOBEGIN};

	if (last != NULL)
	{
		move.time = last->time;
		move.to.next_offset = last->offset + 1;
		move.to.last = (Fingerprint){
			last->offset, fingerprint_hash(last->key, last->value, last->time), last->leader_epoch};
	}
	if (move.to.anchor.offset < 0)
		move.to.anchor = move.to.last;
	return move;
}

/* Goes on over offsets that have no record for us, such as those of transaction markers. */
static void
extend_move(OffsetMove *move, int64 first_held)
{
	if (first_held >= 0)
		move->to.next_offset = first_held;
	else
	{
		move->to.next_offset = move->partition->read;
		move->to.unread_since = move->partition->unread_since;
	}
}

SinkBatch *
sink_batch_make(Reader *reader, const Record *records, int count, bool is_last,
				FirstHeldOffset first_held)
{
	SinkBatch *batch = palloc(sizeof(SinkBatch));
	ListCell *cell;

	*batch = (SinkBatch){
		.served = reader->served,
		.reader = reader,
		.records = records,
		.count = count,
		.fetch_seconds = reader->fetch_seconds,
		.ends_repair = is_last && reader_has_read_repair(reader),
	};
	foreach (cell, reader->topics)
	{
		const Topic *topic = lfirst(cell);
		const Record **last = find_last_records(batch, topic);

		for_each_partition (partition, topic)
		{
			OffsetMove move = move_past_record(partition, last[partition - topic->partitions]);

			if (is_last)
				extend_move(&move, first_held != NULL ? first_held(partition) : -1);
			if (move.to.next_offset != partition->stored.next_offset)
				batch->moves =
					lappend(batch->moves, memcpy(palloc(sizeof(move)), &move, sizeof(move)));
		}
	}
	return batch;
}

static void
note_committed(const SinkBatch *batch)
{
	Reader *reader = batch->reader;
	ListCell *cell;

	foreach (cell, batch->moves)
	{
		const OffsetMove *move = lfirst(cell);
		Partition *partition = move->partition;

		partition->stored = move->to;
		partition->end = Max(partition->end, move->to.next_offset);
		if (!TIMESTAMP_NOT_FINITE(move->time))
			partition->complete_until = move->time;
	}
	reader->fetch_seconds = 0;
	reader->cluster->offsets_have_moved = true;
}

void
sink_batches_note_committed(List *batches)
{
	ListCell *cell;

	foreach (cell, batches)
		note_committed(lfirst(cell));
}

int
sink_batches_count(List *batches)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, batches)
		count += ((SinkBatch *) lfirst(cell))->count;
	return count;
}
