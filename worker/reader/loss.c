/*
 * loss.c
 *		Tells when records that a sink should have read are gone, and acts on on_offset_lost.
 *
 * Records can go in three ways.  Retention removes them.  The log is replaced or cut back, and
 * then other records have their offsets.  Or compaction removes a delete, and leaves only a gap.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "reader/loss.h"
#include "reader/offset_versions.h"
#include "runtime/slots.h"

/* A reader that is running may notice a gap this much later than the gap came. */
#define READING_SLACK_MS 60000

void
loss_warn(const Sink *sink, const char *what)
{
	ereport(WARNING, errmsg("sink \"%s\" goes on, though %s", sink->name, what));
}

void
loss_refuse(const Sink *sink, const char *what)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", what),
		errhint(
			"To go on with what is left, run SELECT lww.seek(%s, 'earliest'); or set on_offset_lost => 'continue', and resume the sink.",
			quote_literal_cstr(sink->name)));
}

/*
 * Does a spot check show that the log is not the one that the fingerprint was taken from?  That
 * its record is gone proves nothing, if retention or compaction could have removed it.
 */
static bool
is_contradicted(const Topic *topic, const TopicMetadata *found, int partition,
				Fingerprint fingerprint)
{
	const SpotCheck *check = metadata_find_spot_check(found, partition, fingerprint.offset);

	if (check == NULL)
		return false;
	if (!check->answered)
		return fingerprint.offset >= found->partitions[partition].end;
	if (check->found.offset == fingerprint.offset)
		return fingerprints_disagree(check->found, fingerprint);

	/* A later record came instead.  Within one log, leader epochs never go down. */
	return (topic->has_settings && !topic->is_compacted) ||
		   (check->found.epoch >= 0 && check->found.epoch < fingerprint.epoch);
}

/* Returns why the topic cannot be the log that the sink has read, or NULL. */
static char *
find_replacement(const Topic *topic, const TopicMetadata *found)
{
	if (found->npartitions < topic->npartitions)
		return psprintf(
			"topic \"%s\" has %d partitions and had %d, so it has been deleted and made again",
			topic->name, found->npartitions, topic->npartitions);

	for_each_partition (partition, topic)
	{
		int number = partition - topic->partitions;
		const PartitionOffset *known = &partition->at_refresh;

		if (!found->partitions[number].answered || known->next_offset < 0)
			continue;

		if (topic_ids_differ(&known->topic_id, &found->id))
			return psprintf(
				"topic \"%s\" has another id than it had, so it has been deleted and made again",
				topic->name);

		/*
		 * A partition that is being fetched is not judged by its end, since a new leader can be
		 * behind for a moment.  If its log has really shrunk, the fetch fails, and we come back
		 * here.
		 */
		if (!partition->assigned && known->next_offset > found->partitions[number].end)
			return psprintf("topic \"%s\", partition %d, ends at offset " INT64_FORMAT
							", but the sink has read up to " INT64_FORMAT
							": the log has shrunk, or the topic has been deleted and made again",
							topic->name, number, found->partitions[number].end, known->next_offset);
		if (is_contradicted(topic, found, number, known->anchor) ||
			is_contradicted(topic, found, number, known->last))
			return psprintf(
				"topic \"%s\", partition %d, no longer has the records that the sink read below offset " INT64_FORMAT
				": the topic has been deleted and made again, or the log has been cut back",
				topic->name, number, known->next_offset);
	}
	return NULL;
}

static void
go_on_despite(const Sink *sink, const char *what)
{
	if (sink->on_offset_lost == ON_LOSS_STOP)
		loss_refuse(sink, what);
	loss_warn(sink, what);
}

/* Starts all of a replaced topic from its beginning, if on_offset_lost allows that. */
static void
restart_topic(ServedSink *served, Topic *topic, const TopicMetadata *found, const char *what)
{
	/* This moves the other workers too, so none may be in the middle of a batch. */
	Sink *sink = served_sink_lock(served, served->sink->workers > 1 ? ExclusiveLock : ShareLock);
	List *offsets = NIL;

	if (sink == NULL)
		return;
	if (offsets_are_versions(sink))
		offset_versions_refuse(what);
	go_on_despite(sink, what);
	for (int i = 0; i < found->npartitions; i++)
		if (found->partitions[i].answered)
			offsets =
				lappend(offsets, partition_offset_make(topic->name, i, found->partitions[i].start));
	offsets_forget_topic(sink->id, topic->name);
	offsets_store(sink, offsets, false);
	sink_touch(sink);
	served->is_retired = true;
}

/*
 * Moves past records that retention has removed.  A partition that is being fetched is left alone,
 * since the consumer may still have them in its queue.  If it has not, it reports a fault, and we
 * come back here with the partition stopped.
 */
static void
skip_expired(ServedSink *served, Topic *topic, Partition *partition, const PartitionMetadata *range)
{
	PartitionOffset *stored = &partition->stored;
	int64 from = stored->next_offset;
	int64 first_unread = Max(from, stored->read_until);

	if (partition->assigned || !range->answered || from < 0 || from >= range->start ||
		served_sink_lock(served, ShareLock) == NULL)
		return;
	if (first_unread < range->start)
		go_on_despite(
			served->sink,
			psprintf("offsets " INT64_FORMAT " to " INT64_FORMAT
					 " of topic \"%s\", partition %d, were removed before the sink read them",
					 first_unread, range->start - 1, topic->name, stored->partition));
	partition->read = stored->next_offset = range->start;
	offsets_advance(served->sink->id, worker_number, stored, from);
}

void
loss_review_topic(ServedSink *served, Topic *topic, const TopicMetadata *found)
{
	char *replacement = find_replacement(topic, found);

	if (replacement != NULL)
		restart_topic(served, topic, found, replacement);
	else
		for_each_partition (partition, topic)
			skip_expired(served, topic, partition,
						 &found->partitions[partition - topic->partitions]);
}

/*
 * Compaction keeps a delete for delete.retention.ms after it has removed the key's earlier
 * records.  Missing the delete does harm only if we have read one of those.  So a partition that
 * we have never read from is safe, and so is a gap that is younger than that setting.
 */
char *
loss_in_gap(const Topic *topic, const Partition *partition, int64 offset)
{
	int64 slack = offset <= partition->missed_until ? 0 : READING_SLACK_MS;
	int64 age_ms = (GetCurrentTimestamp() - partition->unread_since) / 1000;

	if (!topic->is_compacted || partition->stored.last.offset < 0 ||
		offset <= partition->stored.read_until || age_ms - slack <= topic->delete_retention_ms)
		return NULL;
	return psprintf(
		"compaction may have dropped a delete among offsets " INT64_FORMAT " to " INT64_FORMAT
		" of topic \"%s\", partition %d: the sink was behind for longer than the topic's delete.retention.ms",
		partition->read, offset - 1, topic->name, partition->stored.partition);
}
