/*
 * offsets.h
 *		How far each sink has read.  These offsets commit with the rows, and a sink goes by no
 *		others.
 *
 * Each of a sink's workers reads every partition, and has an offset of its own in each.
 */
#ifndef LWW_OFFSETS_H
#define LWW_OFFSETS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "utils/uuid.h"

#include "catalog/sink.h"

/* A record by which a log can be recognised. */
typedef struct Fingerprint
{
	int64 offset; /* -1 if there is none */
	uint64 hash;
	int32 epoch; /* of the leader that took it, or -1 */
} Fingerprint;

#define NO_FINGERPRINT ((Fingerprint){-1, 0, -1})

typedef struct PartitionOffset
{
	const char *topic;
	int32 partition;
	int64 next_offset;

	/*
	 * The last record that was read; and the anchor, an earlier one that was seen to be still in
	 * the log after the last had been read.  If both are in a log, it is the one that all our
	 * records came from.
	 */
	Fingerprint last;
	Fingerprint anchor;

	TimestampTz unread_since; /* a delete that has not been read cannot be older than this */
	int64 read_until;         /* after a seek backwards: all below this has been read before */
	bool repairing;           /* it is on the first pass of a seek with overwrite */
	int64 repair_until;       /* on a repair's first pass, records below this overwrite */
	pg_uuid_t topic_id;       /* zero if it is not known */
} PartitionOffset;

/* Are both ids known, and different? */
extern bool topic_ids_differ(const pg_uuid_t *a, const pg_uuid_t *b);

/* Do they have the same offset, but different records? */
extern bool fingerprints_disagree(Fingerprint a, Fingerprint b);

extern PartitionOffset *partition_offset_make(const char *topic, int32 partition,
											  int64 next_offset);

/* These search a List of PartitionOffsets. */
extern PartitionOffset *offsets_find(List *offsets, const char *topic, int32 partition);
extern List *offsets_of_topic(List *offsets, const char *topic);

/*
 * A List of PartitionOffsets, sorted by topic and partition.  They are one worker's; or, for
 * SLOWEST_WORKER, the lowest in each partition.
 */
#define SLOWEST_WORKER (-1)
extern List *offsets_load(int32 sink_id, int worker);

/* Stores PartitionOffsets for all the sink's workers; existing ones stay unless "replace". */
extern void offsets_store(const Sink *sink, List *offsets, bool replace);

/*
 * Sends all workers back to the offsets of the slowest, as is needed before any key can move to
 * another worker.  The caller holds the sink's lock, or its table's, exclusively.
 */
extern void offsets_level(const Sink *sink);

/* Sends the sink back to the first records that its partitions still have.  Needs no broker. */
extern void offsets_rewind(const Sink *sink);

/* Raises unless "from" is what is stored, which shuts out any second writer. */
extern void offsets_advance(int32 sink_id, int worker, const PartitionOffset *to, int64 from);

/* Ends a repair's first pass, and goes back for the second.  See docs/operate.md. */
extern void offsets_repeat_repair(int32 sink_id, int worker);
extern void offsets_forget_topic(int32 sink_id, const char *topic);

#endif
