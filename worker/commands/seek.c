/*
 * seek.c
 *		lww.seek: replaces a sink's offsets.
 */
#include "postgres.h"

#include "catalog/call.h"
#include "kafka/start.h"
#include "kafka/topics.h"
#include "pipeline/filter_watch.h"
#include "reader/offset_versions.h"
#include "rule/rules.h"

PG_FUNCTION_INFO_V1(lww_seek);

static List *
resolve(FunctionCallInfo fcinfo, const Sink *sink, char *topic, NullableDatum partition)
{
	char *start_from = call_text(fcinfo, "start_from");
	NullableDatum offset = call_argument(fcinfo, "kafka_offset").datum;
	List *offsets;

	if ((start_from == NULL) == offset.isnull || (!offset.isnull && partition.isnull) ||
		(!partition.isnull && topic == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("seek needs either start_from, or topic, partition and kafka_offset"));
	if (topic != NULL)
		topics_check_read_by(sink, topic);
	if (start_from == NULL)
		return list_make1(start_at_offset(sink, topic, DatumGetInt32(partition.value),
										  DatumGetInt64(offset.value)));

	offsets =
		start_resolve(sink, topic != NULL ? list_make1(topic) : sink->topics, start_from, true);
	if (partition.isnull)
		return offsets;
	if (DatumGetInt32(partition.value) < 0 ||
		DatumGetInt32(partition.value) >= list_length(offsets))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("topic \"%s\" has no partition %d", topic, DatumGetInt32(partition.value)));
	return list_make1(list_nth(offsets, DatumGetInt32(partition.value)));
}

/*
 * A user who seeks past the record at which a sink has failed expects that all before it have been
 * read.  With several workers that may not be so, and the seek moves them all.
 */
static void
check_none_is_behind(const Sink *sink, const PartitionOffset *to)
{
	QueryRows rows = catalog_query("SELECT min(next_offset) AS slowest FROM lww.sink_offset"
								   " WHERE (sink_id, topic, partition) = ($1, $2, $3)"
								   " HAVING min(next_offset) < least(max(next_offset), $4 - 1)",
								   arg_int4(sink->id), arg_text(to->topic), arg_int4(to->partition),
								   arg_int8(to->next_offset));

	if (rows.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("a worker of sink \"%s\" has only come to offset " INT64_FORMAT
				   ", and would miss what lies between",
				   sink->name, rows_int8(rows, 0, "slowest")),
			errhint(
				"Set workers => 1 and resume the sink, so that it reads all before the record at which it fails. Then seek again."));
}

static bool
has_other_record(const TopicMetadata *topic, int32 partition, Fingerprint fingerprint)
{
	const SpotCheck *check = metadata_find_spot_check(topic, partition, fingerprint.offset);

	return check != NULL && fingerprints_disagree(check->found, fingerprint);
}

static bool
is_from_another_log(const PartitionOffset *old, const TopicMetadata *topic)
{
	return topic_ids_differ(&old->topic_id, &topic->id) ||
		   old->next_offset > topic->partitions[old->partition].end ||
		   has_other_record(topic, old->partition, old->anchor) ||
		   has_other_record(topic, old->partition, old->last);
}

/*
 * Updates the offsets from before the seek by what the brokers have now.
 *
 * A sink remembers how far it has read, so that records below that do not count as lost when they
 * expire.  If the topic has been made again since, that memory is of another log, and is cleared.
 * An overwrite must cover all that the partition has now, so its end is noted too.
 */
static void
review_history(const Sink *sink, List *before)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	MetadataThread *thread = metadata_thread_start(options, options->group);
	Metadata *metadata = metadata_thread_prepare(thread);
	ListCell *cell;

	foreach (cell, before)
	{
		const PartitionOffset *old = lfirst(cell);
		TopicMetadata *topic = metadata_add_topic(metadata, old->topic);

		metadata_add_spot_check(topic, old->partition, old->anchor.offset);
		metadata_add_spot_check(topic, old->partition, old->last.offset);
	}
	metadata_thread_send_and_wait(thread);
	if (metadata->error[0] != '\0')
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("%s", metadata_problem(metadata, options)));
	foreach (cell, before)
	{
		PartitionOffset *old = lfirst(cell);
		const TopicMetadata *topic = metadata_find_topic(metadata, old->topic);

		if (old->partition >= topic->npartitions || !topic->partitions[old->partition].answered)
			continue;
		old->repair_until = topic->partitions[old->partition].end;
		if (is_from_another_log(old, topic))
			old->next_offset = old->read_until = 0;
	}
}

/*
 * Carries what the sink knew of a partition over to its new offset.  If offsets are the sink's
 * versions, the old fingerprints stay, so that a seek cannot hide that the log has been replaced.
 */
static void
inherit_history(PartitionOffset *to, List *before, bool keep_fingerprints, bool overwrite)
{
	PartitionOffset *old = offsets_find(before, to->topic, to->partition);

	if (keep_fingerprints && old == NULL && offsets_find(before, to->topic, 0) != NULL)
		offset_versions_refuse(psprintf("topic \"%s\" has new partitions", to->topic));
	if (old == NULL)
		return;
	to->read_until = Max(old->next_offset, old->read_until);
	to->repairing = overwrite;
	to->repair_until = Max(old->repair_until, to->read_until);
	if (keep_fingerprints)
	{
		to->anchor = old->anchor;
		to->last = old->last;
		to->topic_id = old->topic_id;
	}
}

/* Records that are read again are not late for merge_by; but without a key they are inserted again.
 */
static void
note_rewind(const Sink *sink, List *before, List *offsets)
{
	int64 again = 0;
	ListCell *cell;

	foreach (cell, offsets)
	{
		const PartitionOffset *to = lfirst(cell);
		const PartitionOffset *from = offsets_find(before, to->topic, to->partition);

		again += from != NULL ? Max(from->next_offset - to->next_offset, 0) : 0;
	}
	if (again > 0)
		catalog_query("UPDATE lww.sink_source SET merged_until = NULL WHERE sink_id = $1",
					  arg_int4(sink->id));
	if (again > 0 && sink->target.key_columns == NIL)
		ereport(
			WARNING,
			errmsg("sink \"%s\" will insert up to " INT64_FORMAT " records again", sink->name,
				   again),
			errhint(
				"It has no event id to know them by. Delete their rows, or give it key_columns."));
}

Datum
lww_seek(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ExclusiveLock);
	char *topic = call_text(fcinfo, "topic");
	NullableDatum partition = call_argument(fcinfo, "partition").datum;
	bool overwrite = DatumGetBool(call_required(fcinfo, "overwrite"));
	bool keep_fingerprints;
	List *offsets;
	List *before;
	ListCell *cell;

	sink_check_has_topics(sink, NULL);
	if (overwrite)
		rule_check_command(sink, COMMAND_OVERWRITE, "overwrite");
	offsets = resolve(fcinfo, sink, topic, partition);
	if (sink->failure != NULL && call_text(fcinfo, "start_from") == NULL)
		check_none_is_behind(sink, linitial(offsets));
	before = offsets_load(sink->id, SLOWEST_WORKER);
	keep_fingerprints = offsets_are_versions(sink);
	note_rewind(sink, before, offsets);
	if (before != NIL)
		review_history(sink, before);
	foreach (cell, offsets)
		inherit_history(lfirst(cell), before, keep_fingerprints, overwrite);

	/* A topic that was made again may have fewer partitions now. */
	foreach (cell, partition.isnull && !keep_fingerprints ? before : NIL)
		if (topic == NULL || strcmp(topic, ((PartitionOffset *) lfirst(cell))->topic) == 0)
			offsets_forget_topic(sink->id, ((PartitionOffset *) lfirst(cell))->topic);
	offsets_store(sink, offsets, true);
	filter_watch_forget_offsets(sink);
	sink_touch(sink);
	PG_RETURN_VOID();
}
