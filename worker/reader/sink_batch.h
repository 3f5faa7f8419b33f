/*
 * sink_batch.h
 *		What one transaction commits for one sink: some records, and the offsets that follow them.
 *
 * A gate makes these from what its readers have fetched, and the committer writes them.
 */
#ifndef LWW_SINK_BATCH_H
#define LWW_SINK_BATCH_H

#include "reader/reader.h"

typedef struct OffsetMove
{
	Partition *partition; /* its "stored" is where the move starts */
	PartitionOffset to;
	TimestampTz time; /* of the batch's last record in the partition, or DT_NOBEGIN */
} OffsetMove;

typedef struct SinkBatch
{
	ServedSink *served;
	Reader *reader; /* whose offsets it moves */
	const Record *records;
	int count;
	List *moves; /* of OffsetMoves; offsets can move without any record */
	double fetch_seconds;
	bool ends_repair; /* it completes the first pass of a repair */

	/* If set, this runs in the transaction after the records, so that a gate can store its own. */
	void (*after_records)(const struct SinkBatch *batch, void *arg);
	void *after_records_arg;
} SinkBatch;

/* The offset of the first record that a gate still holds of the partition, or -1. */
typedef int64 (*FirstHeldOffset)(const Partition *partition);

/*
 * Makes a batch of records that the reader has handed out, in the current memory context.  In each
 * partition they must be the next after those committed.  The batch points to them.
 *
 * "is_last" says that every other record that has been handed out is committed or held.  Then the
 * offsets go on to the first that is held, or else to all that has been read.  A gate that holds
 * nothing passes NULL for "first_held".
 */
extern SinkBatch *sink_batch_make(Reader *reader, const Record *records, int count, bool is_last,
								  FirstHeldOffset first_held);

/* Tells the readers that a List of their SinkBatches has been committed. */
extern void sink_batches_note_committed(List *batches);

/* The number of records in a List of SinkBatches. */
extern int sink_batches_count(List *batches);

#endif
