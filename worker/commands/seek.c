/*
 * seek.c
 *		lww.seek: replaces a sink's offsets.
 */
#include "postgres.h"

#include "catalog/call.h"
#include "feed/loss.h"
#include "kafka/start.h"
#include "kafka/topics.h"

PG_FUNCTION_INFO_V1(lww_seek);

static List *
resolve(FunctionCallInfo fcinfo, const Sink *sink, char *topic, NullableDatum partition)
{
	char *start_from = call_text(fcinfo, "start_from");
	NullableDatum offset = call_argument(fcinfo, "kafka_offset").datum;
	List *positions;

	if ((start_from == NULL) == offset.isnull || (!offset.isnull && partition.isnull) ||
		(!partition.isnull && topic == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("seek needs either start_from, or topic, partition and kafka_offset"));
	if (topic != NULL)
		topics_check_read_by(sink, topic);
	if (start_from == NULL)
		return list_make1(start_at_offset(sink, topic, DatumGetInt32(partition.value),
										  DatumGetInt64(offset.value)));

	positions =
		start_resolve(sink, topic != NULL ? list_make1(topic) : sink->topics, start_from, true);
	if (partition.isnull)
		return positions;
	if (DatumGetInt32(partition.value) < 0 ||
		DatumGetInt32(partition.value) >= list_length(positions))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("topic \"%s\" has no partition %d", topic, DatumGetInt32(partition.value)));
	return list_make1(list_nth(positions, DatumGetInt32(partition.value)));
}

static PartitionOffset *
find_position(List *positions, const char *topic, int32 partition)
{
	ListCell *cell;

	foreach (cell, positions)
		if (((PartitionOffset *) lfirst(cell))->partition == partition &&
			strcmp(((PartitionOffset *) lfirst(cell))->topic, topic) == 0)
			return lfirst(cell);
	return NULL;
}

/* Whoever steps over the record at which a sink has failed takes all before it to be read. */
static void
check_none_is_behind(const Sink *sink, const PartitionOffset *to)
{
	Rows rows = catalog_query("SELECT min(next_offset) AS slowest FROM lww.sink_offset"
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
has_other_record(const SurveyTopic *topic, int32 partition, Fingerprint mark)
{
	const Probe *probe = survey_find_probe(topic, partition, mark.offset);

	return probe != NULL && fingerprints_disagree(probe->found, mark);
}

static bool
is_from_another_log(const PartitionOffset *old, const SurveyTopic *topic)
{
	return topic_ids_differ(&old->topic_id, &topic->id) ||
		   old->next_offset > topic->partitions[old->partition].end ||
		   has_other_record(topic, old->partition, old->anchor) ||
		   has_other_record(topic, old->partition, old->last);
}

/*
 * Offsets that have been read are not missed when they expire.  That must not pass from a topic
 * to one that has taken its name.  An overwrite covers all that there is now.
 */
static void
review_history(const Sink *sink, List *before)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	Surveyor *surveyor = surveyor_start(options, options->group);
	Survey *survey = surveyor_prepare(surveyor);
	ListCell *cell;

	foreach (cell, before)
	{
		const PartitionOffset *old = lfirst(cell);
		SurveyTopic *topic = survey_add_topic(survey, old->topic);

		survey_add_probe(topic, old->partition, old->anchor.offset);
		survey_add_probe(topic, old->partition, old->last.offset);
	}
	surveyor_send_and_wait(surveyor);
	if (survey->error[0] != '\0')
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("%s", survey_problem(survey, options)));
	foreach (cell, before)
	{
		PartitionOffset *old = lfirst(cell);
		const SurveyTopic *topic = survey_find_topic(survey, old->topic);

		if (old->partition >= topic->npartitions || !topic->partitions[old->partition].answered)
			continue;
		old->repair_until = topic->partitions[old->partition].end;
		if (is_from_another_log(old, topic))
			old->next_offset = old->read_until = 0;
	}
}

/* Where offsets are versions, a seek must not hide that the log is another one now. */
static void
inherit_history(PartitionOffset *position, List *before, bool keep_marks, bool overwrite)
{
	PartitionOffset *old = find_position(before, position->topic, position->partition);

	if (keep_marks && old == NULL && find_position(before, position->topic, 0) != NULL)
		loss_refuse_offset_versions(psprintf("topic \"%s\" has new partitions", position->topic));
	if (old == NULL)
		return;
	position->read_until = Max(old->next_offset, old->read_until);
	position->repairing = overwrite;
	position->repair_until = Max(old->repair_until, position->read_until);
	if (keep_marks)
	{
		position->anchor = old->anchor;
		position->last = old->last;
		position->topic_id = old->topic_id;
	}
}

static void
rewind_log(const Sink *sink, List *before, List *positions)
{
	int64 again = 0;
	ListCell *cell;

	foreach (cell, positions)
	{
		const PartitionOffset *to = lfirst(cell);
		const PartitionOffset *from = find_position(before, to->topic, to->partition);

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
	bool keep_marks;
	List *positions;
	List *before;
	ListCell *cell;

	sink_check_has_topics(sink, NULL);
	if (overwrite)
		sink_check_versioned(sink, "overwrite");
	positions = resolve(fcinfo, sink, topic, partition);
	if (sink->failure != NULL && call_text(fcinfo, "start_from") == NULL)
		check_none_is_behind(sink, linitial(positions));
	before = offsets_load(sink->id, SLOWEST_WORKER);
	keep_marks = feed_versions_by_offset(sink);
	if (sink->mode == MODE_APPEND)
		rewind_log(sink, before, positions);
	if (before != NIL)
		review_history(sink, before);
	foreach (cell, positions)
		inherit_history(lfirst(cell), before, keep_marks, overwrite);

	/* A topic that was made again may have fewer partitions now. */
	foreach (cell, partition.isnull && !keep_marks ? before : NIL)
		if (topic == NULL || strcmp(topic, ((PartitionOffset *) lfirst(cell))->topic) == 0)
			offsets_forget_topic(sink->id, ((PartitionOffset *) lfirst(cell))->topic);
	offsets_store(sink, positions, true);
	sink_touch(sink);
	PG_RETURN_VOID();
}
